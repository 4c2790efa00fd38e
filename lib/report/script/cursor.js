// The keyboard's place in the lanes. It goes with the selection, and also rests on a lane with nothing to select.
import { firstEndingAfter, firstWhere, middleOf, overlapOf } from "./intervals.js";
import { isRecorded } from "./lanes.js";
import { isFolded, nearestPiece, shownRows } from "./layout.js";
import { scrollToRow } from "./scroll.js";
import { bringIntoView, select } from "./view.js";

/**
 * Null before the first move, and when its lane is no longer shown.
 * @param {Viewer} viewer @returns {Cursor | null}
 */
export function cursorOf({ cursor, view, layout }) {
  const span = view.selected;
  if (span && span !== cursor?.span) cursor = { lane: span.lane, row: span.row, time: middleOf(span), span };
  if (!cursor || !layout.stripOf.has(cursor.lane)) return null;

  return { ...cursor, row: isFolded(view, cursor.lane) ? 0 : span?.row ?? cursor.row };
}

/** @param {Viewer} viewer @param {Cursor} cursor */
function moveCursor(viewer, cursor) {
  viewer.cursor = cursor;
  select(viewer.view, cursor.span);
  scrollToRow(viewer, cursor.lane, cursor.row);
}

/**
 * Selects the row's span that is nearest to a time, if it has any in the view.
 * @param {Viewer} viewer @param {Lane} lane @param {number} row @param {number} wanted
 */
function enterRow(viewer, lane, row, wanted) {
  const { view } = viewer;
  const time = Math.min(Math.max(wanted, view.time.start), view.time.end);
  const inView = shownRows(view, lane)[row].filter((piece) => piece.end >= view.time.start && piece.start <= view.time.end);
  moveCursor(viewer, { lane, row, time, span: nearestPiece(inView, time)?.span ?? null });
}

/**
 * From the top.
 * @param {Viewer} viewer
 */
function shownLanes({ layout }) {
  return [...layout.stripOf.keys()];
}

/**
 * The first move goes to the first recorded span in the view.
 * @param {Viewer} viewer
 */
function enterLanes(viewer) {
  const { view } = viewer;
  const lanes = shownLanes(viewer);
  const lane = lanes.filter(isRecorded).find(({ spans }) => spans.some((span) => overlapOf(span, view.time) > 0)) ?? lanes[0];
  if (lane) enterRow(viewer, lane, 0, view.time.start);
}

/** @param {Viewer} viewer @param {Lane} lane @param {number} way  1 for down, -1 for up @returns {Lane | undefined} */
function laneBeside(viewer, lane, way) {
  const lanes = shownLanes(viewer);
  return lanes[lanes.indexOf(lane) + way];
}

/** @param {Viewer} viewer @param {number} way */
export function moveByLane(viewer, way) {
  const cursor = cursorOf(viewer);
  if (!cursor) return enterLanes(viewer);

  const lane = laneBeside(viewer, cursor.lane, way);
  if (lane) enterRow(viewer, lane, 0, cursor.time);
}

/**
 * It stops in every lane, but passes over a lane's deeper rows that are empty in the view.
 * @param {Viewer} viewer @param {number} way
 */
export function moveByRow(viewer, way) {
  const { view } = viewer;
  const cursor = cursorOf(viewer);
  if (!cursor) return enterLanes(viewer);

  const isInView = (/** @type {Piece[]} */ row) => row[firstEndingAfter(row, view.time.start)]?.start < view.time.end;
  const stops = shownLanes(viewer).flatMap((lane) => shownRows(view, lane).flatMap((pieces, row) => {
    const isHere = lane === cursor.lane && row === cursor.row;
    return row === 0 || isHere || isInView(pieces) ? [{ lane, row, isHere }] : [];
  }));

  const next = stops[stops.findIndex((stop) => stop.isHere) + way];
  if (next) enterRow(viewer, next.lane, next.row, cursor.time);
}

/**
 * In a folded lane a caller comes again between its callees, so the move starts from the cursor's piece of it.
 * @param {Piece[]} row @param {Cursor} cursor @param {Span | null} selected @param {number} way @returns {Piece | undefined}
 */
function pieceBeside(row, cursor, selected, way) {
  const own = nearestPiece(row.filter((piece) => piece.span === selected), cursor.time);
  if (own) return row[row.indexOf(own) + way];
  return row[firstEndingAfter(row, cursor.time) + Math.min(way, 0)];
}

/** @param {Viewer} viewer @param {number} way  1 for right, -1 for left */
export function moveBySpan(viewer, way) {
  const { view } = viewer;
  const cursor = cursorOf(viewer);
  if (!cursor) return enterLanes(viewer);

  const piece = pieceBeside(shownRows(view, cursor.lane)[cursor.row], cursor, view.selected, way);
  if (!piece) return;

  moveCursor(viewer, { ...cursor, time: middleOf(piece), span: piece.span });
  if (overlapOf(piece, view.time) === 0) bringIntoView(viewer, piece.span);
}

/**
 * Around the selection; else between the outer flags, or over the view. It takes all lanes unless the selection
 * has one to count, which a piece of the critical path has not.
 * @param {Viewer} viewer @returns {Box}
 */
export function makeBox(viewer) {
  const { view } = viewer;
  const { selected, flags } = view;
  const time = selected ?? (flags.length > 1 ? { start: flags[0], end: flags[flags.length - 1] } : view.time);
  const lanes = selected && selected.lane.sort !== "path" ? [selected.lane] : shownLanes(viewer);

  viewer.cursor = cursorOf(viewer);
  view.selected = null;
  view.box = { start: Math.round(time.start), end: Math.round(time.end), keys: [...new Set(lanes.map((lane) => lane.key))] };
  return view.box;
}

/**
 * Adds the next span of the cursor's row to the box.
 * @param {Viewer} viewer @param {number} way
 */
export function growBoxBySpan(viewer, way) {
  const { view } = viewer;
  const box = view.box ?? makeBox(viewer);
  const cursor = cursorOf(viewer);
  if (!cursor) return;

  const row = shownRows(view, cursor.lane)[cursor.row];
  const piece = row[way > 0 ? firstEndingAfter(row, box.end) : firstWhere(row.length, (index) => row[index].start >= box.start) - 1];
  if (!piece) return;

  view.box = { ...box, start: Math.min(box.start, piece.start), end: Math.max(box.end, piece.end) };
  if (overlapOf(piece, view.time) === 0) bringIntoView(viewer, piece.span);
}

/**
 * Moves to the next lane, and adds it to the box.
 * @param {Viewer} viewer @param {number} way
 */
export function growBoxByLane(viewer, way) {
  const box = viewer.view.box ?? makeBox(viewer);
  const cursor = cursorOf(viewer);
  const lane = cursor && laneBeside(viewer, cursor.lane, way);
  if (!lane) return;

  moveCursor(viewer, { lane, row: 0, time: cursor.time, span: null });
  viewer.view.box = { ...box, keys: [...new Set([...box.keys, lane.key])] };
}
