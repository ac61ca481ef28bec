import { make, mountOnce } from "../../shell/dom.js";

const LINE_PIXELS = 28;
const TALLEST_PIXELS = 8e6;

class Table {
  constructor(parent) {
    this.head = make("tr");
    this.body = make("tbody");
    this.table = make("table", "", make("thead", "", this.head), this.body);
    this.sheet = make("div", "", this.table);
    this.view = parent.appendChild(make("div", "tl-table", this.sheet));
    Object.assign(this.view, { tabIndex: 0, role: "region", onscroll: () => this.follow() });
    this.scrolled = 0;
  }

  update({ data, setStateValue }) {
    Object.assign(this, { data, setStateValue });
    const columns = Object.values(data.columns);
    this.count = columns[0].length;
    fill(this.head, "th", Object.keys(data.columns));
    while (this.body.rows.length > this.count) this.body.lastChild.remove();
    for (let line = 0; line < this.count; line += 1) {
      const row = this.body.rows[line] ?? this.body.insertRow();
      fill(
        row,
        "td",
        columns.map((column) => `${column[line] ?? ""}`),
      );
      row.ariaRowIndex = data.start + line + 2;
    }
    this.view.ariaLabel = data.label;
    this.table.ariaRowCount = data.total + 1;
    this.height = Math.min((data.total + 1) * LINE_PIXELS, TALLEST_PIXELS);
    this.sheet.style.height = `${this.height}px`;
    if (this.scrolled || data.start) this.follow();
    else this.sheet.style.paddingTop = "0";
  }

  // Past the tallest element that a browser allows, a pixel of scrolling moves the lines by more than a pixel.
  follow() {
    const { total, start } = this.data;
    const { scrollTop, clientHeight } = this.view;
    const room = Math.max(this.height - clientHeight, 1);
    const first = (Math.min(scrollTop / room, 1) * Math.max((total + 1) * LINE_PIXELS - clientHeight, 0)) / LINE_PIXELS;
    const top = scrollTop - (first - start) * LINE_PIXELS;
    this.scrolled = scrollTop;
    this.sheet.style.paddingTop = `${Math.max(0, Math.min(top, this.height - (this.count + 1) * LINE_PIXELS))}px`;
    const wanted = Math.max(0, Math.min(Math.floor(first / 6) * 6 - 6, total - this.count));
    if (wanted !== start && wanted !== this.asked) this.setStateValue("start", wanted);
    this.asked = wanted === start ? null : wanted;
  }
}

function fill(row, tag, texts) {
  while (row.cells.length > texts.length) row.lastChild.remove();
  texts.forEach((text, index) => {
    const cell = row.cells[index] ?? row.appendChild(make(tag));
    if (cell.textContent !== text) cell.textContent = text;
  });
}

export default function draw(component) {
  const table = mountOnce(component.parentElement, () => new Table(component.parentElement));
  // Laying out a table is slow, so the tokens above it get their frame first.
  table.next = component;
  if (table.data) requestAnimationFrame(() => setTimeout(() => table.update(table.next)));
  else table.update(component);
}
