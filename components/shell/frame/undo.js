// The one button that undoes the last action, and Ctrl+Z for it. state/history.py keeps the actions.

import { listen, make } from "../dom.js";
import { channel } from "../live/channel.js";

const label = make("span");
export const undoButton = Object.assign(make("button", "tl-undo", make("strong", "", "Undo"), label), { hidden: true });
undoButton.ariaKeyShortcuts = "Control+Z Meta+Z";
undoButton.onclick = () => channel.undo();

// What each field held before it was first typed in since the action. Until it holds that again, Ctrl+Z is its own.
let untyped = new WeakMap();

function undoByKey(event) {
  const isUndo =
    (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey && event.key.toLowerCase() === "z";
  const hasTyping = untyped.has(event.target) && untyped.get(event.target) !== event.target.value;
  if (!isUndo || undoButton.hidden || hasTyping) return;
  event.preventDefault();
  // A key that is held down to take back typing stops at the action.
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
