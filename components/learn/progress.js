// Keeps the learner's progress in localStorage, and tells Python what is there.

import { make, mountOnce } from "../shell/dom.js";
import { clickButton, mainArea } from "../shell/internals.js";

const applied = new Set();
let lastApplied = null;
// Stands in for storage where the browser forbids it.
let unkept = null;

function read(key) {
  try {
    const { entries } = JSON.parse(localStorage.getItem(key));
    return unkept ?? entries.filter(Boolean);
  } catch {
    return unkept ?? [];
  }
}

function write(key, version, entries) {
  try {
    if (entries.length) localStorage.setItem(key, JSON.stringify({ version, entries }));
    else localStorage.removeItem(key);
    unkept = null;
  } catch {
    unkept = entries;
  }
}

function withEntry(entries, entry) {
  const isSame = (other) => ["lesson", "seed", "task"].every((field) => other[field] === entry[field]);
  return [...entries.filter((other) => !isSame(other)), entry];
}

function arriveAt(lesson, seed) {
  // Python could only add an entry to the history, which would trap the Back button.
  const address = new URL(location.href);
  if (address.pathname.endsWith("/learn") && !address.searchParams.has("lesson")) {
    address.searchParams.set("lesson", lesson);
    if (seed !== 1) address.searchParams.set("seed", seed);
    history.replaceState(history.state, "", address);
  }
  // Streamlit keeps the scroll position between runs, which would open the next lesson at its end.
  const main = mainArea();
  if (main.dataset.lesson !== lesson) main.scrollTo(0, 0);
  else if (main.dataset.seed !== `${seed}`) document.querySelector(".st-key-practice_heading")?.scrollIntoView();
  Object.assign(main.dataset, { lesson, seed });
}

function checkOnEnter({ key, target }) {
  const task = key === "Enter" && target.matches("input") && target.closest('[class*="st-key-task_"]');
  // After the box has passed its text on.
  if (task) setTimeout(() => clickButton(task.querySelector('[class*="st-key-check_"]')));
}

export default function ({ parentElement, data, setStateValue }) {
  const root = mountOnce(parentElement, () => parentElement.appendChild(make("span", "tl-empty")));
  const key = `tokenloupe-progress-${data.version}`;
  for (const { id, entry } of data.changes.filter(({ id }) => !applied.has(id))) {
    write(key, data.version, entry ? withEntry(read(key), entry).slice(-data.maxEntries) : []);
    applied.add((lastApplied = id));
  }
  const send = () => {
    const report = { entries: read(key), applied: lastApplied, isUnkept: unkept !== null };
    const sent = JSON.stringify([data.visit, report]);
    const isNews = root.sent ? sent !== root.sent : report.entries.length || data.changes.length;
    root.sent = sent;
    if (isNews) setStateValue("report", report);
  };
  send();
  arriveAt(data.lesson, data.seed);
  // Another tab's answers.
  root.listening?.abort();
  const listening = (root.listening = new AbortController());
  addEventListener("storage", (event) => event.key === key && send(), { signal: listening.signal });
  addEventListener("keydown", checkOnEnter, { signal: listening.signal, capture: true });
  return () => listening.abort();
}
