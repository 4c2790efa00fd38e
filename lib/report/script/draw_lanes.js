// Draws the lanes: their labels, spans and curves. The work follows the pixels, and not the count of spans.
import { firstEndingAfter, firstWhere } from "./intervals.js";
import { isRecorded } from "./lanes.js";
import { PIN_WIDTH, ROW_HEIGHT, canFold, scaleOf, xOf } from "./layout.js";
import { colourOf } from "./palette.js";

/** @typedef {{viewer: Viewer, pen: CanvasRenderingContext2D, palette: import("./palette.js").Palette}} Drawing */

export const FONT = "11px system-ui, sans-serif";
const BOLD_FONT = "bold 12px system-ui, sans-serif";

// All spans are light in both themes.
const INK_ON_SPANS = "#14181d";
const UNMATCHED_OPACITY = 0.4;

// In pixels. A narrower span is drawn together with its similar neighbours.
const NARROWEST_ALONE = 3;
const NARROWEST_LABELLED = 26;
const USUAL_CHARACTER = 5.6;

/**
 * Draws as much of a text as fits.
 * @param {CanvasRenderingContext2D} pen @param {string} text @param {number} x @param {number} y @param {number} width
 */
function drawFitting(pen, text, x, y, width) {
  const room = Math.floor(width / USUAL_CHARACTER);
  pen.fillText(text.length > room ? `${text.slice(0, Math.max(room - 1, 0))}…` : text, x, y, width);
}

