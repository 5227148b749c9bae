// A box is a range of addresses during some steps. A buffer takes one, or several if it has gaps.
//
// A box's `address` is exact, and so a BigInt. Its `start` is the height at which it is drawn. The
// two differ where allocations are laid end to end, and where addresses are too high for a number.

import { largest, smallest, summed } from "./lists.js";
import { counted, hex, joined, number } from "./words.js";

const FOR_EVER = 2 ** 32 - 1;

export const lastStep = (step) => (step === FOR_EVER ? Infinity : step);
export const heightOn = ({ origin }, address) => Number(address - BigInt(origin));
export const addressOn = ({ origin }, height) => BigInt(Math.round(height)) + BigInt(origin);

export function boxesOf(map) {
  const { boxes: columns, allocations } = map;
  const [records, firsts] = [summed(columns.record), summed(columns.first)];
  return records.map((record, at) => {
    const [base, allocation] = allocations[columns.allocation[at]] ?? [0, ""];
    return {
      record,
      first: firsts[at],
      last: columns.length[at] === null ? Infinity : firsts[at] + columns.length[at],
      start: base + columns.start[at],
      address: addressOn(map, columns.start[at]),
      allocation,
      size: columns.size[at],
      bytes: columns.bytes[at] ?? columns.size[at],
      name: columns.label[at],
      style: columns.style[at],
    };
  });
}

// Gives the least box around these.
export function hull(boxes) {
  const lowest = boxes.reduce((a, b) => (b.start < a.start ? b : a));
  return {
    ...lowest,
    first: smallest(boxes.map((box) => box.first)),
    last: largest(boxes.map((box) => box.last)),
    size: largest(boxes.map((box) => box.start - lowest.start + box.size)),
  };
}

export function describeSteps({ first, last }, noun = "step") {
  if (last === Infinity) return `from ${noun} ${first} for ever`;
  return first === last ? `${noun} ${first}` : `${noun}s ${first} to ${last}`;
}

// A box is larger than its bytes if they are spread out, and smaller if only some are live.
export function describeSize({ size, bytes }) {
  if (bytes > size) return `${number(size)} of its ${counted(bytes, "byte")}`;
  return counted(bytes, "byte") + (bytes < size ? ` in a span of ${number(size)}` : "");
}

export const describeExtent = (box) =>
  joined([`${describeSize(box)} at ${hex(box.address)}`, box.allocation], " of ");

export function describePlace(boxes, noun) {
  const pieces = boxes.length > 1 && `in ${boxes.length} pieces`;
  return joined([describeExtent(hull(boxes)), describeSteps(hull(boxes), noun), pieces]);
}
