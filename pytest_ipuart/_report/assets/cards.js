// An artifact's card. It is unpacked and drawn when it is first opened.

import { hashOf, readdress, topicOf } from "./address.js";
import { against, contentOf, testsOn } from "./data.js";
import { el, faint, filled, note, paged, withCode } from "./dom.js";
import { figureOf, textsOfFigure } from "./figures.js";
import { atlasOf } from "./marks.js";
import { badge, changeOf, effectBadge, findingOf, testOf } from "./messages.js";
import { tableOf } from "./tables.js";
import { capital, holdsAll, number } from "./words.js";

const MOST_ZEROS_IN_FULL = 5;
const TITLE_OF_COMPARISON = {
  drifted: `Drift from the ${against}`,
  tolerated: "Tolerated drift",
  updated: "Accepted drift",
  created: "The golden was written",
  missing: "No golden",
  orphan: "No artifact",
  unused: "No artifact",
  refused: "The golden was not used",
  pruned: "The golden was deleted",
};

function comparisonOf({ status, problem, facts, changes }, linkToMap) {
  const withLink = (change) => {
    const link = linkToMap(topicOf(change.change, change.effect));
    return changeOf(
      change,
      link && el("p", { class: "faint" }, link),
      change.effect === "neutral" ? 3 : 6,
    );
  };
  const columns = ["Fact", capital(against), "This build", "Change"];
  return [
    el("h3", {}, TITLE_OF_COMPARISON[status]),
    problem && el("p", {}, withCode(capital(problem)), "."),
    paged(changes, 8, withLink),
    facts.length > 0 && tableOf({ columns, rows: facts }),
  ];
}

// Many zeros would hide the other facts, so they then share a line.
function factsOf(facts) {
  const zeros = Object.keys(facts).filter((name) => facts[name] === "0");
  const apart = zeros.length > MOST_ZEROS_IN_FULL ? zeros : [];
  const factOf = (name) => el("div", {}, el("dt", {}, name), el("dd", {}, facts[name]));
  const shown = Object.keys(facts).filter((name) => !apart.includes(name));
  return [
    el("dl", {}, shown.map(factOf)),
    apart.length > 0 && note(`These are 0: ${apart.join(", ")}.`),
  ];
}

// Through `card`, figures learn of the findings and the changes. A map adds itself to `maps`, and
// a figure that can narrow itself to some words adds the function for that to `finders`.
async function fill(artifact) {
  const { path, facts, findings, omitted, leftOut, golden, figures } = await contentOf(artifact);
  const card = {
    findings,
    spots: golden?.spots ?? [],
    atlas: atlasOf(figures),
    maps: [],
    finders: new Map(),
    remember: (topic) => readdress(hashOf(artifact, topic)),
  };
  const drawn = new Map(figures.map((figure) => [figure, figureOf(figure, card)]));
  const linkToMap = (topic) =>
    card.maps.some((map) => map.has(topic)) &&
    el("a", { href: hashOf(artifact, topic) }, "Show on the map");
  const withLink = (finding) =>
    findingOf(finding, linkToMap(topicOf(finding.rule, finding.ordinal)));
  const rest = `${number(omitted)} more are left out. \`ipuart check -v\` and \`ipuart diff -v\` show all.`;
  const body = el(
    "div",
    { class: "body" },
    artifact.kind && el("p", { class: "faint" }, el("code", {}, path), leftOut && ` · ${leftOut}`),
    paged(testsOn(artifact), 4, (test) => el("div", {}, testOf(test))),
    paged(findings, 4, withLink),
    golden && comparisonOf(golden, linkToMap),
    omitted > 0 && note(rest),
    factsOf(facts),
    [...drawn.values()],
  );
  filled(artifact.entry, {}, [body]);
  return { ...card, drawn, sought: "", topic: "" };
}

// Narrows a card's figures to the words that the search found in it. Gives the node of the
// figure that shows them best, if any has them.
export function showSought(card, words = []) {
  const hasWords = (figure) =>
    words.length > 0 && textsOfFigure(figure).some((text) => holdsAll(text.toLowerCase(), words));
  const holding = [...card.drawn.keys()].filter(hasWords);
  if (card.sought !== words.join(" ")) {
    card.sought = words.join(" ");
    for (const [figure, find] of card.finders) find(holding.includes(figure) ? words : []);
  }
  return card.drawn.get(holding.find((figure) => card.finders.has(figure)) ?? holding[0]);
}

function summaryOf({ status, goldenStatus, effect, name, kind }) {
  const parts = [
    badge(status),
    goldenStatus && goldenStatus !== status && badge(goldenStatus),
    el("span", { class: "name" }, name),
    effect && effect !== "neutral" && effectBadge(effect),
    faint(kind),
  ];
  return el("summary", {}, el("span", { class: "row" }, parts));
}

// Gives the element of an artifact's card, which is the same in every list.
export function entryOf(artifact) {
  if (!artifact.entry) {
    const toggle = () => artifact.entry.open && openCard(artifact);
    artifact.entry = el(
      "details",
      { class: `card ${artifact.status}`, toggle },
      summaryOf(artifact),
    );
    artifact.entry.artifact = artifact;
  }
  return artifact.entry;
}

export function openCard(artifact) {
  entryOf(artifact).open = true;
  artifact.filling ??= fill(artifact);
  return artifact.filling;
}
