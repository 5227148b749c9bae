// What a memory map can point out. A topic is one finding, one sort of change, or a search. Each
// of its marks is one buffer: the boxes that it has on this map now, and those that it had.

import { topicOf } from "./address.js";
import { boxesOf, hull, placeOf, stepsOf } from "./boxes.js";
import { distinct, grouped } from "./lists.js";
import { counted, hex, holdsAll, joined, wordsOf } from "./words.js";

const FOR_EVER = 2 ** 32 - 1;
const RISKY_EFFECTS = ["suspect", "worse"];

// Gives the boxes of each of a card's maps, and the map and the boxes of each buffer that drift
// can name. Drift speaks of steps, so it has no part in a map of an NPU's operations.
export function atlasOf(figures) {
  const maps = figures.filter(({ type }) => type === "memory");
  const boxesOn = new Map(maps.map((map) => [map, grouped(boxesOf(map), (box) => box.record)]));
  const homes = maps
    .filter(({ axis }) => axis === "step")
    .flatMap((map) => [...boxesOn.get(map)].map(([record, boxes]) => [record, { map, boxes }]));
  return { boxesOn, homes: new Map(homes) };
}

// A mark's `place` says where the buffer is, and its `story` has a phrase for what each change did.
const markOf = (now, axis) => ({
  name: now[0].name,
  now,
  was: [],
  place: placeOf(now, axis),
  story: [],
});

// Reads a `Spot`, in whose old boxes a null stands for what has not changed.
function spotOf([record, oldBytes, oldBoxes, space, isElsewhere, name, remark], homes) {
  const home = homes.get(record);
  const now = home?.boxes[0];
  const boxOf = ([first, last, start, size]) => ({
    first: first ?? now.first,
    last: last === FOR_EVER ? Infinity : (last ?? now.last),
    start: start ?? now.offset,
    offset: start ?? now.offset,
    size: size ?? now.size,
    bytes: oldBytes ?? now.bytes,
  });
  const was = home || name ? oldBoxes.map(boxOf) : [];
  return { home, was, oldBytes, space, isElsewhere, remark, name: now?.name ?? name };
}

function placeDifferences({ home, was, space, isElsewhere }) {
  const [now, then] = [hull(home.boxes), hull(was)];
  const outline = (boxes, { start }) =>
    boxes.map((box) => [box.first, box.last, box.start - start, box.size]).join();
  const hasPieces = home.boxes.length > 1 || was.length > 1;
  const hasOtherGaps = hasPieces && outline(home.boxes, now) !== outline(was, then);
  const hasMoved = isElsewhere || then.offset !== now.offset;
  return [
    hasMoved && joined([isElsewhere && `in ${space}`, `at ${hex(then.offset)}`], " "),
    stepsOf(then) !== stepsOf(now) && stepsOf(then),
    hasOtherGaps && (was.length > 1 ? `in ${was.length} other pieces` : "in one piece"),
  ];
}

// Gives the mark of a buffer that is on the map. Its old size is the one that drift states.
function changedMark(spot, wasHere) {
  const { home, was, oldBytes, remark } = spot;
  const size = oldBytes !== null && counted(oldBytes, "byte");
  const differences = joined([size, ...(was.length ? placeDifferences(spot) : [])]);
  const story = [remark, differences && `was ${differences}`].filter(Boolean);
  return { ...markOf(home.boxes), was: wasHere && differences ? was : [], story };
}

// Gives the mark of a buffer that has left the map, for another one or for good.
function departedMark({ home, was, name, remark }) {
  const now = home?.boxes[0];
  const place = now ? `is now in ${now.allocation || home.map.name} at ${hex(now.offset)}` : remark;
  return { name, now: [], was, place, story: [`was ${placeOf(was)}`] };
}

function markOfSpot(spot, map) {
  const wasHere = spot.space === map.space && spot.was.length > 0;
  if (spot.home?.map === map) return changedMark(spot, wasHere);
  return wasHere ? departedMark(spot) : null;
}

function topicWith(about, marks) {
  const { sort, name, isRoutine = false } = about;
  return { ...about, marks: marks.map((mark) => ({ ...mark, sort, isRoutine, causes: [name] })) };
}

function topicsOfFaults(map, { atlas, findings }) {
  const boxes = atlas.boxesOn.get(map);
  return map.faults.map(({ rule, ordinal, records, operation }) => {
    const finding = findings.find((each) => each.rule === rule && each.ordinal === ordinal);
    const [key, text] = [topicOf(rule, ordinal), finding?.lines[0]];
    const here = records.filter((record) => boxes.has(record));
    const marks = here.map((record) => ({ ...markOf(boxes.get(record), map.axis), operation }));
    return topicWith({ sort: "fault", name: rule, key, text }, marks);
  });
}

// A change is routine if it is not for the worse, and another on the card is.
function topicsOfChanges(map, { atlas, spots: changes }) {
  const hasRisks = changes.some(({ effect }) => RISKY_EFFECTS.includes(effect));
  const alike = grouped(changes, ({ change, effect }) => topicOf(change, effect));
  const topics = [...alike].map(([key, parts]) => {
    const [{ change: name, effect }] = parts;
    const isRoutine = hasRisks && !RISKY_EFFECTS.includes(effect);
    const spots = parts.flatMap((part) => part.spots).map((spot) => spotOf(spot, atlas.homes));
    const marks = spots.map((spot) => markOfSpot(spot, map)).filter(Boolean);
    return topicWith({ sort: "changed", name, key, effect, isRoutine }, marks);
  });
  return topics.sort((a, b) => a.isRoutine - b.isRoutine);
}

export const topicsOf = (map, card) =>
  [...topicsOfFaults(map, card), ...topicsOfChanges(map, card)].filter(({ marks }) => marks.length);

// Gives the topic of the buffers with these words in their names. Whole words count for more.
export function topicOfSearch(map, { atlas }, words) {
  const buffers = [...atlas.boxesOn.get(map).values()];
  const found = buffers.filter(([{ name }]) => holdsAll(name.toLowerCase(), words));
  const exact = found.filter(([{ name }]) => holdsAll(wordsOf(name), words));
  const marks = (exact.length ? exact : found).map((boxes) => markOf(boxes, map.axis));
  return topicWith({ sort: "found", name: words.join(" ") }, marks);
}

// Gives each buffer once for its faults, and once for its changes.
export function marksOfAll(topics) {
  const merged = (alike) => ({
    ...alike[0],
    story: distinct(alike.flatMap(({ story }) => story)),
    was: alike.find(({ was }) => was.length)?.was ?? [],
    isRoutine: alike.every(({ isRoutine }) => isRoutine),
    causes: distinct(alike.flatMap(({ causes }) => causes)),
  });
  return ["fault", "changed"].flatMap((sort) => {
    const marks = topics.filter((topic) => topic.sort === sort).flatMap((topic) => topic.marks);
    return [...grouped(marks, (mark) => mark.now[0] ?? mark.name + mark.story).values()].map(
      merged,
    );
  });
}
