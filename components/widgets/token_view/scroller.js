// Scrolls through any number of tokens while only one stretch of them is drawn. Spacers stand in for the rest.

import { make } from "../../shell/dom.js";

const TALLEST_PIXELS = 8e6;
const MARGIN_PIXELS = 300;
const CLIP_MARGIN_PIXELS = 60;

export class Scroller {
  constructor(request) {
    this.request = request;
    this.above = make("div");
    this.drawn = make("div");
    this.below = make("div");
    this.element = make("div", "tl-scroller", this.above, this.drawn, this.below);
    this.element.onscroll = () => {
      this.drawn.style.clipPath = "";
      this.scrollTop = this.element.scrollTop;
      this.follow();
    };
    this.tokens = [];
    this.start = this.total = this.scrollTop = 0;
  }

  // Runs `draw`, which returns the new tokens, and leaves the same token at the top of the view.
  update(start, total, draw) {
    const anchor = start !== this.start ? this.anchor() : null;
    const isResized = start !== this.start || !this.pixelsPerToken;
    this.tokens = draw();
    Object.assign(this, { start, total });
    const hidden = total - this.tokens.length;
    if (!hidden) this.pixelsPerToken = 0;
    else if (isResized)
      this.pixelsPerToken = Math.min(this.drawn.offsetHeight / this.tokens.length, TALLEST_PIXELS / total);
    this.above.style.height = `${start * this.pixelsPerToken}px`;
    this.below.style.height = `${Math.round((hidden - start) * this.pixelsPerToken)}px`;
    if (anchor) this.restore(anchor);
    if (anchor || !hidden) this.asked = null;
    if (anchor) this.follow();
    else this.clipToView();
  }

  // Browsers paint thousands of pixels beyond the view, ready for scrolling. While typing, that is wasted.
  clipToView() {
    const top = this.scrollTop - this.start * this.pixelsPerToken - CLIP_MARGIN_PIXELS;
    this.drawn.style.clipPath = `xywh(0 ${top}px 100% calc(var(--view-height) + ${2 * CLIP_MARGIN_PIXELS}px))`;
  }

  anchor() {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    if (!this.tokens.length) return { place: null };
    if (scrollTop <= 0) return { place: 0, edge: 0 };
    if (scrollTop + clientHeight >= scrollHeight - 1) return { place: this.total - 1, edge: TALLEST_PIXELS * 2 };
    const { top } = this.element.getBoundingClientRect();
    const drawn = this.drawn.getBoundingClientRect();
    if (drawn.top > top) return { place: Math.floor(scrollTop / this.pixelsPerToken), offset: 0 };
    if (drawn.bottom <= top) {
      const place = this.start + this.tokens.length + Math.floor((top - drawn.bottom) / this.pixelsPerToken);
      return { place: Math.min(place, this.total - 1), offset: 0 };
    }
    const first = this.tokens.find((token) => token.element.getBoundingClientRect().bottom > top) ?? this.tokens.at(-1);
    return { place: first.place, offset: first.element.getBoundingClientRect().top - top };
  }

  restore({ place, offset = 0, edge }) {
    const token = this.tokens[(place ?? this.start) - this.start];
    if (edge !== undefined) this.element.scrollTop = edge;
    else if (!token) this.element.scrollTop = this.pixelsBefore(place);
    else
      this.element.scrollTop +=
        token.element.getBoundingClientRect().top - this.element.getBoundingClientRect().top - offset;
  }

  pixelsBefore(place) {
    if (place < this.start) return place * this.pixelsPerToken;
    return (place - this.tokens.length) * this.pixelsPerToken + this.drawn.offsetHeight;
  }

  follow() {
    if (this.total === this.tokens.length) return;
    const view = this.element.getBoundingClientRect();
    const drawn = this.drawn.getBoundingClientRect();
    const lacksAbove = this.start > 0 && drawn.top > view.top - MARGIN_PIXELS;
    const lacksBelow = this.start + this.tokens.length < this.total && drawn.bottom < view.bottom + MARGIN_PIXELS;
    if (lacksAbove || lacksBelow) this.ask(this.anchor().place);
  }

  // One request travels at a time; `follow` runs again when its answer is drawn.
  ask(place) {
    const size = this.tokens.length;
    const start = Math.max(0, Math.min(Math.round(place - size / 3), this.total - size));
    if (start === this.start || (this.asked && performance.now() - this.asked < 2000)) return;
    this.asked = performance.now();
    this.request(start);
  }

  jumpTo(place) {
    this.element.scrollTop = place === this.total - 1 ? TALLEST_PIXELS * 2 : this.pixelsBefore(place);
  }
}
