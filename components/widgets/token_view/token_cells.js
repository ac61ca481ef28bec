// From the server's columns to one element per token.

import { make } from "../../shell/dom.js";

const KIND_NAMES = {
  special: "special token, inserted",
  typed: "special token, typed in the text",
  unknown: "unknown token",
  marker: "word-start mark, inserted",
  padding: "padding",
};
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const UNSEEN = /[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;
const LONGEST_GROUP = 6;

export function readTokens(row, entries) {
  const repeated = new Set(row.repeated);
  const sources = row.sources.map(([start, text]) => ({ start, text }));
  const tokens = row.ids.map((id, index) => {
    const [entry, marker, label, isFragment] = entries[id];
    const position = row.positions[index];
    return {
      id,
      entry,
      marker,
      label,
      isFragment,
      position,
      place: row.start + index,
      sample: row.sample,
      kind: row.kinds[index],
      type: row.type_ids[index],
      sequence: row.sequence_ids[index],
      word: row.word_ids[index],
      span: row.spans[index],
      source: sources[row.sequence_ids[index]],
      isDropped: position === null,
      isRepeated: repeated.has(position),
    };
  });
  tokens.forEach((token, index) => {
    const before = tokens[index - 1];
    token.continues = token.word !== null && before?.word === token.word && before.sequence === token.sequence;
    token.siblings = token.continues ? before.siblings : [];
    token.siblings.push(token);
  });
  return tokens;
}

export function sourceText(first, last = first) {
  const { source } = first;
  source.characters ??= Array.from(source.text);
  return source.characters.slice(first.span[0] - source.start, last.span[1] - source.start).join("");
}

// A cell is one token, or all the tokens that share the bytes of a character.
export function toCells(tokens) {
  const cells = [];
  tokens.forEach((token, index) => {
    const [cell, before] = [cells.at(-1), tokens[index - 1]];
    const sharesCharacter =
      token.isFragment &&
      before?.isFragment &&
      token.span &&
      before.span &&
      before.sequence === token.sequence &&
      token.span[0] < before.span[1];
    if (sharesCharacter && cell.tokens.length < LONGEST_GROUP) cell.tokens.push(token);
    else cells.push({ tokens: [token] });
  });
  for (const cell of cells) {
    const [first] = cell.tokens;
    cell.character = first.isFragment && first.span ? sourceText(first, cell.tokens.at(-1)).replace(/^ /, "") : null;
    cell.text = first.kind === "text" ? (cell.character ?? first.label) : "";
  }
  const hasRightToLeft = cells.some((cell) => RIGHT_TO_LEFT.test(cell.text));
  for (const cell of cells) {
    if (hasRightToLeft) cell.direction = directionOf(cell.text);
    cell.endsWord = cell.direction && cell.tokens.at(-1) === cell.tokens.at(-1).siblings.at(-1);
    cell.signature = `${cell.character}|${cell.direction}|${cell.endsWord}|${cell.tokens.map(signature)}`;
  }
  return cells;
}

function codePointName(character) {
  return `⟨${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`;
}

function directionOf(text) {
  if (RIGHT_TO_LEFT.test(text) && !/^\P{L}*\p{Nd}\P{L}*$/u.test(text)) return "rtl";
  return /[\p{L}\p{Nd}]/u.test(text) ? "ltr" : undefined;
}

export function signature(token) {
  return `${token.id} ${token.entry} ${token.kind} ${token.type} ${token.isDropped} ${token.continues} ${token.isRepeated}`;
}

export function notesOn(token) {
  return [
    KIND_NAMES[token.kind],
    token.isFragment && "bytes of a character",
    token.isDropped && "dropped by truncation",
    token.isRepeated && "repeated from the window before",
  ].filter(Boolean);
}

function drawToken(token, { compact, hasTypes }, direction) {
  const piece = make("span", token.label.length > 16 ? "tl-piece tl-wide" : "tl-piece", token.label);
  if (token.marker) piece.prepend(make("span", "tl-mark", token.marker));
  piece.dir = direction === "rtl" && !token.isFragment ? "rtl" : "ltr";
  const element = make("span", `tl-token tl-is-${token.kind}`, piece);
  const mask = token.isDropped ? "–" : token.kind === "padding" ? "0" : "1";
  if (!compact) {
    element.append(make("span", "tl-id", `${token.id}`), make("span", `tl-lane tl-mask-${mask}`, mask));
    if (hasTypes) element.append(make("span", `tl-lane tl-type-${token.type}`, `${token.type ?? "–"}`));
  }
  element.classList.toggle("tl-continues", token.continues);
  element.classList.toggle("tl-dropped", token.isDropped);
  element.classList.toggle("tl-fragment", token.isFragment);
  element.classList.toggle("tl-repeated", token.isRepeated);
  if (!token.isDropped) element.dataset.tokenId = token.id;
  element.role = "option";
  element.tabIndex = -1;
  const lanes = token.isDropped ? [] : [`attention ${mask}`, ...(hasTypes ? [`type ${token.type}`] : [])];
  const continuation = token.continues ? ["continues the word"] : [];
  element.ariaLabel = [token.marker + token.label, `ID ${token.id}`, ...continuation, ...notesOn(token), ...lanes].join(
    ", ",
  );
  return element;
}

export function drawCell(cell, options) {
  cell.elements = cell.tokens.map((token) => drawToken(token, options, cell.direction));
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
