// Tables, and registers, which are tables with a search of their own.

import { el, pager, refilled, row, scrolling } from "./dom.js";
import { holdsAll, number, searchable, wordsOf } from "./words.js";

const LONGEST_UNBROKEN = 24;
const MOST_WITHOUT_SEARCH = 12;

export function tableOf({ columns, rows, firstPage = 15 }) {
  const isNumber = (value) => /^[-+\d,.% ]*$/.test(value ?? "");
  const areNumbers = columns.map((_, index) => rows.every((cells) => isNumber(cells[index])));
  const cellOf = (value, index) => {
    const text = typeof value === "number" ? number(value) : String(value ?? "");
    const style = text.length < LONGEST_UNBROKEN ? "short" : "long";
    return el("td", { class: areNumbers[index] ? "number" : style }, text);
  };
  const headingOf = (name, index) =>
    el("th", { scope: "col", class: areNumbers[index] ? "number" : "" }, name);
  const [head, body] = [el("thead", {}, el("tr", {}, columns.map(headingOf))), el("tbody")];
  const more = pager(body, rows, firstPage, (cells) => el("tr", {}, cells.map(cellOf)));
  return [scrolling(el("table", {}, head, body)), more];
}

export const textOfRow = (cells) => cells.join(" ");

export const rowsOfRegister = ({ groups }) =>
  groups.flatMap(([rows, shared]) => rows.map((cells) => [...cells, ...shared]));

export function registerOf(figure, card) {
  const { title, columns } = figure;
  const rows = rowsOfRegister(figure);
  if (rows.length <= MOST_WITHOUT_SEARCH) return tableOf({ columns, rows });
  const [holder, status] = [el("div"), el("span", { class: "faint", role: "status" })];
  const narrow = () => {
    const words = wordsOf(input.value);
    const kept = rows.filter((cells) => holdsAll(searchable(textOfRow(cells)), words));
    refilled(
      status,
      kept.length ? `${number(kept.length)} of ${number(rows.length)}` : "Nothing matches.",
    );
    refilled(holder, kept.length > 0 && tableOf({ columns, rows: kept, firstPage: 10 }));
  };
  const input = el("input", {
    type: "search",
    placeholder: "Find in this table",
    "aria-label": `Find in: ${title}`,
    input: narrow,
  });
  card.pointers.set(figure, ({ words = [] }) => {
    input.value = words.join(" ");
    narrow();
  });
  narrow();
  return [row(input, status), holder];
}
