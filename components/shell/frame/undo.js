// The Undo button, and Ctrl+Z as its shortcut. state/history.py keeps the actions.

import { listen, make } from "../dom.js";
import { channel } from "../live/channel.js";

const label = make("span");
export const undoButton = Object.assign(make("button", "tl-undo", make("strong", "", "Undo"), label), { hidden: true });
undoButton.ariaKeyShortcuts = "Control+Z Meta+Z";
undoButton.onclick = () => channel.undo();

// For each field that was typed in since the last action, what it held before. Ctrl+Z first undoes that typing, as the
// browser always does. Only when the field holds this text again does Ctrl+Z undo the action.
let untyped = new WeakMap();

function undoByKey(event) {
  const isUndo =
    (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey && event.key.toLowerCase() === "z";
  const hasTyping = untyped.has(event.target) && untyped.get(event.target) !== event.target.value;
  if (!isUndo || undoButton.hidden || hasTyping) return;
  event.preventDefault();
  // Holding Ctrl+Z down undoes typing only. It takes a new press to undo the action.
  if (!event.repeat) channel.undo();
}

export function startUndo() {
  addEventListener("keydown", undoByKey, { capture: true });
  addEventListener("beforeinput", ({ target }) => untyped.has(target) || untyped.set(target, target.value), true);
  let offered = null;
  listen("reply", undefined, ({ undo }) => {
    undoButton.toggleAttribute("hidden", !undo);
    if (!undo || undo.id === offered) return;
    [offered, untyped] = [undo.id, new WeakMap()];
    label.textContent = ` “${undo.label}”`;
  });
}
