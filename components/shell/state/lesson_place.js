// Remembers the lesson and the set of practice that this browser last had open, unless the browser forbids storage.

const VERSION = 1;
const KEY = `tokenloupe-place-${VERSION}`;

export function readPlace() {
  try {
    const place = JSON.parse(localStorage.getItem(KEY));
    return place.version === VERSION ? place : null;
  } catch {
    return null;
  }
}

export function writePlace(lesson, seed) {
  try {
    localStorage.setItem(KEY, JSON.stringify({ version: VERSION, lesson, seed }));
  } catch {}
}
