// Scripts ask for a Streamlit run through here, one at a time.
//
// A request for a run carries every widget's value. If it is sent during another run, it has the old values, and would
// undo what that run is setting. So each request waits until no run is under way.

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

// Queues a request. It is sent with the asking widget's `setStateValue`, so only that widget's fragment runs.
export function askForRun(asker, setStateValue) {
  waiting.set(asker, setStateValue);
  sendNext();
}

// Notes that a run is under way. Widgets call this as they are drawn, since a quick run may never show as running.
export function noteRun() {
  restAfter(REST_MS);
}

onRunningChange(noteRun);
// Streamlit answers a change of address with a run of its own.
addEventListener("popstate", () => restAfter(PATIENCE_MS));
