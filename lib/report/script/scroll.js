// The height of the lanes' window, and how far it is scrolled.
import { byId } from "./dom.js";
import { ROW_HEIGHT, layOut } from "./layout.js";

/**
 * Lays the lanes out anew. Their window asks for the height of all of them, and the style sheet cuts that to what
 * the browser's window has. The canvas stays in place inside an element that gives the scroll bar its length.
 * @param {Viewer} viewer
 */
export function fitLayout(viewer) {
  const scroller = byId("lanes");
  const { total } = layOut(viewer, scroller);

  for (const sized of [scroller, byId("all-lanes")]) sized.style.height = `${total}px`;
  viewer.layout = layOut(viewer, scroller);
}

/**
 * Scrolls the lanes until a row is in sight.
 * @param {Viewer} viewer @param {Lane} lane @param {number} row
 */
export function scrollToRow(viewer, lane, row) {
  fitLayout(viewer);
  const { layout } = viewer;
  const strip = layout.stripOf.get(lane);
  if (!strip || strip.fixed) return;

  const top = strip.top + (strip.folded ? 0 : row * ROW_HEIGHT);
  if (top < layout.fixed || top + ROW_HEIGHT > layout.height) byId("lanes").scrollTop += top - (layout.fixed + layout.height) / 2;
}
