// The bytes that are live in each step, beside the old side's and the capacity.

import { chart, frameOf, label, line, peakMark, scale, stepAxis, ticks } from "./axes.js";
import { against } from "./data.js";
import { el, legend, onWidth, refilled, shape } from "./dom.js";
import { clamp, largest, summed } from "./lists.js";
import { number } from "./words.js";

const USAGE_HEIGHT = 200;
// A capacity of more than this many times the peak would flatten the curves, so it has no line.
const FARTHEST_LIMIT = 8;

const curveOf = ({ unit, steps, totals }) => ({
  steps: summed(steps),
  totals: summed(totals).map((total) => total * unit),
});

function drawUsage({ title, steps, peak }, curves, limit, width) {
  const most = largest([...curves.flatMap(({ totals }) => totals), limit ?? 0, 1]) * 1.1;
  const frame = frameOf(width, USAGE_HEIGHT, number(Math.round(most)));
  const { left, right, top, bottom } = frame;
  const along = scale(...steps, left, right);
  const x = (step) => along(clamp(step, ...steps));
  const y = scale(0, most, bottom, top);
  const pathOf = (curve, index) => {
    const stairs = curve.steps.map((step, at) => `H${x(step)}V${y(curve.totals[at])}`);
    const d = `M${left},${bottom}${stairs.join("")}H${right}V${bottom}`;
    return shape("path", { class: index ? "curve golden" : "curve", d });
  };
  const level = (bytes) => [
    line("axis", left, y(bytes), right, y(bytes)),
    label(number(bytes), left - 6, y(bytes) + 4, "end"),
  ];
  return chart(
    `${title} by step. The peak is ${number(peak[1])} bytes.`,
    width,
    frame.height,
    ticks(0, most, 5).map(level),
    curves.map(pathOf),
    limit !== null && line("limit", left, y(limit), right, y(limit)),
    stepAxis(frame, x, steps),
    peakMark(frame, x, peak, steps),
  );
}

export function usageOf(figure) {
  const { steps, now, was, peak, capacity } = figure;
  const curves = [now, was].filter(Boolean).map(curveOf);
  const limit = capacity !== null && capacity <= FARTHEST_LIMIT * peak[1] ? capacity : null;
  // The old side may have had more steps.
  const end = largest([steps[1], ...curves.map((curve) => curve.steps.at(-1) ?? 0)]);
  const whole = { ...figure, steps: [steps[0], end] };
  const holder = el("div", { style: `height: ${USAGE_HEIGHT}px` });
  return [
    onWidth(holder, (width) => refilled(holder, drawUsage(whole, curves, limit, width))),
    legend(
      ["heat2", "this build"],
      was && ["golden", `${against}, in its own steps`],
      capacity !== null && [limit === null ? "" : "limit", `capacity: ${number(capacity)} bytes`],
    ),
  ];
}
