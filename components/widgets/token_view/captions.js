// What the token view says above and below its tokens.

import { make } from "../../shell/dom.js";
import { describeId, notesOn, sourceText } from "./tokens.js";

export function drawBar(shares) {
  return shares.map(({ tokens, label, look }) => {
    const share = make("span", `tl-share-${look}`, `${tokens.toLocaleString("en")} ${label}`);
    share.style.flexGrow = tokens;
    return share;
  });
}

export function drawViewSwitch(choose) {
  const button = make("button", "tl-switch");
  button.show = (isProse) => {
    const other = isProse ? "lanes" : "prose";
    if (button.textContent !== `Show as ${other}`) button.textContent = `Show as ${other}`;
    button.onclick = () => choose(other);
  };
  return button;
}

export function describeToken(token, { lanes, hidden, is_prose: isProse }) {
  const quote = (text) =>
    make("span", "", "“", make("bdi", "", text.length > 40 ? `${text.slice(0, 40)}…` : text), "”");
  const parts = [make("strong", "", make("bdi", "", token.entry))];
  if (!hidden.includes("input_ids")) parts.push(describeId(token));
  parts.push(...notesOn(token));
  if (!token.isDropped) parts.push(`position ${token.position}`);
  if (isProse && !token.isDropped && lanes.includes("labels")) parts.push(`label ${token.lanes.at(-1)}`);
  if (token.span && token.hasId && token.kind !== "marker") {
    const { siblings, span } = token;
    parts.push(span[0] === span[1] ? `empty span at character ${span[0]}` : `characters ${span[0]}–${span[1]}`);
    const piece = siblings.length > 1 ? `piece ${siblings.indexOf(token) + 1} of ${siblings.length} in ` : "from ";
    if (span[0] < span[1]) parts.push(make("span", "", piece, quote(sourceText(siblings[0], siblings.at(-1)))));
  }
  return parts;
}

export function hint({ total, lanes, hasBar, is_prose: isProse }) {
  if (!total) return "No tokens yet. Type a text above.";
  // Only a page's main view, the one with the bar, repeats the hint.
  if (!hasBar) return "";
  const trained = isProse && lanes.includes("labels") ? "Underlined tokens are trained. " : "";
  return `${trained}Point at a token, or use the arrow keys, to see where it came from.`;
}
