// A grid, such as the tiles of a chip. Each cell has the place that its number gives it, and is
// shaded by its gauge.

import { hashOf } from "./address.js";
import { NARROW } from "./axes.js";
import { artifacts, report } from "./data.js";
import { el, inert, isPlainKey, legend, onWidth, refilled } from "./dom.js";
import { distinct, grouped, largest, smallest, upTo } from "./lists.js";
import { STATUS } from "./messages.js";
import { described } from "./tips.js";
import { capital, counted, joined, number } from "./words.js";

const SHADES = 5;
const MOST_NUMBERED_CELLS = 100;
const MOST_FILES_IN_A_TIP = 4;
const CELL_SIGNS = {
  error: ["✕", "error"],
  failed: ["✕", "test failed"],
  suspect: ["?", "suspect drift"],
  worse: ["▲", "drift for the worse"],
  drift: ["•", "other drift"],
  orphan: ["–", "no artifact"],
  unusable: ["⊘", "not compared"],
  warning: ["!", "warning"],
};

// Several files can have one number. They come worst first, and the cell stands for the worst.
function cellsOf({ cells, extreme }) {
  const files = cells.map(([position, place, value]) => ({
    artifact: artifacts[position],
    place,
    value,
  }));
  const cellOf = (sharing) => {
    const values = sharing.map(({ value }) => value).filter((value) => value !== null);
    const value = values.length ? (extreme === "least" ? smallest : largest)(values) : null;
    return { ...sharing[0], sharing, value };
  };
  return [...grouped(files, ({ place }) => place).values()]
    .map(cellOf)
    .sort((a, b) => a.place - b.place);
}

export const grids = report.grids.map((grid) => ({ ...grid, cells: cellsOf(grid) }));

const sortOfCell = ({ artifact: { status, effect } }) =>
  status === "drift" && effect in CELL_SIGNS ? effect : status;

function describeCell({ noun, measure, unit }, { place, value, sharing }) {
  const gauge = value === null ? `${measure} unknown` : `${counted(value, unit)} of ${measure}`;
  const files = sharing
    .slice(0, MOST_FILES_IN_A_TIP)
    .map(
      ({ artifact: { status, effect, name } }) => `${joined([STATUS[status], effect])}: ${name}`,
    );
  const rest = sharing.length - files.length;
  return joined(
    [`${capital(noun)} ${place}: ${gauge}`, ...files, rest > 0 && `and ${number(rest)} more`],
    "\n",
  );
}

function linkOfCell(grid, cell, shade) {
  const [sort, text] = [sortOfCell(cell), describeCell(grid, cell)];
  const [sign] = CELL_SIGNS[sort] ?? [];
  const attributes = {
    href: hashOf(cell.artifact),
    class: `${cell.value === null ? "blank" : `heat${shade(cell.value)}`} ${sort}`,
    "aria-label": inert(text),
    tabindex: cell === grid.cells[0] ? 0 : -1,
  };
  const isNumbered = grid.cells.length <= MOST_NUMBERED_CELLS;
  return described(
    el("a", attributes, joined([sign, isNumbered && String(cell.place)], " ")),
    () => text,
  );
}

// `links` has the link of each place, in order. A row has a round number of cells, so that its
// label and a column's add up to a cell's number at a glance.
function chipOf(links, noun) {
  const [places, isFew] = [[...links.keys()], links.size <= MOST_NUMBERED_CELLS];
  let columns = 0;
  const layOut = (width) => {
    const fitting = width < NARROW ? 25 : 50;
    if (columns === (isFew ? 10 : fitting)) return;
    columns = isFew ? 10 : fitting;
    const headingOf = (offset) =>
      el("span", { class: "column" }, (isFew || offset % 5 === 0) && `+${offset}`);
    const rowFrom = (start) => [
      el("span", { class: "start" }, String(start)),
      upTo(columns).map((offset) => links.get(start + offset) ?? el("span")),
    ];
    const starts = distinct(places.map((place) => place - (place % columns)));
    chip.style.gridTemplateColumns = `auto repeat(${columns}, minmax(0, 1fr))`;
    refilled(chip, el("span"), upTo(columns).map(headingOf), starts.map(rowFrom));
  };
  const keydown = (event) => {
    const at = [...links.values()].indexOf(event.target);
    const neighbours = {
      ArrowRight: places[at + 1],
      ArrowLeft: places[at - 1],
      ArrowDown: places[at] + columns,
      ArrowUp: places[at] - columns,
    };
    const next = links.get(neighbours[event.key]);
    if (!next || !isPlainKey(event)) return;
    event.preventDefault();
    [event.target.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  };
  const keys = `${capital(noun)}s. Arrow keys move, and Enter opens one.`;
  const chip = el("div", {
    class: isFew ? "chip few" : "chip",
    role: "group",
    "aria-label": keys,
    keydown,
  });
  layOut(innerWidth);
  return onWidth(chip, layOut);
}

// `ranked` has the cells with a value, the worst first. They are shaded in equal bands.
function shadingOf(ranked) {
  const [worst, best] = [ranked[0]?.value, ranked.at(-1)?.value];
  const band = (best - worst) / SHADES;
  if (!band) return { shade: () => 1, keys: ranked.length ? [["heat1", number(worst)]] : [] };
  const darkest = SHADES - 1;
  return {
    shade: (value) => Math.max(darkest - Math.floor((value - worst) / band), 0),
    keys: upTo(SHADES).map((at) => [`heat${darkest - at}`, number(Math.round(worst + at * band))]),
  };
}

function extremesOf({ noun, measure, unit, extreme }, ranked) {
  const itemOf = ({ sharing, place, value }, index) => {
    const { artifact } = sharing.find((each) => each.value === value);
    const link = el("a", { href: hashOf(artifact) }, `${noun} ${place}`);
    return [index > 0 && ", ", link, ` (${counted(value, unit)})`];
  };
  return el("p", {}, `${capital(extreme)} ${measure}: `, ranked.slice(0, 5).map(itemOf));
}

export function gridOf(grid) {
  const { title, of, noun, measure, unit, extreme, cells } = grid;
  const direction = extreme === "least" ? 1 : -1;
  const ranked = cells
    .filter(({ value }) => value !== null)
    .sort((a, b) => direction * (a.value - b.value));
  const { shade, keys } = shadingOf(ranked);
  const links = new Map(cells.map((cell) => [cell.place, linkOfCell(grid, cell, shade)]));
  const sorts = new Set(cells.map(sortOfCell));
  const signs = Object.keys(CELL_SIGNS).filter((sort) => sorts.has(sort));
  const card = el(
    "div",
    { class: "card" },
    chipOf(links, noun),
    legend(
      ranked.length > 0 && ["", `${capital(measure)} in ${unit}s, from:`],
      ...keys,
      ...signs.map((sort) => ["", CELL_SIGNS[sort].join(" ")]),
    ),
    ranked.length > 0 && extremesOf(grid, ranked),
  );
  const heading = el("h2", {}, title, " ", of !== "*" && el("code", { class: "faint" }, of));
  return el("section", {}, heading, card);
}
