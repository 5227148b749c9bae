// One view of a memory map, as a drawing: steps across, and addresses up.

import { chart, label, line, peakMark, scale, stepAxis, ticks } from "./axes.js";
import { sizeOf, stepsOf } from "./boxes.js";
import { calloutOf, drawCallouts, innerNames, MOST_CALLOUTS } from "./callouts.js";
import { shape } from "./dom.js";
import { clamp, distinct, grouped, upTo } from "./lists.js";
import { described } from "./tips.js";
import { meets } from "./view.js";
import { cutTo, hex, joined, number } from "./words.js";

const MOST_SPANS = 3000;
const MOST_BANKS = 150;
const MOST_LANDMARKS = 6;
const MOST_IN_A_TIP = 3;
const LEAST_PIXELS = 1.5;
// The bytes at fault lie in front of all, and what is meant to hold other boxes lies behind.
const DEPTH_OF_STYLE = { harm: -1, scratch: 1, tensor: 1 };
const WORD_OF_SORT = { fault: "at fault", changed: "changed", found: "found by" };
let hatches = 0;

// Gives the functions from a view's steps and addresses to a frame's pixels.
function projectionOf({ steps, addresses }, { left, right, top, bottom }) {
  const [along, upward] = [scale(...steps, left, right), scale(...addresses, bottom, top)];
  const x = (step) => along(clamp(step, ...steps));
  const y = (address) => upward(clamp(address, ...addresses));
  const areaOf = ({ first, last, start, size }) => ({
    x: x(first),
    y: y(start + size),
    width: Math.max(x(last + 1) - x(first), LEAST_PIXELS),
    height: Math.max(y(start) - y(start + size), LEAST_PIXELS),
  });
  const band = (from, to, attributes) =>
    shape("rect", {
      x: left,
      width: right - left,
      y: y(to),
      height: y(from) - y(to),
      ...attributes,
    });
  const across = (style, address) => line(style, left, y(address), right, y(address));
  return { x, y, areaOf, band, across };
}

function describeBox({ box, marks }, axis) {
  const range = `[${hex(box.offset)}, ${hex(box.offset + box.size)})`;
  const told = marks.map(({ sort, causes, story }) =>
    joined([`${WORD_OF_SORT[sort]}: ${causes.join(", ")}`, ...story], "; "),
  );
  const place = joined([`${sizeOf(box)} at ${range}`, box.allocation], " of ");
  return joined([cutTo(box.name, 200), place, stepsOf(box, axis), ...told], "\n");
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
function spansIn(view, boxes, marks, { areaOf }) {
  const pairs = marks.flatMap((mark) => mark.now.map((box) => ({ box, mark })));
  const marksOf = grouped(pairs, ({ box }) => box);
  const isPlain = (box) => !marksOf.has(box);
  const inView = boxes.filter((box) => meets(box, view));
  const kept = inView
    .sort((a, b) => isPlain(a) - isPlain(b) || b.size - a.size)
    .slice(0, MOST_SPANS);
  const spans = kept.map((box) => ({
    box,
    area: areaOf(box),
    marks: marksOf.get(box)?.map(({ mark }) => mark) ?? [],
  }));
  const depthOf = ({ box }) => DEPTH_OF_STYLE[box.style] ?? 0;
  const pixelsOf = ({ area }) => area.width * area.height;
  spans.sort((a, b) => depthOf(a) - depthOf(b) || pixelsOf(a) - pixelsOf(b));
  return { spans, leftOut: inView.length - kept.length };
}

// All is hatched, and then the usable ranges are painted over.
function ground({ ranges }, { addresses }, { band }) {
  hatches += 1;
  const id = `hatch${hatches}`;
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
      text: cutTo(text, 34),
      style: "landmark",
      from: right,
      at: (y(ends[0]) + y(ends[1])) / 2,
    },
  }));
}

function oldPlacesIn(view, marks, { areaOf }) {
  const places = marks.flatMap(({ name, was }) =>
    was
      .filter((box) => meets(box, view))
      .map((box) => ({
        area: areaOf(box),
        describe: () => `the old place of ${cutTo(name, 200)}`,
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

// Draws a view with these marks. It also gives the spans' nodes in the keyboard's order, which
// starts with the marked ones, and the number of boxes that were too many to draw.
export function plot(map, boxes, view, marks, frame) {
  const projection = projectionOf(view, frame);
  const { spans, leftOut } = spansIn(view, boxes, marks, projection);
  // Among many marks, the routine ones get no name and no outline.
  const prominent = marks.filter(({ isRoutine }) => !isRoutine || marks.length <= MOST_CALLOUTS);
  const oldPlaces = oldPlacesIn(view, prominent, projection);
  const landmarks = landmarksIn(map, view, projection, frame);
  const callouts = [
    ...calloutsIn(view, prominent, projection, frame),
    ...(frame.isNarrow ? [] : landmarks.map(({ callout }) => callout)),
  ];
  const describeAt = (x, y) => {
    const corner = drawing.getBoundingClientRect();
    return describePoint([...spans, ...oldPlaces], x - corner.left, y - corner.top);
  };
  for (const span of spans) {
    const [mark] = span.marks;
    const style = joined(["span", span.box.style, mark?.sort, mark?.isRoutine && "routine"], " ");
    span.describe = () => describeBox(span, map.axis);
    span.node = shape("rect", { ...span.area, class: style });
    described(span.node, (...point) => (point.length ? describeAt(...point) : span.describe()));
  }
  const outline = oldPlaces.length > 30 ? "was thin" : "was";
  const addressOf = map.allocations.length ? number : hex;
  const along = scale(...view.steps, frame.left, frame.right);
  const drawing = chart(
    `${map.title}: ${map.axis}s against addresses`,
    frame.width,
    frame.height,
    ground(map, view, projection),
    columnsAtFault(view, marks, projection),
    spans.map(({ node }) => node).reverse(),
    bankStarts(map, view).map((address) => projection.across("bank", address)),
    landmarks.map(({ lines }) => lines),
    oldPlaces.map(({ area }) => shape("rect", { ...area, class: outline })),
    drawCallouts(callouts, frame),
    ticks(...view.addresses, frame.height / 48, map.allocations.length ? undefined : [1, 2]).map(
      (address) => label(addressOf(address), frame.left - 6, projection.y(address) + 4, "end"),
    ),
    stepAxis(frame, along, view.steps, map.axis),
    peakMark(frame, along, map.peak, view.steps),
    innerNames(spans, callouts, frame),
  );
  const inOrder = [...spans].sort(
    (a, b) =>
      !a.marks.length - !b.marks.length || a.box.first - b.box.first || a.box.start - b.box.start,
  );
  return {
    drawing: described(drawing, describeAt),
    nodes: inOrder.map(({ node }) => node),
    leftOut,
  };
}
