// Finding spans, and going to them.
import { byId } from "./dom.js";
import { earlierThenLonger } from "./intervals.js";
import { isRecorded, rowsOf } from "./lanes.js";
import { ROW_HEIGHT, isFolded, layOut, topOf } from "./layout.js";
import { bringIntoView, select, showRank, shownRanks, toggledIn } from "./view.js";

/**
 * Case and spaces do not count, so "[8, 64]" finds "[8,64]".
 * @param {string} text
 */
export function searchable(text) {
  return text.toLowerCase().replace(/\s+/g, "");
}

/**
 * The spans of these ranks whose name, shapes, operator or line holds the query, in time order.
 * @param {Rank[]} ranks @param {string} query
 */
export function findSpans(ranks, query) {
  const wanted = searchable(query);
  if (!wanted) return [];

  // There are far fewer texts than spans.
  const answers = new Map();
  /** @param {string} text */
  function holds(text) {
    if (!answers.has(text)) answers.set(text, searchable(text).includes(wanted));
    return answers.get(text);
  }

  const lanes = ranks.flatMap((rank) => rank.lanes).filter(isRecorded);
  const isMatch = (/** @type {Span} */ span) => [span.name, span.family, span.shapes, span.op, span.site].some(holds);
  return lanes.flatMap((lane) => lane.spans.filter(isMatch)).sort(earlierThenLonger);
}

/**
 * Scrolls the lanes until a span's row is in sight.
 * @param {Viewer} viewer @param {Span} span
 */
export function scrollToSpan(viewer, span) {
  const scroller = byId("lanes");
  const layout = layOut(viewer, scroller);
  const top = topOf(layout, span);
  if (top === null || layout.stripOf.get(span.lane)?.pinned) return;
  if (top >= layout.fixed && top + ROW_HEIGHT <= layout.height) return;

  fitScroller(layout);
  scroller.scrollTop += top - (layout.fixed + layout.height) / 2;
}

/**
 * The canvas stays in place, and an empty element below it gives the scroll bar its length.
 * @param {Layout} layout
 */
export function fitScroller(layout) {
  const spacer = /** @type {HTMLElement} */ (byId("lanes").lastElementChild);
  spacer.style.height = `${Math.max(layout.total - layout.height, 0)}px`;
}

/**
 * Selects a span, and does all that it takes to see it.
 * @param {Viewer} viewer @param {Span} span
 */
export function reveal(viewer, span) {
  const { view } = viewer;
  const { lane } = span;

  if (lane.rank && !view.pins.includes(lane.id)) showRank(viewer, lane.rank);
  const hasCallees = rowsOf(lane)[span.row + 1]?.some((piece) => piece.start >= span.start && piece.start < span.end);
  if (hasCallees && isFolded(view, lane)) view.toggled = toggledIn(view.toggled, lane.id);

  select(view, span);
  bringIntoView(viewer, span);
  scrollToSpan(viewer, span);
}

/**
 * Starts from the selected match, else from the start of the view.
 * @param {Viewer} viewer @param {number} way  1 or -1
 */
export function goToNextMatch(viewer, way) {
  const { view } = viewer;
  const matches = findSpans(shownRanks(viewer), view.query);
  if (matches.length === 0) return;

  let index = view.selected ? matches.indexOf(view.selected) : -1;
  if (index >= 0) index += way;
  else index = Math.max(matches.findIndex((span) => span.end > view.time.start), 0) + Math.min(way, 0);
  reveal(viewer, matches[(index + matches.length) % matches.length]);
}
