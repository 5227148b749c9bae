// The body of the page: the overview and all the artifacts, or what a search has found.

import { cardOf } from "./cards.js";
import { artifacts, report } from "./data.js";
import { el, note, paged, refilled } from "./dom.js";
import { failedTestsOf, overviewOf } from "./overview.js";
import { indexed, isAnswerable, matchingArtifacts, matchingTests } from "./search.js";
import { counted, number } from "./words.js";

const SEARCH_HINT =
  "Search for a tile, a file, a rule or a change such as `alloc.overlap`, a buffer, an operator, " +
  "a provider, or a test that failed.";

const overview = overviewOf(report);
const [foundTests, cardList] = [el("div"), el("div")];
const listTitle = el("h2", { role: "status" });
const listSection = el("section", {}, listTitle, cardList);
let shown = { query: null, matches: new Map(), isComplete: false };

export const results = [overview, foundTests, listSection];
export const firstFound = () => [...shown.matches.keys()][0];

// Gives the words of the search that an artifact's figures should point out, if there are any.
export function wordsFoundIn(artifact) {
  const words = shown.matches.get(artifact);
  return words?.length ? words : undefined;
}

function titleOfList({ query, matches, isComplete }, hasTests) {
  if (!query) return `Artifacts (${number(matches.size)})`;
  if (!isComplete) return "Searching the cards…";
  return matches.size || hasTests
    ? `${counted(matches.size, "artifact")} found`
    : `Nothing matches “${query}”`;
}

function list(query) {
  shown = { query, matches: matchingArtifacts(query), isComplete: isAnswerable(query) };
  const [found, tests] = [[...shown.matches.keys()], query ? matchingTests(query) : []];
  const isEmpty = shown.isComplete && !found.length && !tests.length;
  overview.hidden = query !== "";
  listSection.hidden = !query && !artifacts.length;
  listSection.setAttribute("aria-busy", !shown.isComplete);
  refilled(foundTests, failedTestsOf(tests));
  refilled(listTitle, titleOfList(shown, tests.length > 0));
  refilled(cardList, isEmpty ? note(SEARCH_HINT) : paged(found, 20, cardOf));
}

// Lists at once what the headings match, and the rest when the cards are unpacked. The list then
// is that of the latest query.
export async function showResults(query) {
  if (query !== shown.query) list(query);
  if (!shown.isComplete) await indexed();
  if (!shown.isComplete) list(shown.query);
}

// A card that is asked for is listed, even if it is beyond the first page or does not match.
export function bringIntoList(artifact) {
  if (!cardOf(artifact).isConnected) cardList.prepend(artifact.card);
}
