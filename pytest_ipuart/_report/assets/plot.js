// One view of a memory map, as a drawing: steps across, and addresses up.

import { chart, label, line, peakMark, scale, stepAxis, ticks } from "./axes.js";
import { addressOn, describeSize, describeSteps } from "./boxes.js";
import { calloutOf, drawCallouts, innerNames, MOST_CALLOUTS } from "./callouts.js";
import { filled, shape } from "./dom.js";
import { clamp, distinct, grouped, upTo } from "./lists.js";
import { described } from "./tips.js";
import { SORTS } from "./topics.js";
import { meets } from "./view.js";
import { cutTo, hex, joined, number } from "./words.js";

const MOST_SPANS = 3000;
const MOST_BANKS = 150;
const MOST_LANDMARKS = 6;
const MOST_IN_A_TIP = 3;
const LEAST_PIXELS = 1.5;
const OVERHANG = 4;
// The bytes at fault lie in front of all, and what is meant to hold other boxes lies behind.
const DEPTH_OF_STYLE = { harm: -1, scratch: 1, tensor: 1 };
let idsUsed = 0;

function newId() {
  idsUsed += 1;
  return `plot${idsUsed}`;
}

// Gives the functions from a view's steps and addresses to a frame's pixels.
function projectionOf({ steps, addresses }, { left, right, top, bottom }) {
  const [along, upward] = [scale(...steps, left, right), scale(...addresses, bottom, top)];
  const x = (step) => along(clamp(step, ...steps));
  const y = (address) => upward(clamp(address, ...addresses));
  const areaOn =
    (toX, toY) =>
    ({ first, last, start, size }) => ({
      x: toX(first),
      y: toY(start + size),
      width: Math.max(toX(last + 1) - toX(first), LEAST_PIXELS),
      height: Math.max(toY(start) - toY(start + size), LEAST_PIXELS),
    });
  // A box that goes on outside the view reaches over its edge, and so shows no border there.
  const outlineOf = areaOn(
    (step) => clamp(along(step), left - OVERHANG, right + OVERHANG),
    (address) => clamp(upward(address), top - OVERHANG, bottom + OVERHANG),
  );
  const band = (from, to, attributes) =>
    shape("rect", {
      x: left,
      width: right - left,
      y: y(to),
      height: y(from) - y(to),
      ...attributes,
    });
  const across = (style, address) => line(style, left, y(address), right, y(address));
  return { x, y, areaOf: areaOn(x, y), outlineOf, band, across };
}

function describeBox(box, marks, axis) {
  const range = `[${hex(box.address)}, ${hex(box.address + BigInt(box.size))})`;
  const told = marks.map(({ sort, causes, story }) =>
    joined([`${SORTS[sort].words}: ${causes.join(", ")}`, ...story], "; "),
  );
  const place = joined([`${describeSize(box)} at ${range}`, box.allocation], " of ");
  return joined([cutTo(box.name, 200), place, describeSteps(box, axis), ...told], "\n");
}

// Several things can be drawn at one point, so a tip tells of all, starting with the topmost.
function describePoint(layers, x, y) {
  const holds = ({ area }) =>
    x >= area.x && x <= area.x + area.width && y >= area.y && y <= area.y + area.height;
  const there = layers.filter(holds);
  const rest = there.length - MOST_IN_A_TIP;
  const told = there.slice(0, MOST_IN_A_TIP).map(({ describe }) => describe());
  return joined([...told, rest > 0 && `and ${number(rest)} more here`], "\n\n");
}

// Gives the boxes in view, the topmost first. The smaller lies on top, so that each can be seen.
function spansIn(view, boxes, marks, { areaOf }, axis) {
  const pairs = marks.flatMap((mark) => mark.now.map((box) => ({ box, mark })));
  const marksOf = grouped(pairs, ({ box }) => box);
  const isPlain = (box) => !marksOf.has(box);
  const inView = boxes.filter((box) => meets(box, view));
  const kept = inView
    .sort((a, b) => isPlain(a) - isPlain(b) || b.size - a.size)
    .slice(0, MOST_SPANS);
  const spans = kept.map((box) => {
    const own = marksOf.get(box)?.map(({ mark }) => mark) ?? [];
    return { box, area: areaOf(box), marks: own, describe: () => describeBox(box, own, axis) };
  });
  const depthOf = ({ box }) => DEPTH_OF_STYLE[box.style] ?? 0;
  const pixelsOf = ({ area }) => area.width * area.height;
  spans.sort((a, b) => depthOf(a) - depthOf(b) || pixelsOf(a) - pixelsOf(b));
  return { spans, leftOut: inView.length - kept.length };
}

// All is hatched, and then the usable ranges are painted over.
function ground({ ranges }, { addresses }, { band }) {
  const id = newId();
  const tile = {
    width: 7,
    height: 7,
    patternUnits: "userSpaceOnUse",
    patternTransform: "rotate(45)",
  };
  return [
    shape("pattern", { id, ...tile }, shape("rect", { width: 1, height: 7, fill: "var(--faint)" })),
    band(...addresses, { class: "unusable", fill: `url(#${id})` }),
    ranges.map(([from, to]) => band(from, to, { class: "usable" })),
  ];
}

function bankStarts({ banks }, { addresses: [low, high] }) {
  const visible = banks.filter(([, , size]) => (high - low) / size <= MOST_BANKS);
  return visible.flatMap(([from, to, size]) => {
    const [first, end] = [Math.max(from, low), Math.min(to, high)].map((at) =>
      Math.ceil(at / size),
    );
    return upTo(end - first).map((index) => (first + index) * size);
  });
}

