"use strict";
// Elements are built from nodes and never from markup, so text from an artifact stays text.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}
const el = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const number = new Intl.NumberFormat("en-US").format;
const signed = (value) => (value > 0 ? "+" : "") + number(value);
const hex = (value) => (value < 0 ? "-0x" : "0x") + Math.abs(value).toString(16);
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const note = (text) => text && el("p", { class: "faint" }, text);

const legend = (...entries) =>
  el("div", { class: "legend" }, entries.filter(Boolean).map(([style, text]) =>
    el("span", {}, style && el("span", { class: `swatch ${style}` }), text)));

const tip = document.getElementById("tip");

function showTip(text, x, y) {
  tip.textContent = text;
  tip.hidden = false;
  tip.style.left = `${Math.max(4, Math.min(x + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.max(4, Math.min(y + 16, innerHeight - tip.offsetHeight - 4))}px`;
}
function showTipAt(text, node) {
  const box = node.getBoundingClientRect();
  showTip(text, box.left + box.width / 2, box.bottom - 8);
}
const hideTip = () => { tip.hidden = true; };
addEventListener("keydown", (event) => event.key === "Escape" && hideTip());

// Details for the marks of a figure: under the pointer, or in turn with the arrow keys.
function explorable(container, marks, describe) {
  const positions = new Map(marks.map((mark, position) => [mark, position]));
  let current = -1;
  return filled(container, {
    tabindex: 0,
    pointermove: (event) => positions.has(event.target)
      ? showTip(describe(positions.get(event.target)), event.clientX, event.clientY)
      : hideTip(),
    pointerleave: hideTip,
    blur: hideTip,
    keydown: (event) => {
      const move = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
      if (!move || !marks.length) return;
      event.preventDefault();
      marks[current]?.classList.remove("current");
      current = (Math.max(current, -move) + move + marks.length) % marks.length;
      marks[current].classList.add("current");
      showTipAt(describe(current), marks[current]);
    },
  }, []);
}
