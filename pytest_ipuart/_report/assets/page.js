// Puts the page together. A small build has all its cards open, and a large one its worst few.

import { openCard } from "./cards.js";
import { artifacts, report, tests } from "./data.js";
import { el, filled } from "./dom.js";
import { follow, notFound, searchBox } from "./navigation.js";
import { headerOf, withStatus } from "./overview.js";
import { results, showResults } from "./results.js";

const MOST_ALL_OPEN = 8;
const featured =
  artifacts.length <= MOST_ALL_OPEN
    ? artifacts
    : withStatus("error", "failed", "drift").slice(0, 2);

filled(document.querySelector("main"), {}, [
  headerOf(report),
  notFound,
  artifacts.length + tests.length > 0 && el("div", { role: "search" }, searchBox),
  results,
]);
showResults("");
Promise.all(featured.map(openCard)).then(() => follow());
