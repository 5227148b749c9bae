// What a change did to a buffer, as marks on the maps. It is all read from the drift's `Spot`s, so
// the page pairs nothing itself.

import { describeExtent, describePlace, describeSteps, heightOn, hull, lastStep } from "./boxes.js";
import { counted, hex, joined } from "./words.js";

// A mark is one buffer on one map. It has the boxes that the buffer has there `now`, and those that
// it had. Its `place` says where it is, and its `story` has a phrase for what each change did.
export const markOf = (now, axis) => ({
  id: now[0].record,
  name: now[0].name,
  now,
  was: [],
  place: describePlace(now, axis),
  story: [],
});

// In an old box, a null stands for what has not changed.
function oldBoxesOf({ oldBoxes, oldBytes }, map, now) {
  return oldBoxes.map(([first, last, address, size]) => ({
    first: first ?? now.first,
    last: last === null ? now.last : lastStep(last),
    address: BigInt(address),
    start: heightOn(map, BigInt(address)),
    size: size ?? now.size,
    bytes: oldBytes ?? now.bytes,
  }));
}

function placeDifferences({ space, isElsewhere, numbering }, nowBoxes, oldBoxes) {
  const [now, then] = [hull(nowBoxes), hull(oldBoxes)];
  const outline = (boxes, { start }) =>
    boxes.map((box) => [box.first, box.last, box.start - start, box.size]).join();
  const hasPieces = nowBoxes.length > 1 || oldBoxes.length > 1;
  const hasOtherGaps = hasPieces && outline(nowBoxes, now) !== outline(oldBoxes, then);
  const hasMoved = isElsewhere || then.address !== now.address;
  return [
    hasMoved && joined([isElsewhere && `in ${space}`, `at ${hex(then.address)}`], " "),
    describeSteps(then) !== describeSteps(now) && describeSteps(then) + numbering,
    hasOtherGaps && (oldBoxes.length > 1 ? `in ${oldBoxes.length} other pieces` : "in one piece"),
  ];
}

// Gives the mark on the map that has the buffer now.
function changedMark(spot, { map, boxes }) {
  const was = oldBoxesOf(spot, map, boxes[0]);
  const size = spot.oldBytes !== null && counted(spot.oldBytes, "byte");
  const differences = joined([size, ...(was.length ? placeDifferences(spot, boxes, was) : [])]);
  const story = [spot.remark, differences && `was ${differences}`].filter(Boolean);
  return { ...markOf(boxes), map, story, was: differences && spot.space === map.space ? was : [] };
}

// Gives the mark on the map that the buffer has left, for another one or for good.
function departedMark(spot, home, map) {
  const now = home?.boxes[0];
  const was = oldBoxesOf(spot, map, now);
  return {
    id: spot.record ?? spot,
    name: now?.name ?? spot.label,
    map,
    now: [],
    was,
    place: now
      ? `is now in ${now.allocation || home.map.name} at ${hex(now.address)}`
      : spot.remark,
    story: [`was ${describeExtent(hull(was))}`],
  };
}

// Gives a spot's marks, each with its `map`. A buffer that changed its memory has two.
export function marksOfSpot(fields, { homes, mapOfSpace, numbering }) {
  const [record, oldBytes, oldBoxes, space, isElsewhere, label, remark] = fields;
  const spot = { record, oldBytes, oldBoxes, space, isElsewhere, label, remark, numbering };
  const [home, oldMap] = [homes.get(record), mapOfSpace.get(space)];
  // Only the spot of a buffer that has no place has a label, and gives its old boxes in full.
  const hasDeparted = oldMap && oldMap !== home?.map && oldBoxes.length > 0 && (home || label);
  return [home && changedMark(spot, home), hasDeparted && departedMark(spot, home, oldMap)].filter(
    Boolean,
  );
}
