// Where the lanes and the spans lie on the canvas, and what lies at a point.
import { firstEndingAfter, lengthOf } from "./intervals.js";
import { innermostOf, isOnHost, rowsOf } from "./lanes.js";
import { shownRanks } from "./view.js";

// In pixels.
export const RULER_HEIGHT = 36;
export const ROW_HEIGHT = 16;
export const PIN_WIDTH = 20;
const HEADING_HEIGHT = 20;
const CURVE_HEIGHT = 28;
const LABELS_WIDTH = 200;
const NEAR = 3;

// A lane with more rows than this is folded at first.
const MAX_OPEN_ROWS = 4;

// Pinned lanes beyond this share of the height scroll, so that the others can still be seen.
const MAX_FIXED_SHARE = 0.6;

// The devices of all shown ranks come first, so that they can be compared at a glance.
/** @type {[string, (lane: Lane) => boolean][]} */
const LANE_GROUPS = [
  ["device", (lane) => ["path", "overlap", "device", "comm", "curve"].includes(lane.sort)],
  ["host", isOnHost],
  ["planes of communication", (lane) => lane.sort === "plane"],
  ["other spans", (lane) => lane.sort === "other"],
];

/**
 * Such as "rank 3, stage 1, named in the verdict".
 * @param {Scene} scene @param {Rank} rank
 */
export function describeRank(scene, rank) {
  const words = [`rank ${rank.number}`];
  if (rank.stage !== null) words.push(`stage ${rank.stage}`);

  if (rank.named) words.push("named in the verdict");
  else if ([...scene.ranks.values()].some((other) => other.peer === rank.number)) words.push("a healthy peer");
  return words.join(", ");
}

/** @param {Lane} lane */
export function canFold(lane) {
  return rowsOf(lane).length > 1;
}

/** @param {View} view @param {Lane} lane */
export function isFolded(view, lane) {
  const atFirst = rowsOf(lane).length > MAX_OPEN_ROWS;
  return canFold(lane) && atFirst !== view.toggled.includes(lane.id);
}

/** @param {View} view @param {Lane} lane */
export function shownRows(view, lane) {
  return isFolded(view, lane) ? [innermostOf(lane)] : rowsOf(lane);
}

/** @param {Lane} lane */
export function describeLane(lane) {
  return lane.rank ? `rank ${lane.rank.number}: ${lane.name}` : lane.name;
}

/** @param {View} view @param {Lane} lane @returns {Strip} */
function laneStrip(view, lane) {
  const pinned = view.pins.includes(lane.id);
  const folded = isFolded(view, lane);
  const rows = shownRows(view, lane);
  const label = pinned ? describeLane(lane) : lane.name;

  // The whole critical path has one more row, which names the rank that it is on.
  const height = lane.curve ? CURVE_HEIGHT : (rows.length + (lane.rank ? 0 : 1)) * ROW_HEIGHT + 1;
  return { lane, rank: lane.rank, label, rows, top: 0, height, pinned, fixed: false, folded };
}

/** @param {import("./view.js").Viewing} viewer */
function scrollingStrips(viewer) {
  const { scene, view } = viewer;
  const isUnpinned = (/** @type {Lane} */ lane) => !view.pins.includes(lane.id);
  const strips = scene.path && isUnpinned(scene.path) ? [laneStrip(view, scene.path)] : [];

  for (const [group, belongs] of LANE_GROUPS) {
    for (const rank of shownRanks(viewer)) {
      const lanes = rank.lanes.filter(belongs).filter(isUnpinned);
      if (lanes.length === 0) continue;

      const label = `${describeRank(scene, rank)}: ${group}`;
      strips.push({ lane: null, rank, label, rows: [], top: 0, height: HEADING_HEIGHT, pinned: false, fixed: false, folded: false });
      strips.push(...lanes.map((lane) => laneStrip(view, lane)));
    }
  }
  return strips;
}

/** @param {import("./view.js").Viewing} viewer @param {HTMLElement} scroller @returns {Layout} */
export function layOut(viewer, { clientWidth: width, clientHeight: height, scrollTop }) {
  const { scene, view } = viewer;
  const pinned = view.pins.flatMap((id) => scene.lanes.get(id) ?? []).map((lane) => laneStrip(view, lane));
  const strips = [...pinned, ...scrollingStrips(viewer)];

  let total = RULER_HEIGHT;
  let fixed = RULER_HEIGHT;
  const stripOf = new Map();
  for (const strip of strips) {
    strip.fixed = strip.pinned && total + strip.height <= MAX_FIXED_SHARE * height;
    strip.top = strip.fixed ? total : total - Math.round(scrollTop);
    total += strip.height;
    if (strip.fixed) fixed = total;
    if (strip.lane) stripOf.set(strip.lane, strip);
  }
  return { strips, stripOf, width, height, left: Math.min(LABELS_WIDTH, Math.round(width / 3)), fixed, total };
}

/**
 * Pixels to a nanosecond.
 * @param {Viewer} viewer
 */
export function scaleOf({ layout, view }) {
  return (layout.width - layout.left) / lengthOf(view.time);
}

/** @param {Viewer} viewer @param {number} time */
export function xOf(viewer, time) {
  return viewer.layout.left + (time - viewer.view.time.start) * scaleOf(viewer);
}

/** @param {Viewer} viewer @param {number} x */
export function timeAt(viewer, x) {
  return viewer.view.time.start + (x - viewer.layout.left) / scaleOf(viewer);
}

/**
 * The top of a span's row; null if its lane is not shown.
 * @param {Layout} layout @param {Span} span
 */
export function topOf(layout, span) {
  const strip = layout.stripOf.get(span.lane);
  if (!strip) return null;
  return strip.top + (strip.folded ? 0 : span.row * ROW_HEIGHT);
}

/**
 * The middle of a span's row, kept out of the fixed lanes; null if it is not shown.
 * @param {Layout} layout @param {Span} span
 */
export function middleY(layout, span) {
  const top = topOf(layout, span);
  if (top === null) return null;
  return layout.stripOf.get(span.lane)?.fixed ? top + ROW_HEIGHT / 2 : Math.max(top + ROW_HEIGHT / 2, layout.fixed);
}

/**
 * Whether any of it is on the canvas, and not under the fixed lanes.
 * @param {Layout} layout @param {Strip} strip
 */
export function isInSight(layout, strip) {
  return strip.top < layout.height && (strip.fixed || strip.top + strip.height > layout.fixed);
}

/** @param {Layout} layout @param {number} y */
export function stripAt(layout, y) {
  return layout.strips.find((strip) => strip.fixed === y < layout.fixed && y >= strip.top && y < strip.top + strip.height);
}

/**
 * The piece of a row at a time, else the nearest.
 * @param {Piece[]} row @param {number} time @returns {Piece | undefined}
 */
export function nearestPiece(row, time) {
  const index = firstEndingAfter(row, time);
  const [before, after] = [row[index - 1], row[index]];
  if (!before || !after) return before ?? after;
  return after.start - time <= time - before.end ? after : before;
}

/**
 * A span too thin to hit is found from a few pixels away.
 * @param {Viewer} viewer @param {number} x @param {number} y
 */
export function spanAt(viewer, x, y) {
  const strip = stripAt(viewer.layout, y);
  if (!strip || x < viewer.layout.left) return null;

  const time = timeAt(viewer, x);
  const piece = nearestPiece(strip.rows[Math.floor((y - strip.top) / ROW_HEIGHT)] ?? [], time);
  const reach = NEAR / scaleOf(viewer);
  return piece && time >= piece.start - reach && time <= piece.end + reach ? piece.span : null;
}
