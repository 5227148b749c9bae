// Figures over steps: the memory map, and live bytes.

const FOR_EVER = 4294967295;
const STYLES = ["", "interleaved", "scratch"];
let patterns = 0;

function stepAxis(x, [from, to], bottom) {
  return [
    line("grid", PLOT.left, bottom, PLOT.right, bottom),
    ticks(from, to).map((step) => label(String(step), x(step), bottom + 15, "middle")),
    label("step", (PLOT.left + PLOT.right) / 2, bottom + 31, "middle"),
  ];
}

function peakMark(x, [step, bytes], [from, to], bottom) {
  if (step === null || step < from || step > to) return null;
  const at = x(step + 0.5);
  const anchor = at > PLOT.right - 130 ? "end" : at < PLOT.left + 130 ? "start" : "middle";
  return [
    line("rule", at, PLOT.top - 4, at, bottom),
    label(`peak: ${number(bytes)} bytes at step ${step}`, at, PLOT.top - 9, anchor, "strong"),
  ];
}

function describeSpan([first, last, start, size, name, style, rule]) {
  const steps = last === FOR_EVER ? `from step ${first} for ever` : `steps ${first} to ${last}`;
  const lines = [name, `${number(size)} bytes at [${hex(start)}, ${hex(start + size)})`, steps];
  return [...lines, STYLES[style], rule && `at fault: ${rule}`].filter(Boolean).join("\n");
}

