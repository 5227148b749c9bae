// The sorts of figure that a kind can put on a card: how each is drawn, and what a search finds in it.

import { barsOf } from "./bars.js";
import { el, note } from "./dom.js";
import { heatmapOf } from "./heatmap.js";
import { lanesOf } from "./lanes.js";
import { memoryOf } from "./map.js";
import { roundsOf } from "./rounds.js";
import { sectionsOf } from "./sections.js";
import { registerOf, rowsOfRegister, tableOf } from "./tables.js";
import { usageOf } from "./usage.js";

const DRAW = {
  bars: barsOf,
  heatmap: heatmapOf,
  lanes: lanesOf,
  memory: memoryOf,
  register: registerOf,
  rounds: roundsOf,
  sections: sectionsOf,
  table: (figure) => tableOf(figure),
  usage: usageOf,
};

const TEXTS = {
  bars: ({ rows }) => rows.map(([name]) => String(name)),
  memory: ({ boxes }) => boxes.label,
  register: (figure) => rowsOfRegister(figure).map((cells) => cells.join(" ")),
  table: ({ rows }) => rows.map((cells) => cells.join(" ")),
};

export const figureOf = (figure, card) =>
  el(
    "figure",
    {},
    el("figcaption", {}, figure.title),
    note(figure.note),
    DRAW[figure.type](figure, card),
  );

export const textsOfFigure = (figure) => TEXTS[figure.type]?.(figure) ?? [];
