// A box is a range of addresses during some steps. A buffer takes one box, or several if it has gaps.

import { largest, smallest, summed } from "./lists.js";
import { counted, hex, joined, number } from "./words.js";

// A map of several allocations lays them end to end. A box's `start` is then where it is drawn,
// and its `offset` is its address within its own allocation.
export function boxesOf({ boxes: columns, allocations }) {
  const [records, firsts] = [summed(columns.record), summed(columns.first)];
  return records.map((record, at) => {
    const [first, length, offset] = [firsts[at], columns.length[at], columns.start[at]];
    const [base, allocation] = allocations[columns.allocation[at]] ?? [0, ""];
    return {
      record,
      first,
      last: length === null ? Infinity : first + length,
      start: base + offset,
      offset,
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
  const start = smallest(boxes.map((box) => box.start));
  return {
    ...boxes[0],
    first: smallest(boxes.map((box) => box.first)),
    last: largest(boxes.map((box) => box.last)),
    start,
    offset: smallest(boxes.map((box) => box.offset)),
    size: largest(boxes.map((box) => box.start + box.size)) - start,
  };
}

export function stepsOf({ first, last }, noun = "step") {
  if (last === Infinity) return `from ${noun} ${first} for ever`;
  return first === last ? `${noun} ${first}` : `${noun}s ${first} to ${last}`;
}

// A box is larger than its bytes if they are spread out, and smaller if only some are live.
export function sizeOf({ size, bytes }) {
  if (bytes > size) return `${number(size)} of its ${counted(bytes, "byte")}`;
  return counted(bytes, "byte") + (bytes < size ? ` in a span of ${number(size)}` : "");
}

export function placeOf(boxes, noun) {
  const whole = hull(boxes);
  const address = joined([hex(whole.offset), whole.allocation], " of ");
  const pieces = boxes.length > 1 && `in ${boxes.length} pieces`;
  return joined([`${sizeOf(whole)} at ${address}`, stepsOf(whole, noun), pieces]);
}