/** @param {Span} span */
function labelOf(span) {
  const name = span.kind === "python" ? span.name.replace(/^[^(<]*\//, "") : span.name.replace(/^void /, "");
  return span.lane.rank || span.pathRank === null ? name : `rank ${span.pathRank}: ${name}`;
}

/**
 * A span that is wide enough to stand alone.
 * @param {Drawing} drawing @param {Span} span @param {number} left @param {number} right @param {number} top
 */
function drawWideSpan({ viewer, pen, palette }, span, left, right, top) {
  const height = Math.max((ROW_HEIGHT - 1) * span.fill, 1);
  pen.fillStyle = palette[colourOf(span)];
  pen.fillRect(left, top + ROW_HEIGHT - height, right - left - 1, height);

  const waitEnd = span.member ? Math.min(Math.round(xOf(viewer, span.start + span.member.wait)), right - 1) : left;
  if (waitEnd > left) {
    pen.fillStyle = palette.wait;
    pen.fillRect(left, top + 1, waitEnd - left, height);
  }

  if (right - left >= NARROWEST_LABELLED && span.lane.sort !== "overlap") {
    pen.fillStyle = INK_ON_SPANS;
    drawFitting(pen, labelOf(span), left + 3, top + ROW_HEIGHT - 4, right - left - 6);
  }
}

/** @type {WeakMap<Piece[], {starts: Float64Array, ends: Float64Array, series: Uint32Array}>} */
const packedRows = new WeakMap();

/**
 * A row as plain arrays, which are many times quicker to go through than its spans. Neighbours that look alike are
 * of one series.
 * @param {Piece[]} row
 */
function packed(row) {
  const known = packedRows.get(row);
  if (known) return known;

  const [starts, ends, series] = [new Float64Array(row.length), new Float64Array(row.length), new Uint32Array(row.length)];
  row.forEach(({ start, end, span }, index) => {
    const before = index > 0 ? row[index - 1].span : null;
    starts[index] = start;
    ends[index] = end;
    series[index] = before?.kind === span.kind && before.fill === span.fill ? series[index - 1] : index;
  });

  packedRows.set(row, { starts, ends, series });
  return { starts, ends, series };
}

/** @param {Drawing} drawing @param {Piece[]} row @param {number} top */
function drawRow(drawing, row, top) {
  const { viewer, pen, palette } = drawing;
  const { start: from, end: until } = viewer.view.time;
  const { left: edge, width } = viewer.layout;
  const { starts, ends, series } = packed(row);
  const scale = scaleOf(viewer);

  // Narrow spans of one series that touch.
  const run = { left: 0, right: 0, series: 0 };
  function endRun() {
    if (run.right === run.left) return;
    const { span } = row[run.series];
    const height = Math.max((ROW_HEIGHT - 1) * span.fill, 1);
    pen.fillStyle = palette[colourOf(span)];
    pen.fillRect(run.left, top + ROW_HEIGHT - height, run.right - run.left, height);
  }

  let drawnTo = edge;
  for (let index = firstEndingAfter(row, from); index < starts.length && starts[index] < until; index++) {
    const exactRight = edge + (ends[index] - from) * scale;
    if (exactRight < drawnTo) continue;

    const left = Math.max(Math.floor(edge + (starts[index] - from) * scale), drawnTo);
    const right = Math.max(Math.min(Math.floor(exactRight), width + 1), left + 1);
    drawnTo = right;
    if (right - left >= NARROWEST_ALONE) {
      drawWideSpan(drawing, row[index].span, left, right, top);
      continue;
    }

    if (left > run.right || series[index] !== run.series) {
      endRun();
      run.left = left;
      run.series = series[index];
    }
    run.right = right;
  }
  endRun();
}

/** @type {WeakMap<Set<Span>, Map<Piece[], Piece[]>>} */
const matchingRows = new WeakMap();

/** @param {Set<Span>} matches @param {Piece[]} row */
function matchesIn(matches, row) {
  const known = matchingRows.get(matches) ?? new Map();
  matchingRows.set(matches, known);
  if (!known.has(row)) known.set(row, row.filter((piece) => matches.has(piece.span)));
  return known.get(row);
}

/**
 * The value that holds at a time; undefined before the first.
 * @param {Curve} curve @param {number} time
 */
export function valueAt({ samples }, time) {
  return samples[2 * firstWhere(samples.length / 2, (index) => samples[2 * index] > time) - 1];
}

/** @param {Drawing} drawing @param {Strip} strip @param {Curve} curve */
function drawCurve({ viewer, pen, palette }, strip, { samples, top, format }) {
  const { left, width } = viewer.layout;
  const foot = strip.top + strip.height - 1;
  const within = (/** @type {number} */ time) => Math.min(Math.max(xOf(viewer, time), left), width);

  pen.beginPath();
  pen.moveTo(within(samples[0]), foot);
  for (let i = 0; i < samples.length; i += 2) {
    const y = foot - ((strip.height - 3) * samples[i + 1]) / top;
    pen.lineTo(within(samples[i]), y);
    pen.lineTo(within(samples[i + 2] ?? viewer.scene.extent.end), y);
  }
  pen.lineTo(within(viewer.scene.extent.end), foot);
  pen.fillStyle = palette.line;
  pen.fill();

  pen.fillStyle = palette.ink;
  pen.fillText(`0 to ${format(top)}`, left + 3, foot - 3);
}

/** @param {Drawing} drawing @param {Strip} strip */
function drawHeading({ viewer, pen, palette }, strip) {
  pen.fillStyle = palette.card;
  pen.fillRect(0, strip.top, viewer.layout.width, strip.height);

  pen.font = BOLD_FONT;
  pen.fillStyle = strip.rank?.named ? palette.alarm : palette.ink;
  pen.fillText(strip.label, 6, strip.top + strip.height - 5);
  pen.font = FONT;
}

/** @param {Drawing} drawing @param {Strip} strip @param {Lane} lane */
function drawLabel({ viewer, pen, palette }, strip, lane) {
  const y = strip.top + ROW_HEIGHT - 4;
  pen.fillStyle = strip.pinned ? palette.accent : palette.faint;
  pen.fillText(strip.pinned ? "★" : "☆", 6, y);

  const arrow = strip.folded ? "▸ " : "▾ ";
  pen.fillStyle = palette.ink;
  drawFitting(pen, (canFold(lane) ? arrow : "") + strip.label, PIN_WIDTH, y, viewer.layout.left - PIN_WIDTH - 4);
}

/** @param {Drawing} drawing @param {Strip} strip */
export function drawStrip(drawing, strip) {
  const { viewer, pen } = drawing;
  const { lane } = strip;
  if (!lane) return drawHeading(drawing, strip);

  drawLabel(drawing, strip, lane);
  if (lane.curve) return drawCurve(drawing, strip, lane.curve);

  const isSearched = viewer.matches.size > 0 && isRecorded(lane);
  strip.rows.forEach((row, index) => {
    const top = strip.top + index * ROW_HEIGHT;
    if (top > viewer.layout.height || top < 0) return;

    pen.globalAlpha = isSearched ? UNMATCHED_OPACITY : 1;
    drawRow(drawing, row, top);
    pen.globalAlpha = 1;
    if (isSearched) drawRow(drawing, matchesIn(viewer.matches, row), top);
  });
}
