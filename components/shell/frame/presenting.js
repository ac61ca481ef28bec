// The keys that work while presenting: the arrows and Page Up or Down take a step, and Escape leaves.

import { announce } from "../dom.js";
import { isMenuOpen } from "../internals.js";

const STEPS = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 };
const KEEPS_ITS_KEYS = "textarea, input:not([type=radio], [type=checkbox]), .tl-token";

export function setPresenting(isOn) {
  document.documentElement.classList.toggle("tl-presenting", isOn);
}

// Closes the figure's menu, and returns whether it was open.
function closeFigure() {
  const fold = document.querySelector(".tl-figure-fold[open]");
  fold?.removeAttribute("open");
  return fold !== null;
}

export function startPresenterKeys(stopPresenting) {
  const onKey = (event) => {
    if (!document.documentElement.classList.contains("tl-presenting")) return;
    if (event.key === "Escape" && !isMenuOpen() && !closeFigure()) stopPresenting();
    if (!(event.key in STEPS) || event.altKey || event.metaKey || event.target.closest(KEEPS_ITS_KEYS)) return;
    event.preventDefault();
    event.stopPropagation();
    announce("step", STEPS[event.key]);
  };
  // A presenter's remote sends its keys to whatever has the focus, often the last button clicked. So catch them first.
  addEventListener("keydown", onKey, { capture: true });
}
