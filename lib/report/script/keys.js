// The keyboard. It acts while the timeline has the focus, or the pointer is over it.
import { byId } from "./dom.js";
import { middleOf, overlapOf } from "./intervals.js";
import { isRecorded } from "./lanes.js";
import { nearestPiece, timeAt } from "./layout.js";
import { goToNextMatch, scrollToSpan } from "./search.js";
import { addFlags, bringIntoView, pan, select, showNextStep, showStep, showTime, toggledIn, zoomAt, zoomOnSelection } from "./view.js";

const KEY_ZOOM = 1.4;
const KEY_PAN = 0.15;

/**
 * At the pointer, as in other viewers; without it, on the selection.
 * @param {Viewer} viewer @param {number} factor
 */
function zoomByKey(viewer, factor) {
  if (viewer.pointer === null) zoomOnSelection(viewer, factor);
  else zoomAt(viewer, factor, timeAt(viewer, viewer.pointer));
}

/**
 * The rows of all lanes, from the top.
 * @param {Viewer} viewer
 */
function allRows(viewer) {
  return viewer.layout.strips.flatMap((strip) => strip.rows);
}

/** @param {Viewer} viewer @param {Span} span */
function rowOf(viewer, span) {
  const strip = viewer.layout.stripOf.get(span.lane);
  return strip?.rows[strip.folded ? 0 : span.row] ?? [];
}

/**
 * The first recorded span in the view.
 * @param {Viewer} viewer
 */
function firstInView(viewer) {
  const { time } = viewer.view;
  const pieces = allRows(viewer).flatMap((row) => row.find((piece) => overlapOf(piece, time) > 0) ?? []);
  return pieces.find((piece) => isRecorded(piece.span.lane))?.span;
}

/** @param {Viewer} viewer @param {Span} span @param {number} way */
function spanBeside(viewer, span, way) {
  const row = rowOf(viewer, span);
  if (way > 0) return row.find((piece) => piece.span.start >= span.end && piece.span !== span)?.span;
  return row.filter((piece) => piece.span.end <= span.start && piece.span !== span).at(-1)?.span;
}

/**
 * In the next row that has anything in the view.
 * @param {Viewer} viewer @param {Span} span @param {number} way
 */
function spanAboveOrBelow(viewer, span, way) {
  const { time } = viewer.view;
  const rows = allRows(viewer);
  const at = Math.min(Math.max(middleOf(span), time.start), time.end);

  for (let index = rows.indexOf(rowOf(viewer, span)) + way; rows[index]; index += way) {
    const piece = nearestPiece(rows[index], at);
    if (piece && overlapOf(piece, time) > 0) return piece.span;
  }
  return undefined;
}

/** @param {Viewer} viewer @param {typeof spanBeside} neighbour @param {number} way */
function moveSelection(viewer, neighbour, way) {
  const { selected } = viewer.view;
  const span = selected ? neighbour(viewer, selected, way) : firstInView(viewer);
  if (!span) return;

  select(viewer.view, span);
  if (overlapOf(span, viewer.view.time) === 0) bringIntoView(viewer, span);
  scrollToSpan(viewer, span);
}

/** @param {Viewer} viewer */
function flagSelection(viewer) {
  const { view, pointer } = viewer;
  const chosen = view.selected ?? view.box;
  if (chosen) addFlags(view, chosen.start, chosen.end);
  else if (pointer !== null) addFlags(view, timeAt(viewer, pointer));
}

/** @param {Viewer} viewer */
function zoomToSelection(viewer) {
  const chosen = viewer.view.selected ?? viewer.view.box;
  if (chosen) showTime(viewer, chosen);
}

/** @param {Viewer} viewer */
function pinSelection({ view }) {
  if (view.selected) view.pins = toggledIn(view.pins, view.selected.lane.id);
}

/** @param {Viewer} viewer */
function clearSelection({ view }) {
  if (view.selected || view.box) select(view, null);
  else view.flags = [];
}

/** @type {Record<string, (viewer: Viewer, event: KeyboardEvent) => void>} */
const KEY_ACTIONS = {
  w: (viewer) => zoomByKey(viewer, 1 / KEY_ZOOM),
  s: (viewer) => zoomByKey(viewer, KEY_ZOOM),
  a: (viewer) => pan(viewer, -KEY_PAN),
  d: (viewer) => pan(viewer, KEY_PAN),
  arrowleft: (viewer) => moveSelection(viewer, spanBeside, -1),
  arrowright: (viewer) => moveSelection(viewer, spanBeside, 1),
  arrowup: (viewer) => moveSelection(viewer, spanAboveOrBelow, -1),
  arrowdown: (viewer) => moveSelection(viewer, spanAboveOrBelow, 1),
  f: zoomToSelection,
  0: (viewer) => showStep(viewer, viewer.view.step),
  "[": (viewer) => showNextStep(viewer, -1),
  "]": (viewer) => showNextStep(viewer, 1),
  "/": () => byId("find").focus(),
  n: (viewer, event) => goToNextMatch(viewer, event.shiftKey ? -1 : 1),
  m: flagSelection,
  p: pinSelection,
  escape: clearSelection,
};

/** @param {Viewer} viewer */
export function listenToKeys(viewer) {
  document.addEventListener("keydown", (event) => {
    const target = /** @type {Element} */ (event.target);
    const isOurs = viewer.pointer !== null || byId("viewer").contains(target);
    const isTyping = target.matches("input[type=search], select");
    const action = KEY_ACTIONS[event.key.toLowerCase()];
    if (!action || !isOurs || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;

    event.preventDefault();
    action(viewer, event);
    viewer.changed();
  });
}
