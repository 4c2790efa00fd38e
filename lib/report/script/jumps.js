// From a finding, a row of a table or a cell of a chart to the matching part of the timeline, and back.
import { byId, onActivate } from "./dom.js";
import { fragmentOf } from "./fragment.js";
import { middleOf } from "./intervals.js";
import { isRecorded } from "./lanes.js";
import { spanWithTime } from "./scene.js";
import { scrollToRow } from "./scroll.js";
import { reveal } from "./search.js";
import { addFlags, select, showRank, showStep, showTime } from "./view.js";

/**
 * Where a link leads. What is null is left as it is.
 * @typedef {{rank: Rank | null, step: number | null, time: Interval | null, span: Span | null}} Target
 */

/**
 * Reads the attributes that put_jump writes. Null for what was left out to keep the page small.
 * @param {Scene} scene @param {DOMStringMap} given @returns {Target | null}
 */
function targetOf(scene, given) {
  const rank = scene.ranks.get(Number(given.rank)) ?? null;
  const step = given.step === undefined ? null : Number(given.step);
  if (given.rank !== undefined && !rank) return null;
  if (step !== null && !(rank ? rank.steps.some(({ number }) => number === step) : scene.steps.includes(step))) return null;
  if (!rank || given.ts === undefined) return { rank, step, time: null, span: null };

  // Times since the epoch are too large for a number to hold exactly.
  const start = Number(BigInt(given.ts) + BigInt(rank.offset));
  const time = { start, end: start + Number(given.dur) };
  if (given.span === undefined) return { rank, step, time, span: null };

  const lanes = rank.lanes.filter((lane) => isRecorded(lane) && (given.stream === undefined || lane.thread === Number(given.stream)));
  const span = spanWithTime(lanes, time, scene.texts[Number(given.span)]);
  const during = rank.steps.find((step) => step.end > middleOf(time)) ?? rank.steps.at(-1);
  return span && { rank, step: during?.number ?? null, time, span };
}

/** @param {Viewer} viewer @param {Target} target */
function jump(viewer, { rank, step, time, span }) {
  const { view } = viewer;
  select(view, null);
  view.query = "";
  byId("lanes").scrollTop = 0;

  if (rank) showRank(viewer, rank);
  showStep(viewer, step ?? view.step);
  if (time && time.end > time.start) showTime(viewer, time);

  if (span) reveal(viewer, span);
  else if (rank?.lanes.length) scrollToRow(viewer, rank.lanes[0], 0);

  if (time && !span) {
    view.flags = [];
    addFlags(view, time.start, time.end);
  }
}

/**
 * The browser's history gets an entry for the jump. The entry before it remembers the link, by its index.
 * @param {Viewer} viewer @param {Target} target @param {number} index
 */
function follow(viewer, target, index) {
  history.replaceState({ link: index }, "", fragmentOf(viewer.view));
  jump(viewer, target);
  viewer.changed();
  history.pushState(null, "", fragmentOf(viewer.view));

  byId("viewer").scrollIntoView();
  byId("lanes").focus({ preventScroll: true });
}

/** @param {Viewer} viewer */
export function setUpJumps(viewer) {
  const sources = /** @type {(HTMLElement | SVGElement)[]} */ ([...document.querySelectorAll("[data-rank], [data-step]")]);

  sources.forEach((source, index) => {
    const target = targetOf(viewer.scene, source.dataset);
    if (!target) {
      if (source instanceof HTMLButtonElement) source.remove();
      return;
    }

    source.classList.add("jump");
    onActivate(source, () => {
      // A drag over a row selects its text, and does not jump.
      if (source.contains(getSelection()?.anchorNode ?? null) && String(getSelection())) return;
      follow(viewer, target, index);
    });
  });

  // The browser restores the page's scroll position by itself.
  window.addEventListener("popstate", ({ state }) => sources[state?.link]?.focus({ preventScroll: true }));
}
