// The browser's copy of a visit. It is in sessionStorage, so it belongs to one tab and ends with it.

const KEY = "tokenloupe";
export const FORMAT_VERSION = 1;

// A browser may forbid storage, and then nothing is kept.
export function load() {
  try {
    const kept = JSON.parse(sessionStorage.getItem(KEY));
    if (kept?.version === FORMAT_VERSION) return kept;
  } catch {}
  return { states: {}, boxes: {} };
}

export function isForbidden() {
  try {
    return !sessionStorage;
  } catch {
    return true;
  }
}

// Saves the visit, and returns whether every text fitted. If not, the longest are left out.
export function save(states, boxes) {
  const texts = Object.entries(boxes).sort(([, one], [, other]) => one.length - other.length);
  for (let count = texts.length; count >= 0; count -= 1) {
    try {
      const kept = { version: FORMAT_VERSION, states, boxes: Object.fromEntries(texts.slice(0, count)) };
      sessionStorage.setItem(KEY, JSON.stringify(kept));
      return count === texts.length;
    } catch {}
  }
  return texts.length === 0;
}
