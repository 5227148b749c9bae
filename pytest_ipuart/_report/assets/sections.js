// A strip for each section of a patch document, with each patch at its place.

import { CHARACTER, chart, label, scale } from "./axes.js";
import { el, faint, legend, onWidth, paged, refilled, shape } from "./dom.js";
import { grouped, sum } from "./lists.js";
import { numberBadge } from "./messages.js";
import { described, explorable } from "./tips.js";
import { joined, number } from "./words.js";

// What lies outside a section is drawn in a margin at that end of its strip.
const STRIP_MARGIN = 22;
const STRIP_TOP = 20;
const STRIP_HEIGHT = 24;
const MOST_PATCHES_IN_A_TIP = 20;
// Later styles are drawn over earlier ones. Their heights differ, and not only their colours.
const PATCH_STYLES = {
  plain: { y: 4, height: 16, least: 2, text: "a patch" },
  resized: { y: 12, height: 19, least: 4, text: "resized (low)" },
  new: { y: -7, height: 19, least: 4, text: "new (high)" },
  gone: { y: 26, height: 7, least: 4, text: "gone, at its old offset (under the strip)" },
  fault: { y: -3, height: 30, least: 4, text: "at fault" },
};

export function sectionsOf({ strips }) {
  const used = new Set(strips.flatMap(({ pieces }) => pieces.map(([, , style]) => style)));
  const isOutside = ({ pieces, size }) => pieces.some(([start, end]) => start < 0 || end > size);
  return [
    legend(
      ...Object.entries(PATCH_STYLES).map(
        ([style, { text }]) => used.has(style) && [`patch ${style}`, text],
      ),
      strips.some(isOutside) && ["", "What lies beyond a strip's end is not to scale."],
    ),
    paged(strips, 8, stripOf),
  ];
}

function stripOf(strip) {
  const pieces = strip.pieces.map(([start, end, style, patches, text]) => ({
    start,
    end,
    style,
    patches,
    text,
  }));
  const faults = pieces.filter(({ style }) => style === "fault");
  for (const [at, fault] of faults.entries()) fault.ordinal = at + 1;
  let marks = [];
  const holder = onWidth(el("div", { class: "strip-holder" }), (width) => {
    const placed = pieces.map((piece) => ({
      ...piece,
      ...pixelsOfPatch(piece, strip.size, width),
    }));
    const atPointer = (x) => patchesAt(placed, Math.floor(x - holder.getBoundingClientRect().left));
    marks = patchMarks(placed, atPointer);
    refilled(holder, described(stripChart(strip, width, marks, placed), atPointer));
  });
  return el(
    "div",
    { class: "strip" },
    el("p", {}, el("span", { class: "name" }, strip.name), " ", faint(strip.summary)),
    explorable(holder, () => marks),
    paged(faults, 4, ({ ordinal, text }) =>
      el("p", {}, numberBadge(ordinal), el("code", {}, text)),
    ),
  );
}

// The first pixel of a piece, and the one after its last. What lies inside the section stays inside.
function pixelsOfPatch({ start, end, style }, size, width) {
  const [left, right, { least }] = [STRIP_MARGIN, width - STRIP_MARGIN, PATCH_STYLES[style]];
  const x = scale(0, size, left, right);
  if (end <= 0) return { from: left - 16, to: left - 8 };
  if (start >= size) return { from: right + 8, to: right + 16 };
  const from = start < 0 ? left - 12 : Math.min(Math.floor(x(start)), right - least);
  return { from, to: end > size ? right + 12 : Math.max(Math.floor(x(end)), from + least) };
}

// Pieces that look the same on the same pixels share one mark.
function patchMarks(placed, atPointer) {
  const groups = grouped(placed, ({ from, to, style }) => `${from} ${to} ${style}`);
  return [...groups.values()].map((alike) => {
    const [{ from, to, style }] = alike;
    const { y, height } = PATCH_STYLES[style];
    const mark = shape("rect", {
      class: `patch ${style}`,
      x: from,
      y: STRIP_TOP + y,
      width: to - from,
      height,
    });
    return described(mark, (x) => (x === undefined ? wordedPatches(alike) : atPointer(x)));
  });
}

const patchesAt = (placed, pixel) =>
  wordedPatches(placed.filter(({ from, to }) => from <= pixel && pixel < to));

function wordedPatches(pieces) {
  const under = pieces.toSorted((a, b) => (a.style === "plain") - (b.style === "plain"));
  const lines = under
    .slice(0, MOST_PATCHES_IN_A_TIP)
    .map(({ ordinal, text }) => (ordinal ? `(${ordinal}) ${text}` : text));
  const rest = sum(under.slice(MOST_PATCHES_IN_A_TIP).map(({ patches }) => patches));
  return joined([...lines, rest && `and ${number(rest)} more`], "\n");
}

function stripChart({ name, summary, ends }, width, marks, placed) {
  const bottom = STRIP_TOP + STRIP_HEIGHT;
  const body = shape("rect", {
    class: "section",
    x: STRIP_MARGIN,
    y: STRIP_TOP,
    width: width - 2 * STRIP_MARGIN,
    height: STRIP_HEIGHT,
  });
  return chart(
    `${name}: ${summary}`,
    width,
    bottom + 22,
    body,
    Object.keys(PATCH_STYLES).map((style) =>
      marks.filter((mark) => mark.classList.contains(style)),
    ),
    faultNumbers(placed, width),
    label(ends[0], STRIP_MARGIN, bottom + 19, "start"),
    label(ends[1], width - STRIP_MARGIN, bottom + 19, "end"),
  );
}

// Faults that are too close for a number each share a range of numbers.
function faultNumbers(placed, width) {
  const clusters = [];
  const faults = placed.filter(({ ordinal }) => ordinal);
  const room = (2 * String(faults.length).length + 2) * CHARACTER;
  for (const { ordinal, from } of faults) {
    const cluster = clusters.at(-1);
    if (cluster && from - cluster.x < room) cluster.last = ordinal;
    else clusters.push({ x: from, first: ordinal, last: ordinal });
  }
  return clusters.map(({ x, first, last }) => {
    const text = first === last ? String(first) : `${first}-${last}`;
    return label(
      text,
      Math.min(x, width - text.length * CHARACTER),
      STRIP_TOP - 7,
      "start",
      "callout fault",
    );
  });
}
