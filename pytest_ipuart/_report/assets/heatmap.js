// A value for each row and column, shown as a shade.

import { CHARACTER, chart, label, ticks } from "./axes.js";
import { el, legend, note, onWidth, refilled, shape } from "./dom.js";
import { clamp, distinct, grouped, largest, smallest, upTo } from "./lists.js";
import { described, explorable } from "./tips.js";
import { number } from "./words.js";

const HEAT_LEVELS = 4;
const HEAT_MARGIN = { left: 64, top: 22, right: 16 };
const MOST_HEAT_ROWS = 128;
const LEAST_CELL_WIDTH = 6;

// Where cells would be too small, neighbours share one, which shows the largest of them.
function layOutHeat(cells, room) {
  const { left, top, right } = HEAT_MARGIN;
  const rowKeys = distinct(cells.map(({ row }) => row)).sort((a, b) => a - b);
  const [low, high] = [smallest, largest].map((end) => end(cells.map(({ column }) => column)));
  const perRow = Math.ceil(rowKeys.length / MOST_HEAT_ROWS);
  const perColumn = Math.ceil(
    (high - low + 1) / Math.floor((room - left - right) / LEAST_CELL_WIDTH),
  );
  const rows = Math.ceil(rowKeys.length / perRow);
  const columns = Math.ceil((high - low + 1) / perColumn);
  const width = Math.min((room - left - right) / columns, 48);
  const height = clamp(420 / rows, 4, columns > 32 ? 16 : 26);
  const tops = new Map(
    rowKeys.map((key, index) => [key, top + Math.floor(index / perRow) * height]),
  );
  const x = (column) => left + Math.floor((column - low) / perColumn) * width;
  const placed = cells.map((cell) => ({ ...cell, x: x(cell.column), y: tops.get(cell.row) }));
  const strongest = (a, b) => (Math.abs(b.value) > Math.abs(a.value) ? b : a);
  const sharing = grouped(placed, (cell) => `${cell.x} ${cell.y}`).values();
  const everyRow = Math.ceil(14 / height) * perRow;
  return {
    width,
    height,
    bottom: top + rows * height,
    neighbours: perRow * perColumn,
    shown: [...sharing]
      .map((each) => each.reduce(strongest))
      .sort((a, b) => a.y - b.y || a.x - b.x),
    rowTicks: [...tops].filter((_, index) => index % everyRow === 0),
    columnTicks: ticks(low, high, (columns * width) / 40).map((key) => [key, x(key)]),
  };
}

function heatAxes([rowName, columnName], { width, height, bottom, rowTicks, columnTicks }) {
  const { left } = HEAT_MARGIN;
  return [
    label(rowName, Math.max(left - 8, rowName.length * CHARACTER), 12, "end"),
    rowTicks.map(([key, y]) => label(String(key), left - 8, y + height / 2 + 4, "end")),
    columnTicks.map(([key, x]) => label(String(key), x + width / 2, bottom + 15, "middle")),
    label(columnName, left, bottom + 32, "start"),
  ];
}

function drawHeat({ title, axes }, cells, room) {
  const [rowName, columnName, unit] = axes;
  const layout = layOutHeat(cells, room);
  const { width, height, shown, neighbours } = layout;
  const most = largest(cells.map(({ value }) => Math.abs(value))) || 1;
  const level = (value) => Math.max(Math.ceil((HEAT_LEVELS * value) / most), 1);
  const cellOf = ({ row, column, value, x, y }) => {
    // A fall is half as high as a rise, so that colour is not the only difference.
    const [tall, style] = value < 0 ? [height / 2, "fall"] : [height - 1, `heat${level(value)}`];
    const place = { x, y: y + height - 1 - tall, width: width - 1, height: tall };
    const text = `${rowName} ${row}, ${columnName} ${column}: ${number(value)} ${unit}`;
    return described(shape("rect", { ...place, class: `cell ${style}` }), () => text);
  };
  const valueIn = ({ value, x, y }) => {
    const style = level(value) > HEAT_LEVELS / 2 ? "value inverse" : "value";
    return label(number(value), x + width / 2, y + height / 2 + 4, "middle", style);
  };
  const hasRoom = height >= 20 && width >= number(most).length * CHARACTER + 8;
  const levels = distinct(cells.filter(({ value }) => value >= 0).map(({ value }) => level(value)));
  const drawn = [shown.map(cellOf), hasRoom && shown.map(valueIn), heatAxes(axes, layout)];
  return [
    chart(title, room, layout.bottom + 38, drawn),
    legend(
      ["", `${unit}:`],
      ...levels
        .sort()
        .map((n) => [`heat${n}`, `up to ${number(Math.floor((most * n) / HEAT_LEVELS))}`]),
      cells.some(({ value }) => value < 0) && ["fall", "fewer (half height)"],
      neighbours > 1 && ["", `Each cell shows the largest of up to ${neighbours} neighbours.`],
    ),
  ];
}

export function heatmapOf(figure) {
  const cells = upTo(figure.cells.length / 3).map((at) => {
    const [row, column, value] = figure.cells.slice(3 * at, 3 * at + 3);
    return { row, column, value };
  });
  if (!cells.length) return note("There is nothing to show.");
  const holder = el("div");
  onWidth(holder, (width) => refilled(holder, drawHeat(figure, cells, width)));
  return explorable(holder, () => [...holder.querySelectorAll(".cell")]);
}
