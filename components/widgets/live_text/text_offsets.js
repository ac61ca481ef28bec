// The tokenizer counts code points of the text it was given; a box counts UTF-16 units of what was typed.

// The same escapes as in escapes.py.
const ESCAPE =
  /\\u[dD][89abAB]\p{AHex}{2}\\u[dD][c-fC-F]\p{AHex}{2}|\\(?:[nrt\\]|x\p{AHex}{2}|u\p{AHex}{4}|U00(?:0\p{AHex}|10)\p{AHex}{4})/uy;
const WORD_GAP = /[ \t\r\n]|\\[nrt]|\\(?:x|u00|U000000)(?:20|0[9aAdD])/y;

// For each code point that the tokenizer sees, where it starts in the box; then where the last one ends.
export function boxOffsets(text, reading) {
  const escapes = reading.includes("escapes");
  const words = reading.includes("words");
  const offsets = [];
  let inGap = true;
  for (let at = 0; at < text.length; ) {
    ESCAPE.lastIndex = WORD_GAP.lastIndex = at;
    const escape = escapes && text[at] === "\\" ? ESCAPE.exec(text) : null;
    const isGap = words && (text[at] !== "\\" || escape !== null) && WORD_GAP.test(text);
    if (!(isGap && inGap)) offsets.push(at);
    inGap = isGap;
    at += escape ? escape[0].length : text.codePointAt(at) > 0xffff ? 2 : 1;
  }
  offsets.push(text.length);
  return offsets;
}

export function codePointAtOffset(offsets, offset) {
  let [low, high] = [0, offsets.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (offsets[middle] <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}
