// The lanes of the critical path.
//
// From a summary, the path knows of a run of kernels or host calls only when it began and ended, and its sums by
// name. Those sums are never drawn. The run is filled with the spans that the page holds of it, at their own times.
import { earlierThenLonger, firstEndingAfter, overlapOf } from "./intervals.js";
import { addSpan, innermostOf, isOnHost, newLane, rowsOf } from "./lanes.js";

const PATH_PIECE_NUMBERS = 11;

/** @typedef {Pick<Span, "kind" | "name" | "op" | "site" | "workClass">} PathLabel */
/** @typedef {PathLabel & {length: number, calls: number}} PathSum */

/**
 * One piece with a time of its own, or a run.
 * @typedef {object} Stretch
 * @property {number} rank
 * @property {number | null} start  null on a rank that is not held
 * @property {number} length
 * @property {number | null} run
 * @property {PathSum[]} sums
 */

/** @param {SceneData} data @returns {Stretch[][]} for each step */
function stretchesBySteps({ path, texts, classes }) {
  /** @type {Map<number, Stretch[]>} */
  const steps = new Map();

  for (let i = 0; i < path.length; i += PATH_PIECE_NUMBERS) {
    const [step, rank, start, length, run, calls, workClass, ...words] = path.slice(i, i + PATH_PIECE_NUMBERS);
    const [kind, name, op, site] = words.map((text) => texts[text]);
    const stretches = steps.get(step) ?? [];
    steps.set(step, stretches);

    let stretch = stretches.at(-1);
    if (!stretch || run === null || run !== stretch.run) {
      stretch = { rank, start, length: 0, run, sums: [] };
      stretches.push(stretch);
    }
    stretch.length += length;
    stretch.sums.push({ kind, name, op, site, workClass: classes[workClass], length, calls: calls ?? 0 });
  }
  return [...steps.values()];
}

/**
 * Where the path of a step starts, going back from its first stretch on a held rank; or null.
 * @param {Stretch[]} stretches
 */
function pathStart(stretches) {
  let before = 0;
  for (const { start, length } of stretches) {
    if (start !== null) return start - before;
    before += length;
  }
  return null;
}

/** @param {Lane} lane @param {Interval} time */
function spansDuring(lane, time) {
  const spans = [];
  for (const row of rowsOf(lane))
    for (let i = firstEndingAfter(row, time.start); i < row.length && row[i].start < time.end; i++) spans.push(row[i].span);
  return spans;
}

/**
 * The work of the stream on which a run's kernels take the most time. None if no stream has them.
 * @param {Rank} rank @param {PathSum[]} sums @param {Interval} time
 */
function workOfRun(rank, sums, time) {
  const names = new Set(sums.map((sum) => sum.name));
  const ops = new Set(sums.map((sum) => sum.op).filter(Boolean));
  /** @type {Span[]} */
  let work = [];
  let max = 0;

  for (const lane of rank.lanes.filter(({ sort }) => sort === "device" || sort === "comm")) {
    const spans = spansDuring(lane, time);
    const named = spans.filter((span) => names.has(span.name) || names.has(span.family) || ops.has(span.op));
    const sum = named.reduce((sum, span) => sum + overlapOf(span, time), 0);
    if (sum > max) [work, max] = [spans, sum];
  }
  return work;
}

/**
 * The calls, operators and frames that a run of the host names.
 * @param {Rank} rank @param {PathSum[]} sums @param {Interval} time
 */
function callsOfRun(rank, sums, time) {
  const names = new Set(sums.flatMap((sum) => [sum.name, sum.op, sum.site]));
  return rank.lanes.filter(isOnHost).flatMap((lane) => spansDuring(lane, time).filter((span) => names.has(span.name)));
}

/** @param {string} kind @param {string} name @returns {PathLabel} */
function plainLabel(kind, name) {
  return { kind, name, op: "", site: "", workClass: "" };
}

/**
 * For a run of which the page holds no span.
 * @param {PathSum[]} sums
 */
function labelOfWholeRun(sums) {
  const longest = sums.reduce((a, b) => (b.length > a.length ? b : a));
  const calls = sums.reduce((count, sum) => count + sum.calls, 0);
  if (sums.length === 1 && calls <= 1) return plainLabel(longest.kind, `(about here: ${longest.name})`);
  return plainLabel(longest.kind, `(${calls > 1 ? `${calls} calls` : "a stretch"}, with the most time in ${longest.name})`);
}

