import assert from "node:assert/strict";
import { test } from "node:test";

import { drawNewest } from "../../components/shell/dom.js";
import { Drafts } from "../../components/shell/live/drafts.js";
import { describeEdit } from "../../components/shell/live/text_edit.js";
import { seeded } from "./random.js";

// As boxes.py does it, in code points.
function apply(before, { start, end, text }) {
  return end === undefined ? text : [...before].toSpliced(start, end - start, text).join("");
}

test("a key sends only itself", () => {
  assert.deepEqual(describeEdit("🦉 owl", "🦉 howl"), { start: 2, end: 2, text: "h" });
});

test("an edit never cuts a character in half", () => {
  assert.deepEqual(describeEdit("🦉", "🦊"), { start: 0, end: 1, text: "🦊" });
  assert.deepEqual(describeEdit("\u{1f989}", "\u{10189}"), { start: 0, end: 1, text: "\u{10189}" });
});

test("any series of edits leaves the server with the box's text", () => {
  const { below, several } = seeded(2);
  let [box, server] = ["", ""];
  for (let round = 0; round < 5000; round += 1) {
    const inserted = several(["a", "a", " ", "🦉", "🦊", "\ud83e", "\udd89"].slice(0, round % 50 ? 5 : 7), 3).join("");
    const typed = [...box.toWellFormed()].toSpliced(below(12), below(4), inserted).join("");
    server = apply(server, describeEdit(box, typed));
    assert.equal(server, (box = typed));
  }
});

test("Python's write replaces a draft, and a run's older data does not bring it back", () => {
  const drafts = new Drafts();
  drafts.offer("text", 0, "opening");
  drafts.type("text", "typed");
  drafts.offer("text", 0, "opening");
  assert.equal(drafts.text("text"), "typed");
  drafts.receive("text", { revision: 1, text: "example" });
  drafts.offer("text", 0, "typed");
  assert.deepEqual([drafts.text("text"), drafts.takeEdits()], ["example", []]);
});

test("after a lost connection the whole text goes again, since the last edits may not have arrived", () => {
  const drafts = new Drafts();
  drafts.offer("text", 0, "a");
  drafts.type("text", "ab");
  drafts.takeEdits();
  assert.deepEqual(drafts.greet(), { boxes: {}, revisions: { text: 0 } });
  assert.deepEqual(drafts.takeEdits(), [{ box: "text", revision: 0, text: "ab" }]);
});

test("keys typed while a kept text is being handed back follow it", () => {
  const drafts = new Drafts({ text: "kept" });
  drafts.offer("text", 0, "opening");
  assert.deepEqual(drafts.greet().boxes, { text: "kept" });
  drafts.type("text", "kept!");
  assert.deepEqual(drafts.takeEdits(), []);
  drafts.receive("text", { revision: 1, text: null });
  assert.deepEqual(drafts.takeEdits(), [{ box: "text", revision: 1, start: 4, end: 4, text: "!" }]);
});

test("data that arrives late does not replace newer data", () => {
  const [drawn, parentElement] = [[], {}];
  for (const sentAt of [2, 1, 3])
    drawNewest(({ data }) => void drawn.push(data), { parentElement, data: { sentAt, value: sentAt } });
  assert.deepEqual(drawn, [{ value: 2 }, { value: 3 }]);
});
