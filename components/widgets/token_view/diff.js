// Which cells an edit changed. A keystroke changes a few, and drawing hundreds again costs more than all the rest.

const MAX_EDITS = 24;
const MATCHES_TO_REJOIN = 4;

// For each new signature, the index of the old one whose element it can keep, or -1. Kept ones stay in order.
export function matchSignatures(old, fresh) {
  const kept = new Array(fresh.length).fill(-1);
  for (let [from, to] = [0, 0]; from < old.length && to < fresh.length; ) {
    if (old[from] === fresh[to]) kept[to++] = from++;
    else {
      const [removed, added] = findEdit(old, from, fresh, to);
      [from, to] = [from + removed, to + added];
    }
  }
  return kept;
}

// How many to remove and to add before the two lists agree again.
function findEdit(old, from, fresh, to) {
  const rejoins = (removed, added) => {
    const ahead = Math.min(MATCHES_TO_REJOIN, old.length - from - removed, fresh.length - to - added);
    for (let step = 0; step < ahead; step += 1) {
      if (old[from + removed + step] !== fresh[to + added + step]) return false;
    }
    return ahead > 0;
  };
  for (let size = 1; size <= MAX_EDITS; size += 1) {
    for (let removed = 0; removed <= size; removed += 1) {
      if (rejoins(removed, size - removed)) return [removed, size - removed];
    }
  }
  return [old.length - from, fresh.length - to];
}
