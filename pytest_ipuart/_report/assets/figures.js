// The sorts of figure that a kind can put on a card: how each is drawn, and what is searched in it.

import { topicOf } from "./address.js";
import { barsOf } from "./bars.js";
import { el, note } from "./dom.js";
import { heatmapOf } from "./heatmap.js";
import { lanesOf } from "./lanes.js";
import { memoryOf } from "./map.js";
import { roundsOf } from "./rounds.js";
import { sectionsOf } from "./sections.js";
import { registerOf, rowsOfRegister, tableOf, textOfRow } from "./tables.js";
import { atlasOf } from "./topics.js";
import { usageOf } from "./usage.js";
import { holdsAll, searchable } from "./words.js";

const DRAW = {
  bars: barsOf,
  heatmap: heatmapOf,
  lanes: lanesOf,
  memory: memoryOf,
  register: registerOf,
  rounds: roundsOf,
  sections: sectionsOf,
  table: tableOf,
  usage: usageOf,
};

const TEXTS = {
  bars: ({ rows }) => rows.map(([name]) => String(name)),
  memory: ({ name, boxes }) => [name, ...boxes.label],
  register: (figure) => rowsOfRegister(figure).map(textOfRow),
  sections: ({ strips }) => strips.map(({ name }) => name),
  table: ({ rows }) => rows.map(textOfRow),
};

export const textsOfFigure = (figure) => (TEXTS[figure.type]?.(figure) ?? []).map(searchable);

// A figure that cannot be drawn, such as an added kind's with odd data, must not take the card along.
function drawOrExcuse(figure, card) {
  try {
    return DRAW[figure.type](figure, card);
  } catch (error) {
    reportError(error);
    return note(`This figure cannot be drawn: ${error}`);
  }
}

// Draws a card's figures. `onPick` is told when the reader chooses a topic on a map.
//
// Each figure gets `card`. If it can point out a `topic` or some `words`, it adds the function for
// that to `card.pointers`.
export function drawFigures({ figures, findings, golden }, onPick) {
  const atlas = atlasOf(figures, findings, golden);
  const pick = (topic) => {
    pointOut({ topic });
    onPick(topic);
  };
  const card = { atlas, pick, pointers: new Map() };
  const nodeOf = (figure) =>
    el(
      "figure",
      {},
      el("figcaption", {}, figure.title),
      note(figure.note),
      drawOrExcuse(figure, card),
    );
  const nodes = new Map(figures.map((figure) => [figure, nodeOf(figure)]));
  const holds = (figure, { topic, words }) =>
    words
      ? textsOfFigure(figure).some((text) => holdsAll(text, words))
      : atlas.get(figure)?.topics.some(({ key }) => key === topic);
  let pointing = [];

  // Points out a topic or some words in place of the last, and gives the node that shows it best.
  function pointOut(wanted) {
    const holding = figures.filter((figure) => holds(figure, wanted));
    for (const figure of pointing) card.pointers.get(figure)({});
    pointing = holding.filter((figure) => card.pointers.has(figure));
    for (const figure of pointing) card.pointers.get(figure)(wanted);
    return nodes.get(pointing[0] ?? holding[0]);
  }
  const hasTopic = (name, which) =>
    figures.some((figure) => holds(figure, { topic: topicOf(name, which) }));
  return { nodes: [...nodes.values()], hasTopic, pointOut };
}
