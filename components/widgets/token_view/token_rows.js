// The rows of the token view: each has a title, the names of its lanes, and its tokens.

import { make } from "../../shell/dom.js";
import { readTokens, toCells } from "./token_cells.js";
import { colourTokens, patchBlocks } from "./token_patch.js";

export class TokenRows {
  constructor(list) {
    this.list = list;
    this.rows = [];
    this.laneLabeller = new ResizeObserver((entries) => entries.forEach(({ target }) => this.labelLanes(target.row)));
  }

  draw(data) {
    this.data = data;
    const layout = `${data.compact} ${data.hasTypes}`;
    for (const row of this.rows.splice(layout === this.layout ? data.rows.length : 0)) {
      this.laneLabeller.unobserve(row.flow);
      row.element.remove();
    }
    this.layout = layout;
    return data.rows.flatMap((columns, index) => {
      const row = (this.rows[index] ??= this.addRow());
      const own = readTokens(columns, data.entries);
      const cells = toCells(own);
      if (row.title.textContent !== columns.title) row.title.textContent = columns.title;
      row.element.ariaLabel = columns.title || "Row";
      row.element.classList.toggle(
        "tl-has-bytes",
        cells.some((cell) => cell.character !== null),
      );
      const direction = cells.find((cell) => cell.direction && /\p{L}/u.test(cell.text))?.direction ?? "ltr";
      if (row.flow.dir !== direction) row.flow.dir = direction;
      patchBlocks(row.flow, cells, data);
      colourTokens(own, data.colourBy, data.colourBy !== row.colourBy);
      row.colourBy = data.colourBy;
      return own;
    });
  }

  addRow() {
    const row = { title: make("div", "tl-row-title"), labels: make("div", "tl-labels"), flow: make("div", "tl-flow") };
    row.title.ariaHidden = row.labels.ariaHidden = "true";
    row.element = make("div", "tl-row", row.title, make("div", "tl-lines", row.labels, row.flow));
    row.element.role = "group";
    row.flow.row = row;
    this.list.append(row.element);
    this.laneLabeller.observe(row.flow);
    return row;
  }

  // Every line of tokens gets the names of its lanes.
  labelLanes({ labels, flow }) {
    if (this.data.compact) return;
    const names = [
      ["piece", "piece"],
      ["input_ids", "ID"],
      ["attention_mask", "mask"],
      ["token_type_ids", "type"],
    ];
    const addLine = () => {
      const lanes = names
        .slice(0, this.data.hasTypes ? 4 : 3)
        .map(([long, short]) => make("span", "", make("span", "tl-long", long), make("span", "tl-short", short)));
      return labels.appendChild(make("div", "", ...lanes));
    };
    const lines = Math.round(flow.offsetHeight / (labels.firstChild ?? addLine()).offsetHeight) || 0;
    while (labels.childElementCount < Math.min(lines, this.data.total)) addLine();
  }

  close() {
    this.laneLabeller.disconnect();
  }
}
