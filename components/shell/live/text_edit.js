// Finds the smallest replacement that turns one text into another. Its positions count code points, as Python's do.

const HIGH_SURROGATES = /[\ud800-\udbff]/g;

const isLowSurrogate = (unit) => unit >= 0xdc00 && unit <= 0xdfff;
const codePoints = (text) => text.length - (text.match(HIGH_SURROGATES)?.length ?? 0);

// describeEdit("a cat", "a coat") is { start: 3, end: 3, text: "o" }. An edit with no `end` replaces the whole text.
export function describeEdit(before, after) {
  if (before === null || !before.isWellFormed() || !after.isWellFormed()) return { text: after };
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before.charCodeAt(head) === after.charCodeAt(head)) head += 1;
  if (isLowSurrogate(after.charCodeAt(head))) head -= 1;
  const [lastBefore, lastAfter] = [before.length - 1, after.length - 1];
  while (tail < shorter - head && before.charCodeAt(lastBefore - tail) === after.charCodeAt(lastAfter - tail))
    tail += 1;
  if (isLowSurrogate(after.charCodeAt(after.length - tail))) tail -= 1;
  const start = codePoints(before.slice(0, head));
  const end = start + codePoints(before.slice(head, before.length - tail));
  return { start, end, text: after.slice(head, after.length - tail) };
}
