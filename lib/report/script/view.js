// What the user has chosen to see, and the changes to it.
import { hullOf, lengthOf, middleOf, overlapOf } from "./intervals.js";

const SHORTEST_VIEW = 20;

// The share of its length that is left free on each side of a step, and of anything smaller.
const STEP_MARGIN = 0.01;
const SPAN_MARGIN = 0.25;

// A span that takes less than this share of the view is zoomed to when it is revealed.
const SMALLEST_REVEALED = 0.004;
const REVEALED_MARGIN = 12;

/** @param {Scene} scene */
export function firstView(scene) {
  /** @type {View} */
  const view = {
    step: null, ranks: [...scene.firstRanks], time: scene.extent, pins: [], toggled: [], flags: [],
    selected: null, box: null, groupBy: "name", query: "", scroll: null,
  };
  showStep({ scene, view }, scene.firstStep);
  return view;
}

/** @typedef {Pick<Viewer, "scene" | "view">} Viewing */

/** @param {Viewing} viewer */
export function shownRanks({ scene, view }) {
  return view.ranks.flatMap((number) => scene.ranks.get(number) ?? []);
}

/**
 * The time of a step on the shown ranks, else on any.
 * @param {Viewing} viewer @param {number | null} number
 */
export function stepTime(viewer, number) {
  for (const ranks of [shownRanks(viewer), [...viewer.scene.ranks.values()]]) {
    const steps = ranks.flatMap((rank) => rank.steps.filter((step) => step.number === number));
    if (steps.length > 0) return hullOf(steps);
  }
  return viewer.scene.extent;
}

/**
 * Shows a stretch of time, but never loses sight of the scene.
 * @param {Viewing} viewer @param {Interval} time @param {number} margin
 */
export function showTime({ scene, view }, time, margin = SPAN_MARGIN) {
  const { extent } = scene;
  const length = Math.max(Math.min(lengthOf(time) * (1 + 2 * margin), 2 * lengthOf(extent)), SHORTEST_VIEW);
  const middle = Math.min(Math.max(middleOf(time), extent.start), extent.end);
  view.time = { start: middle - length / 2, end: middle + length / 2 };
}

/** @param {Viewing} viewer @param {number | null} number */
export function showStep(viewer, number) {
  viewer.view.step = number;
  showTime(viewer, stepTime(viewer, number), STEP_MARGIN);
}

/** @param {Viewing} viewer */
export function showAllSteps(viewer) {
  showTime(viewer, viewer.scene.extent, STEP_MARGIN);
}

/** @param {Viewing} viewer @param {number} way  1 for the next, -1 for the one before */
export function showNextStep(viewer, way) {
  const { steps } = viewer.scene;
  const next = steps[steps.findIndex((number) => number === viewer.view.step) + way];
  if (next !== undefined) showStep(viewer, next);
}

/**
 * When the view has left the chosen step, the step that fills most of it takes its place.
 * @param {Viewing} viewer
 */
export function followStep(viewer) {
  const { view } = viewer;
  if (overlapOf(stepTime(viewer, view.step), view.time) > 0) return;

  let max = 0;
  for (const step of shownRanks(viewer).flatMap((rank) => rank.steps)) {
    if (overlapOf(step, view.time) > max) {
      max = overlapOf(step, view.time);
      view.step = step.number;
    }
  }
}

/** @param {Viewing} viewer @param {number} share  of the view's length */
export function pan(viewer, share) {
  const { start, end } = viewer.view.time;
  const distance = share * (end - start);
  showTime(viewer, { start: start + distance, end: end + distance }, 0);
}

/** @param {Viewing} viewer @param {number} factor  below 1 zooms in @param {number} anchor  the time that stays in place */
export function zoomAt(viewer, factor, anchor) {
  const { start, end } = viewer.view.time;
  if (factor < 1 && end - start <= SHORTEST_VIEW) return;
  showTime(viewer, { start: anchor + (start - anchor) * factor, end: anchor + (end - anchor) * factor }, 0);
}

/**
 * Zooms on the selection, which it brings to the middle; with none, on the middle.
 * @param {Viewing} viewer @param {number} factor
 */
export function zoomOnSelection(viewer, factor) {
  const { view } = viewer;
  const middle = middleOf(view.selected ?? view.box ?? view.time);
  const half = (lengthOf(view.time) * factor) / 2;
  showTime(viewer, { start: middle - half, end: middle + half }, 0);
}

/** @param {View} view @param {Span | null} span */
export function select(view, span) {
  view.selected = span;
  view.box = null;
}

/**
 * Moves or zooms no more than it takes to see a span.
 * @param {Viewing} viewer @param {Span} span
 */
export function bringIntoView(viewer, span) {
  const { time } = viewer.view;
  const length = lengthOf(time);

  if (lengthOf(span) < SMALLEST_REVEALED * length) showTime(viewer, span, REVEALED_MARGIN);
  else if (overlapOf(span, time) >= Math.min(lengthOf(span), length) / 2) return;
  else if (lengthOf(span) > length) showTime(viewer, span);
  else pan(viewer, (middleOf(span) - middleOf(time)) / length);
}

/**
 * Adds a rank to those shown, and with a named one its healthy peer.
 * @param {Viewing} viewer @param {Rank} rank
 */
export function showRank({ scene, view }, rank) {
  if (view.ranks.includes(rank.number)) return;

  const peers = rank.peer !== null && scene.ranks.has(rank.peer) ? [rank.peer] : [];
  view.ranks = [...new Set([rank.number, ...peers, ...view.ranks])];
}

/**
 * The list with the item added, or without it if it was there.
 * @template T @param {T[]} list @param {T} item
 */
export function toggledIn(list, item) {
  return list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
}

/** @param {View} view @param {number[]} times */
export function addFlags(view, ...times) {
  view.flags = [...new Set([...view.flags, ...times.map(Math.round)])].sort((a, b) => a - b);
}
