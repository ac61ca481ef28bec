import { channel } from "../../shell/live/channel.js";
import { announce, listen, make, mountOnce } from "../../shell/dom.js";
import { MAX_SENT_CHARACTERS } from "../../shell/live/drafts.js";
import { boxOffsets, codePointAtOffset } from "./text_offsets.js";

class LiveText {
  constructor(parent, name) {
    this.name = name;
    this.closer = new AbortController();
    this.input = make("textarea");
    this.input.id = `tl-box-${name}`;
    this.input.spellcheck = false;
    this.input.autocapitalize = "off";
    this.input.setAttribute("autocorrect", "off");
    this.label = make("label");
    this.label.htmlFor = this.input.id;
    // A text area cannot mark its own text, so a copy behind it carries the marks.
    this.mirror = make("div", "tl-mirror");
    this.mirror.ariaHidden = "true";
    this.marks = make("div", "tl-marks");
    const field = make("div", "tl-field", this.mirror, this.marks, this.input);
    this.warning = Object.assign(make("div", "tl-box-warning"), { role: "status" });
    this.root = parent.appendChild(make("div", "tl-live-text", this.label, field, this.warning));

    this.input.oninput = () => this.edited();
    this.input.onscroll = () => this.mark(this.marked);
    this.input.onmousemove = (event) => this.point(this.offsetUnder(event));
    this.input.onmouseleave = this.input.onblur = () => this.point(null);
    this.input.onkeyup = (event) => /^(Arrow|Home|End|Page)/.test(event.key) && this.point(this.input.selectionStart);
    listen("reply", this.closer.signal, () => this.showDraft());
    listen("mark-source", this.closer.signal, ({ places, reveal }) => {
      this.mark(
        places.filter((place) => place.box === name),
        reveal,
      );
    });
  }

  update(data) {
    if (`${this.reading}` !== `${data.reading}`) this.offsets = null;
    this.reading = data.reading;
    if (this.label.textContent !== data.label) this.label.textContent = data.label;
    if (this.input.rows !== data.rows) this.input.rows = data.rows;
    if (this.input.placeholder !== data.placeholder) this.input.placeholder = data.placeholder;

    this.root.classList.toggle("tl-unlabelled", !data.showsLabel);
    this.root.classList.toggle("tl-code", data.isCode);
    this.root.classList.toggle("tl-escapes", data.reading.includes("escapes"));
    this.input.onkeydown = ({ key, isComposing }) => !data.isOneLine || key !== "Enter" || isComposing;
    channel.belongTo(data.visit);
    channel.drafts.offer(this.name, data.revision, data.text);
    this.showDraft();
  }

  showDraft() {
    const text = channel.drafts.text(this.name);
    this.input.readOnly = text === undefined; // A long text is still on its way.
    if (text === undefined || text === this.text) return;
    this.input.value = text;
    this.changed(text);
  }

  edited() {
    const text = this.input.value;
    channel.type(this.name, text);
    this.changed(text);
  }

  changed(text) {
    this.text = text;
    const excess = text.length > MAX_SENT_CHARACTERS;
    const warning = excess ? `Only the first ${MAX_SENT_CHARACTERS.toLocaleString("en")} characters are read.` : "";
    if (this.warning.textContent !== warning) this.warning.textContent = warning;
    this.forgetLayout();
  }

  forgetLayout() {
    this.offsets = null;
    if (this.mirror.firstChild) this.mirror.replaceChildren();
    this.mark(null);
  }

  // Laying the copy out is slow for a long text, so it waits until something is pointed at.
  rectangles(from, to) {
    if (!this.mirror.firstChild) this.mirror.append(`${this.input.value}\n`);
    this.mirror.style.width = `${this.input.clientWidth}px`;
    this.mirror.scrollTop = this.input.scrollTop;
    const range = new Range();
    range.setStart(this.mirror.firstChild, from);
    range.setEnd(this.mirror.firstChild, to);
    return [...range.getClientRects()];
  }

  mark(places, reveal = false) {
    this.marked = places;
    if (this.marks.firstChild) this.marks.replaceChildren();
    if (!places?.length) return;
    const offsets = (this.offsets ??= boxOffsets(this.input.value, this.reading));
    const frame = this.marks.getBoundingClientRect();
    const inText = places.filter(({ end }) => end < offsets.length);
    const boxes = inText.flatMap(({ start, end }) => this.rectangles(offsets[start], offsets[end]));
    if (reveal && boxes.length && (boxes[0].top < frame.top || boxes[0].bottom > frame.bottom)) {
      this.input.scrollTop += boxes[0].top - frame.top - frame.height / 3;
      return this.mark(places);
    }
    for (const box of boxes) {
      const mark = make("mark");
      mark.style.cssText = `left:${box.left - frame.left}px;top:${box.top - frame.top}px;width:${box.width}px;height:${box.height}px`;
      this.marks.append(mark);
    }
  }

  // The caret position is a gap between characters, so test the character on each side of it.
  offsetUnder({ clientX: x, clientY: y }) {
    const caret = document.caretPositionFromPoint?.(x, y);
    if (caret?.offsetNode !== this.input) return null;
    const holdsPoint = (box) => x >= box.left && x <= box.right && y >= box.top - 3 && y <= box.bottom + 3;
    const sides = [caret.offset, caret.offset - 1].filter((at) => at >= 0 && at < this.input.value.length);
    return sides.find((at) => this.rectangles(at, at + 1).some(holdsPoint)) ?? null;
  }

  point(offset) {
    if (offset !== null) this.offsets ??= boxOffsets(this.input.value, this.reading);
    announce("point-at-source", {
      box: this.name,
      at: offset === null ? null : codePointAtOffset(this.offsets, offset),
    });
  }

  close() {
    this.closer.abort();
  }
}

export default function draw({ parentElement, data }) {
  const box = mountOnce(parentElement, () => new LiveText(parentElement, data.key));
  box.update(data);
  return () => box.close();
}