function drawMemory(figure, steps, [low, high]) {
  const bottom = 470;
  const clamped = (along, from, to) => (value) => along(Math.min(Math.max(value, from), to));
  const x = clamped(scale(...steps, PLOT.left, PLOT.right), ...steps);
  const y = clamped(scale(low, high, bottom, PLOT.top), low, high);
  const band = (from, to, attributes) =>
    shape("rect", { x: PLOT.left, width: PLOT.right - PLOT.left, y: y(to), height: y(from) - y(to), ...attributes });
  const across = (style, address) => line(style, PLOT.left, y(address), PLOT.right, y(address));
  const named = (text, address) => address > low && address < high &&
    [across("rule", address), label(text, PLOT.right - 4, y(address) - 4, "end", "strong")];

  const elements = [];
  if (figure.banks) {
    const [boundary, ...sizes] = figure.banks;
    for (const [from, to, size] of [[low, Math.min(boundary, high), sizes[0]], [Math.max(boundary, low), high, sizes[1]]]) {
      if ((high - low) / size > 150) continue;
      for (let at = Math.ceil(from / size) * size; at < to; at += size) elements.push(across("element", at));
    }
  }
  // Faults come first for the keyboard, and are painted last so that nothing hides them. A scratch lies behind all.
  const boxes = figure.boxes
    .filter(([first, last, start, size]) => last >= steps[0] && first < steps[1] && start < high && start + size > low)
    .sort((a, b) => (a[5] === 2) - (b[5] === 2) || !a[6] - !b[6] || a[0] - b[0] || a[2] - b[2]);
  const frames = boxes.map(([first, last, start, size]) => ({
    x: x(first), y: y(start + size),
    width: Math.max(x(last + 1) - x(first), 1.5), height: Math.max(y(start) - y(start + size), 1.5),
  }));
  const marks = boxes.map((box, index) =>
    shape("rect", { ...frames[index], class: `span ${STYLES[box[5]]}${box[6] ? " fault" : ""}` }));
  const labelled = [];
  const callouts = boxes.slice(0, 12).map((box, index) => {
    if (!box[6]) return null;
    const { x: left, y: top, width, height } = frames[index];
    const isInside = width > 200 && height > 40;
    const isRight = left + (isInside ? 0 : width) < PLOT.right - 300;
    const [before, after] = isInside ? [left + width - 6, left + 6] : [left - 14, left + width + 14];
    const at = [isRight ? after : Math.max(before, PLOT.left + 300), top + height / 2 + 4];
    while (labelled.some(([a, b]) => Math.abs(a - at[0]) < 300 && Math.abs(b - at[1]) < 14)) at[1] -= 14;
    labelled.push(at);
    return [
      width * height < 150 && shape("rect", { class: "ring", x: left - 8, y: top - 8, width: width + 16, height: height + 16, rx: 8 }),
      filled(label(`✕ ${box[4]}: ${box[6]}`, ...at, isRight ? "start" : "end", "strong error"), { "pointer-events": "none" }, []),
    ];
  });
  const hatch = `hatch${(patterns += 1)}`;
  const drawing = chart(`${figure.title}: steps against addresses. Arrow keys go through the spans.`, bottom + 36,
    shape("pattern", { id: hatch, width: 7, height: 7, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
      shape("rect", { width: 1, height: 7, fill: "var(--faint)" })),
    band(low, high, { fill: `url(#${hatch})`, opacity: 0.5 }),
    figure.ranges.map(([from, to]) => band(from, to, { fill: "var(--page)" })),
    [...marks].reverse(), elements,
    figure.banks && [named("region 1 starts", figure.banks[0]), named("host scratch ends", figure.scratch[1]), named("host scratch starts", figure.scratch[0])],
    ticks(low, high, [1, 2]).map((address) => label(hex(address), PLOT.left - 6, y(address) + 4, "end")),
    stepAxis(x, steps, bottom), peakMark(x, figure.peak, steps, bottom), callouts);
  return explorable(drawing, marks, (index) => describeSpan(boxes[index]));
}

function memoryOf(figure) {
  const extent = (boxes) => [smallest(boxes.map((box) => box[2])), largest(boxes.map((box) => box[2] + box[3]))];
  const ends = [...figure.ranges.flat(), ...(figure.boxes.length ? extent(figure.boxes) : [])];
  const whole = () => drawMemory(figure, figure.steps, [smallest(ends), largest(ends)]);
  const faults = figure.boxes.filter((box) => box[6]);
  const close = () => {
    const widened = ([from, to], least) => {
      const margin = Math.ceil(Math.max((to - from) / 2, least));
      return [Math.max(from - margin, Math.min(from, 0)), to + margin];
    };
    const lived = [smallest(faults.map((box) => box[0])), Math.min(largest(faults.map((box) => box[1])) + 1, figure.steps[1])];
    const [from, to] = widened(lived, 4);
    return drawMemory(figure, [from, Math.min(to, figure.steps[1])], widened(extent(faults), 16));
  };
  const holder = el("div", {}, whole());
  let isClose = false;
  const zoom = (event) => {
    isClose = !isClose;
    event.target.textContent = isClose ? "Show the whole map" : "Zoom to the faults";
    holder.replaceChildren(isClose ? close() : whole());
  };
  return [
    faults.length > 0 && el("button", { click: zoom }, "Zoom to the faults"),
    holder,
    legend(["standard", figure.banks ? "standard" : "buffer"], figure.banks && ["interleaved", "interleaved (dashed edge)"],
      figure.boxes.some((box) => box[5] === 2) && ["scratch", "the NPU's scratch (dashed edge)"],
      faults.length && ["fault", "✕ at fault"], ["unusable", "not usable"],
      figure.banks && ["", "Thin lines divide the memory elements."], ["", "Point at a span, or use the arrow keys, for details."]),
  ];
}

function usageOf({ title, steps, peak, series, capacity }) {
  const bottom = 190;
  const totals = series.flatMap(({ points }) => points.filter((_, index) => index % 2));
  const most = largest([...totals, capacity ?? 0, 1]) * 1.1;
  const along = scale(...steps, PLOT.left, PLOT.right);
  const x = (step) => along(Math.min(Math.max(step, steps[0]), steps[1]));
  const y = scale(0, most, bottom, PLOT.top);
  const outline = (points) => `M${PLOT.left},${bottom}` +
    points.map((value, index) => (index % 2 ? `V${y(value).toFixed(1)}` : `H${x(value).toFixed(1)}`)).join("") +
    `H${PLOT.right}V${bottom}`;
  return [
    chart(`${title} by step. The peak is ${number(peak[1])} bytes.`, bottom + 36,
      ticks(0, most).map((bytes) => [line("grid", PLOT.left, y(bytes), PLOT.right, y(bytes)), label(number(bytes), PLOT.left - 6, y(bytes) + 4, "end")]),
      series.map(({ points }, index) => shape("path", { class: index ? "curve golden" : "curve", d: outline(points) })),
      capacity !== null && [
        line("limit", PLOT.left, y(capacity), PLOT.right, y(capacity)),
        label(`capacity: ${number(capacity)} bytes`, PLOT.right - 4, y(capacity) - 4, "end", "strong"),
      ],
      stepAxis(x, steps, bottom), peakMark(x, peak, steps, bottom)),
    legend(...series.map(({ label: name }, index) => [index ? "golden" : "heat2", name])),
  ];
}