// Gives the named addresses and ranges that are in view, each with its lines and its callout.
function landmarksIn({ landmarks }, { addresses: [low, high] }, { y, across }, { right }) {
  const inView = landmarks.filter(([, from, to]) => to >= low && from <= high);
  return inView.slice(0, MOST_LANDMARKS).map(([text, ...ends]) => ({
    lines: distinct(ends)
      .filter((end) => end > low && end < high)
      .map((end) => across("rule", end)),
    callout: {
      text,
      style: "landmark",
      from: right,
      at: (y(ends[0]) + y(ends[1])) / 2,
    },
  }));
}

function oldPlacesIn(view, marks, { areaOf }) {
  const places = marks.flatMap(({ name, was, place, story }) =>
    was
      .filter((box) => meets(box, view))
      .map((box) => ({
        area: areaOf(box),
        describe: () => `the old place of ${cutTo(name, 200)}\n${[place, ...story].join("; ")}`,
      })),
  );
  return places.slice(0, MOST_SPANS);
}

function calloutsIn(view, marks, { areaOf }, { isNarrow }) {
  const boxOf = ({ now, was }) => [...now, ...was].find((box) => meets(box, view));
  const named = marks.filter(boxOf).slice(0, MOST_CALLOUTS);
  return named.map((mark) => calloutOf(mark, areaOf(boxOf(mark)), isNarrow));
}

// On a map of an NPU's operations, the column of each operation at fault is shaded.
function columnsAtFault({ steps, addresses: [start, end] }, marks, { areaOf }) {
  const operations = distinct(marks.map(({ operation }) => operation ?? null));
  return operations
    .filter((at) => at !== null && at + 1 > steps[0] && at < steps[1])
    .map((at) =>
      shape("rect", {
        ...areaOf({ first: at, last: at, start, size: end - start }),
        class: "culprit",
      }),
    );
}

// Allocations that are laid end to end have no common addresses, so their axis counts bytes.
export const addressLabel = (map, height) =>
  map.allocations.length ? number(height) : hex(addressOn(map, height));

function addressAxis(map, { addresses }, { y }, { left, height }) {
  const bases = map.allocations.length ? [1, 2, 5, 10] : [1, 2];
  const heights = ticks(...addresses, height / 48, bases);
  return heights.map((each) => label(addressLabel(map, each), left - 6, y(each) + 4, "end"));
}

// The keyboard gets a span's own details, and the pointer those of all that lies under it.
function nodeOfSpan({ box, marks: [mark], describe }, { outlineOf }, describeAt) {
  const style = joined(["span", box.style, mark?.sort, mark?.isRoutine && "routine"], " ");
  const node = shape("rect", { ...outlineOf(box), class: style });
  return described(node, (x, y) => (x === undefined ? describe() : describeAt(x, y)));
}

function clippedTo({ left, right, top, bottom }, nodes) {
  const [id, spare] = [newId(), LEAST_PIXELS];
  const [width, height] = [right - left + 2 * spare, bottom - top + 2 * spare];
  const area = shape("rect", { x: left - spare, y: top - spare, width, height });
  return [shape("clipPath", { id }, area), shape("g", { "clip-path": `url(#${id})` }, nodes)];
}

const keyboardOrder = (a, b) =>
  !a.marks.length - !b.marks.length || a.box.first - b.box.first || a.box.start - b.box.start;

// Draws a view with these marks. It also gives the spans' nodes in the keyboard's order, which
// starts with the marked ones, and the number of boxes that were too many to draw.
export function plot(map, boxes, view, marks, frame) {
  const projection = projectionOf(view, frame);
  const { spans, leftOut } = spansIn(view, boxes, marks, projection, map.axis);
  // Among many marks, the routine ones get no name and no outline.
  const prominent = marks.filter(({ isRoutine }) => !isRoutine || marks.length <= MOST_CALLOUTS);
  const oldPlaces = oldPlacesIn(view, prominent, projection);
  const landmarks = landmarksIn(map, view, projection, frame);
  const callouts = [
    ...calloutsIn(view, prominent, projection, frame),
    ...(frame.isNarrow ? [] : landmarks.map(({ callout }) => callout)),
  ];
  const drawing = chart(`${map.title}: ${map.axis}s against addresses`, frame.width, frame.height);
  const describeAt = (x, y) => {
    const corner = drawing.getBoundingClientRect();
    return describePoint([...spans, ...oldPlaces], x - corner.left, y - corner.top);
  };
  const nodeOf = new Map(spans.map((span) => [span, nodeOfSpan(span, projection, describeAt)]));
  const outline = oldPlaces.length > 30 ? "was thin" : "was";
  filled(described(drawing, describeAt), {}, [
    ground(map, view, projection),
    columnsAtFault(view, marks, projection),
    clippedTo(frame, [...nodeOf.values()].reverse()),
    bankStarts(map, view).map((address) => projection.across("bank", address)),
    landmarks.map(({ lines }) => lines),
    oldPlaces.map(({ area }) => shape("rect", { ...area, class: outline })),
    drawCallouts(callouts, frame),
    addressAxis(map, view, projection, frame),
    stepAxis(frame, projection.x, view.steps, map.axis),
    peakMark(frame, projection.x, map.peak, view.steps),
    innerNames(spans, callouts, frame),
  ]);
  return { drawing, nodes: spans.toSorted(keyboardOrder).map((span) => nodeOf.get(span)), leftOut };
}
