// Draws which rank the critical path is on. Its pieces are mostly too short to say so themselves.
import { firstEndingAfter } from "./intervals.js";
import { ROW_HEIGHT, middleY, xOf } from "./layout.js";

// In pixels.
const MIN_VISIT_WIDTH = 4;
const RANK_LABEL_MARGIN = 3;

/** @typedef {Interval & {rank: number | null}} Visit  a stretch in which the path stays on one rank */

/** @type {WeakMap<Lane, Visit[]>} */
const knownVisits = new WeakMap();

/**
 * A visit ends where the page lacks the path of a step.
 * @param {Lane} path
 */
function findVisits(path) {
  /** @type {Visit[]} */
  const visits = [];
  for (const { start, end, pathRank: rank } of path.spans) {
    const last = visits.at(-1);
    if (last?.rank === rank && start <= last.end) last.end = Math.max(last.end, end);
    else visits.push({ start, end, rank });
  }
  return visits;
}

/**
 * Those in the view, and the one before them.
 * @param {Lane} path @param {Interval} time
 */
function visitsIn(path, time) {
  const visits = knownVisits.get(path) ?? findVisits(path);
  knownVisits.set(path, visits);
  return visits.slice(Math.max(firstEndingAfter(visits, time.start) - 1, 0), firstEndingAfter(visits, time.end) + 1);
}

/**
 * A row of brackets under the path's pieces.
 * @param {Drawing} drawing @param {Lane} path @param {number} top
 */
export function drawPathRanks({ viewer, pen, palette }, path, top) {
  const { layout, view } = viewer;
  pen.fillStyle = palette.css.faint;

  for (const { start, end, rank } of visitsIn(path, view.time)) {
    const left = Math.max(Math.round(xOf(viewer, start)), layout.left);
    const width = Math.min(Math.round(xOf(viewer, end)), layout.width) - left;
    if (width < MIN_VISIT_WIDTH) continue;

    pen.fillRect(left, top + 2, width - 1, 1);
    pen.fillRect(left, top + 2, 1, ROW_HEIGHT - 4);
    const label = [`rank ${rank}`, `${rank}`].find((text) => pen.measureText(text).width <= width - 2 * RANK_LABEL_MARGIN);
    if (label) pen.fillText(label, left + RANK_LABEL_MARGIN, top + ROW_HEIGHT - 3);
  }
}

/**
 * A line wherever the path passes from one shown rank to another.
 * @param {Drawing} drawing @param {Lane} path
 */
export function drawPathCrossings({ viewer, pen, palette }, path) {
  const { scene, layout, view } = viewer;
  let lastY = null;
  let lastX = -Infinity;

  pen.fillStyle = palette.css.alarm;
  for (const { start, rank } of visitsIn(path, view.time)) {
    const lane = scene.lanes.get(`${rank}.path`);
    const y = lane ? middleY(layout, lane.spans[0]) : null;
    const x = Math.round(xOf(viewer, start));

    if (y !== null && lastY !== null && y !== lastY && x - lastX >= MIN_VISIT_WIDTH) {
      pen.fillRect(x, lastY, 1, y - lastY);
      lastX = x;
    }
    lastY = y;
  }
}
