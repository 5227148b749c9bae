// Holds a memory map's drawing, and draws it again whenever its width, view or marks change.

import { frameOf } from "./axes.js";
import { el, note, onWidth, refilled } from "./dom.js";
import { addressLabel, plot } from "./plot.js";
import { explorable, hideTip } from "./tips.js";
import { confined, isZoomed, panned, zoomedAt, zoomedOnMarks } from "./view.js";
import { number } from "./words.js";

const MAP_KEYS =
  "The map. Arrow keys go through its buffers, plus and minus zoom, and Shift with an arrow pans.";

export function viewerOf(map, boxes, whole) {
  const height = boxes.length > 20 ? 440 : 320;
  const style = `height: ${height}px`;
  const holder = el("div", { class: "map", style, role: "group", "aria-label": MAP_KEYS });
  const crowding = el("div");
  const state = { view: whole, marks: [], frame: null, nodes: [] };
  const look = (view, marks = state.marks) => {
    Object.assign(state, { view: confined(view, whole), marks });
    holder.classList.toggle("zoomed", isZoomed(state.view, whole));
    if (!state.frame) return;
    const { drawing, nodes, leftOut } = plot(map, boxes, state.view, marks, state.frame);
    const rest = leftOut > 0 && `${number(leftOut)} more buffers are drawn once you zoom in.`;
    state.nodes = nodes;
    hideTip();
    refilled(holder, drawing);
    refilled(crowding, note(rest));
  };
  onWidth(holder, (width) => {
    state.frame = frameOf(width, height, addressLabel(map, Math.ceil(whole.addresses[1])));
    look(state.view);
  });
  return {
    holder: explorable(holder, () => state.nodes),
    crowding,
    look,
    frameNow: () => state.frame,
    zoom: (factor) => look(zoomedOnMarks(state.view, factor, state.marks)),
    zoomAt: (factor, point) => look(zoomedAt(state.view, factor, point)),
    pan: (parts) => look(panned(state.view, parts)),
  };
}
