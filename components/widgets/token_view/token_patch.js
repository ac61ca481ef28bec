// Redraw as little as possible: a keystroke changes a few tokens, and restyling hundreds costs more than the rest.

import { make } from "../../shell/dom.js";
import { drawCell } from "./token_cells.js";

const COLOURS = 6;
const SHORTEST_BLOCK = 90;
const SENTENCE_END = /[.?!。↵]$/;
const WIDEST_EDIT = 24;
const MATCHES_TO_REJOIN = 4;

// An edit moves every later token of its block, so a long row is broken into blocks, at sentence ends if it has any.
export function patchBlocks(flow, cells, options) {
  const blocks = [[]];
  for (const cell of cells) {
    const block = blocks.at(-1);
    const isAfterSentence = block.length >= SHORTEST_BLOCK && SENTENCE_END.test(block.at(-1).text);
    const isOverdue = block.length >= SHORTEST_BLOCK * (cell.tokens[0].continues ? 3 : 2);
    if (isAfterSentence || isOverdue) blocks.push([cell]);
    else block.push(cell);
  }
  while (flow.childElementCount > blocks.length) flow.lastChild.remove();
  blocks.forEach((block, index) => {
    const element = flow.children[index] ?? flow.appendChild(make("div", "tl-block"));
    patchCells(element, element.cells ?? [], block, options);
    element.cells = block;
  });
}

function patchCells(block, old, cells, options) {
  for (let [from, to] = [0, 0]; from < old.length || to < cells.length; ) {
    if (old[from]?.signature === cells[to]?.signature) {
      const { element, elements } = old[from++];
      Object.assign(cells[to++], { element, elements });
      continue;
    }
    const [removed, added] = findEdit(old, from, cells, to);
    for (const cell of old.slice(from, (from += removed))) cell.element.remove();
    for (const cell of cells.slice(to, (to += added))) {
      drawCell(cell, options);
      block.insertBefore(cell.element, old[from]?.element ?? null);
    }
  }
  for (const { tokens, elements } of cells) {
    tokens.forEach((token, index) => {
      token.element = elements[index];
      token.element.token = token;
    });
  }
}

// How many cells to remove and to add before the two lists agree again.
function findEdit(old, from, cells, to) {
  const rejoins = (removed, added) => {
    const ahead = Math.min(MATCHES_TO_REJOIN, old.length - from - removed, cells.length - to - added);
    const isSame = (_, step) => old[from + removed + step].signature === cells[to + added + step].signature;
    return ahead > 0 && Array.from({ length: ahead }).every(isSame);
  };
  for (let size = 1; size <= WIDEST_EDIT; size += 1) {
    for (let removed = 0; removed <= size; removed += 1) {
      if (rejoins(removed, size - removed)) return [removed, size - removed];
    }
  }
  return [old.length - from, cells.length - to];
}

export function colourTokens(tokens, colourBy, isRepaint) {
  const paint = ({ element }, colour) => {
    if (element.colour !== colour) element.dataset.colour = element.colour = colour;
  };
  if (colourBy !== "word") {
    for (const token of tokens)
      paint(token, colourBy === "id" ? token.id % COLOURS : (token.sequence ?? token.type ?? 0));
    return;
  }
  // A word keeps its colour while others come and go, unless it would match its neighbour's.
  const words = tokens.filter((token) => !token.continues && (token.word !== null || token.kind === "text"));
  const colourOf = (word) => (isRepaint ? undefined : word?.element.colour);
  let before = -1;
  words.forEach((word, index) => {
    let colour = colourOf(word) ?? before;
    if (colour === before)
      colour = (before + ((before + 1) % COLOURS === colourOf(words[index + 1]) ? 3 : 1)) % COLOURS;
    for (const token of word.siblings) paint(token, colour);
    before = colour;
  });
}
