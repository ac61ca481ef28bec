// A small seeded generator (Park and Miller's), so that a failure can be repeated.
export function seeded(seed) {
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const several = (items, most) => Array.from({ length: below(most + 1) }, () => items[below(items.length)]);
  return { below, several };
}
