// Draws the lanes: their headings, labels, rows and curves.
import { cursorOf } from "./cursor.js";
import { drawPathRanks } from "./draw_path.js";
import { drawFitting, drawRow } from "./draw_row.js";
import { firstWhere } from "./intervals.js";
import { PIN_WIDTH, ROW_HEIGHT, canFold, xOf } from "./layout.js";

export const FONT = "11px system-ui, sans-serif";
const BOLD_FONT = "bold 12px system-ui, sans-serif";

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
  pen.fillStyle = palette.css.line;
  pen.fill();

  pen.fillStyle = palette.css.ink;
  pen.fillText(`0 to ${format(top)}`, left + 3, foot - 3);
}

/** @param {Drawing} drawing @param {Strip} strip */
function drawHeading({ viewer, pen, palette }, strip) {
  pen.fillStyle = palette.css.card;
  pen.fillRect(0, strip.top, viewer.layout.width, strip.height);

  pen.font = BOLD_FONT;
  pen.fillStyle = strip.rank?.named ? palette.css.alarm : palette.css.ink;
  pen.fillText(strip.label, 6, strip.top + strip.height - 5);
  pen.font = FONT;
}

/** @param {Drawing} drawing @param {Strip} strip @param {Lane} lane */
function drawLabel({ viewer, pen, palette }, strip, lane) {
  const y = strip.top + ROW_HEIGHT - 4;
  pen.fillStyle = strip.pinned ? palette.css.accent : palette.css.faint;
  pen.fillText(strip.pinned ? "★" : "☆", 6, y);

  const arrow = strip.folded ? "▸ " : "▾ ";
  pen.fillStyle = palette.css.ink;
  drawFitting(pen, (canFold(lane) ? arrow : "") + strip.label, PIN_WIDTH, y, viewer.layout.left - PIN_WIDTH - 4);
}

/**
 * A frame beside the row that the keys act on.
 * @param {Drawing} drawing @param {Strip} strip
 */
function drawCursor({ viewer, pen, palette }, strip) {
  const cursor = cursorOf(viewer);
  if (!cursor || cursor.lane !== strip.lane) return;

  pen.strokeStyle = palette.css.accent;
  pen.lineWidth = 1;
  pen.strokeRect(1.5, strip.top + cursor.row * ROW_HEIGHT + 0.5, viewer.layout.left - 4, ROW_HEIGHT - 1);
}

/** @param {Drawing} drawing @param {Strip} strip */
export function drawStrip(drawing, strip) {
  const { lane } = strip;
  if (!lane) return drawHeading(drawing, strip);

  drawLabel(drawing, strip, lane);
  drawCursor(drawing, strip);
  if (lane.curve) return drawCurve(drawing, strip, lane.curve);
  if (lane === drawing.viewer.scene.path) drawPathRanks(drawing, lane, strip.top + ROW_HEIGHT);

  strip.rows.forEach((row, index) => {
    const top = strip.top + index * ROW_HEIGHT;
    if (top >= 0 && top <= drawing.viewer.layout.height) drawRow(drawing, lane, row, top);
  });
}
