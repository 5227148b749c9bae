// A memory map with its controls: which topic it points out, and which part of it is in view.

import { frameOf } from "./axes.js";
import { SIGNS } from "./callouts.js";
import { against } from "./data.js";
import { el, legend, note, onWidth, paged, refilled } from "./dom.js";
import { distinct, largest } from "./lists.js";
import { marksOfAll, topicOfSearch, topicsOf } from "./marks.js";
import { plot } from "./plot.js";
import { CLOSER, FURTHER, steer } from "./steering.js";
import { explorable, hideTip } from "./tips.js";
import {
  confined,
  isZoomed,
  panned,
  viewAround,
  wholeOf,
  zoomedAt,
  zoomedOnMarks,
} from "./view.js";
import { counted, cutTo, hex, number } from "./words.js";

const MAP_KEYS =
  "The map. Arrow keys go through its buffers, plus and minus zoom, and Shift with an arrow pans.";
const WORDS_OF_STYLE = {
  "": "buffer",
  interleaved: "interleaved",
  scratch: "the NPU's scratch",
  tensor: "tensor",
  read: "the NPU reads",
  write: "the NPU writes",
  harm: "the bytes at fault",
};

const button = (text, name, click) =>
  el("button", { "aria-label": name, title: name, click }, text);

// Draws the map whenever its width, its view or its marks change.
function viewerOf(map, boxes, whole) {
  const height = boxes.length > 20 ? 440 : 320;
  const holder = el("div", {
    class: "map",
    style: `height: ${height}px`,
    role: "group",
    "aria-label": MAP_KEYS,
  });
  const crowding = el("div");
  const state = { view: whole, marks: [], frame: null, nodes: [] };
  const look = (view, marks = state.marks) => {
    Object.assign(state, { view: confined(view, whole), marks });
    holder.classList.toggle("zoomed", isZoomed(state.view, whole));
    if (!state.frame) return;
    const { drawing, nodes, leftOut } = plot(map, boxes, state.view, marks, state.frame);
    state.nodes = nodes;
    hideTip();
    refilled(holder, drawing);
    refilled(
      crowding,
      leftOut > 0 && note(`${number(leftOut)} smaller buffers are drawn once you zoom in.`),
    );
  };
  onWidth(holder, (width) => {
    const widestTick = (map.allocations.length ? number : hex)(Math.ceil(whole.addresses[1]));
    state.frame = frameOf(width, height, widestTick);
    look(state.view);
  });
  return {
    holder: explorable(holder, () => state.nodes),
    crowding,
    look,
    frameNow: () => state.frame,
    zoom: (factor) => look(zoomedOnMarks(state.view, factor, state.marks)),
    zoomAt: (factor, point) => look(zoomedAt(state.view, factor, point)),
    pan: (parts) => look(panned(state.view, parts)),
  };
}

function entryOfMark(mark, click) {
  const { sort, ordinal, name, place, story, causes } = mark;
  return el(
    "button",
    { class: "entry", click },
    el("span", { class: `badge ${sort}` }, `${SIGNS[sort]} ${ordinal}.`),
    [" ", el("code", {}, el("strong", {}, cutTo(name, 120))), ` ${[place, ...story].join("; ")} `],
    sort !== "found" && el("code", { class: "faint" }, causes.join(", ")),
  );
}

function titleOfTopic({ sort, name, effect, marks }) {
  if (sort === "changed")
    return `${SIGNS[sort]} ${name}, ${effect}: ${counted(marks.length, "buffer")}`;
  return cutTo(`${SIGNS[sort]} ${name}: ${marks.map((mark) => mark.name).join(", ")}`, 70);
}

// Gives the list of topics with its two buttons. `pick` gets a topic, or nothing for all of them.
function chooserOf(topics, pick) {
  const change = () => pick(topics[select.selectedIndex - 1]);
  const titles = ["All that is marked", ...topics.map(titleOfTopic)];
  const options = titles.map((title) => el("option", {}, title));
  const select = el("select", { "aria-label": "What the map points out", change }, options);
  const turn = (by) => () => {
    select.selectedIndex = (select.selectedIndex + by + titles.length) % titles.length;
    change();
  };
  return {
    select,
    node: el("span", {}, button("‹", "Previous", turn(-1)), select, button("›", "Next", turn(1))),
  };
}

