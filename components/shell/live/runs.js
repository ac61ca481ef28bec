// Scripts ask for a Streamlit run through here, one at a time.
//
// A request carries every widget's value. One that is sent during another run still has the old values, and would undo
// what that run is setting. So it waits until the page is at rest.

import { isRunning, onRunningChange } from "../internals.js";

const REST_MS = 30;
const PATIENCE_MS = 2000;

const waiting = new Map();
let isAtRest = true;
let timer = null;

function restAfter(milliseconds) {
  isAtRest = false;
  clearTimeout(timer);
  timer = setTimeout(() => {
    isAtRest = !isRunning();
    sendNext();
  }, milliseconds);
}

function sendNext() {
  const [next] = waiting;
  if (!next || !isAtRest || isRunning()) return;
  waiting.delete(next[0]);
  restAfter(PATIENCE_MS);
  next[1]("run", performance.now());
}

// `setStateValue` is the asker's own, so a run covers just the fragment that it is in.
export function askForRun(asker, setStateValue) {
  waiting.set(asker, setStateValue);
  sendNext();
}

// A quick run can come and go unseen, but the widgets that it draws tell of it.
export function noteRun() {
  restAfter(REST_MS);
}

onRunningChange(noteRun);
// Streamlit answers a change of address with a run of its own.
addEventListener("popstate", () => restAfter(PATIENCE_MS));
