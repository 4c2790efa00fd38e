// Lists of intervals in time order.

/**
 * The first index below `count` at which `holds` is true, else `count`.
 * @param {number} count @param {(place: number) => boolean} holds
 */
export function firstWhere(count, holds) {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * Of intervals that do not overlap.
 * @param {Interval[]} intervals @param {number} time
 */
export function firstEndingAfter(intervals, time) {
  return firstWhere(intervals.length, (index) => intervals[index].end > time);
}

/** @param {Interval} a @param {Interval} b */
export function earlierThenLonger(a, b) {
  return a.start - b.start || b.end - a.end;
}

/** @param {Interval} a @param {Interval} b */
export function overlapOf(a, b) {
  return Math.max(Math.min(a.end, b.end) - Math.max(a.start, b.start), 0);
}

/** @param {Interval} interval */
export function lengthOf(interval) {
  return interval.end - interval.start;
}

/** @param {Interval} interval */
export function middleOf(interval) {
  return (interval.start + interval.end) / 2;
}

/**
 * From the first start to the last end.
 * @param {Interval[]} intervals @returns {Interval}
 */
export function hullOf(intervals) {
  const hull = { start: Infinity, end: -Infinity };
  for (const { start, end } of intervals) {
    hull.start = Math.min(hull.start, start);
    hull.end = Math.max(hull.end, end);
  }
  return hull;
}

/** @param {Interval[]} intervals  in any order */
export function unionOf(intervals) {
  /** @type {Interval[]} */
  const union = [];
  let last = { start: -Infinity, end: -Infinity };

  for (const { start, end } of [...intervals].sort(earlierThenLonger)) {
    if (start > last.end) {
      last = { start, end };
      union.push(last);
    }
    last.end = Math.max(last.end, end);
  }
  return union;
}

/**
 * The parts of a union that lie in a window.
 * @param {Interval[]} union @param {Interval} window
 */
export function clipped(union, window) {
  const parts = [];
  for (let i = firstEndingAfter(union, window.start); i < union.length && union[i].start < window.end; i++)
    parts.push({ start: Math.max(union[i].start, window.start), end: Math.min(union[i].end, window.end) });
  return parts;
}

/**
 * The parts of a window that a union leaves free.
 * @param {Interval[]} union @param {Interval} window
 */
export function gapsIn(union, window) {
  const gaps = [];
  let start = window.start;
  for (const part of [...clipped(union, window), { start: window.end, end: window.end }]) {
    if (part.start > start) gaps.push({ start, end: part.start });
    start = part.end;
  }
  return gaps;
}
