// From a finding, a row of a table or a cell of a chart to the matching part of the timeline.
import { byId, onActivate } from "./dom.js";
import { lengthOf, overlapOf } from "./intervals.js";
import { isRecorded } from "./lanes.js";
import { spanWithTime } from "./scene.js";
import { findSpans, reveal } from "./search.js";
import { addFlags, select, showRank, showStep, showTime, shownRanks, stepTime } from "./view.js";

/**
 * Selects the span with this time; where there is none, as in a gap, flags its ends.
 * @param {Viewer} viewer @param {Rank} rank @param {Interval} time
 */
function jumpToTime(viewer, rank, time) {
  const span = spanWithTime(rank.lanes.filter(isRecorded), time);
  showTime(viewer, time);

  if (span) {
    reveal(viewer, span);
  } else {
    viewer.view.flags = [];
    addFlags(viewer.view, time.start, time.end);
  }
}

/**
 * Goes to the longest match, in the chosen step if there is one there.
 * @param {Viewer} viewer @param {Rank | undefined} rank @param {string} query
 */
function jumpToText(viewer, rank, query) {
  // A long name is cut, and ends in an ellipsis.
  viewer.view.query = query.replace(/…$/, "");

  let matches = findSpans(rank ? [rank] : shownRanks(viewer), viewer.view.query);
  if (matches.length === 0 && !rank) matches = findSpans([...viewer.scene.ranks.values()], viewer.view.query);
  if (matches.length === 0) return;

  const step = stepTime(viewer, viewer.view.step);
  const exact = matches.filter((span) => span.name === query || span.family === query);
  const candidates = exact.length > 0 ? exact : matches;
  const inStep = candidates.filter((span) => overlapOf(span, step) >= lengthOf(span) / 2 && overlapOf(span, step) > 0);
  reveal(viewer, (inStep.length > 0 ? inStep : candidates).reduce((a, b) => (lengthOf(b) > lengthOf(a) ? b : a)));
}

/** @param {Viewer} viewer @param {DOMStringMap} target  the element's data attributes @returns {string} why it cannot be shown, or "" */
function jump(viewer, target) {
  const { scene, view } = viewer;
  const rank = scene.ranks.get(Number(target.rank));
  const step = target.step === undefined ? view.step : Number(target.step);

  if (target.rank !== undefined && !rank)
    return `The page holds no timeline of rank ${target.rank}. If it has a profile, trace-analyze --report-ranks can add it.`;
  if (target.step !== undefined && !(rank ? rank.steps.some(({ number }) => number === step) : scene.steps.includes(Number(step))))
    return `The page holds no timeline of step ${target.step}.`;

  if (rank) showRank(viewer, rank);
  byId("lanes").scrollTop = 0;
  select(view, null);
  view.query = "";
  showStep(viewer, step);

  if (rank && target.ts !== undefined) {
    const start = Number(target.ts) + rank.offset;
    jumpToTime(viewer, rank, { start, end: start + Number(target.dur) });
  } else if (target.find) {
    jumpToText(viewer, rank, target.find);
  }
  return "";
}

/** @param {Viewer} viewer */
export function setUpJumps(viewer) {
  for (const source of document.querySelectorAll("[data-rank], [data-step], [data-find]")) {
    if (!(source instanceof HTMLElement || source instanceof SVGElement)) continue;
    source.classList.add("jump");

    onActivate(source, () => {
      // A drag over a row selects its text, and does not jump.
      if (source.contains(getSelection()?.anchorNode ?? null) && String(getSelection())) return;

      // The browser's Back button then returns to the row.
      history.pushState(null, "", location.href);
      const message = jump(viewer, source.dataset);
      viewer.changed();
      viewer.message = message;

      byId("viewer").scrollIntoView();
      byId("lanes").focus({ preventScroll: true });
    });
  }
}
