// Details of what a figure draws: under the pointer, at a tap, or in turn with the arrow keys.

import { filled, isPlainKey, refilled } from "./dom.js";

const tip = document.getElementById("tip");
const describers = new WeakMap();
const STEP_OF_KEY = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
let isAtPointer = false;

// `describe` gets the pointer's x and y in the window, or nothing if the keyboard led to the node.
export function described(node, describe) {
  describers.set(node, describe);
  return node;
}

export function hideTip() {
  tip.hidden = true;
}

function showTip(text, x, y) {
  refilled(tip, text).hidden = !text;
  const rightmost = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const fitsBelow = y + 16 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(4, Math.min(x + 14, rightmost))}px`;
  tip.style.top = `${fitsBelow ? y + 16 : Math.max(4, y - 16 - tip.offsetHeight)}px`;
}

function showTipOf(node) {
  const { left, width, bottom } = node.getBoundingClientRect();
  isAtPointer = false;
  showTip(describers.get(node)?.(), left + width / 2, bottom - 8);
}

function showTipAt({ target, clientX, clientY }) {
  const describe = describers.get(target) ?? describers.get(target.ownerSVGElement);
  isAtPointer = true;
  showTip(describe?.(clientX, clientY), clientX, clientY);
}

addEventListener("pointermove", (event) => event.pointerType !== "touch" && showTipAt(event));
addEventListener("click", (event) => (event.target.href ? hideTip() : showTipAt(event)));
addEventListener("focusin", (event) => showTipOf(event.target));
addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
// Scrolling brings something else under a pointer that has not moved.
addEventListener("scroll", () => isAtPointer && hideTip(), { capture: true });

// Lets the arrow keys go through the described nodes that `nodesNow` gives, in their order.
export function explorable(container, nodesNow) {
  let current = null;
  const keydown = (event) => {
    const [step, nodes] = [STEP_OF_KEY[event.key], nodesNow()];
    if (!step || !isPlainKey(event) || event.shiftKey || !nodes.length) return;
    event.preventDefault();
    // With no current node, the first step forward leads to the first, and one back to the last.
    const from = nodes.includes(current) ? nodes.indexOf(current) : Math.min(-step, 0);
    current?.classList.remove("current");
    current = nodes.at((from + step) % nodes.length);
    current.classList.add("current");
    current.scrollIntoView({ block: "nearest", inline: "nearest" });
    showTipOf(current);
  };
  return filled(container, { tabindex: 0, blur: hideTip, keydown });
}
