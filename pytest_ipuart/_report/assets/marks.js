// What a memory map can point out. A topic is one finding, one sort of change, or a search. Each
// of its marks is one buffer: the boxes that it has on this map now, and those that it had.

import { topicOf } from "./address.js";
import { boxesOf, hull, placeOf, stepsOf } from "./boxes.js";
import { distinct, grouped } from "./lists.js";
import { counted, hex, holdsAll, joined, wordsOf } from "./words.js";

const FOR_EVER = 2 ** 32 - 1;
const ROUTINE_EFFECTS = ["neutral", "better"];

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

const markOf = (now, axis) => ({ name: now[0].name, now, was: [], text: placeOf(now, axis) });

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
  const mark = markOf(home.boxes);
  const story = joined([remark, differences && `was ${differences}`], "; ");
  return {
    ...mark,
    was: wasHere && differences ? was : [],
    story,
    text: joined([mark.text, story], "; "),
  };
}

// Gives the mark of a buffer that has left the map, for another one or for good.
function departedMark({ home, was, name, remark }) {
  const now = home?.boxes[0];
  const fate = now ? `is now in ${now.allocation || home.map.name} at ${hex(now.offset)}` : remark;
  const text = `${fate}; was ${placeOf(was)}`;
  return { name, now: [], was, story: text, text };
}

function markOfSpot(spot, map) {
  const wasHere = spot.space === map.space && spot.was.length > 0;
  if (spot.home?.map === map) return changedMark(spot, wasHere);
  return wasHere ? departedMark(spot) : null;
}

function topicWith(about, marks) {
  const { sort, name, isRoutine = false } = about;
  const own = marks.filter(Boolean).map((mark) => ({ ...mark, sort, isRoutine, causes: [name] }));
  return { ...about, marks: own };
}

// Gives the topics of a map: its faults, and then its changes, the riskiest first.
export function topicsOf(map, { atlas, spots: changes, findings }) {
  const boxes = atlas.boxesOn.get(map);
  const faults = map.faults.map(({ rule, ordinal, records, operation }) => {
    const finding = findings.find((each) => each.rule === rule && each.ordinal === ordinal);
    const about = {
      sort: "fault",
      name: rule,
      key: topicOf(rule, ordinal),
      text: finding?.lines[0],
    };
    const marks = records.filter((record) => boxes.has(record));
    return topicWith(
      about,
      marks.map((record) => ({ ...markOf(boxes.get(record), map.axis), operation })),
    );
  });
  const alike = grouped(changes, ({ change, effect }) => topicOf(change, effect));
  const drift = [...alike].map(([key, parts]) => {
    const [{ change: name, effect }] = parts;
    const about = {
      sort: "changed",
      name,
      key,
      effect,
      isRoutine: ROUTINE_EFFECTS.includes(effect),
    };
    const spots = parts.flatMap((part) => part.spots).map((spot) => spotOf(spot, atlas.homes));
    return topicWith(
      about,
      spots.map((spot) => markOfSpot(spot, map)),
    );
  });
  drift.sort((a, b) => a.isRoutine - b.isRoutine);
  return [...faults, ...drift].filter(({ marks }) => marks.length);
}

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
    ...alike.reduce((a, b) => (b.text.length > a.text.length ? b : a)),
    was: alike.find(({ was }) => was.length)?.was ?? [],
    isRoutine: alike.every(({ isRoutine }) => isRoutine),
    causes: distinct(alike.flatMap(({ causes }) => causes)),
  });
  return ["fault", "changed"].flatMap((sort) => {
    const marks = topics.filter((topic) => topic.sort === sort).flatMap((topic) => topic.marks);
    return [...grouped(marks, (mark) => mark.now[0] ?? mark.text + mark.name).values()].map(merged);
  });
}
