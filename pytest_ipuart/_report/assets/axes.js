// The parts that drawings share: scales, ticks, and the axis of steps.

import { shape } from "./dom.js";
import { clamp, upTo } from "./lists.js";
import { number } from "./words.js";

// This is the width of a character in a drawing, in pixels.
export const CHARACTER = 6.7;
// A drawing with fewer pixels than this is laid out for a phone.
export const NARROW = 700;
const MOST_TICKS = 40;

export const scale = (low, high, from, to) => (value) =>
  from + ((value - low) / (high - low || 1)) * (to - from);

// Gives at most `most` round values. The last of the bases is the radix.
export function ticks(low, high, most, bases = [1, 2, 5, 10]) {
  const rough = Math.max((high - low) / most, 1);
  const radix = bases.at(-1);
  const unit = radix ** Math.floor(Math.log(rough) / Math.log(radix));
  const step = unit * (bases.find((base) => base * unit >= rough) ?? radix);
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, MOST_TICKS);
  return upTo(length).map((index) => (first + index) * step);
}

export const line = (style, x1, y1, x2, y2) => shape("line", { class: style, x1, y1, x2, y2 });

export const label = (text, x, y, anchor, style = "") =>
  shape("text", { x, y, "text-anchor": anchor, class: style }, text);

export const chart = (title, width, height, ...children) =>
  shape("svg", { width, height, role: "img", "aria-label": title }, children);

// Names stand in a margin on the right, where they can hide nothing. A narrow page has room for
// their numbers only.
export function frameOf(width, height, widestTick) {
  const isNarrow = width < NARROW;
  const left = Math.max(widestTick.length * CHARACTER + 10, isNarrow ? 0 : 84);
  const right = width - (isNarrow ? 28 : 260);
  return { width, height, isNarrow, left, right, top: 24, bottom: height - 36 };
}

export function stepAxis({ left, right, bottom }, x, [from, to], noun = "step") {
  const room = Math.max(String(Math.ceil(to)).length * CHARACTER + 24, 60);
  const shown = ticks(from, to, (right - left) / room).filter((step) => step + 0.5 <= to);
  return [
    line("axis", left, bottom, right, bottom),
    shown.map((step) => label(String(step), x(step + 0.5), bottom + 15, "middle")),
    label(noun, (left + right) / 2, bottom + 31, "middle"),
  ];
}

export function peakMark({ width, top, bottom }, x, [step, bytes], [from, to]) {
  if (step === null || step + 0.5 < from || step + 0.5 > to) return null;
  const [at, text] = [x(step + 0.5), `peak: ${number(bytes)} bytes at step ${step}`];
  const half = (text.length * CHARACTER) / 2;
  return [
    line("rule", at, top - 4, at, bottom),
    label(text, clamp(at, half, width - half), top - 9, "middle", "strong"),
  ];
}
