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
const MIN_LABELLED_WIDTH = 26;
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
function labelOf(span) {
  const name = span.kind === "python" ? span.name.replace(/^[^(<]*\//, "") : span.name.replace(/^void /, "");
  return span.lane.rank || span.pathRank === null ? name : `rank ${span.pathRank}: ${name}`;
}

/**
 * Calls `act` for each run of a line's pixels whose alpha passes a test, with its x on the canvas and its width.
 * @param {Layout} layout @param {ImageData} line @param {(alpha: number) => boolean} passes
 * @param {(x: number, width: number) => void} act
 */
function forEachRun(layout, { data, width }, passes, act) {
  const pixelWidth = (layout.width - layout.left) / width;

  for (let x = 0; x < width; x++) {
    const first = x;
    while (x < width && passes(data[4 * x + 3])) x++;
    if (x > first) act(layout.left + first * pixelWidth, (x - first) * pixelWidth);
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
  if (right - left < MIN_LABELLED_WIDTH) return;

  pen.fillStyle = inkOn(palette, colourOf(span), opacity * span.fill);
  drawFitting(pen, labelOf(span), left + 3, top + ROW_HEIGHT - 4, right - left - 6);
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
  forEachRun(viewer.layout, line, (alpha) => alpha > 0, (x, width) => {
    pen.fillRect(x, top + ROW_HEIGHT + 1 - MATCH_MARK, Math.max(width, MATCH_MARK), MATCH_MARK);
  });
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
  forEachRun(viewer.layout, line, (alpha) => alpha > 0 && alpha < FAINT_ALPHA, (x, width) => pen.fillRect(x, top + ROW_HEIGHT - 1, width, 1));
  if (isSearched) drawMatches(drawing, row, top);

  const { starts, ends } = packed(row);
  const minLength = MIN_EDGED_WIDTH / scaleOf(viewer);
  for (let i = first; i < starts.length && starts[i] < time.end; i++)
    if (ends[i] - starts[i] >= minLength) drawEdgeAndLabel(drawing, row[i], top, viewer.matches.has(row[i].span) ? 1 : opacity);
}
