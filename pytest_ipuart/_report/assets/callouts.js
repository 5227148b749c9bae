// The names on a memory map. None may lie on a buffer that is not its own.

import { CHARACTER, label } from "./axes.js";
import { shape } from "./dom.js";
import { SORTS } from "./topics.js";
import { cutTo } from "./words.js";

export const MOST_CALLOUTS = 10;
const LONGEST_CALLOUT = 34;
const LINE_HEIGHT = 16;
const MOST_INNER_NAMES = 80;

// A name may end with details in brackets, for which a drawing has no room.
const briefly = (name) => name.replace(/ \([^()]*\)$/, "");

// Gives heights as near as may be to those wanted, which are in order, and a line apart.
function spreadOut(wanted, top, bottom) {
  const heights = [];
  for (const height of wanted) {
    heights.push(Math.max(height, (heights.at(-1) ?? top - LINE_HEIGHT) + LINE_HEIGHT));
  }
  const lowest = (index) => bottom - (heights.length - 1 - index) * LINE_HEIGHT;
  return heights.map((height, index) => Math.min(height, lowest(index)));
}

// A callout is a text in the margin, with a line that starts at the point `from`, `at`.
export function calloutOf({ sort, ordinal, name }, { x, y, width, height }, isNarrow) {
  // Buffers at one address must not share a line.
  const [from, at] = [x + width, y + height * [0.75, 0.5, 0.25][ordinal % 3]];
  const ring = { x: x - 6, y: y - 6, width: width + 12, height: height + 12, rx: 6 };
  const isSmall = Math.min(width, height) < 5 && width < 60;
  const tip = isSmall
    ? shape("rect", { ...ring, class: `ring ${sort}` })
    : shape("circle", { cx: from, cy: at, r: 3, class: `dot ${sort}` });
  const text = isNarrow ? String(ordinal) : `${SORTS[sort].sign} ${ordinal}. ${briefly(name)}`;
  return { text, style: sort, from, at, tip };
}

export function drawCallouts(callouts, { right, top, bottom, isNarrow }) {
  const ordered = [...callouts].sort((a, b) => a.at - b.at);
  const heights = spreadOut(
    ordered.map(({ at }) => at),
    top,
    bottom,
  );
  const margin = right + (isNarrow ? 8 : 22);
  return ordered.map(({ text, style, from, at, tip }, index) => {
    const d = `M${from},${at}H${right}L${margin - 3},${heights[index]}`;
    return [
      tip,
      shape("path", { class: `leader ${style}`, d }),
      label(cutTo(text, LONGEST_CALLOUT), margin, heights[index] + 4, "start", `callout ${style}`),
    ];
  });
}

const touch = (a, b) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

// A name stands inside its own buffer, and only where it touches no other, and no callout's line.
export function innerNames(spans, callouts, { right }) {
  const leaders = callouts.map(({ from, at }) => ({
    x: from,
    y: at,
    width: right - from,
    height: 1,
  }));
  const solid = spans.filter(({ box }) => box.style !== "scratch");
  const obstacles = [...solid.map(({ area }) => area), ...leaders];
  const roomy = solid.filter(({ area }) => area.height >= 15 && area.width >= 70);
  return roomy.slice(0, MOST_INNER_NAMES).map(({ box, area }) => {
    const text = cutTo(briefly(box.name), Math.floor((area.width - 10) / CHARACTER));
    const width = text.length * CHARACTER + 2;
    const room = { x: area.x + 4, y: area.y + area.height / 2 - 7, width, height: 14 };
    const isClear = !obstacles.some((other) => other !== area && touch(room, other));
    const isTelling = text.length >= Math.min(briefly(box.name).length, 14);
    return isClear && isTelling && label(text, room.x, room.y + 11, "start", "inner");
  });
}
