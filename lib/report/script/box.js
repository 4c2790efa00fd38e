// Which lanes a box covers, and the totals of the spans in it.
import { withoutAddress } from "./format.js";
import { gapsIn, lengthOf, overlapOf, unionOf } from "./intervals.js";
import { isOnHost, isRecorded } from "./lanes.js";
import { shownRanks } from "./view.js";

// A span up to so many times the cutoff may have had a shorter twin on another rank.
const NEAR_CUTOFF = 2;

// A difference is given while the spans that are left out would change it by no more than this share.
const MAX_DOUBT = 0.1;

/** @type {Map<string, (span: Span) => string>} */
export const GROUPINGS = new Map([
  ["name", (span) => span.family],
  ["operator", (span) => span.op || (span.kind === "op" ? span.name : "(no operator)")],
  ["line", (span) => span.site || (span.kind === "python" ? span.name : "(no line)")],
  ["class", (span) => span.workClass || "(no class)"],
]);

/**
 * Those that are shown, or have a pinned lane.
 * @param {Viewer} viewer
 */
function comparedRanks(viewer) {
  const pinned = viewer.view.pins.flatMap((id) => viewer.scene.lanes.get(id)?.rank ?? []);
  return [...new Set([...shownRanks(viewer), ...pinned])];
}

/**
 * What a lane is, in words that hold on every rank. Its number or position does not: ranks spread the same work
 * over other streams and threads.
 * @param {Lane} lane
 */
function roleOf(lane) {
  return isRecorded(lane) ? lane.sort : lane.key;
}

/**
 * With one rank, the lanes that the box touches. With more, all their lanes of the same roles.
 * @param {Viewer} viewer @param {Box} box
 */
export function boxedLanes(viewer, box) {
  const ranks = comparedRanks(viewer);
  const lanes = ranks.flatMap((rank) => rank.lanes).filter(({ sort }) => sort !== "path" && sort !== "curve");
  const touched = lanes.filter((lane) => box.keys.includes(lane.key));
  if (ranks.length === 1) return touched;

  const roles = new Set(touched.map(roleOf));
  return lanes.filter((lane) => roles.has(roleOf(lane)));
}

/**
 * The page may hold other steps of each rank. What it lacks of one must not look like a difference.
 * @param {Viewer} viewer @param {Box} box @returns {Scope}
 */
export function scopeOf(viewer, box) {
  const all = comparedRanks(viewer);
  const boxed = all.flatMap((rank) => rank.steps).filter((step) => overlapOf(step, box) > 0);
  const holds = (/** @type {Rank} */ rank, /** @type {Step} */ step) => rank.steps.some(({ number }) => number === step.number);

  const ranks = all.filter((rank) => boxed.length === 0 || boxed.some((step) => holds(rank, step)));
  const unshared = boxed.filter((step) => !ranks.every((rank) => holds(rank, step)));
  return {
    ranks,
    omittedRanks: all.filter((rank) => !ranks.includes(rank)).map((rank) => rank.number),
    omittedSteps: [...new Set(unshared.map((step) => step.number))],
  };
}

/**
 * Only what lies in `times` counts, and a call inside another of the same row adds none.
 * @param {Lane} lane @param {Interval[]} times @param {(span: Span) => Sum} sumFor
 */
function addLane(lane, times, sumFor) {
  /** @type {Map<Sum, number>} */
  const countedUntil = new Map();

  for (const span of lane.spans) {
    if (!times.some((time) => span.start < time.end && span.end > time.start)) continue;

    const sum = sumFor(span);
    const start = Math.max(span.start, countedUntil.get(sum) ?? -Infinity);
    if (isOnHost(lane)) countedUntil.set(sum, Math.max(start, span.end));

    sum.count++;
    for (const time of times) sum.time += overlapOf({ start, end: span.end }, time) * span.fill;
  }
}

/**
 * The longest span that the page may have left out of such a lane.
 * @param {Lane} lane @param {Step[]} steps
 */
function cutoffOf(lane, steps) {
  if (!isRecorded(lane)) return 0;

  const onDevice = lane.sort === "device" || lane.sort === "comm";
  return steps.filter((step) => !onDevice || step.busy).reduce((max, step) => Math.max(max, step.longestLeftOut), 0);
}

/** @param {number[]} values */
export function spreadOf(values) {
  return Math.max(...values) - Math.min(...values);
}

/**
 * The page keeps shorter spans of some ranks than of others. Whether that may be what makes them differ.
 * @param {Total} total
 */
export function isInDoubt({ sums, cutoff, nearCutoff }) {
  const missing = spreadOf(sums.map((sum) => sum.count)) + nearCutoff;
  return sums.length > 1 && missing * cutoff > MAX_DOUBT * spreadOf(sums.map((sum) => sum.time));
}

/** @param {Viewer} viewer @param {Box} box @param {Scope} scope @returns {Total[]} */
export function totalsIn(viewer, box, { ranks, omittedSteps }) {
  const nameOf = GROUPINGS.get(viewer.view.groupBy) ?? ((/** @type {Span} */ span) => span.family);
  /** @type {Map<string, Total>} */
  const totals = new Map();
  const steps = ranks.flatMap((rank) => rank.steps).filter((step) => overlapOf(step, box) > 0);

  for (const lane of boxedLanes(viewer, box)) {
    const index = ranks.findIndex((rank) => rank === lane.rank);
    if (index < 0) continue;

    const cutoff = cutoffOf(lane, steps);
    const omitted = ranks[index].steps.filter((step) => omittedSteps.includes(step.number));
    addLane(lane, gapsIn(unionOf(omitted), box), (span) => {
      const [name, kind] = isRecorded(lane) ? [withoutAddress(nameOf(span)), span.kind] : [lane.name, "overlap"];
      const total = totals.get(`${kind} ${name}`) ?? { name, kind, sums: ranks.map(() => ({ count: 0, time: 0 })), cutoff, nearCutoff: 0 };
      totals.set(`${kind} ${name}`, total);

      if (lengthOf(span) <= NEAR_CUTOFF * cutoff) total.nearCutoff++;
      return total.sums[index];
    });
  }
  return [...totals.values()];
}
