// Small tools for lists and numbers.

// `Math.max(...values)` would overflow the stack on a long list.
export const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
export const smallest = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
export const sum = (values) => values.reduce((a, b) => a + b, 0);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const distinct = (values) => [...new Set(values)];
export const upTo = (length) => Array.from({ length }, (_, index) => index);

export function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Long lists of numbers come as the rise from each to the next, which packs smaller.
export function summed(rises) {
  let total = 0;
  return rises.map((rise) => {
    total += rise;
    return total;
  });
}
