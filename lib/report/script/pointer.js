// The mouse and touch on the canvas: pointing, clicking, dragging and the wheel.
import { byId } from "./dom.js";
import { valueAt } from "./draw_lanes.js";
import { formatTime } from "./format.js";
import { lengthOf } from "./intervals.js";
import { PIN_WIDTH, RULER_HEIGHT, canFold, isInSight, spanAt, stripAt, timeAt, xOf } from "./layout.js";
import { addFlags, pan, select, showTime, toggledIn, zoomAt } from "./view.js";

// In pixels: a press that moves less is a click, and a click this near a flag removes it.
const DRAG_THRESHOLD = 4;
const FLAG_REACH = 8;
const TIP_OFFSET = 14;

// The wheel doubles the view in so many pixels.
const WHEEL_DOUBLING = 250;
const LONGEST_TIP = 240;

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{from: Point, last: Point, makesBox: boolean, isDrag: boolean}} Press */

/** @param {HTMLElement} canvas @param {MouseEvent} event @returns {Point} */
function pointOf(canvas, event) {
  const { left, top } = canvas.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

/** @param {Span} span */
function factsOf(span) {
  const rank = span.pathRank === null ? "" : `rank ${span.pathRank}`;
  return [formatTime(lengthOf(span)), rank, span.workClass, span.op, span.site].filter(Boolean);
}

/** @param {Viewer} viewer @param {Point} point */
function tipAt(viewer, { x, y }) {
  const span = spanAt(viewer, x, y);
  if (span) return `${span.name.slice(0, LONGEST_TIP)}\n${factsOf(span).join(" · ")}`;

  const lane = stripAt(viewer.layout, y)?.lane;
  if (!lane) return "";
  if (x < PIN_WIDTH) return "Pin this lane to the top, or let it go";
  if (x < viewer.layout.left) return canFold(lane) ? `${lane.name}\nClick to fold or unfold. Folded, it shows the innermost call.` : lane.name;

  const value = lane.curve && valueAt(lane.curve, timeAt(viewer, x));
  return lane.curve && typeof value === "number" ? `${lane.name}: ${lane.curve.format(value)}` : "";
}

/** @param {string} text @param {MouseEvent} event */
function showTip(text, event) {
  const tip = byId("tip");
  tip.hidden = !text;
  tip.textContent = text;
  if (!text) return;

  tip.style.left = "0";
  tip.style.left = `${Math.max(Math.min(event.clientX + TIP_OFFSET, window.innerWidth - tip.offsetWidth - TIP_OFFSET), 0)}px`;
  tip.style.top = `${event.clientY + TIP_OFFSET}px`;
}

/** @param {Viewer} viewer @param {number} x */
function toggleFlag(viewer, x) {
  const { view } = viewer;
  const near = view.flags.find((flag) => Math.abs(xOf(viewer, flag) - x) <= FLAG_REACH);
  if (near === undefined) addFlags(view, timeAt(viewer, x));
  else view.flags = toggledIn(view.flags, near);
}

/** @param {Viewer} viewer @param {Point} point */
function click(viewer, { x, y }) {
  const { view, layout } = viewer;
  const lane = stripAt(layout, y)?.lane;

  if (x >= layout.left && y < RULER_HEIGHT) toggleFlag(viewer, x);
  else if (x >= layout.left) select(view, spanAt(viewer, x, y));
  else if (lane && x < PIN_WIDTH) view.pins = toggledIn(view.pins, lane.id);
  else if (lane && canFold(lane)) view.toggled = toggledIn(view.toggled, lane.id);
}

/**
 * A box within the ruler takes all lanes.
 * @param {Viewer} viewer @param {Point} a @param {Point} b @returns {Box}
 */
function boxBetween(viewer, a, b) {
  const { layout } = viewer;
  const [top, bottom] = [Math.min(a.y, b.y), Math.max(a.y, b.y)];
  const isInside = (/** @type {Strip} */ strip) =>
    isInSight(layout, strip) && strip.top <= bottom && strip.top + strip.height > top && (strip.fixed || bottom >= layout.fixed);

  const strips = bottom < RULER_HEIGHT ? layout.strips : layout.strips.filter(isInside);
  const [start, end] = [Math.min(a.x, b.x), Math.max(a.x, b.x)].map((x) => Math.round(timeAt(viewer, Math.max(x, layout.left))));
  return { start, end, keys: [...new Set(strips.flatMap((strip) => strip.lane?.key ?? []))] };
}

/** @param {Viewer} viewer @param {Press} press @param {Point} point */
function drag(viewer, press, point) {
  const { view, layout } = viewer;
  press.isDrag ||= Math.hypot(point.x - press.from.x, point.y - press.from.y) >= DRAG_THRESHOLD;
  if (!press.isDrag) return;

  if (press.makesBox) {
    view.selected = null;
    view.box = boxBetween(viewer, press.from, point);
  } else {
    pan(viewer, (press.last.x - point.x) / (layout.width - layout.left));
    byId("lanes").scrollTop += press.last.y - point.y;
  }
  press.last = point;
  viewer.changed();
}

/**
 * The plain wheel scrolls, as on the rest of the page.
 * @param {Viewer} viewer @param {Point} point @param {WheelEvent} event
 */
function turnWheel(viewer, point, event) {
  const { layout } = viewer;

  if (event.ctrlKey || event.metaKey || event.shiftKey)
    zoomAt(viewer, 2 ** ((event.deltaY || event.deltaX) / WHEEL_DOUBLING), timeAt(viewer, Math.max(point.x, layout.left)));
  else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(viewer, event.deltaX / (layout.width - layout.left));
  else return;

  event.preventDefault();
  viewer.changed();
}

/** @param {Viewer} viewer @param {HTMLCanvasElement} canvas */
export function listenToPointer(viewer, canvas) {
  /** @type {Press | null} */
  let press = null;

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    viewer.cursor = null;
    const from = pointOf(canvas, event);
    const makesBox = event.shiftKey || byId("box-mode").getAttribute("aria-pressed") === "true";
    press = { from, last: from, makesBox, isDrag: false };
    canvas.setPointerCapture(event.pointerId);
  });

  canvas.addEventListener("pointermove", (event) => {
    const point = pointOf(canvas, event);
    viewer.pointer = Math.max(point.x, viewer.layout.left);
    showTip(press ? "" : tipAt(viewer, point), event);
    if (press) drag(viewer, press, point);
  });

  canvas.addEventListener("pointerup", () => {
    if (press && !press.isDrag) click(viewer, press.from);
    press = null;
    viewer.changed();
  });

  canvas.addEventListener("pointercancel", () => (press = null));
  canvas.addEventListener("pointerleave", (event) => {
    viewer.pointer = null;
    showTip("", event);
  });

  canvas.addEventListener("dblclick", () => {
    if (viewer.view.selected && (viewer.pointer ?? 0) > viewer.layout.left) showTime(viewer, viewer.view.selected);
    viewer.changed();
  });
  canvas.addEventListener("wheel", (event) => turnWheel(viewer, pointOf(canvas, event), event), { passive: false });
}
