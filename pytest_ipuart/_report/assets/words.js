// Numbers and names as text, and text as the words of a search.

export const number = new Intl.NumberFormat("en-US", { maximumFractionDigits: 9 }).format;
export const signed = (value) => (value > 0 ? "+" : "") + number(value);
export const hex = (value) =>
  value < 0 ? `-0x${(-value).toString(16)}` : `0x${value.toString(16)}`;
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const joined = (parts, between = ", ") => parts.filter(Boolean).join(between);

// Names often differ only at their ends, so the middle goes.
export function cutTo(text, most) {
  if (text.length <= most) return text;
  const tail = Math.floor(most / 3);
  return `${text.slice(0, most - tail - 1)}…${text.slice(text.length - tail)}`;
}

// A search ignores case, and the commas within a number.
export const searchable = (text) => text.toLowerCase().replace(/(\d),(?=\d{3})/g, "$1");

// An ellipsis parts words too, so that a name that was cut can be pasted from a message.
export const wordsOf = (text) =>
  searchable(text)
    .split(/\s+|\.\.\.|…/)
    .filter(Boolean);
export const holdsAll = (text, words) => words.every((word) => text.includes(word));
