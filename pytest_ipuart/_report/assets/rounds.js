// Rounds of transfers: ranks down, rounds across, and an arrow for each bundle of transfers.

import { CHARACTER, chart, label, line } from "./axes.js";
import { el, faint, legend, note, onWidth, paged, refilled, scrolling, shape } from "./dom.js";
import { clamp, grouped, largest, smallest } from "./lists.js";
import { numberBadge } from "./messages.js";
import { described, explorable } from "./tips.js";
import { counted } from "./words.js";

const ROUNDS_TOP = 26;
// How near to an arrow, in pixels, the pointer must be.
const ARROW_REACH = 8;

export function roundsOf({ title, arrows, views }) {
  const all = arrows.map(([round, src, dst, op, transfers, text]) => ({
    round,
    src,
    dst,
    op,
    transfers,
    text,
  }));
  const holder = el("div");
  const show = (view) => refilled(holder, roundsView(title, all, view));
  const choice = el(
    "select",
    { "aria-label": "The finding to mark", change: () => show(views[choice.selectedIndex]) },
    views.map(({ finding }) => el("option", {}, finding)),
  );
  show(views[0]);
  return [views.length > 1 && el("div", { class: "controls" }, choice), holder];
}

function roundsView(title, all, view) {
  const grid = roundsGrid(view);
  const cited = view.named.map((each, at) => ({ ...each, ordinal: at + 1 }));
  const numbered = grouped(cited, ({ arrow }) => all[arrow]);
  const arrows = all
    .filter(
      ({ round, src, dst }) =>
        grid.lefts.has(round) && grid.levels.has(src) && grid.levels.has(dst),
    )
    .map((arrow) => ({ ...arrow, ...endsOfArrow(arrow, grid), named: numbered.get(arrow) ?? [] }));
  const marks = arrows.map(arrowMark);
  const drawing = chart(
    title,
    grid.width,
    grid.height,
    view.rounds.map((round, at) => roundColumn(round, at, grid, arrows)),
    view.ranks.map(([rank, exists]) => rankLine(grid.levels.get(rank), exists, grid)),
    marks.filter((_, at) => !arrows[at].named.length),
    marks.filter((_, at) => arrows[at].named.length),
    arrows.filter(({ named }) => named.length).map(arrowNumber),
  );
  const box = explorable(scrolling(drawing), () => marks);
  const first = arrows.find(({ named }) => named[0]?.ordinal === 1);
  // A box cannot be scrolled until it is on the page and has a width.
  if (first) onWidth(box, (width) => box.scrollTo((first.x1 + first.x2 - width) / 2, 0));
  return [
    note(view.note),
    el("div", { class: "rounds" }, rankLabels(view, grid), box),
    roundsLegend(view, arrows),
    paged(cited, 6, namedTransfer),
  ];
}

// Where ranks or rounds are left out between two that are drawn, there is a gap.
function placesWithGaps(keys, from, step, gap) {
  let at = from - step;
  return new Map(
    keys.map((key, index) => {
      at += index && BigInt(key) - BigInt(keys[index - 1]) > 1 ? step + gap : step;
      return [key, at];
    }),
  );
}

function roundsGrid({ ranks, rounds }) {
  const column = rounds.length > 8 ? 64 : 112;
  const row = ranks.length > 12 ? 22 : 36;
  const names = ranks.map(([rank]) => rank);
  const levels = placesWithGaps(names, ROUNDS_TOP + row / 2, row, 14);
  const lefts = placesWithGaps(rounds, 0, column, 14);
  return {
    column,
    levels,
    lefts,
    width: lefts.get(rounds.at(-1)) + column,
    height: levels.get(names.at(-1)) + row / 2,
  };
}

// A copy runs above its ranks' lines and a reduction below, so that neither hides the other.
function endsOfArrow({ round, src, dst, op }, { lefts, levels, column }) {
  const [left, shift] = [lefts.get(round), op === "copy" ? -2 : 2];
  return {
    x1: left + 6,
    y1: levels.get(src) + shift,
    x2: left + column - 8,
    y2: levels.get(dst) + shift,
  };
}

