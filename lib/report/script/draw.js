// Draws one frame of the timeline.
import { FONT, drawStrip } from "./draw_lanes.js";
import { drawMarks, drawRuler } from "./draw_marks.js";
import { isInSight } from "./layout.js";

/**
 * Gives the canvases the layout's size, in the screen's own pixels.
 * @param {Drawing} drawing
 */
function fitCanvases({ viewer, pen, linePen }) {
  const { width, height, left } = viewer.layout;
  const { canvas } = pen;
  const ratio = window.devicePixelRatio;

  if (canvas.width !== Math.round(width * ratio) || canvas.height !== Math.round(height * ratio)) {
    canvas.width = Math.round(width * ratio);
    canvas.height = Math.round(height * ratio);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
  }
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.imageSmoothingEnabled = false;

  linePen.canvas.width = Math.max(Math.round((width - left) * ratio), 1);
  linePen.canvas.height = 1;
}

/** @param {Drawing} drawing */
export function drawFrame(drawing) {
  const { viewer, pen, palette } = drawing;
  const { layout } = viewer;
  const inSight = layout.strips.filter((strip) => isInSight(layout, strip));

  fitCanvases(drawing);
  pen.font = FONT;
  pen.fillStyle = palette.css.paper;
  pen.fillRect(0, 0, layout.width, layout.height);
  for (const strip of inSight) if (!strip.fixed) drawStrip(drawing, strip);

  pen.fillStyle = palette.css.paper;
  pen.fillRect(0, 0, layout.width, layout.fixed);
  for (const strip of inSight) if (strip.fixed) drawStrip(drawing, strip);
  pen.fillStyle = palette.css.faint;
  pen.fillRect(0, layout.fixed - 1, layout.width, 1);

  drawRuler(drawing);
  drawMarks(drawing);
}
