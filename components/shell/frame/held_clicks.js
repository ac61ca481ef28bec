// Holds back a click on one of Streamlit's buttons or links until the server has answered the edits before it.
//
// Clicks and edits travel on different connections. A click that arrived first would act on the old text.

import { listen } from "../dom.js";
import { channel } from "../live/channel.js";

const MAX_HOLD_MS = 2000;

let heldClick = null;

function holdClick(event) {
  const control = event.target.closest?.("button, a");
  if (!event.isTrusted || !control || !channel.isWaiting || control.closest("[class^='tl-']")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  heldClick = control;
  setTimeout(() => heldClick === control && releaseClick(), MAX_HOLD_MS);
}

function releaseClick() {
  const control = heldClick;
  heldClick = null;
  control?.click();
}

export function startHoldingClicks() {
  listen("reply", undefined, () => channel.isWaiting || releaseClick());
  addEventListener("click", holdClick, { capture: true });
  // A control that is pressed and gets no click in time clicks itself. Drop the held click then, or it would act twice.
  addEventListener("click", (event) => event.isTrusted || (heldClick = null), { capture: true });
}
