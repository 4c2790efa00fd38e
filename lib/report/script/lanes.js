// Lanes and spans, and how the spans of a lane are stacked in rows.

// What would lie deeper shares the last row.
const MAX_ROWS = 200;

/** @param {Rank | null} rank @param {Lane["sort"]} sort @param {string} key @param {string} name @returns {Lane} */
export function newLane(rank, sort, key, name) {
  const id = rank ? `${rank.number}.${key}` : key;
  return { id, key, rank, name, sort, thread: 0, spans: [], curve: null, rows: null, innermost: null };
}

/** @param {Lane} lane @param {Interval} time @param {string} kind @param {string} name */
export function addSpan(lane, { start, end }, kind, name) {
  /** @type {Span} */
  const span = {
    lane, start, end, kind, name, family: name, workClass: "", shapes: "", op: "", site: "",
    launch: null, issue: null, fill: 1, row: 0, member: null, pathRank: null, span: /** @type {any} */ (null),
  };
  span.span = span;
  lane.spans.push(span);
  return span;
}

/** @param {Lane} lane */
export function isOnHost(lane) {
  return lane.sort === "python" || lane.sort === "library" || lane.sort === "host";
}

/**
 * Whether the profile recorded its spans, and the page did not work them out.
 * @param {Lane} lane
 */
export function isRecorded(lane) {
  return lane.sort !== "overlap" && lane.sort !== "path" && lane.sort !== "curve";
}

/**
 * Each span lies in the first row that is free at its start, so calls lie under their callers.
 * @param {Lane} lane
 */
export function rowsOf(lane) {
  if (lane.rows) return lane.rows;

  /** @type {Piece[][]} */
  const rows = [[]];
  for (const span of lane.spans) {
    // The pieces of a critical path follow each other, though the ranks' clocks may differ by a little.
    const lastRow = lane.sort === "path" ? 0 : MAX_ROWS - 1;
    let row = 0;
    while (row < lastRow && (rows[row]?.at(-1)?.end ?? -Infinity) > span.start) row++;

    span.row = row;
    rows[row] ??= [];
    rows[row].push(span);
  }

  lane.rows = rows;
  return rows;
}

/**
 * One row that shows, at each moment, the span that began last.
 * @param {Lane} lane
 */
export function innermostOf(lane) {
  if (lane.innermost) return lane.innermost;

  /** @type {Piece[]} */
  const pieces = [];
  /** @type {Span[]} */
  const open = [];
  let now = -Infinity;

  /** @param {number} time */
  function advanceTo(time) {
    for (let span = open.at(-1); span && now < time; span = open.at(-1)) {
      const end = Math.min(span.end, time);
      if (end > now) pieces.push({ start: now, end, span });
      now = Math.max(now, end);
      if (span.end <= time) open.pop();
    }
    now = time;
  }

  for (const span of lane.spans) {
    advanceTo(span.start);
    open.push(span);
  }
  advanceTo(Infinity);

  lane.innermost = pieces;
  return pieces;
}
