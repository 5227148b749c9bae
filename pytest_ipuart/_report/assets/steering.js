// Turns the pointer and the keys into a map's zooms and pans.

import { filled, isPlainKey } from "./dom.js";
import { clamp } from "./lists.js";

export const [CLOSER, FURTHER] = [0.5, 2];
const LEAST_DRAG = 5;
const PAN_OF_KEY = {
  ArrowLeft: [-0.25, 0],
  ArrowRight: [0.25, 0],
  ArrowUp: [0, 0.25],
  ArrowDown: [0, -0.25],
};

function dragging(holder, partOf, pan) {
  let grip = null;
  const letGo = () => {
    grip = null;
  };
  return {
    pointerdown: (event) => {
      grip = event.button === 0 && event.isPrimary ? event : null;
    },
    pointerup: letGo,
    pointercancel: letGo,
    pointermove: (event) => {
      if (!grip || !event.buttons || !event.isPrimary) return;
      const distance = Math.hypot(event.clientX - grip.clientX, event.clientY - grip.clientY);
      if (distance < LEAST_DRAG && !holder.hasPointerCapture(event.pointerId)) return;
      holder.setPointerCapture(event.pointerId);
      const [from, to] = [partOf(grip), partOf(event)];
      grip = event;
      pan([from[0] - to[0], from[1] - to[1]]);
    },
  };
}

// Points and pans are in parts of the view, from its lower left.
export function steer(holder, { frameNow, zoom, zoomAt, pan, reset }) {
  const partOf = ({ clientX, clientY }) => {
    const { left, right, top, bottom } = frameNow();
    const corner = holder.getBoundingClientRect();
    const [x, y] = [clientX - corner.left, clientY - corner.top];
    return [(x - left) / (right - left), (bottom - y) / (bottom - top)];
  };
  const pointOf = (event) => partOf(event).map((part) => clamp(part, 0, 1));
  const zoomIn = () => zoom(CLOSER);
  const actions = { "+": zoomIn, "=": zoomIn, "-": () => zoom(FURTHER), 0: reset };
  const keydown = (event) => {
    const parts = event.shiftKey && PAN_OF_KEY[event.key];
    const act = parts ? () => pan(parts) : actions[event.key];
    if (!act || !isPlainKey(event)) return;
    event.preventDefault();
    act();
  };
  // The wheel alone scrolls the page.
  const wheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoomAt(2 ** clamp(event.deltaY / 100, -0.5, 0.5), pointOf(event));
  };
  const dblclick = (event) => zoomAt(CLOSER, pointOf(event));
  filled(holder, { ...dragging(holder, partOf, pan), keydown, wheel, dblclick });
}
