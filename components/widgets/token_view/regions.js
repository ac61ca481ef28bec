// Between places in the tokenized texts and places in the boxes. A region is a part of a text that one box holds.

// The characters of a box that a span came from. None for those that a template wrote.
export function toBoxPlaces(regions, sequence, [start, end]) {
  const touches = (region) =>
    region.sequence === sequence && region.start < Math.max(end, start + 1) && start < region.end;
  return regions.filter(touches).map((region) => ({
    box: region.box,
    start: Math.max(start, region.start) - region.start + region.offset,
    end: Math.min(end, region.end) - region.start + region.offset,
  }));
}

// The text and the character that a character of a box became, or null.
export function fromBoxPlace(regions, box, at) {
  const holds = (region) => region.box === box && region.offset <= at && at < region.offset + region.end - region.start;
  const region = at === null ? null : regions.find(holds);
  return region ? { sequence: region.sequence, at: at - region.offset + region.start } : null;
}
