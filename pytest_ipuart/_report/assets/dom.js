// Elements are built from nodes and never from markup, so text from an artifact stays text.

import { number } from "./words.js";

// These are the controls but for the line feed, lone surrogates, and the marks that reorder text.
const UNSAFE = /(?!\n)[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/gu;
const FOCUSABLE = "a, summary, button";
const PAGE_SIZE = 100;

const spelled = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
export const inert = (text) => text.replace(UNSAFE, spelled);

// An attribute that is a function listens to the event of its name. Children may be nested in
// lists, and false ones are skipped.
export function filled(node, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity).filter(Boolean)) {
    node.append(typeof child === "string" ? inert(child) : child);
  }
  return node;
}

export function refilled(node, ...children) {
  node.replaceChildren();
  return filled(node, {}, children);
}

export const el = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const shape = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Backticks mark code, but not within a word, where they are part of a name.
export const withCode = (text) =>
  text.split(/\B`([^`]+)`\B/).map((part, index) => (index % 2 ? el("code", {}, part) : part));

export const faint = (...children) => el("span", { class: "faint" }, children);
export const row = (...children) => el("div", { class: "row" }, children);
export const note = (text) => text && el("p", { class: "faint" }, withCode(text));
export const section = (title, ...children) => el("section", {}, el("h2", {}, title), children);
export const isPlainKey = (event) => !(event.altKey || event.ctrlKey || event.metaKey);

// Each entry is the class of a swatch, which may be empty, and its text.
export function legend(...entries) {
  const keyOf = ([style, text]) =>
    el("span", {}, style && el("span", { class: `swatch ${style}` }), text);
  return el("div", { class: "legend" }, entries.filter(Boolean).map(keyOf));
}

// Holds what may be wider than the page. It can take the focus, so that the arrow keys scroll it.
export const scrolling = (...children) => el("div", { class: "scrolls", tabindex: 0 }, children);

// Fills a holder with the first items, and returns the button that adds more.
export function pager(holder, items, firstPage, render) {
  let shown = 0;
  const grow = (size) => {
    const added = items.slice(shown, shown + size).map((item) => render(item));
    filled(holder, {}, added);
    shown += size;
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    return added;
  };
  const click = () => {
    const [first] = grow(PAGE_SIZE);
    const target = first.matches(FOCUSABLE) ? first : first.querySelector(FOCUSABLE);
    (target ?? filled(first, { tabindex: -1 })).focus();
  };
  const more = el("button", { class: "more", click });
  // The button would take as much room as the last item or two.
  grow(items.length > firstPage + 2 ? firstPage : items.length);
  return more;
}

export function paged(items, firstPage, render, style = "") {
  const holder = el("div", { class: style });
  return el("div", {}, holder, pager(holder, items, firstPage, render));
}

// Calls back with the node's width whenever that changes, so that a drawing's text keeps its size.
export function onWidth(node, redraw) {
  let known = 0;
  const observe = ([{ contentRect }]) => {
    const width = Math.round(contentRect.width);
    if (!width || width === known) return;
    known = width;
    requestAnimationFrame(() => redraw(width));
  };
  new ResizeObserver(observe).observe(node);
  return node;
}
