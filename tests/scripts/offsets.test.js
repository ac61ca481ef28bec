import assert from "node:assert/strict";
import { test } from "node:test";

import { boxOffsets, codePointAtOffset } from "../../components/widgets/live_text/text_offsets.js";
import { fromBoxPlace, toBoxPlaces } from "../../components/widgets/token_view/regions.js";

test("an emoji is one code point and two units", () => {
  assert.deepEqual(boxOffsets("a🦉b", []), [0, 1, 3, 4]);
  assert.deepEqual(
    [0, 1, 2, 3].map((unit) => codePointAtOffset([0, 1, 3, 4], unit)),
    [0, 1, 1, 2],
  );
});

test("an escape is one code point, and a stray backslash is itself", () => {
  assert.deepEqual(boxOffsets("\\r\\ud83e\\udd89\\q", ["escapes"]), [0, 2, 14, 15, 16]);
  assert.deepEqual(boxOffsets("\\r", []), [0, 1, 2]);
});

test("between words, a run of white space is one space", () => {
  assert.deepEqual(boxOffsets("  a \n b", ["words"]), [2, 3, 6, 7]);
});

const REGIONS = [
  { sequence: 0, start: 10, end: 14, box: "prompt", offset: 1 },
  { sequence: 0, start: 14, end: 20, box: "completion", offset: 0 },
];

test("a token across two boxes is marked in both, and a template's in none", () => {
  assert.deepEqual(toBoxPlaces(REGIONS, 0, [13, 16]), [
    { box: "prompt", start: 4, end: 5 },
    { box: "completion", start: 0, end: 2 },
  ]);
  assert.deepEqual(toBoxPlaces(REGIONS, 0, [4, 10]), []);
});

test("a character of a box leads back to its place in the text, unless a template trimmed it", () => {
  assert.deepEqual(fromBoxPlace(REGIONS, "prompt", 4), { sequence: 0, at: 13 });
  assert.equal(fromBoxPlace(REGIONS, "prompt", 0), null);
});
