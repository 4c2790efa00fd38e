// Draws one row of spans: its shades, the edges and labels of the wide spans, and the matches of a search.
import { coverageLine, packed } from "./coverage.js";
import { firstEndingAfter } from "./intervals.js";
import { isRecorded } from "./lanes.js";
import { ROW_HEIGHT, scaleOf, xOf } from "./layout.js";
import { colourOf, inkOn } from "./palette.js";

const UNMATCHED_OPACITY = 0.25;
const EDGE_COLOUR = "#0005";

// Spans that leave a pixel more transparent than this, of 255, could be overlooked.
const FAINT_ALPHA = 64;

// In pixels.
const MIN_EDGED_WIDTH = 5;
const MIN_LABEL_WIDTH = 20;
const CHARACTER_WIDTH = 5.6;
const MATCH_MARK = 3;

/**
 * Draws as much of a text as fits.
 * @param {CanvasRenderingContext2D} pen @param {string} text @param {number} x @param {number} y @param {number} width
 */
export function drawFitting(pen, text, x, y, width) {
  const room = Math.floor(width / CHARACTER_WIDTH);
  pen.fillText(text.length > room ? `${text.slice(0, Math.max(room - 1, 0))}…` : text, x, y, width);
}

/** @param {Span} span */
function labelOf({ kind, name }) {
  return kind === "python" ? name.replace(/^[^(<]*\//, "") : name.replace(/^void /, "");
}

/** @param {ImageData} line @param {number} x */
function isCovered({ data }, x) {
  return data[4 * x + 3] > 0;
}

/**
 * Whether it has spans, and neither it nor its neighbours show that well.
 * @param {ImageData} line @param {number} x
 */
function isFaint(line, x) {
  const { data } = line;
  return isCovered(line, x) && Math.max(data[4 * x - 1] ?? 0, data[4 * x + 3], data[4 * x + 7] ?? 0) < FAINT_ALPHA;
}

/**
 * Underlines the pixels of a row that pass a test. No mark is shorter than it is thick.
 * @param {Drawing} drawing @param {ImageData} line @param {typeof isFaint} passes @param {number} top @param {number} thickness
 */
function underline({ viewer, pen }, line, passes, top, thickness) {
  const { left, width } = viewer.layout;
  const pixel = (width - left) / line.width;

  for (let x = 0; x < line.width; x++) {
    const first = x;
    while (x < line.width && passes(line, x)) x++;
    if (x > first) pen.fillRect(left + first * pixel, top + ROW_HEIGHT - thickness, Math.max((x - first) * pixel, thickness), thickness);
  }
}

/**
 * Stretches the row's line of pixels to the row's height.
 * @param {Drawing} drawing @param {Piece[]} row @param {number} top @param {number} opacity
 * @returns {ImageData} the line
 */
function drawShades({ viewer, pen, linePen, palette }, row, top, opacity) {
  const { left, width } = viewer.layout;
  const line = coverageLine(row, viewer.view.time, linePen.canvas.width, palette);
  linePen.putImageData(line, 0, 0);

  pen.globalAlpha = opacity;
  pen.drawImage(linePen.canvas, left, top + 1, width - left, ROW_HEIGHT - 1);
  pen.globalAlpha = 1;
  return line;
}

/**
 * @param {Drawing} drawing @param {Piece} piece @param {number} top
 * @param {number} opacity  with which its colour was drawn
 */
function drawEdgeAndLabel({ viewer, pen, palette }, { start, end, span }, top, opacity) {
  const left = Math.max(Math.round(xOf(viewer, start)), viewer.layout.left);
  const right = Math.min(Math.round(xOf(viewer, end)), viewer.layout.width + 1);
  pen.fillStyle = EDGE_COLOUR;
  pen.fillRect(right - 1, top + 1, 1, ROW_HEIGHT - 1);

  const room = right - left - 6;
  if (room < MIN_LABEL_WIDTH) return;

  pen.fillStyle = inkOn(palette, colourOf(span), opacity * span.fill);
  drawFitting(pen, labelOf(span), left + 3, top + ROW_HEIGHT - 4, room);
}

/** @type {WeakMap<Set<Span>, Map<Piece[], Piece[]>>} */
const matchingRows = new WeakMap();

/** @param {Set<Span>} matches @param {Piece[]} row @returns {Piece[]} */
function matchesIn(matches, row) {
  const known = matchingRows.get(matches) ?? new Map();
  matchingRows.set(matches, known);
  if (!known.has(row)) known.set(row, row.filter((piece) => matches.has(piece.span)));
  return known.get(row);
}

/**
 * In their full colour, and underlined, so that the shortest are seen too.
 * @param {Drawing} drawing @param {Piece[]} row @param {number} top
 */
function drawMatches(drawing, row, top) {
  const { viewer, pen, palette } = drawing;
  const matches = matchesIn(viewer.matches, row);
  if (matches.length === 0) return;

  const line = drawShades(drawing, matches, top, 1);
  pen.fillStyle = palette.css.accent;
  underline(drawing, line, isCovered, top, MATCH_MARK);
}

/** @param {Drawing} drawing @param {Lane} lane @param {Piece[]} row @param {number} top */
export function drawRow(drawing, lane, row, top) {
  const { viewer, pen, palette } = drawing;
  const { time } = viewer.view;
  const first = firstEndingAfter(row, time.start);
  if (!(row[first]?.start < time.end)) return;

  const isSearched = viewer.matches.size > 0 && isRecorded(lane);
  const opacity = isSearched ? UNMATCHED_OPACITY : 1;
  const line = drawShades(drawing, row, top, opacity);
  if (lane.sort === "overlap") return;

  // A hairline shows where there are spans too short to tint their pixel.
  pen.fillStyle = palette.css.faint;
  underline(drawing, line, isFaint, top, 1);
  if (isSearched) drawMatches(drawing, row, top);

  const { starts, ends } = packed(row);
  const minLength = MIN_EDGED_WIDTH / scaleOf(viewer);
  for (let i = first; i < starts.length && starts[i] < time.end; i++)
    if (ends[i] - starts[i] >= minLength) drawEdgeAndLabel(drawing, row[i], top, viewer.matches.has(row[i].span) ? 1 : opacity);
}
