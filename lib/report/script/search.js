// Finding spans, and going to them.
import { withoutAddress } from "./format.js";
import { earlierThenLonger } from "./intervals.js";
import { isRecorded, rowsOf } from "./lanes.js";
import { isFolded } from "./layout.js";
import { scrollToRow } from "./scroll.js";
import { bringIntoView, select, showRank, shownRanks, toggledIn } from "./view.js";

/**
 * Case, addresses and the spaces after a comma do not count, so "[8, 64]" finds "[8,64]".
 * @param {string} text
 */
export function searchable(text) {
  return withoutAddress(text).toLowerCase().replace(/,\s+/g, ",");
}

/** @param {string} query */
export function wordsOf(query) {
  return searchable(query).split(/\s+/).filter(Boolean);
}

/**
 * The spans of these ranks that have each of the query's words in their name, class, shapes, operator or line.
 * @param {Rank[]} ranks @param {string} query
 * @returns {Span[]} in time order
 */
export function findSpans(ranks, query) {
  const words = wordsOf(query);
  if (words.length === 0) return [];

  let spans = ranks.flatMap((rank) => rank.lanes).filter(isRecorded).flatMap((lane) => lane.spans);
  for (const word of words) {
    // There are far fewer texts than spans.
    const answers = new Map();
    const holds = (/** @type {string} */ text) => {
      if (!answers.has(text)) answers.set(text, searchable(text).includes(word));
      return answers.get(text);
    };
    spans = spans.filter((span) => [span.name, span.family, span.workClass, span.shapes, span.op, span.site].some(holds));
  }
  return spans.sort(earlierThenLonger);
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
  scrollToRow(viewer, lane, span.row);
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
