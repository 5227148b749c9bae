// Bars, each beside the old side's if that is known and any differs.

import { against } from "./data.js";
import { el, legend, note, paged } from "./dom.js";
import { largest } from "./lists.js";
import { number, signed } from "./words.js";

const differs = ([, now, was]) => was !== null && was !== now;

export function barsOf({ rows, unit }) {
  const most = largest(rows.flatMap(([, now, was]) => [now, was ?? 0])) || 1;
  const compares = rows.some(differs);
  const bar = (value, style) =>
    value > 0 && el("div", { class: style, style: `width: ${(100 * value) / most}%` });
  const movement = (now, was) => [
    el("span", { class: "number faint" }, `was ${number(was)}`),
    el("span", { class: `number ${now > was ? "rose" : "fell"}` }, signed(now - was)),
  ];
  const rowOf = ([name, now, was]) =>
    el(
      "div",
      {},
      el("span", { class: "label" }, String(name)),
      el("div", { class: "pair" }, bar(now, "bar"), compares && bar(was, "bar was")),
      el("span", { class: "number" }, number(now)),
      differs([name, now, was]) && movement(now, was),
    );
  return [
    rows.length > 0 && [note(`in ${unit}`), paged(rows, 15, rowOf, "bars")],
    compares && legend(["heat3", "this build"], ["golden", against]),
  ];
}
