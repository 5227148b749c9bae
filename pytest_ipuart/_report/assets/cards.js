// An artifact's card. It is unpacked and drawn when it is first opened.

import { hashOf, readdress, topicOf } from "./address.js";
import { against, contentOf, testsOn } from "./data.js";
import { el, faint, note, paged, withCode } from "./dom.js";
import { drawFigures } from "./figures.js";
import { badge, changeOf, effectBadge, findingOf, testOf } from "./messages.js";
import { tableOf } from "./tables.js";
import { capital, number } from "./words.js";

const HOW_TO_SEE_ALL = "`ipuart check -v` and `ipuart diff -v` show all.";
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

let current = null;

function comparisonOf({ status, problem, facts, changes }, linkToMap) {
  const withLink = (change) => {
    const link = linkToMap(change.change, change.effect);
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

// Frames the card that the address names, if it names one.
export function makeCurrent(artifact) {
  current?.card.classList.remove("current");
  current = artifact;
  current?.card.classList.add("current");
}

// Draws the body of a card, and gives its figures.
async function fill(artifact) {
  const content = await contentOf(artifact);
  const { path, facts, findings, omitted, leftOut, golden } = content;
  const figures = drawFigures(content, (topic) => {
    readdress(hashOf(artifact, topic));
    makeCurrent(artifact);
  });
  const linkToMap = (name, which) =>
    figures.hasTopic(name, which) &&
    el("a", { href: hashOf(artifact, topicOf(name, which)) }, "Show on the map");
  const withLink = (finding) => findingOf(finding, linkToMap(finding.rule, finding.ordinal));
  const body = el(
    "div",
    { class: "body" },
    artifact.kind && el("p", { class: "faint" }, el("code", {}, path), leftOut && ` · ${leftOut}`),
    paged(testsOn(artifact), 4, (test) => el("div", { class: "test" }, testOf(test))),
    paged(findings, 4, withLink),
    golden && comparisonOf(golden, linkToMap),
    omitted > 0 && note(`${number(omitted)} more are left out. ${HOW_TO_SEE_ALL}`),
    factsOf(facts),
    figures.nodes,
  );
  artifact.card.append(body);
  return figures;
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
export function cardOf(artifact) {
  if (!artifact.card) {
    const toggle = () => artifact.card.open && openCard(artifact);
    artifact.card = el(
      "details",
      { class: `card ${artifact.status}`, toggle },
      summaryOf(artifact),
    );
    artifact.card.artifact = artifact;
  }
  return artifact.card;
}

// Opens a card, and gives its figures once they are drawn.
export function openCard(artifact) {
  cardOf(artifact).open = true;
  artifact.drawing ??= fill(artifact);
  return artifact.drawing;
}
