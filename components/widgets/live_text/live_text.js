const RESEND_MS = 1500;

// What each box holds, kept outside the component so that it survives a change of page or a server restart.
const drafts = (window.tokenloupeDrafts ??= new Map());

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
    parent.append(make("div", "tl-live-text", this.label, field));

    this.input.oninput = () => this.edited();
    this.input.onscroll = () => this.mark(this.marked);
    this.input.onmousemove = (event) => this.point(this.offsetUnder(event));
    this.input.onmouseleave = this.input.onblur = () => this.point(null);
    this.input.onkeyup = (event) => /^(Arrow|Home|End|Page)/.test(event.key) && this.point(this.input.selectionStart);
    listen("mark-source", this.closer.signal, ({ places, reveal }) => {
      this.mark(
        places.filter((place) => place.box === name),
        reveal,
      );
    });
  }

  update(data, setStateValue) {
    this.setStateValue = setStateValue;
    if (`${this.reading}` !== `${data.reading}`) this.offsets = null;
    this.reading = data.reading;
    if (this.label.textContent !== data.label) this.label.textContent = data.label;
    if (this.input.rows !== data.rows) this.input.rows = data.rows;
    if (this.input.placeholder !== data.placeholder) this.input.placeholder = data.placeholder;

    let draft = drafts.get(this.name);
    if (draft && draft.session !== data.session) {
      // The server restarted and forgot the text, so ours stands.
      Object.assign(draft, { session: data.session, revision: data.revision, number: draft.number + 1, sent: null });
    } else if (!draft || draft.revision < data.revision) {
      draft = { session: data.session, revision: data.revision, text: data.text ?? "", number: 0, sent: null };
      drafts.set(this.name, draft);
    }
    if (this.draft !== draft) {
      this.draft = draft;
      this.input.value = draft.text;
      this.forgetLayout();
    }
    this.received = data.received ?? 0;
    if (draft.sent === this.received) draft.sent = null;
    this.send();
  }

  edited() {
    this.draft.text = this.input.value;
    this.draft.number += 1;
    this.forgetLayout();
    this.send();
  }

  // One edit travels at a time, and the next carries all that was typed meanwhile.
  send() {
    const { draft } = this;
    if (draft.number === this.received) return clearTimeout(this.timer);
    if (draft.sent !== null && this.timer) return;
    const { text, number, revision, session } = draft;
    draft.sent = number;
    this.setStateValue("edit", { text, number, revision, session });
    clearTimeout(this.timer);
    this.timer = setTimeout(
      () => {
        draft.sent = null;
        draft.number += 1;
        this.send();
      },
      RESEND_MS + text.length / 100,
    );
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
    clearTimeout(this.timer);
  }
}

function draw({ parentElement, data, setStateValue }) {
  const box = mountOnce(parentElement, () => new LiveText(parentElement, data.name));
  box.update(data, setStateValue);
  return () => box.close();
}

export default relayable(draw);
