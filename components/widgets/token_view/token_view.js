import { announce, listen, make, mountOnce } from "../../shell/dom.js";
import { signature } from "./token_cells.js";
import { TokenRows } from "./token_rows.js";
import { Scroller } from "./token_scroller.js";
import { describeBudget, describeToken } from "./token_words.js";

const HINT = "Point at a token, or use the arrow keys, to see where it came from.";

class TokenView {
  constructor(parent) {
    this.closer = new AbortController();
    this.budget = make("div", "tl-budget");
    this.scroller = new Scroller((start) => this.component.setStateValue("start", start));
    this.rows = new TokenRows(this.scroller.drawn);
    this.detail = make("div", "tl-detail");
    this.root = make("div", "tl-token-view", this.budget, this.scroller.element, this.detail);
    parent.append(this.root);

    const { drawn } = this.scroller;
    const tokenOf = (event) => event.target.closest(".tl-token")?.token;
    drawn.role = "listbox";
    drawn.ariaLabel = "Tokens";
    drawn.onmouseover = (event) => this.pointAt(tokenOf(event));
    drawn.onmouseleave = () => this.pointAt(null);
    drawn.addEventListener("focusin", (event) => this.makeCurrent(tokenOf(event)));
    drawn.addEventListener("focusout", () => announce("mark-source", { places: [] }));
    drawn.onclick = (event) => this.choose(tokenOf(event));
    drawn.onkeydown = (event) => this.press(event, tokenOf(event));
    listen("point-at-source", this.closer.signal, (source) => this.pointAtSource(source));
  }

  get tokens() {
    return this.scroller.tokens;
  }

  tokenAt(place) {
    return this.tokens[place - this.scroller.start];
  }

  update(component) {
    this.component = component;
    const drawn = JSON.stringify(component.data);
    if (drawn === this.drawn) return;
    this.drawn = drawn;
    const data = (this.data = component.data);
    const hadFocus = this.scroller.drawn.contains(document.activeElement);
    this.budget.hidden = !data.tally;
    if (data.tally) this.budget.replaceChildren(...describeBudget(data));
    if (data.compact !== this.root.classList.contains("tl-compact")) this.scroller.pixelsPerToken = 0;
    this.root.classList.toggle("tl-compact", data.compact);
    this.root.classList.toggle("tl-has-types", data.hasTypes);
    this.scroller.update(data.start, data.total, () => this.rows.draw(data));
    this.root.dataset.total = data.total;
    this.scroller.element.classList.toggle("tl-empty-list", data.total === 0);
    this.markCurrent();
    this.describe(this.tokenAt(this.current));
    if (hadFocus) this.tokenAt(this.current)?.element.focus({ preventScroll: true });
  }

  markCurrent() {
    const token = this.tokenAt(this.current);
    if (this.tabStop) Object.assign(this.tabStop, { tabIndex: -1, ariaSelected: null });
    this.tabStop = (token ?? this.tokens[0])?.element;
    if (this.tabStop) Object.assign(this.tabStop, { tabIndex: 0, ariaSelected: token ? "true" : null });
  }

  makeCurrent(token) {
    if (!token) return;
    this.current = token.place;
    this.markCurrent();
    this.pointAt(token);
  }

  choose(token) {
    if (token?.span)
      this.component.setStateValue("selected", [token.sample, token.sequence, token.word, token.span[0]]);
  }

  explain(token) {
    this.choose(token);
    this.component.setTriggerValue("explain", true);
    // The steps open further down the page, often out of sight.
    setTimeout(
      () => document.querySelector(".tl-stepper")?.scrollIntoView({ block: "center", behavior: "smooth" }),
      500,
    );
  }

  press(event, token) {
    if (!token) return;
    const forward = token.element.closest(".tl-flow").dir === "rtl" ? -1 : 1;
    const moves = {
      ArrowRight: () => token.place + forward,
      ArrowLeft: () => token.place - forward,
      ArrowDown: () => this.placeOnNextLine(token, 1),
      ArrowUp: () => this.placeOnNextLine(token, -1),
      Home: () => 0,
      End: () => this.data.total - 1,
    };
    if (event.key === " ") this.choose(token);
    else if (event.key === "Enter" && this.canExplain(token)) this.explain(token);
    else if (event.key in moves) this.moveTo(Math.max(0, Math.min(moves[event.key](), this.data.total - 1)));
    else return;
    event.preventDefault();
  }

  moveTo(place) {
    this.current = place;
    if (this.tokenAt(place)) this.tokenAt(place).element.focus();
    else this.scroller.jumpTo(place);
  }

  placeOnNextLine(token, step) {
    const from = token.element.getBoundingClientRect();
    let [best, line] = [{ place: token.place, distance: Infinity }, null];
    for (let other = token; (other = this.tokenAt(other.place + step)); ) {
      const box = other.element.getBoundingClientRect();
      if (Math.abs(box.top - from.top) < 4) continue;
      if (Math.abs(box.top - (line ??= box.top)) >= 4) break;
      const distance = Math.abs(box.left - from.left);
      if (distance < best.distance) best = { place: other.place, distance };
    }
    return best.place;
  }

  pointAt(token) {
    const box = token?.span && this.data.boxes[token.sequence];
    const end = box && (token.kind === "marker" ? token.span[0] : token.span[1]);
    announce("mark-source", { places: box ? [{ box, start: token.span[0], end }] : [], reveal: true });
    this.describe(token ?? this.tokenAt(this.current));
  }

  pointAtSource({ box, at }) {
    const sequence = this.data.boxes.indexOf(box);
    if (sequence < 0) return;
    const covers = ({ span, kind }) => kind !== "marker" && span && span[0] <= at && at < span[1];
    const found = at === null ? [] : this.tokens.filter((token) => token.sequence === sequence && covers(token));
    for (const element of this.pointed ?? []) element.classList.remove("tl-pointed");
    this.pointed = found.map((token) => token.element);
    for (const element of this.pointed) element.classList.add("tl-pointed");
    announce("mark-source", { places: found.map(({ span }) => ({ box, start: span[0], end: span[1] })) });
    this.describe(found[0] ?? this.tokenAt(this.current));
    if (!found.length) return;
    const [view, token] = [this.scroller.element, found[0].element].map((element) => element.getBoundingClientRect());
    if (token.top < view.top || token.bottom > view.bottom)
      this.scroller.element.scrollTop += token.top - view.top - 30;
  }

  canExplain(token) {
    return this.data.canExplain && token.span !== null;
  }

  describe(token) {
    const key = token
      ? `${token.place} ${signature(token)} ${token.span} ${token.siblings.length} ${this.current}`
      : this.data.total > 0;
    if (key === this.described) return;
    this.described = key;
    // Only a page's main view, the one with the bar, repeats the hint.
    const hint = this.data.tally ? HINT : "";
    if (!token) return this.detail.replaceChildren(this.data.total ? hint : "No tokens yet. Type a text above.");
    const parts = describeToken(token);
    if (token.place === this.current && this.canExplain(token)) {
      parts.push(make("button", "tl-link", "How was this word split?"));
      parts.at(-1).onclick = () => this.explain(this.tokenAt(this.current));
    }
    this.detail.replaceChildren(...parts.flatMap((part) => [" · ", part]).slice(1));
  }

  clear() {
    this.update({ data: { ...this.data, rows: [], start: 0, total: 0 } });
  }

  close() {
    this.closer.abort();
    this.rows.close();
  }
}

export default function draw(component) {
  const view = mountOnce(component.parentElement, () => new TokenView(component.parentElement));
  view.update(component);
  return () => view.close();
}
