// What the token view says above and below its tokens.

import { make } from "../../shell/dom.js";
import { notesOn, sourceText } from "./token_cells.js";

const BUDGET_PARTS = [
  ["special", "special"],
  ["first", "from the text"],
  ["second", "from the second text"],
  ["padding", "padding"],
  ["dropped", "dropped"],
];

export function describeBudget({ tally, summary }) {
  const parts = BUDGET_PARTS.filter(([name]) => tally[name]).map(([name, words]) => {
    const part = make("span", `tl-budget-${name}`, `${tally[name].toLocaleString("en")} ${words}`);
    part.style.flexGrow = tally[name];
    return part;
  });
  return [make("strong", "", summary), make("div", "tl-bar", ...parts)];
}

export function describeToken(token) {
  const quote = (text) =>
    make("span", "", "“", make("bdi", "", text.length > 40 ? `${text.slice(0, 40)}…` : text), "”");
  const parts = [make("strong", "", make("bdi", "", token.entry)), `ID ${token.id}`, ...notesOn(token)];
  if (!token.isDropped) parts.push(`position ${token.position}`);
  if (token.span && token.kind !== "marker") {
    const { siblings, span } = token;
    parts.push(span[0] === span[1] ? `empty span at character ${span[0]}` : `characters ${span[0]}–${span[1]}`);
    const piece = siblings.length > 1 ? `piece ${siblings.indexOf(token) + 1} of ${siblings.length} in ` : "from ";
    if (span[0] < span[1]) parts.push(make("span", "", piece, quote(sourceText(siblings[0], siblings.at(-1)))));
  }
  return parts;
}
