// The figures that any kind can use.

const PLOT = { left: 78, right: 1080, top: 22, width: 1100 };
const scale = (low, high, from, to) => (value) => from + ((value - low) / (high - low || 1)) * (to - from);

function ticks(low, high, bases = [1, 2, 5, 10]) {
  const rough = Math.max((high - low) / 8, 1);
  const radix = bases.at(-1);
  const unit = radix ** Math.floor(Math.log(rough) / Math.log(radix));
  const step = unit * (bases.find((base) => base * unit >= rough) ?? radix);
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, 20);
  return Array.from({ length }, (_, index) => (first + index) * step);
}

const line = (style, x1, y1, x2, y2) => shape("line", { class: style, x1, y1, x2, y2 });
const label = (text, x, y, anchor, style = "") =>
  shape("text", { x, y, "text-anchor": anchor, class: style }, text);
const chart = (title, height, ...children) =>
  shape("svg", { viewBox: `0 0 ${PLOT.width} ${height}`, role: "img", "aria-label": title }, children);

function tableOf(columns, rows) {
  const numeric = columns.map((_, index) => rows.every((row) => /^[-+\d,.% ]*$/.test(row[index] ?? "")));
  const cell = (value, index) => el("td",
    { class: numeric[index] ? "number" : String(value).length < 24 ? "short" : "" },
    typeof value === "number" ? number(value) : String(value ?? ""));
  return el("table", {},
    el("tr", {}, columns.map((name, index) => el("th", { scope: "col", class: numeric[index] ? "number" : "" }, name))),
    rows.map((row) => el("tr", {}, row.map(cell))));
}

function barsOf({ rows, unit }) {
  const most = largest(rows.flatMap(([, now, was]) => [now, was ?? 0])) || 1;
  const bar = (value, style) => el("div", { class: style, style: `width: ${(100 * value) / most}%` });
  const compares = rows.some(([, now, was]) => was !== null && was !== now);
  return [
    el("table", { class: "bars" }, el("caption", { class: "faint" }, `in ${unit}`), rows.map(([name, now, was]) => el("tr", {},
      el("td", { class: "short" }, name),
      el("td", { class: "track" }, bar(now, "bar"), compares && bar(was ?? 0, "bar was")),
      el("td", { class: "number" }, number(now)),
      el("td", { class: "short" }, was !== null && was !== now &&
        el("span", { class: "badge drift" }, `${signed(now - was)} from the golden`))))),
    compares && legend(["heat3", "this build"], ["golden", "golden"]),
  ];
}

function heatmapOf({ title, axes: [rowName, columnName, unit], cells }) {
  if (!cells.length) return note("There is nothing to show.");
  const column = (offset) => cells.filter((_, index) => index % 3 === offset);
  const rowKeys = [...new Set(column(0))].sort((a, b) => a - b);
  const [low, high] = [smallest(column(1)), largest(column(1))];
  // Beyond 128 a side, neighbours share a cell, which shows the largest of them.
  const [perRow, perColumn] = [rowKeys.length, high - low + 1].map((size) => Math.ceil(size / 128));
  const [rows, columns] = [Math.ceil(rowKeys.length / perRow), Math.ceil((high - low + 1) / perColumn)];
  const rowOf = new Map(rowKeys.map((key, index) => [key, Math.floor(index / perRow)]));
  const shown = new Map();
  for (let at = 0; at < cells.length; at += 3) {
    const [row, key, value] = cells.slice(at, at + 3);
    const place = rowOf.get(row) * columns + Math.floor((key - low) / perColumn);
    if (Math.abs(value) >= Math.abs(shown.get(place)?.[2] ?? 0)) shown.set(place, [row, key, value]);
  }
  const places = [...shown.keys()].sort((a, b) => a - b);
  const most = largest(column(2).map(Math.abs));
  const width = Math.min((PLOT.right - PLOT.left) / columns, 48);
  const height = Math.min(Math.max(420 / rows, 4), columns > 32 ? 16 : 30);
  const corner = (place) => [PLOT.left + (place % columns) * width, PLOT.top + Math.floor(place / columns) * height];
  const level = (value) => Math.max(Math.ceil((4 * value) / most), 1);
  const marks = places.map((place) => {
    const [[x, y], value] = [corner(place), shown.get(place)[2]];
    // A fall is half as high as a rise, so that colour is not the only difference.
    const tall = value < 0 ? height / 2 : height - 1;
    return shape("rect", { x, y: y + height - 1 - tall, width: width - 1, height: tall, class: value < 0 ? "fall" : `heat${level(value)}` });
  });
  const bottom = PLOT.top + rows * height;
  const everyRow = Math.ceil(14 / height) * perRow;
  const columnTicks = width >= 24 && perColumn === 1 ? Array.from({ length: columns }, (_, index) => low + index) : ticks(low, high);
  const drawing = chart(title, bottom + 38, marks,
    width >= 30 && height >= 20 && places.map((place) => {
      const [x, y] = corner(place);
      const value = shown.get(place)[2];
      return label(number(value), x + width / 2, y + height / 2 + 4, "middle", level(value) > 2 ? "value inverse" : "value");
    }),
    label(rowName, PLOT.left - 8, 12, "end"),
    rowKeys.map((key, index) => index % everyRow === 0 &&
      label(String(key), PLOT.left - 8, PLOT.top + (rowOf.get(key) + 0.5) * height + 4, "end")),
    columnTicks.map((key) => label(String(key), PLOT.left + ((key - low) / perColumn + 0.5) * width, bottom + 15, "middle")),
    label(columnName, PLOT.left + (columns * width) / 2, bottom + 32, "middle"));
  const levels = [...new Set(column(2).filter((value) => value >= 0).map(level))].sort();
  return [
    explorable(drawing, marks, (index) => {
      const [row, key, value] = shown.get(places[index]);
      return `${rowName} ${row}, ${columnName} ${key}: ${number(value)} ${unit}`;
    }),
    legend(["", `${unit}:`], ...levels.map((each) => [`heat${each}`, `up to ${number(Math.floor((most * each) / 4))}`]),
      column(2).some((value) => value < 0) && ["fall", "fewer (half height)"],
      perRow * perColumn > 1 && ["", `Each cell shows the largest of up to ${perRow * perColumn} neighbours.`]),
  ];
}

const lanesOf = ({ lanes }) => el("div", { class: "lanes" }, lanes.map(({ title, subtitle, steps }) =>
  el("div", { class: "lane" }, el("strong", {}, title), " ", el("span", { class: "faint" }, subtitle),
    steps.map(([text, detail, order]) => el("div", { class: order ? "step marked" : "step" },
      order > 0 && el("span", { class: "badge error" }, `(${order}) `), el("code", {}, text), note(detail))))));
