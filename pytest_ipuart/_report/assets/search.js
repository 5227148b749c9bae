// What a search finds. Each word must be in an artifact's heading, or with all the other words in
// one text on its card.

import { artifacts, contentOf, tests, testsOn } from "./data.js";
import { textsOfFigure } from "./figures.js";
import { grids } from "./grid.js";
import { distinct } from "./lists.js";
import { STATUS } from "./messages.js";
import { holdsAll, joined, searchable, wordsOf } from "./words.js";

const CARDS_AT_A_TIME = 64;
const textsOnCard = new Map();
let indexing = null;

function headingOfCard({ name, unit, kind, effect, status, goldenStatus, tally, changes }) {
  const statuses = [STATUS[status], STATUS[goldenStatus], effect];
  const synonyms = [status === "error" && "failed", goldenStatus === "drift" && "drifted"];
  const rules = Object.values(tally).flatMap(Object.keys);
  return searchable(
    joined([name, unit, kind, ...statuses, ...synonyms, ...rules, ...changes], " "),
  );
}

const textOfTest = ({ name, lines }) => searchable([name, ...lines].join(" "));

async function index(artifact) {
  const { facts, findings, golden, figures } = await contentOf(artifact);
  const lines = [
    ...[...findings, ...(golden?.changes ?? [])].flatMap((each) => each.lines),
    ...Object.entries(facts).map((fact) => fact.join(" ")),
  ];
  const texts = [
    testsOn(artifact).map(textOfTest),
    lines.map(searchable),
    ...figures.map(textsOfFigure),
  ];
  textsOnCard.set(artifact, distinct(texts.flat()));
}

// Only the texts are kept, and only a few cards are unpacked at a time, as a chip's are large.
async function indexAll() {
  for (let from = 0; from < artifacts.length; from += CARDS_AT_A_TIME) {
    await Promise.all(artifacts.slice(from, from + CARDS_AT_A_TIME).map(index));
  }
}

// Says whether the results for a query are complete, or must wait for the cards.
export const isAnswerable = (query) =>
  textsOnCard.size === artifacts.length || !narrowedToCell(query.toLowerCase()).words.length;

// Unpacks the cards for the search, once. Until that is done, it finds only by headings.
export function indexed() {
  indexing ??= indexAll();
  return indexing;
}

// Takes a phrase such as "tile 10" out of a query. It means that tile, and not tile 100.
function narrowedToCell(query) {
  const [phrase, noun, place] = query.match(/(?:^|\s)([a-z]+)\s+(\d+)(?=\s|$)/) ?? [];
  const cells = grids.filter((grid) => grid.noun === noun).flatMap((grid) => grid.cells);
  if (!cells.length) return { among: artifacts, words: wordsOf(query) };
  const files = cells
    .filter((cell) => cell.place === Number(place))
    .flatMap(({ sharing }) => sharing);
  return {
    among: files.map(({ artifact }) => artifact),
    words: wordsOf(query.replace(phrase, " ")),
  };
}

// Gives the artifacts that match, each with the words that are not in its heading. A path may be
// whole, or be the node id of one of our items.
export function matchingArtifacts(typed) {
  const query = typed.toLowerCase().replace(/::(check|golden)$/, "");
  const path = `/${query.replaceAll("\\", "/")}`;
  const { among, words } = narrowedToCell(query);
  const wordsBeyondHeading = (artifact) => {
    const heading = headingOfCard(artifact);
    const isAtPath = [artifact.name, artifact.unit].some((name) =>
      path.endsWith(`/${name.toLowerCase()}`),
    );
    return isAtPath ? [] : words.filter((word) => !heading.includes(word));
  };
  const candidates = among.map((artifact) => [artifact, wordsBeyondHeading(artifact)]);
  const byHeading = candidates.filter(([, rest]) => !rest.length);
  const byCard = candidates.filter(
    ([artifact, rest]) =>
      rest.length && textsOnCard.get(artifact)?.some((text) => holdsAll(text, rest)),
  );
  return new Map([...byHeading, ...byCard]);
}

export const matchingTests = (typed) =>
  tests.filter((test) => holdsAll(`test failed ${textOfTest(test)}`, wordsOf(typed)));
