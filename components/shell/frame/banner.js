// The banner that tells a visitor when the page is out of date, or when the browser cannot keep their work.

import { listen, make } from "../dom.js";
import { isForbidden } from "../state/storage.js";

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

export const banner = Object.assign(make("div", "tl-banner"), { role: "alert" });
// The current problem of each source, "connection" or "storage". The banner shows one at a time.
const problems = {};

function report(source, problem) {
  if ((problems[source] ?? null) === problem) return;
  problems[source] = problem;
  banner.textContent = Object.values(problems).find(Boolean) ?? "";
}

export function startBanner() {
  listen("reply", undefined, (reply) => report("connection", reply.problem));
  listen("connection", undefined, (trouble) => {
    if (trouble !== "silent") report("connection", trouble === "too large" ? TOO_LARGE : OUR_FAULT);
    else if (![TOO_LARGE, OUR_FAULT].includes(problems.connection)) report("connection", SILENT);
  });
  listen("saved", undefined, (hasFitted) => report("storage", hasFitted ? null : NOT_KEPT));
}
