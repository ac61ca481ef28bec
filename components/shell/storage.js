// The browser's copy of a visit: in sessionStorage, which ends with the tab. States that outlive it go to localStorage.

const KEY = "tokenloupe";
export const FORMAT_VERSION = 1;

// A browser may forbid storage, and then nothing is kept.
function read(storage) {
  try {
    const kept = JSON.parse(window[storage].getItem(KEY));
    return kept?.version === FORMAT_VERSION ? kept : null;
  } catch {
    return null;
  }
}

function write(storage, kept) {
  try {
    window[storage].setItem(KEY, JSON.stringify({ version: FORMAT_VERSION, ...kept }));
    return true;
  } catch {
    return false;
  }
}

export function load() {
  const [tab, lasting] = [read("sessionStorage"), read("localStorage")];
  return { states: { ...tab?.states, ...lasting?.states }, boxes: tab?.boxes ?? {} };
}

// Returns whether all of it fitted. If not, the longest texts are left out.
export function saveForTab(states, boxes) {
  const texts = Object.entries(boxes).sort(([, one], [, other]) => one.length - other.length);
  for (let count = texts.length; count >= 0; count -= 1) {
    const kept = { states, boxes: Object.fromEntries(texts.slice(0, count)) };
    if (write("sessionStorage", kept)) return count === texts.length;
  }
  return texts.every(([, text]) => !text);
}

export function saveForGood(name, state) {
  write("localStorage", { states: { ...read("localStorage")?.states, [name]: state } });
}

export function clearTab() {
  write("sessionStorage", { states: {}, boxes: {} });
}