/** @param {Rank} rank @param {Interval} time */
function lacksKernels(rank, time) {
  return rank.steps.some((step) => step.busy && overlapOf(step, time) > 0);
}

/**
 * For the time of a run in which none of its spans on the page is running.
 * @param {Rank} rank @param {boolean} onHost @param {Interval} time
 */
function labelOfRest(rank, onHost, time) {
  if (onHost) return plainLabel("host", "(host)");

  return lacksKernels(rank, time) ? plainLabel("other", "(gaps, and kernels too short for the page)") : plainLabel("idle", "(between kernels)");
}

/**
 * @param {Rank | undefined} rank @param {PathSum[]} sums @param {Interval} time
 * @returns {(Interval & {label: PathLabel})[]} with no time between them
 */
function piecesOfRun(rank, sums, time) {
  const whole = [{ ...time, label: labelOfWholeRun(sums) }];
  if (!rank) return whole;

  // With no device, a rank's operators are its computing.
  const onHost = sums.some((sum) => sum.kind === "host") || !rank.lanes.some((lane) => lane.sort === "device");
  const spans = (onHost ? callsOfRun : workOfRun)(rank, sums, time).sort(earlierThenLonger);
  if (spans.length === 0) return whole;

  const sumNamed = new Map(sums.map((sum) => [sum.name, sum]));
  const rest = labelOfRest(rank, onHost, time);
  const pieces = [];
  let now = time.start;

  for (const piece of innermostOf({ ...spans[0].lane, spans, innermost: null })) {
    const start = Math.max(piece.start, time.start);
    const end = Math.min(piece.end, time.end);
    if (end <= start) continue;

    // A span of the host is on the path as what the path says: an operator may be computing.
    const { name, op, site } = piece.span;
    const { kind, workClass } = onHost ? (sumNamed.get(name) ?? rest) : piece.span;
    if (start > now) pieces.push({ start: now, end: start, label: rest });
    pieces.push({ start, end, label: { kind, name, op, site, workClass } });
    now = end;
  }
  if (now < time.end) pieces.push({ start: now, end: time.end, label: rest });
  return pieces;
}

/**
 * The path's times are those of a replay, which may be off by some microseconds. So a single kernel is also
 * drawn from the spans, wherever the page has them all.
 * @param {Rank | undefined} rank @param {Stretch} stretch @param {Interval} time
 */
function piecesOf(rank, { run, sums }, time) {
  const isHeldKernel = rank && ["compute", "copy"].includes(sums[0].kind) && !lacksKernels(rank, time);
  return run !== null || isHeldKernel ? piecesOfRun(rank, sums, time) : [{ ...time, label: sums[0] }];
}

/**
 * Gives each rank a lane with its pieces of the critical path.
 * @param {SceneData} data @param {Map<number, Rank>} ranks
 * @returns {Lane | null} the lane with all pieces, also those of ranks that are not held
 */
export function readPath(data, ranks) {
  const whole = newLane(null, "path", "path", "Critical path");
  const parts = new Map([...ranks.values()].map((rank) => [rank.number, newLane(rank, "path", "path", "On the critical path")]));

  for (const stretches of stretchesBySteps(data)) {
    let now = pathStart(stretches);
    if (now === null) continue;

    for (const stretch of stretches) {
      const { rank, start, length } = stretch;
      /** @type {Interval} */
      const time = { start: start ?? now, end: (start ?? now) + length };
      now = time.end;

      const lanes = [whole, parts.get(rank) ?? []].flat();
      for (const piece of piecesOf(ranks.get(rank), stretch, time)) {
        const { kind, name, op, site, workClass } = piece.label;
        for (const lane of lanes) Object.assign(addSpan(lane, piece, kind, name), { op, site, workClass, pathRank: rank });
      }
    }
  }

  for (const lane of [whole, ...parts.values()]) {
    lane.spans.sort(earlierThenLonger);
    if (lane.spans.length > 0 && ranks.size > 1) lane.rank?.lanes.unshift(lane);
  }
  return whole.spans.length > 0 ? whole : null;
}
