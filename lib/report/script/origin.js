// The way from a kernel back to Python.
import { firstEndingAfter } from "./intervals.js";
import { isOnHost, rowsOf } from "./lanes.js";

/**
 * The spans of the host that hold a time, the shortest first.
 * @param {Rank} rank @param {number} time
 */
function hostSpansAt(rank, time) {
  const spans = [];
  for (const row of rank.lanes.filter(isOnHost).flatMap(rowsOf)) {
    const piece = row[firstEndingAfter(row, time)];
    if (piece && piece.start <= time) spans.push(piece.span);
  }
  return spans.sort((a, b) => a.end - a.start - (b.end - b.start));
}

/**
 * The call of the runtime or the queue that begins at a time.
 * @param {Rank} rank @param {number} time
 */
function callAt(rank, time) {
  return hostSpansAt(rank, time).find((span) => span.start === time && (span.kind === "runtime" || span.kind === "queue"));
}

/**
 * Whether a frame is that of the function in which a line lies. Where an operator's stack gives the line, as on
 * Ascend, it has the whole path and the line of the call, while the frame has a short path and another line.
 * @param {string} frame @param {string} site
 */
function isFunctionOf(frame, site) {
  const [short, whole] = [frame, site].map((name) => `/${name.replace(/\(\d+\): /, ": ")}`);
  return whole.endsWith(short);
}

/**
 * Those that the page holds of the launching call, the operator and the Python frame, each with the time at which
 * the way passes through it. They are found by the names that the kernel carries, since other threads run then too.
 * @param {Span} work @returns {{span: Span, time: number}[]}
 */
export function originOf(work) {
  const { launch, issue, lane } = work;
  if (launch === null || issue === null || !lane.rank) return [];

  const atIssue = hostSpansAt(lane.rank, issue);
  const op = atIssue.find((span) => span.kind === "op" && span.name === work.op);
  const frames = atIssue.filter((span) => span.kind === "python" && isFunctionOf(span.name, work.site));
  const frame = frames.find((span) => span.lane.thread === op?.lane.thread) ?? frames[0];

  // Work that waited in a queue was launched by the queue's thread, which is not on the way to Python.
  return [callAt(lane.rank, issue), op, frame].flatMap((span) => (span ? [{ span, time: issue }] : []));
}

/**
 * The call that launched a piece of work, if the page holds it.
 * @param {Span} work
 */
export function launchOf({ launch, lane }) {
  return launch === null || !lane.rank ? undefined : callAt(lane.rank, launch);
}

/**
 * The Python frames around a span of the host, the innermost first.
 * @param {Span} span
 */
export function callersOf(span) {
  if (!span.lane.rank || !isOnHost(span.lane)) return [];

  const isCaller = (/** @type {Span} */ other) => other !== span && other.lane.thread === span.lane.thread && other.end >= span.end;
  return hostSpansAt(span.lane.rank, span.start).filter((other) => other.kind === "python" && isCaller(other));
}
