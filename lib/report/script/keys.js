// The keyboard. It acts while the timeline has the focus, or the pointer is over it.
import { cursorOf, growBoxByLane, growBoxBySpan, makeBox, moveByLane, moveByRow, moveBySpan } from "./cursor.js";
import { byId } from "./dom.js";
import { canFold, timeAt } from "./layout.js";
import { scrollToRow } from "./scroll.js";
import { goToNextMatch } from "./search.js";
import { addFlags, pan, select, showNextStep, showStep, showTime, toggledIn, zoomAt, zoomOnSelection } from "./view.js";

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

/**
 * Pins or folds the cursor's lane, or undoes that.
 * @param {Viewer} viewer @param {"pins" | "toggled"} list
 */
function toggleLane(viewer, list) {
  const { view } = viewer;
  const cursor = cursorOf(viewer);
  if (!cursor || (list === "toggled" && !canFold(cursor.lane))) return;

  view[list] = toggledIn(view[list], cursor.lane.id);
  scrollToRow(viewer, cursor.lane, view.selected?.row ?? 0);
}

/** @param {Viewer} viewer */
function clearSelection(viewer) {
  const { view } = viewer;
  viewer.cursor = cursorOf(viewer);

  if (view.selected || view.box) select(view, null);
  else if (view.query) view.query = "";
  else view.flags = [];
}

/** @typedef {Record<string, (viewer: Viewer, event: KeyboardEvent) => void>} KeyActions */

/**
 * Menus and the details need these keys for themselves, to scroll.
 * @type {KeyActions}
 */
const MOVING_KEYS = {
  arrowleft: (viewer, { shiftKey }) => (shiftKey ? growBoxBySpan : moveBySpan)(viewer, -1),
  arrowright: (viewer, { shiftKey }) => (shiftKey ? growBoxBySpan : moveBySpan)(viewer, 1),
  arrowup: (viewer, { shiftKey }) => (shiftKey ? growBoxByLane : moveByRow)(viewer, -1),
  arrowdown: (viewer, { shiftKey }) => (shiftKey ? growBoxByLane : moveByRow)(viewer, 1),
  pageup: (viewer) => moveByLane(viewer, -1),
  pagedown: (viewer) => moveByLane(viewer, 1),
};

/** @type {KeyActions} */
const OTHER_KEYS = {
  w: (viewer) => zoomByKey(viewer, 1 / KEY_ZOOM),
  s: (viewer) => zoomByKey(viewer, KEY_ZOOM),
  a: (viewer) => pan(viewer, -KEY_PAN),
  d: (viewer) => pan(viewer, KEY_PAN),
  f: zoomToSelection,
  0: (viewer) => showStep(viewer, viewer.view.step),
  "[": (viewer) => showNextStep(viewer, -1),
  "]": (viewer) => showNextStep(viewer, 1),
  "/": () => byId("find").focus(),
  n: (viewer, event) => goToNextMatch(viewer, event.shiftKey ? -1 : 1),
  b: makeBox,
  m: flagSelection,
  p: (viewer) => toggleLane(viewer, "pins"),
  c: (viewer) => toggleLane(viewer, "toggled"),
  escape: clearSelection,
};

/** @param {Viewer} viewer @param {KeyboardEvent} event */
function actionFor(viewer, event) {
  const target = /** @type {Element} */ (event.target);
  const key = event.key.toLowerCase();
  const isOurs = viewer.pointer !== null || byId("viewer").contains(target);
  const isTyping = target.matches("input[type=search]") || (target.matches("select") && key !== "escape");
  if (!isOurs || isTyping || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return undefined;

  return OTHER_KEYS[key] ?? (target.closest("details[open], #detail") ? undefined : MOVING_KEYS[key]);
}

/** @param {Viewer} viewer */
export function listenToKeys(viewer) {
  document.addEventListener("keydown", (event) => {
    const action = actionFor(viewer, event);
    if (!action) return;

    event.preventDefault();
    action(viewer, event);
    viewer.changed();
  });
}
