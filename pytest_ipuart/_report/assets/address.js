// The address says what the page shows: `#name` a card, `#name?topic` a part of the card's
// figures, and `#?words` a search.

import { artifacts } from "./data.js";
import { el, inert } from "./dom.js";

// An artifact's address is the name of its golden, which outlasts a rebuild. Of several files
// that share one, the worst has that address, and each of the others its own name.
const byAddress = new Map(artifacts.map((artifact) => [inert(artifact.name), artifact]));
for (const artifact of artifacts) {
  const isFree = !byAddress.has(inert(artifact.unit));
  artifact.address = inert(isFree ? artifact.unit : artifact.name);
  byAddress.set(artifact.address, artifact);
}

export const artifactNamed = (name) => byAddress.get(inert(name));
export const topicOf = (name, which) => `${name}:${which}`;

const encoded = (text) => encodeURIComponent(inert(text)).replace(/%2F|%3A/g, decodeURIComponent);

// Unlike `decodeURIComponent`, this takes a stray percent sign as it is.
const decoded = (text) =>
  new URLSearchParams(`=${text.replace(/[+&]/g, encodeURIComponent)}`).get("");

export const hashOf = (artifact, topic) =>
  `#${encoded(artifact?.address ?? "")}${topic ? `?${encoded(topic)}` : ""}`;

export const hashOfSearch = (query) => hashOf(null, query);

export const linkTo = (artifact, topic, text = artifact.address) =>
  el("a", { class: "name", href: hashOf(artifact, topic) }, text);

export function addressed() {
  const [name, rest = ""] = location.hash.slice(1).split("?").map(decoded);
  return name ? { name, artifact: byAddress.get(name), topic: rest } : { query: rest };
}

// Changes the address, with no new entry in the history.
export const readdress = (hash, state = {}) =>
  history.replaceState({ ...history.state, ...state }, "", hash);
