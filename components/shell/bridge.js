// Ties the live channel to the page: runs, links after a #, downloads, and word of anything that is wrong.

import { channel } from "./live/channel.js";
import { announce, listen, make, mountOnce } from "./dom.js";
import { isMenuOpen, onReconnection, tendMenus } from "./internals.js";
import { askForRun } from "./live/runs.js";
import { isForbidden } from "./state/storage.js";
import { startUndo, undoButton } from "./live/undo.js";

const MAX_HOLD_MS = 2000;
const STEPS = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 };
const KEEPS_ITS_KEYS = "textarea, input:not([type=radio], [type=checkbox]), .tl-token";
const SILENT =
  "The server is not answering, so what is shown is out of date. Keep typing: your text is safe, and goes out when " +
  "the connection is back. If this lasts, a proxy may be blocking WebSockets or sending you to another replica.";
const TOO_LARGE = "Your texts are too long to send, so what is shown is out of date. Shorten them, or use Start over.";
const OUR_FAULT =
  "Something went wrong in Tokenloupe, so what is shown is out of date. The fault is ours, not your input's, and the " +
  "server's log has the details. Your text is safe.";
const NOT_KEPT = isForbidden()
  ? "This browser keeps nothing for this page, so a reload would lose your work. If the app is shown inside another " +
    "site, open it in a tab of its own."
  : "This browser cannot keep all of your text, so a reload would lose the longest.";

const banner = Object.assign(make("div", "tl-banner"), { role: "alert" });
const problems = {};
let setValue = () => {};
let stopPresenting = () => {};
let heldClick = null;

function report(source, problem) {
  if ((problems[source] ?? null) === problem) return;
  problems[source] = problem;
  banner.textContent = Object.values(problems).find(Boolean) ?? "";
}

function followHash(address) {
  const { hash } = new URL(address);
  if (!hash.includes("=")) return;
  channel.follow(Object.fromEntries(new URLSearchParams(hash.slice(1))));
  // Or a reload would put the link's text back over the visitor's edits.
  history.replaceState(history.state, "", location.pathname + location.search);
}

// A click goes to Streamlit by another connection, and must not overtake the edit before it.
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

// Returns whether one was unfolded.
function closeFigure() {
  const fold = document.querySelector(".tl-figure-fold[open]");
  fold?.removeAttribute("open");
  return fold !== null;
}

// A presenter's remote sends these keys wherever the focus is, which is often the button that was last clicked.
function present(event) {
  if (!document.documentElement.classList.contains("tl-presenting")) return;
  if (event.key === "Escape" && !isMenuOpen() && !closeFigure()) stopPresenting();
  if (!(event.key in STEPS) || event.altKey || event.metaKey || event.target.closest(KEEPS_ITS_KEYS)) return;
  event.preventDefault();
  event.stopPropagation();
  announce("step", STEPS[event.key]);
}

function start() {
  addEventListener("keydown", present, { capture: true });
  listen("reply", undefined, (reply) => {
    report("connection", reply.problem);
    if (reply.needs_run) askForRun("page", (...value) => setValue(...value));
    if (reply.download) Object.assign(make("a"), { href: reply.download, download: "" }).click();
    if (!channel.isWaiting) releaseClick();
  });
  listen("connection", undefined, (trouble) => {
    if (trouble !== "silent") report("connection", trouble === "too large" ? TOO_LARGE : OUR_FAULT);
    else if (![TOO_LARGE, OUR_FAULT].includes(problems.connection)) report("connection", SILENT);
  });
  startUndo();
  tendMenus();
  listen("saved", undefined, (hasFitted) => report("storage", hasFitted ? null : NOT_KEPT));
  addEventListener("click", holdClick, { capture: true });
  // A control that got no click in time makes one of its own, which then stands for the held one.
  addEventListener("click", (event) => event.isTrusted || (heldClick = null), { capture: true });
  addEventListener("hashchange", (event) => followHash(event.newURL));
  // After a reconnection Streamlit waits for a run, and only a run tells a new server's token.
  onReconnection(() => setValue("run", performance.now()));
  // Streamlit has usually taken the # out of the address by now.
  followHash(location.hash ? location.href : performance.getEntriesByType("navigation")[0].name);
}

export default function ({ parentElement, data, setStateValue, setTriggerValue }) {
  // A server that came back with other scripts needs a fresh page, which gets this one's state from storage.
  if ((window.tokenloupeScripts ?? import.meta.url) !== import.meta.url) return location.reload();
  mountOnce(parentElement, () => parentElement.appendChild(make("div", "", banner, undoButton)));
  setValue = setStateValue;
  stopPresenting = () => setTriggerValue("escape", true);
  if (data.startsOver) return channel.startOver();
  document.documentElement.classList.toggle("tl-presenting", data.presents);
  channel.belongTo(data.visit);
  channel.connect();
  if (!window.tokenloupeScripts) start();
  window.tokenloupeScripts = import.meta.url;
}
