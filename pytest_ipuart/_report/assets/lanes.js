// The steps that a finding names, among their neighbours in each thread block.

import { el, faint } from "./dom.js";
import { numberBadge } from "./messages.js";
import { counted, joined } from "./words.js";

const skipped = (steps) =>
  steps > 0 && el("div", { class: "faint skipped" }, `⋮ ${counted(steps, "step")}`);

const stepOf = ({ text, detail, order, remedy }) =>
  el(
    "div",
    { class: joined(["step", order && "marked", remedy && "remedy"], " ") },
    order > 0 && numberBadge(order),
    el("code", {}, text),
    el("p", { class: "faint" }, detail),
    remedy && el("p", { class: "fix" }, el("strong", {}, "To fix:"), ` it ${remedy}`),
  );

function laneOf({ title, subtitle, length, steps }) {
  const stepsBefore = (index) => steps[index].position - (steps[index - 1]?.position ?? -1) - 1;
  return el(
    "div",
    { class: "lane" },
    [el("strong", {}, title), " ", faint(subtitle)],
    steps.map((step, index) => [skipped(stepsBefore(index)), stepOf(step)]),
    skipped(length - steps.at(-1).position - 1),
  );
}

export const lanesOf = ({ lanes }) => el("div", { class: "lanes" }, lanes.map(laneOf));
