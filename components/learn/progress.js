// Keeps the learner's progress in localStorage, and tells Python what is there.

import { make, mountOnce } from "../shell/dom.js";
import { mainArea } from "../shell/internals.js";
import { readPlace, writePlace } from "../shell/state/lesson_place.js";

const applied = new Set();
let lastApplied = null;
// Stands in for storage where the browser forbids it.
let unkept = null;
let hasArrived = false;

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
  writePlace(lesson, seed);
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

// Where a tab that was opened with no lesson in its address goes on. Progress from before places were kept has only
// its entries to tell.
function placeToResume(entries, { lesson, seed, lessons }) {
  const link = new URL(location.href).searchParams;
  if (hasArrived || link.has("lesson")) return null;
  const place = readPlace() ?? {
    lesson: entries.at(-1)?.lesson,
    seed: entries.findLast((one) => one.seed !== null)?.seed,
  };
  const wanted = [
    lessons.includes(place.lesson) ? place.lesson : lesson,
    link.has("seed") ? seed : (place.seed ?? seed),
  ];
  return wanted[0] === lesson && wanted[1] === seed ? null : wanted;
}

export default function ({ parentElement, data, setStateValue, setTriggerValue }) {
  const root = mountOnce(parentElement, () => parentElement.appendChild(make("span", "tl-empty")));
  const key = `tokenloupe-progress-${data.version}`;
  const wasUnkept = unkept !== null;
  for (const { id, entry } of data.changes.filter(({ id }) => !applied.has(id))) {
    write(key, data.version, entry ? withEntry(read(key), entry).slice(-data.maxEntries) : []);
    applied.add((lastApplied = id));
  }
  const report = () => {
    setStateValue("report", JSON.stringify({ entries: read(key), applied: lastApplied, isUnkept: unkept !== null }));
  };
  // The server knows its own changes, so it hears only of what it cannot know.
  if (!data.hasReport || wasUnkept !== (unkept !== null)) report();
  const place = placeToResume(read(key), data);
  hasArrived = true;
  if (place) {
    root.leaves = `${[data.lesson, data.seed]}`;
    setTriggerValue("resume", JSON.stringify(place));
  } else if (root.leaves !== `${[data.lesson, data.seed]}`) {
    root.leaves = null;
    arriveAt(data.lesson, data.seed);
  }
  // Another tab's answers.
  root.listening?.abort();
  const listening = (root.listening = new AbortController());
  addEventListener("storage", (event) => event.key === key && report(), { signal: listening.signal });
  return () => listening.abort();
}