function arrowMark(arrow) {
  const { x1, y1, x2, y2, op, named, transfers } = arrow;
  const turn = `translate(${x2} ${y2}) rotate(${(Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI})`;
  const head = shape("path", { d: "M2,0l-8,-3.5v7z", transform: turn });
  const style = `transfer ${op}${transfers > 1 ? " bundle" : ""}${named.length ? " fault" : ""}`;
  return described(shape("g", { class: style }, line("", x1, y1, x2, y2), head), () =>
    arrowText(arrow),
  );
}

function arrowText({ text, named, transfers }) {
  const numbered = named.map((each) => `(${each.ordinal}) ${each.text}`).join("\n");
  if (transfers === 1) return numbered || text;
  return [numbered, `${counted(transfers, "transfer")}:`, text].filter(Boolean).join("\n");
}

// The number stands near the arrow's start, as arrows that race share their end.
function arrowNumber({ x1, y1, x2, y2, named }) {
  const text =
    named.length > 2 ? `${named[0].ordinal},…` : named.map((each) => each.ordinal).join();
  const [x, y, width] = [x1 + (x2 - x1) / 4, y1 + (y2 - y1) / 4, 9 + 7 * text.length];
  return shape(
    "g",
    { class: "cited" },
    shape("rect", { x: x - width / 2, y: y - 8, width, height: 16, rx: 8 }),
    label(text, x, y + 4, "middle"),
  );
}

// Arrows cross, so the column finds those that are nearest to the pointer.
function roundColumn(round, at, { lefts, column, height }, arrows) {
  const own = arrows.filter((arrow) => arrow.round === round);
  const x = lefts.get(round);
  const area = shape("rect", {
    class: at % 2 ? "round odd" : "round",
    x,
    y: 0,
    width: column,
    height,
  });
  const describe = (clientX, clientY) => {
    const box = area.getBoundingClientRect();
    const distances = own.map((arrow) =>
      distanceToArrow(arrow, clientX - box.left + x, clientY - box.top),
    );
    const reach = Math.min(smallest(distances) + 1, ARROW_REACH);
    const near = own.filter((_, index) => distances[index] <= reach);
    const more = near.length > 4 ? [`and ${counted(near.length - 4, "more arrow")}`] : [];
    return [`round ${round}`, ...near.slice(0, 4).map(arrowText), ...more].join("\n");
  };
  return [
    described(area, describe),
    label(column > 100 ? `round ${round}` : String(round), x + column / 2, 16, "middle"),
  ];
}

function distanceToArrow({ x1, y1, x2, y2 }, x, y) {
  const [across, down] = [x2 - x1, y2 - y1];
  const along = clamp(((x - x1) * across + (y - y1) * down) / (across ** 2 + down ** 2), 0, 1);
  return Math.hypot(x1 + along * across - x, y1 + along * down - y);
}

const rankLine = (y, exists, { width }) => line(exists ? "axis" : "no-rank", 0, y, width, y);

// They stand outside the box that scrolls, and so stay in sight.
function rankLabels({ ranks }, { levels, height, column }) {
  const texts = ranks.map(([rank, exists]) => `${exists ? "" : "no "}rank ${rank}`);
  const width = largest(texts.map((text) => text.length)) * CHARACTER + 8;
  return shape(
    "svg",
    { width, height },
    column < 100 && label("round", width - 6, 16, "end"),
    ranks.map(([rank, exists], at) =>
      label(texts[at], width - 6, levels.get(rank) + 4, "end", exists ? "" : "callout fault"),
    ),
  );
}

function roundsLegend({ finding }, arrows) {
  return legend(
    ["transfer copy", "copy"],
    ["transfer reduce", "reduce"],
    arrows.some(({ transfers }) => transfers > 1) && ["transfer bundle", "several chunks"],
    finding && ["transfer fault", `named by ${finding}, in its order`],
  );
}

const namedTransfer = ({ text, arrow, ordinal }) =>
  el(
    "p",
    { class: "named-transfer" },
    numberBadge(ordinal),
    el("code", {}, text),
    arrow === null && faint(" is not drawn"),
  );
