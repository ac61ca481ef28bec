import assert from "node:assert/strict";
import { test } from "node:test";

import { matchSignatures } from "../../components/widgets/token_view/diff.js";
import { seeded } from "./random.js";

test("an insertion at the start keeps every later token", () => {
  assert.deepEqual(matchSignatures([..."abcdef"], [..."xabcdef"]), [-1, 0, 1, 2, 3, 4, 5]);
});

test("a replaced token is the only one drawn again", () => {
  assert.deepEqual(matchSignatures([..."abcdefg"], [..."abXdefg"]), [0, 1, -1, 3, 4, 5, 6]);
});

test("kept tokens are always equal, and in their old order", () => {
  const { below, several } = seeded(1);
  for (let round = 0; round < 2000; round += 1) {
    const old = several([..."abc"], 60);
    const fresh = old.toSpliced(below(61), below(40), ...several([..."abcd"], 40));
    const kept = matchSignatures(old, fresh);
    kept.forEach((index, place) => index < 0 || assert.equal(old[index], fresh[place]));
    const indices = kept.filter((index) => index >= 0);
    assert.ok(indices.every((index, place) => place === 0 || indices[place - 1] < index));
  }
});
