// Keeps the page and its address in step. A link, a search or a click on a card changes the address
// first, and `follow` then shows what that names. So Back and Forward need nothing of their own.
//
// Beside its address, an entry of the history holds the search from which its card was opened,
// and the element from which the reader left it.

import { addressed, hashOf, hashOfSearch, readdress } from "./address.js";
import { makeCurrent, openCard } from "./cards.js";
import { artifacts } from "./data.js";
import { el, isPlainKey, refilled } from "./dom.js";
import { bringIntoList, firstFound, showResults, wordsFoundIn } from "./results.js";

// The history outlasts a reload, and the elements do not.
const visit = Math.random();
const origins = [];
let latestTurn = 0;
let queryOnCards = "";

export const notFound = el("p", { class: "remark", role: "status" });
export const searchBox = el("input", {
  type: "search",
  "aria-label": "Search",
  placeholder: "Search: a file, rule, buffer, operator or test",
  input: () => search(searchBox.value),
  keydown: (event) => event.key === "Enter" && openFirstFound(event),
});

function leave(origin, hash) {
  if (hash === (location.hash || "#")) return;
  history.replaceState({ ...history.state, visit, origin: origins.push(origin) - 1 }, "");
  history.pushState({ query: searchBox.value }, "", hash);
}

const originOfEntry = () => (history.state?.visit === visit ? origins[history.state.origin] : null);

function bringIntoView({ card }, figure, origin) {
  const summary = card.firstChild;
  card.style.setProperty("--header", `${summary.offsetHeight}px`);
  if (card.contains(origin) && origin !== summary) {
    origin.focus();
  } else {
    (figure ?? card).scrollIntoView();
    (figure?.querySelector(".map") ?? summary).focus({ preventScroll: true });
  }
}

// The cards that are open show what a new search found in them.
function showSearchOnCards(query, but) {
  if (query === queryOnCards) return;
  queryOnCards = query;
  for (const artifact of artifacts.filter((each) => each.drawing && each !== but)) {
    artifact.drawing.then(({ pointOut }) => pointOut({ words: wordsFoundIn(artifact) }));
  }
}

// With `stays`, the page neither scrolls nor moves the focus, unless the search leads into a card.
export async function follow({ stays = false } = {}) {
  latestTurn += 1;
  const turn = latestTurn;
  const { name, artifact, topic, query = history.state?.query ?? "" } = addressed();
  searchBox.value = query;
  refilled(notFound, name && !artifact && `This report has no artifact called ${name}.`);
  const [figures] = await Promise.all([artifact && openCard(artifact), showResults(query.trim())]);
  if (turn !== latestTurn) return;
  showSearchOnCards(query, artifact);
  makeCurrent(artifact);
  if (artifact) {
    bringIntoList(artifact);
    const figure = figures.pointOut(topic ? { topic } : { words: wordsFoundIn(artifact) });
    if (figure || !stays) bringIntoView(artifact, figure, originOfEntry());
  } else if (name) {
    notFound.scrollIntoView({ block: "center" });
  } else if (!stays) {
    originOfEntry()?.focus();
  }
}

// All the keystrokes of one search make one entry of the history.
function search(query) {
  if (addressed().query) readdress(hashOfSearch(query), { query });
  else leave(searchBox, hashOfSearch(query));
  follow({ stays: true });
}

async function openFirstFound(event) {
  // The same press would otherwise close the card that takes the focus.
  event.preventDefault();
  const query = searchBox.value.trim();
  await showResults(query);
  if (!query || query !== searchBox.value.trim() || !firstFound()) return;
  leave(searchBox, hashOf(firstFound()));
  follow();
}

function toggleCard(artifact) {
  const { card } = artifact;
  if (card.open) {
    card.open = false;
    if (addressed().artifact !== artifact) return;
    readdress(hashOfSearch(searchBox.value));
  } else {
    leave(card.firstChild, hashOf(artifact));
  }
  follow({ stays: true });
}

function followLink(link) {
  leave(link, link.hash);
  if (addressed().query) searchBox.scrollIntoView({ block: "nearest" });
  follow();
}

history.scrollRestoration = "manual";
addEventListener("popstate", () => follow());
addEventListener("click", (event) => {
  const link = isPlainKey(event) && !event.shiftKey && event.target.closest("a");
  const artifact = event.target.closest("summary")?.parentNode.artifact;
  if (link || artifact) event.preventDefault();
  if (link) followLink(link);
  else if (artifact) toggleCard(artifact);
});
