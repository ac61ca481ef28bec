// One element for each token.

import { make } from "../../shell/dom.js";
import { drawChip } from "../chips/chip.js";
import { describeId, notesOn } from "./tokens.js";

const UNSEEN = /[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;
const SPOKEN_LANES = { attention_mask: "attention", token_type_ids: "type", word_ids: "word", labels: "label" };
const MAX_FOLDED_ELEMENTS = 1200;

export function drawCell(cell, data) {
  cell.elements = cell.tokens.map((token) => drawToken(token, data, cell.direction));
  // Where the direction changes, two words meet end to end, and a gap at their starts would not part them.
  if (cell.endsWord) cell.elements.at(-1).classList.add("tl-ends-word");
  let [element] = cell.elements;
  if (cell.character !== null) {
    const heading = make("span", "tl-character", cell.character.replace(UNSEEN, codePointName));
    heading.ariaHidden = "true";
    element = make("span", "tl-bytes", heading, ...cell.elements);
    element.role = "group";
    element.ariaLabel = `bytes of ${cell.character}`;
  }
  // Direction marks on both sides let the browser order the tokens as it would order the words.
  cell.element = cell.direction ? make("span", `tl-${cell.direction}`, element) : element;
}

function drawToken(token, data, direction) {
  const laneNames = data.lanes.slice(1);
  const element = drawChip(asChip(token, data, direction));
  if (!data.is_prose) data.lanes.forEach((name, lane) => nameLane(element.children[lane + 1], name, token));
  const looks = {
    dropped: token.isDropped,
    fragment: token.isFragment,
    spaced: token.isSpaced,
    trained: token.isTrained,
    "answer-token": token.role === "answer",
    fold: token.folded > 0,
    "at-fault": token.marks.some((mark) => data.lanes.includes(mark)),
  };
  for (const look in looks) if (looks[look]) element.classList.add(`tl-${look}`);
  for (const mark of token.marks) element.classList.add(`tl-mark-${mark}`);
  if (!token.isDropped && token.hasId) element.dataset[data.isTarget ? "labelId" : "tokenId"] = token.id;
  if (token.folded && token.folded <= MAX_FOLDED_ELEMENTS) element.append(foldedElements(token));
  const lanes = token.isDropped
    ? []
    : laneNames.map((name, lane) => `${SPOKEN_LANES[name] ?? name} ${token.lanes[lane]}`);
  const continuation = token.continues ? ["continues the word"] : [];
  const spoken = [token.marker + token.label, describeId(token), ...continuation, ...notesOn(token), ...lanes];
  return Object.assign(element, { role: "option", tabIndex: -1, ariaLabel: spoken.join(", ") });
}

function asChip(token, { is_prose: isProse }, direction) {
  const label = isProse ? token.label.replace(/^␣(?=[^␣↵⇥])/, " ") : token.label;
  return {
    text: token.folded ? `… ${token.folded.toLocaleString("en")} more …` : label,
    marker: token.folded ? "" : token.marker,
    look: token.kind,
    under: isProse ? [] : [token.hasId ? `${token.id}` : "?", ...token.lanes],
    continues: token.continues,
    meaning: token.meaning,
    direction: direction === "rtl" && !token.isFragment ? "rtl" : "ltr",
  };
}

function nameLane(lane, name, token) {
  Object.assign(lane.dataset, { lane: name, value: lane.textContent });
  if (token.marks.includes(name)) lane.classList.add("tl-faulty");
}

// Every position that the model receives has an element with its ID, which programs that read the page count on.
function foldedElements({ id, folded }) {
  const rest = Object.assign(make("span", "tl-folded"), { hidden: true });
  for (let count = 1; count < folded; count += 1) rest.appendChild(make("i")).dataset.tokenId = id;
  return rest;
}

function codePointName(character) {
  return `⟨${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`;
}
