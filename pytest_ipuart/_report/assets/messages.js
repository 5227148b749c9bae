// Statuses, findings, changes and failed tests, as both the overview and the cards show them.

import { el, paged, row, withCode } from "./dom.js";
import { joined } from "./words.js";

export const STATUS = {
  error: "✕ error",
  failed: "✕ test failed",
  drift: "◆ drift",
  unusable: "⊘ not compared",
  orphan: "– no artifact",
  missing: "○ no golden",
  warning: "! warning",
  changed: "◇ changed",
  unchecked: "= not checked",
  ok: "✓ ok",
};

export const badge = (status, text = STATUS[status]) =>
  el("span", { class: `badge ${status}` }, text);
export const effectBadge = (effect) => el("span", { class: `effect ${effect}` }, effect);
export const numberBadge = (ordinal) => badge("error", `(${ordinal}) `);
export const headword = (text) => el("code", { class: "headword" }, text);

export function message(head, [first, ...rest], footer, firstLines = 6) {
  const details = rest.length > 0 && paged(rest, firstLines, (text) => el("pre", {}, text));
  return el("div", { class: "finding" }, el("p", {}, head, " ", first), details, footer);
}

export function describeWhere({ where, line }) {
  const place = joined([where, line && `line ${line}`]);
  return place && `At ${place}. `;
}

export function findingOf(finding, link) {
  const { severity, rule, lines, cure } = finding;
  const footer = el("p", { class: "faint" }, describeWhere(finding), withCode(cure), " ", link);
  return message([badge(severity), " ", headword(rule)], lines, footer);
}

export function changeOf({ change, effect, tolerated, lines }, footer, firstLines) {
  const head = [effectBadge(effect), " ", headword(change), tolerated && " (tolerated)"];
  return message(head, lines, footer, firstLines);
}

export function testOf({ name, wasCollected, lines, details }, links) {
  const status = badge("failed", wasCollected ? STATUS.failed : "✕ not collected");
  const summary = el("summary", { class: "faint" }, "pytest's output");
  return [
    row(status, el("span", { class: "name" }, name), links),
    message(null, lines),
    details.length > 0 && el("details", {}, summary, el("pre", {}, details.join("\n"))),
  ];
}
