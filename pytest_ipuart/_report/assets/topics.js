// What a memory map can point out. A topic is one finding, one sort of change, or a search, and
// has a mark for each of its buffers.

import { topicOf } from "./address.js";
import { boxesOf } from "./boxes.js";
import { distinct, grouped } from "./lists.js";
import { markOf, marksOfSpot } from "./spots.js";
import { holdsAll, searchable, wordsOf } from "./words.js";

const RISKY_EFFECTS = ["suspect", "worse"];

export const SORTS = {
  fault: { sign: "✕", words: "at fault" },
  doubt: { sign: "!", words: "in a warning" },
  changed: { sign: "◆", words: "changed" },
  found: { sign: "►", words: "found" },
};

function topicWith(about, marks) {
  const { sort, name, isRoutine = false } = about;
  return { ...about, marks: marks.map((mark) => ({ ...mark, sort, isRoutine, causes: [name] })) };
}

function topicsOfFindings(map, buffers, findings) {
  return map.faults.map(({ rule, ordinal, records, operation }) => {
    const finding = findings.find((each) => each.rule === rule && each.ordinal === ordinal);
    const sort = finding?.severity === "warning" ? "doubt" : "fault";
    const about = { map, sort, name: rule, key: topicOf(rule, ordinal), text: finding?.lines[0] };
    const here = records.filter((record) => buffers.has(record));
    const marks = here.map((record) => ({ ...markOf(buffers.get(record), map.axis), operation }));
    return topicWith(about, marks);
  });
}

// A change is routine if it is not for the worse, and another on the card is.
function topicsOfChanges(golden, buffersOn) {
  const changes = golden.spots;
  const isRenumbered = golden.changes.some(({ change }) => change === "alloc.steps");
  // Drift speaks of steps, so it has no part in a map of an NPU's operations.
  const maps = [...buffersOn.keys()].filter(({ axis }) => axis === "step");
  const homesOn = (map) =>
    [...buffersOn.get(map)].map(([record, boxes]) => [record, { map, boxes }]);
  const places = {
    homes: new Map(maps.flatMap(homesOn)),
    mapOfSpace: new Map(maps.map((map) => [map.space, map])),
    numbering: isRenumbered ? " as steps are now numbered" : "",
  };
  const hasRisks = changes.some(({ effect }) => RISKY_EFFECTS.includes(effect));
  const alike = grouped(changes, ({ change, effect }) => topicOf(change, effect));
  const topics = [...alike].flatMap(([key, parts]) => {
    const [{ change: name, effect }] = parts;
    const isRoutine = hasRisks && !RISKY_EFFECTS.includes(effect);
    const about = { sort: "changed", name, key, effect, isRoutine };
    const marks = parts.flatMap(({ spots }) => spots).flatMap((spot) => marksOfSpot(spot, places));
    return [...grouped(marks, ({ map }) => map)].map(([map, own]) =>
      topicWith({ ...about, map }, own),
    );
  });
  return topics.sort((a, b) => a.isRoutine - b.isRoutine);
}

// Gives, for each of a card's maps, the boxes of each buffer and the topics, the gravest first.
export function atlasOf(figures, findings, golden) {
  const maps = figures.filter(({ type }) => type === "memory");
  const buffersOn = new Map(maps.map((map) => [map, grouped(boxesOf(map), (box) => box.record)]));
  const topics = [
    ...maps.flatMap((map) => topicsOfFindings(map, buffersOn.get(map), findings)),
    ...(golden ? topicsOfChanges(golden, buffersOn) : []),
  ];
  const topicsOn = grouped(
    topics.filter(({ marks }) => marks.length),
    ({ map }) => map,
  );
  const pageOf = (map) => ({
    buffers: [...buffersOn.get(map).values()],
    topics: topicsOn.get(map) ?? [],
  });
  return new Map(maps.map((map) => [map, pageOf(map)]));
}

// Gives the topic of the buffers with these words in their names. Whole words count for more.
export function topicOfSearch(buffers, words, axis) {
  const found = buffers.filter(([{ name }]) => holdsAll(searchable(name), words));
  const exact = found.filter(([{ name }]) => holdsAll(wordsOf(name), words));
  const marks = (exact.length ? exact : found).map((boxes) => markOf(boxes, axis));
  return marks.length ? topicWith({ sort: "found", name: words.join(" ") }, marks) : undefined;
}

// Gives each buffer once for each sort of topic that it is in.
export function marksOfAll(topics) {
  const merged = (alike) => ({
    ...alike[0],
    story: distinct(alike.flatMap(({ story }) => story)),
    was: alike.find(({ was }) => was.length)?.was ?? [],
    isRoutine: alike.every(({ isRoutine }) => isRoutine),
    causes: distinct(alike.flatMap(({ causes }) => causes)),
  });
  return Object.keys(SORTS).flatMap((sort) => {
    const marks = topics.filter((topic) => topic.sort === sort).flatMap((topic) => topic.marks);
    return [...grouped(marks, ({ id }) => id).values()].map(merged);
  });
}
