// A memory map with its controls, its list of marks and its legend.

import { against } from "./data.js";
import { el, legend, note, paged, refilled } from "./dom.js";
import { distinct, largest } from "./lists.js";
import { addressLabel } from "./plot.js";
import { CLOSER, FURTHER, steer } from "./steering.js";
import { marksOfAll, SORTS, topicOfSearch } from "./topics.js";
import { endsOfRanges, viewAround, wholeOf } from "./view.js";
import { viewerOf } from "./viewer.js";
import { counted, cutTo, number } from "./words.js";

const WORDS_OF_STYLE = {
  plain: "buffer",
  interleaved: "interleaved",
  scratch: "the NPU's scratch",
  tensor: "tensor",
  read: "the NPU reads",
  write: "the NPU writes",
  harm: "the bytes at fault",
};

const button = (text, name, click) =>
  el("button", { "aria-label": name, title: name, click }, text);

function lineOfMark({ sort, ordinal, name, place, story, causes }, click) {
  return el(
    "button",
    { class: "entry", click },
    el("span", { class: `badge ${sort}` }, `${SORTS[sort].sign} ${ordinal}.`),
    [" ", el("code", {}, el("strong", {}, cutTo(name, 120))), ` ${[place, ...story].join("; ")} `],
    sort !== "found" && el("code", { class: "faint" }, causes.join(", ")),
  );
}

function titleOfTopic({ sort, name, effect, marks }) {
  const names = cutTo(marks.map((mark) => mark.name).join(", "), 50);
  const rest = effect ? `, ${effect}: ${counted(marks.length, "buffer")}` : `: ${names}`;
  return `${SORTS[sort].sign} ${name}${rest}`;
}

// Gives the list of topics with its two buttons, and the function that shows a topic as chosen.
// In place of a topic, nothing stands for all of them.
function chooserOf(topics, pick) {
  const change = () => pick(topics[select.selectedIndex - 1]);
  const titles = ["All that is marked", ...topics.map(titleOfTopic)];
  const options = titles.map((title) => el("option", {}, title));
  const ofSearch = el("option", { hidden: "" }, "What the search found");
  const select = el(
    "select",
    { "aria-label": "What the map points out", change },
    options,
    ofSearch,
  );
  const turn = (by) => () => {
    select.selectedIndex = (select.selectedIndex + by + titles.length) % titles.length;
    change();
  };
  const showChosen = (topic) => {
    select.selectedIndex = topic?.sort === "found" ? titles.length : topics.indexOf(topic) + 1;
  };
  const parts = [button("‹", "Previous", turn(-1)), select, button("›", "Next", turn(1))];
  return { chooser: topics.length > 0 && el("span", {}, parts), showChosen };
}

function legendOfMap(map, boxes, marks, { addresses: [low, high] }) {
  const [styles, sorts] = [
    new Set(boxes.map(({ style }) => style)),
    distinct(marks.map(({ sort }) => sort)),
  ];
  const bankSizes = distinct(map.banks.map(([, , size]) => number(size))).join(" and ");
  const hasOperation = marks.some(({ operation }) => Number.isInteger(operation));
  const end = largest(endsOfRanges(map));
  return legend(
    ...Object.entries(WORDS_OF_STYLE).filter(([style]) => styles.has(style)),
    hasOperation && ["culprit", "the operation at fault"],
    ...sorts.map((sort) => [sort, `${SORTS[sort].sign} ${SORTS[sort].words}`]),
    marks.some(({ isRoutine }) => isRoutine) && ["routine", "changed, but not for the worse"],
    marks.some(({ was }) => was.length) && ["was", `its place in the ${against}, in today's steps`],
    !map.ranges.some(([from, to]) => from <= low && to >= high) && ["unusable", "not usable"],
    bankSizes && ["", `Thin lines divide banks of ${bankSizes} bytes.`],
    end > high && ["", `The memory goes on, empty, up to ${addressLabel(map, end)}.`],
    ["", "Point at or tap a buffer for details. Double-click to zoom, and drag to pan."],
  );
}

export function memoryOf(map, card) {
  const { buffers, topics } = card.atlas.get(map);
  const [boxes, allMarks] = [buffers.flat(), marksOfAll(topics)];
  if (!boxes.length && !allMarks.length) return note("Nothing is placed here.");
  const whole = wholeOf(map, [...boxes, ...allMarks.flatMap(({ was }) => was)]);
  const viewer = viewerOf(map, boxes, whole);
  const markLines = el("div");
  let listed = [];

  const singleOut = (mark) => () => {
    viewer.look(viewAround([mark], whole), [mark]);
    viewer.holder.scrollIntoView({ block: "nearest" });
  };
  const { chooser, showChosen } = chooserOf(topics, (topic) => card.pick(topic?.key ?? ""));
  const choose = (topic) => {
    const marks = topic?.marks.map((mark) => ({ ...mark, isRoutine: false })) ?? allMarks;
    listed = marks.map((mark, index) => ({ ...mark, ordinal: index + 1 }));
    const lines = paged(listed, 6, (mark) => lineOfMark(mark, singleOut(mark)));
    refilled(markLines, topic?.text && el("p", {}, topic.text), lines);
    showChosen(topic);
    viewer.look(topic ? viewAround(listed, whole) : whole, listed);
  };
  const reset = () => viewer.look(whole, listed);
  steer(viewer.holder, { ...viewer, reset });
  choose();
  card.pointers.set(map, ({ topic, words }) =>
    choose(
      words ? topicOfSearch(buffers, words, map.axis) : topics.find(({ key }) => key === topic),
    ),
  );

  const zoomButtons = [
    button("+", "Zoom in", () => viewer.zoom(CLOSER)),
    button("−", "Zoom out", () => viewer.zoom(FURTHER)),
    el("button", { click: reset }, "Whole map"),
  ];
  const controls = el("div", { class: "controls" }, chooser, el("span", {}, zoomButtons));
  return [
    controls,
    viewer.holder,
    viewer.crowding,
    markLines,
    legendOfMap(map, boxes, allMarks, whole),
  ];
}
