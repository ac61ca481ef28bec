// Bring a row's elements up to date, touching as few as possible.

import { make } from "../../shell/dom.js";
import { drawCell } from "./cells.js";
import { matchSignatures } from "./diff.js";

const HUES = 6;
const MIN_BLOCK_CELLS = 90;
const SENTENCE_END = /[.?!。↵]$/;

export function patchBlocks(flow, cells, data, directionOf) {
  const blocks = toBlocks(cells, data.is_prose ? startsLine : isDueForBreak);
  while (flow.childElementCount > blocks.length) flow.lastChild.remove();
  blocks.forEach((block, index) => {
    const element = flow.children[index] ?? flow.appendChild(make("div", "tl-block"));
    const isParagraph = data.is_prose && Boolean(block[0]?.tokens[0].marks.includes("paragraph"));
    element.classList.toggle("tl-paragraph", isParagraph);
    const direction = directionOf(block);
    if (element.dir !== direction) element.dir = direction;
    patchCells(element, element.cells ?? [], block, data);
    element.cells = block;
  });
}

function toBlocks(cells, startsBlock) {
  const blocks = [[]];
  for (const cell of cells) {
    if (blocks.at(-1).length && startsBlock(cell, blocks.at(-1))) blocks.push([cell]);
    else blocks.at(-1).push(cell);
  }
  return blocks;
}

function startsLine({ tokens: [{ marks }] }) {
  return marks.includes("line") || marks.includes("paragraph");
}

// An edit moves every later token of its block, so long lanes are broken into blocks, at sentence ends if they have any.
function isDueForBreak(cell, block) {
  if (block.length >= MIN_BLOCK_CELLS && SENTENCE_END.test(block.at(-1).text)) return true;
  return block.length >= MIN_BLOCK_CELLS * (cell.tokens[0].continues ? 3 : 2);
}

function patchCells(block, old, cells, data) {
  const signatures = (list) => list.map((cell) => cell.signature);
  const kept = matchSignatures(signatures(old), signatures(cells));
  const staying = new Set(kept);
  old.forEach((cell, index) => staying.has(index) || cell.element.remove());
  let following = null;
  for (let index = cells.length - 1; index >= 0; index -= 1) {
    const [cell, same] = [cells[index], old[kept[index]]];
    if (same) Object.assign(cell, { element: same.element, elements: same.elements });
    else {
      drawCell(cell, data);
      block.insertBefore(cell.element, following);
    }
    following = cell.element;
    cell.tokens.forEach((token, number) => {
      token.element = cell.elements[number];
      token.element.token = token;
    });
  }
}

function paint({ element }, colour) {
  if (element.colour !== colour) element.dataset.colour = element.colour = colour;
}

export function paintAsGiven(tokens) {
  for (const token of tokens) paint(token, token.colour);
}

// A word keeps its colour while others come and go, unless it would match its neighbour's.
export function paintWords(tokens, isRepaint) {
  const words = tokens.filter((token) => !token.continues && (token.word !== null || token.kind === "text"));
  const colourOf = (word) => (isRepaint ? undefined : word?.element.colour);
  let before = -1;
  words.forEach((word, index) => {
    let colour = colourOf(word) ?? before;
    if (colour === before) {
      const next = (before + 1) % HUES;
      colour = next === colourOf(words[index + 1]) ? (before + 3) % HUES : next;
    }
    for (const token of word.siblings) paint(token, colour);
    before = colour;
  });
}
