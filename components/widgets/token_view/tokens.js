// From the view model's columns to tokens, and from tokens to cells. Nothing here touches the page.

const KIND_NAMES = {
  special: "special token, inserted",
  typed: "special token, typed in the text",
  unknown: "unknown token",
  marker: "word-start mark, inserted",
  padding: "padding",
};
const MARK_NAMES = {
  repeated: "repeated from the window before",
  boundary: "starts the completion",
  "across-boundary": "lies across the end of the prompt",
  found: "found",
};
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const MAX_CELL_TOKENS = 6;
const IGNORED_LABEL = -100;
const NO_MARKS = [];

export function readTokens(row, { entries, meanings, label_names: labelNames, is_prose: isProse }) {
  const sources = row.sources.map(([start, text]) => ({ start, text }));
  const lanes = Object.entries(row.lanes);
  const written = (name, value) => (name === "labels" && labelNames[value]) || `${value ?? "–"}`;
  const tokens = [];
  row.ids.forEach((id, index) => {
    const [entry, marker, label, isFragment] = entries[id];
    const [before, word, sequence] = [tokens[index - 1], row.word_ids[index], row.sequence_ids[index]];
    const continues = word !== null && before?.word === word && before.sequence === sequence;
    const [position, span] = [row.positions[index], row.spans[index]];
    const token = {
      id,
      hasId: meanings[id] !== "framing", // OpenAI does not publish the IDs of a chat's framing.
      entry,
      marker,
      label,
      isFragment,
      position,
      span,
      word,
      sequence,
      continues,
      place: row.start + index,
      kind: row.kinds[index],
      meaning: meanings[id],
      role: row.roles[index],
      colour: row.colours?.[index],
      folded: row.folds[index] ?? 0,
      marks: row.marks[index] ?? NO_MARKS,
      lanes: lanes.map(([name, values]) => written(name, values[index])),
      source: sources[sequence],
      siblings: continues ? before.siblings : [],
      isDropped: position === null,
      isTrained: (row.lanes.labels?.[index] ?? IGNORED_LABEL) !== IGNORED_LABEL,
    };
    token.isSpaced = isProse && followsSpace(token, before);
    token.siblings.push(token);
    tokens.push(token);
  });
  return tokens;
}

// WordPiece keeps no spaces, so prose has to put them back.
function followsSpace(token, before) {
  if (!before || token.marker === "▁" || token.label.startsWith("␣")) return false;
  if (token.span && before.span) return token.span[0] > before.span[1] || token.sequence !== before.sequence;
  return token.kind !== before.kind;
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
    const cell = cells.at(-1);
    if (sharesCharacter(tokens[index - 1], token) && cell.tokens.length < MAX_CELL_TOKENS) cell.tokens.push(token);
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

function sharesCharacter(before, token) {
  if (!token.isFragment || !before?.isFragment || !token.span || !before.span) return false;
  return before.sequence === token.sequence && token.span[0] < before.span[1];
}

function directionOf(text) {
  if (RIGHT_TO_LEFT.test(text) && !/^\P{L}*\p{Nd}\P{L}*$/u.test(text)) return "rtl";
  return /[\p{L}\p{Nd}]/u.test(text) ? "ltr" : undefined;
}

// Tokens with the same signature are drawn alike.
export function signature({ id, entry, kind, role, lanes, marks, folded, isDropped, continues, isSpaced }) {
  return `${id} ${entry} ${kind} ${role} ${lanes} ${marks} ${folded} ${isDropped} ${continues} ${isSpaced}`;
}

export function describeId({ id, hasId }) {
  return hasId ? `ID ${id}` : "ID not published";
}

export function notesOn(token) {
  return [
    token.meaning === "outside" ? "not in the vocabulary" : KIND_NAMES[token.kind],
    token.role === "template" ? "from the template" : token.role,
    token.isFragment && "bytes of a character",
    token.isDropped && "dropped by truncation",
    token.folded > 0 && `stands for ${token.folded.toLocaleString("en")} positions: click to unfold`,
    ...token.marks.map((mark) => MARK_NAMES[mark]),
  ].filter(Boolean);
}
