import { make, mountOnce } from "../../shell/dom.js";

function drawCell(tag, value) {
  if (Array.isArray(value)) return make(tag, "", ...value.flatMap((piece) => [make("code", "", piece), " "]));
  if (typeof value === "number") return make(tag, "tl-number", value.toLocaleString("en"));
  return make(tag, "", value);
}

function drawTable({ title, header, rows, note, wide }) {
  const body = rows.map(([name, ...cells]) => {
    const head = drawCell("th", name);
    head.scope = "row";
    return make("tr", "", head, ...cells.map((cell) => drawCell("td", cell)));
  });
  const isNumeric = (column) => rows.some((row) => typeof row[column] === "number");
  const heads = header.map((name, column) => make("th", isNumeric(column) ? "tl-number" : "", name));
  const table = make(
    "table",
    "",
    make("caption", "", title),
    make("thead", "", make("tr", "", ...heads)),
    make("tbody", "", ...body),
  );
  if (!heads.length) table.tHead.remove();
  // It scrolls sideways on a phone, so the keyboard must be able to reach it.
  const scroller = make("div", "tl-sheet-scroller", table);
  Object.assign(scroller, { tabIndex: 0, role: "group", ariaLabel: title });
  return make("div", wide ? "tl-sheet tl-wide" : "tl-sheet", scroller, make("p", "", note));
}

export default function ({ parentElement, data }) {
  const grid = mountOnce(parentElement, () => parentElement.appendChild(make("div", "tl-sheets")));
  grid.replaceChildren(...data.tables.map(drawTable));
}
