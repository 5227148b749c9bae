// A view is the part of a memory map that is shown: a range of steps, and a range of addresses.

import { hull } from "./boxes.js";
import { clamp, largest, smallest } from "./lists.js";

const LEAST_IN_VIEW = { steps: 4, addresses: 16 };
// A memory of more than this many times what is used would leave nothing to see, so it is cut.
const MOST_ROOM = 8;

const viewFrom = (rangeOn) => ({ steps: rangeOn("steps", 0), addresses: rangeOn("addresses", 1) });
const viewOfBox = ({ first, last, start, size }) => ({
  steps: [first, last + 1],
  addresses: [start, start + size],
});
const rangeOf = (values) => [smallest(values), largest(values)];
const extentOf = ([from, to]) => to - from;

// Gives what two views have in common, or null.
function commonView(a, b) {
  const common = viewFrom((axis) => [
    Math.max(a[axis][0], b[axis][0]),
    Math.min(a[axis][1], b[axis][1]),
  ]);
  return extentOf(common.steps) > 0 && extentOf(common.addresses) > 0 ? common : null;
}

export const meets = ({ first, last, start, size }, { steps, addresses }) =>
  last + 1 > steps[0] && first < steps[1] && start + size > addresses[0] && start < addresses[1];

export const isZoomed = (view, whole) =>
  Object.keys(whole).some((axis) => extentOf(view[axis]) < extentOf(whole[axis]));

// A memory with no capacity ends beyond every address.
export const endsOfRanges = ({ ranges }) => ranges.flat().filter((end) => end < 2 ** 65);

export function wholeOf(map, boxes) {
  const steps = boxes.flatMap(({ first, last }) => [first, (last === Infinity ? first : last) + 1]);
  const used = rangeOf(boxes.flatMap(({ start, size }) => [start, start + size]));
  const named = map.landmarks.flatMap(([, from, to]) => (from < to ? [from, to] : []));
  const [low, high] = rangeOf([...endsOfRanges(map), ...named, ...used]);
  const margin = extentOf(used) / 4;
  const isMostlyEmpty = high - low > MOST_ROOM * extentOf(used);
  const nearUsed = [Math.max(used[0] - margin, low), Math.min(used[1] + margin, high)];
  return {
    steps: rangeOf([...map.steps, ...steps]),
    addresses: isMostlyEmpty ? nearUsed : [low, high],
  };
}

// Gives the nearest view that stays within the whole, and is not too close.
export const confined = (view, whole) =>
  viewFrom((axis) => {
    const [[from, to], [low, high]] = [view[axis], whole[axis]];
    const extent = Math.min(Math.max(to - from, LEAST_IN_VIEW[axis]), high - low);
    const start = clamp((from + to - extent) / 2, low, high - extent);
    return [start, start + extent];
  });

// Scales a view about a point, which is given in parts of the view, from its lower left.
export const zoomedAt = (view, factor, point) =>
  viewFrom((axis, index) => {
    const fixed = view[axis][0] + extentOf(view[axis]) * point[index];
    return view[axis].map((end) => fixed + (end - fixed) * factor);
  });

export const panned = (view, parts) =>
  viewFrom((axis, index) => view[axis].map((end) => end + extentOf(view[axis]) * parts[index]));

// Scales a view, and centres it on the first mark that it shows. Where later marks overlap that
// one, as in a fault, the centre is what they share.
export function zoomedOnMarks(view, factor, marks) {
  const boxes = marks.flatMap(({ now, was }) => [...now, ...was]);
  const target = boxes.reduce((part, box) => commonView(part, viewOfBox(box)) ?? part, view);
  return viewFrom((axis) => {
    const [centre, half] = [
      (target[axis][0] + target[axis][1]) / 2,
      (factor * extentOf(view[axis])) / 2,
    ];
    return [centre - half, centre + half];
  });
}

export function viewAround(marks, whole) {
  const around = viewOfBox(hull(marks.flatMap(({ now, was }) => [...now, ...was])));
  const margins = { steps: { share: 0.5, least: 4 }, addresses: { share: 1, least: 64 } };
  return viewFrom((axis) => {
    const [from, to] = around[axis].map((end) => Math.min(end, whole[axis][1]));
    const margin = Math.max((to - from) * margins[axis].share, margins[axis].least);
    return [from - margin, to + margin];
  });
}
