// Draws one frame of the timeline.
import { FONT, drawStrip } from "./draw_lanes.js";
import { drawMarks, drawRuler } from "./draw_marks.js";
import { isInSight } from "./layout.js";

/**
 * Gives the canvas the layout's size, in the screen's own pixels.
 * @param {CanvasRenderingContext2D} pen @param {Layout} layout
 */
function fitCanvas(pen, { width, height }) {
  const { canvas } = pen;
  const ratio = window.devicePixelRatio;

  if (canvas.width !== Math.round(width * ratio) || canvas.height !== Math.round(height * ratio)) {
    canvas.width = Math.round(width * ratio);
    canvas.height = Math.round(height * ratio);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
  }
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
}

/** @param {import("./draw_lanes.js").Drawing} drawing */
export function drawFrame(drawing) {
  const { viewer, pen, palette } = drawing;
  const { layout } = viewer;
  const inSight = layout.strips.filter((strip) => isInSight(layout, strip));

  fitCanvas(pen, layout);
  pen.font = FONT;
  pen.fillStyle = palette.paper;
  pen.fillRect(0, 0, layout.width, layout.height);
  for (const strip of inSight) if (!strip.pinned) drawStrip(drawing, strip);

  pen.fillStyle = palette.paper;
  pen.fillRect(0, 0, layout.width, layout.fixed);
  for (const strip of inSight) if (strip.pinned) drawStrip(drawing, strip);
  pen.fillStyle = palette.faint;
  pen.fillRect(0, layout.fixed - 1, layout.width, 1);

  drawRuler(drawing);
  drawMarks(drawing);
}