function legendOfMap({ ranges, banks }, boxes, marks, { addresses: [low, high] }) {
  const styles = distinct(boxes.map(({ style }) => style));
  const has = (sort) => marks.some((mark) => mark.sort === sort);
  const bankSizes = distinct(banks.map(([, , size]) => number(size))).join(" and ");
  const end = largest(ranges.flat());
  return legend(
    ...Object.entries(WORDS_OF_STYLE).map(
      ([style, words]) => styles.includes(style) && [style || "standard", words],
    ),
    marks.some(({ operation }) => Number.isInteger(operation)) && [
      "culprit",
      "the operation at fault",
    ],
    has("fault") && ["fault", `${SIGNS.fault} at fault`],
    has("changed") && ["changed", `${SIGNS.changed} changed`],
    marks.some(({ isRoutine }) => isRoutine) && ["routine", "changed, but not for the worse"],
    marks.some(({ was }) => was.length) && ["was", `its place in the ${against}`],
    !ranges.some(([from, to]) => from <= low && to >= high) && ["unusable", "not usable"],
    bankSizes && ["", `Thin lines divide banks of ${bankSizes} bytes.`],
    end > high && ["", `The memory goes on, empty, up to ${hex(end)}.`],
    ["", "Point at or tap a buffer for details. Double-click to zoom, and drag to pan."],
  );
}

export function memoryOf(map, card) {
  const boxes = [...card.atlas.boxesOn.get(map).values()].flat();
  const topics = topicsOf(map, card);
  const allMarks = marksOfAll(topics);
  if (!boxes.length && !allMarks.length) return note("Nothing is placed here.");
  const whole = wholeOf(map, [...boxes, ...allMarks.flatMap(({ was }) => was)]);
  const viewer = viewerOf(map, boxes, whole);
  const key = el("div");
  let listed = [];

  const single = (mark) => {
    viewer.look(viewAround([mark], whole), [mark]);
    viewer.holder.scrollIntoView({ block: "nearest" });
  };
  const choose = (topic) => {
    chooser.select.selectedIndex = topic?.sort === "found" ? -1 : topics.indexOf(topic) + 1;
    const marks = topic?.marks.map((mark) => ({ ...mark, isRoutine: false })) ?? allMarks;
    listed = marks.map((mark, index) => ({ ...mark, ordinal: index + 1 }));
    const entries = paged(listed, 6, (mark) => entryOfMark(mark, () => single(mark)));
    refilled(key, topic?.text && el("p", {}, topic.text), entries);
    viewer.look(topic ? viewAround(listed, whole) : whole, listed);
  };
  const chooser = chooserOf(topics, (topic) => {
    choose(topic);
    card.remember(topic?.key);
  });
  const reset = () => viewer.look(whole, listed);
  steer(viewer.holder, { ...viewer, reset });
  choose();

  const topicAt = (topicKey) => topics.find((topic) => topic.key === topicKey);
  card.maps.push({
    holder: viewer.holder,
    has: (topicKey) => Boolean(topicAt(topicKey)),
    point: (topicKey) => choose(topicAt(topicKey)),
  });
  card.finders.set(map, (words) =>
    choose(words.length ? topicOfSearch(map, card, words) : undefined),
  );

  const zoomButtons = [
    button("+", "Zoom in", () => viewer.zoom(CLOSER)),
    button("−", "Zoom out", () => viewer.zoom(FURTHER)),
    el("button", { click: reset }, "Whole map"),
  ];
  return [
    el(
      "div",
      { class: "controls" },
      topics.length > 0 && chooser.node,
      el("span", {}, zoomButtons),
    ),
    viewer.holder,
    viewer.crowding,
    key,
    legendOfMap(map, boxes, allMarks, whole),
  ];
}
