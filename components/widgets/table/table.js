// A table has one of three forms. A short one is drawn whole, records scroll and can be sorted, and a long one holds
// only the lines in view.

import { make, mountOnce } from "../../shell/dom.js";
import { explain, explainOnFocus } from "../meanings/meanings.js";

const LINE_PIXELS = 28;
const TALLEST_PIXELS = 8e6;

const amountOf = (value) => value?.share ?? value;
const isAmount = (value) => typeof amountOf(value) === "number";

// IDs in a long table are written as a program would print them, without commas.
function drawValue(value, form) {
  if (Array.isArray(value)) return value.flatMap((piece) => [make("code", "", piece), " "]);
  if (form === "long" || !isAmount(value)) return [`${value ?? ""}`];
  if (typeof value === "number") return [value.toLocaleString("en")];
  const bar = make("span", "tl-share-bar");
  bar.style.setProperty("--share", `${100 * value.share}%`);
  return [bar, `${(100 * value.share).toFixed(1)}%`];
}

function compare(one, other) {
  if (isAmount(one) && isAmount(other)) return amountOf(one) - amountOf(other);
  return `${one ?? ""}`.localeCompare(`${other ?? ""}`, "en", { numeric: true });
}

// Makes a row's cells match `values`, and redraws only those that changed.
function fill(row, values, tagOf, draw) {
  while (row.cells.length > values.length) row.lastChild.remove();
  values.forEach((value, column) => {
    const tag = tagOf(column);
    if (row.cells[column] && row.cells[column].localName !== tag) row.cells[column].replaceWith(make(tag));
    const cell = row.cells[column] ?? row.appendChild(make(tag));
    const signature = JSON.stringify(value);
    if (cell.signature !== signature) cell.replaceChildren(...draw(value, column));
    cell.signature = signature;
  });
}

class Table {
  constructor(parent, form) {
    this.form = form;
    [this.caption, this.head, this.body, this.note] = [make("caption"), make("tr"), make("tbody"), make("p")];
    this.table = make("table", "", this.caption, make("thead", "", this.head), this.body);
    this.sheet = make("div", "", this.table);
    // It scrolls, so the keyboard must be able to reach it.
    this.view = Object.assign(make("div", "tl-table-view", this.sheet), { tabIndex: 0, role: "region" });
    this.root = parent.appendChild(make("div", `tl-table tl-table-${form}`, this.view, this.note));
    if (form === "long") this.view.onscroll = () => this.follow();
    this.body.onclick = ({ target }) => {
      if (this.data.opens && !`${getSelection()}`) this.component.setTriggerValue("opened", target.closest("tr").index);
    };
  }

  update(data, component) {
    if (`${data.header}` !== `${this.data?.header}`) this.order = null;
    Object.assign(this, { data, component });
    this.root.classList.toggle("tl-table-wide", data.wide !== false);
    this.root.classList.toggle("tl-table-opens", Boolean(data.opens));
    this.view.ariaLabel = data.title;
    this.caption.textContent = this.form === "short" ? data.title : "";
    this.note.textContent = data.note ?? "";
    this.head.parentElement.hidden = !data.header.length;
    this.drawLines();
    if (this.form !== "long") return;
    this.placeLines();
    explainOnFocus(this.root, data.header);
  }

  drawLines() {
    const { header, rows, start = 0 } = this.data;
    const lines = rows.map((values, index) => ({ values, index }));
    const { column: sorted, sign } = this.order ?? {};
    if (this.order) lines.sort((one, other) => sign * compare(one.values[sorted], other.values[sorted]));
    const isNumeric = (_, column) => this.form !== "long" && rows.some((row) => isAmount(row[column]));
    const numeric = (rows[0] ?? header).map(isNumeric);
    const align = (row) =>
      [...row.cells].forEach((cell, column) => cell.classList.toggle("tl-number", !!numeric[column]));
    fill(this.head, header, () => "th", this.drawHeading);
    align(this.head);
    [...this.head.cells].forEach((cell, column) => {
      cell.ariaSort = column === sorted ? (sign > 0 ? "ascending" : "descending") : null;
    });
    while (this.body.rows.length > lines.length) this.body.lastChild.remove();
    lines.forEach(({ values, index }, line) => {
      const row = Object.assign(this.body.rows[line] ?? this.body.insertRow(), { index });
      const isNamed = this.form === "short" && values[0] !== "";
      fill(row, values, (column) => (isNamed && !column ? "th" : "td"), this.drawCell);
      if (this.form === "long") row.ariaRowIndex = start + line + 2;
      else align(row);
      if (isNamed) row.cells[0].scope = "row";
    });
  }

  drawHeading = (name, column) => {
    if (this.form === "short") return [name];
    if (this.form === "long") return [explain(make("span", "", name), name)];
    return [Object.assign(make("button", "", name), { title: "Sort", onclick: () => this.sortBy(column) })];
  };

  // The button lets the keyboard open a line, as a click anywhere on it does.
  drawCell = (value, column) => {
    const drawn = drawValue(value, this.form);
    return this.data.opens && !column ? [make("button", "tl-link", ...drawn)] : drawn;
  };

  sortBy(column) {
    this.order = { column, sign: this.order?.column === column ? -this.order.sign : 1 };
    this.drawLines();
  }

  placeLines() {
    const { total, start } = this.data;
    this.table.ariaRowCount = total + 1;
    this.height = Math.min((total + 1) * LINE_PIXELS, TALLEST_PIXELS);
    this.sheet.style.height = `${this.height}px`;
    if (this.scrolled || start) this.follow();
    else this.sheet.style.paddingTop = "0";
  }

  // Past the tallest element that a browser allows, a pixel of scrolling moves the lines by more than a pixel.
  follow() {
    const { total, start, rows } = this.data;
    const { scrollTop, clientHeight } = this.view;
    const room = Math.max(this.height - clientHeight, 1);
    const first = (Math.min(scrollTop / room, 1) * Math.max((total + 1) * LINE_PIXELS - clientHeight, 0)) / LINE_PIXELS;
    const top = scrollTop - (first - start) * LINE_PIXELS;
    this.scrolled = scrollTop;
    this.sheet.style.paddingTop = `${Math.max(0, Math.min(top, this.height - (rows.length + 1) * LINE_PIXELS))}px`;
    const wanted = Math.max(0, Math.min(Math.floor(first / 6) * 6 - 6, total - rows.length));
    if (wanted !== start && wanted !== this.asked) this.component.setStateValue("start", wanted);
    this.asked = wanted === start ? null : wanted;
  }
}

function update(view) {
  const { tables, sideBySide = 2 } = view.next.data;
  view.root.style.setProperty("--side-by-side", sideBySide);
  for (const table of view.tables.splice(tables.length)) table.root.remove();
  tables.forEach((data, index) => (view.tables[index] ??= new Table(view.root, data.form)).update(data, view.next));
}

export default function draw(component) {
  const { parentElement: parent } = component;
  const view = mountOnce(parent, () => ({ root: parent.appendChild(make("div", "tl-tables")), tables: [] }));
  view.next = component;
  // Laying out a table is slow, so the tokens above it get their frame first.
  if (view.tables.length) requestAnimationFrame(() => setTimeout(() => update(view)));
  else update(view);
}
