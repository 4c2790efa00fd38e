// Draws what lies over the lanes: the ruler, the flags, the critical path, and the selection.
import { boxedLanes } from "./box.js";
import { drawPathCrossings } from "./draw_path.js";
import { formatTick, formatTime } from "./format.js";
import { lengthOf, overlapOf } from "./intervals.js";
import { ROW_HEIGHT, RULER_HEIGHT, middleY, scaleOf, topOf, xOf } from "./layout.js";
import { originOf } from "./origin.js";
import { shownRanks, stepTime } from "./view.js";

// In pixels. A canvas loses its precision far beyond its edges.
const TICK_SPACING = 110;
const FAR_OUTSIDE = 1e5;

/** @param {Viewer} viewer @param {number} time */
function boundedX(viewer, time) {
  return Math.min(Math.max(xOf(viewer, time), -FAR_OUTSIDE), FAR_OUTSIDE);
}

/**
 * The smallest of 1, 2 or 5 times a power of ten that is not below `rough`.
 * @param {number} rough
 */
function roundSpacing(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return Math.max(([1, 2, 5].find((factor) => factor * power >= rough) ?? 10) * power, 1);
}

/**
 * Times count from the start of the chosen step.
 * @param {Drawing} drawing
 */
export function drawRuler({ viewer, pen, palette }) {
  const { time, step } = viewer.view;
  const zero = stepTime(viewer, step).start;
  const spacing = roundSpacing(TICK_SPACING / scaleOf(viewer));
  const largest = Math.max(Math.abs(time.start - zero), Math.abs(time.end - zero));

  pen.fillStyle = palette.css.faint;
  pen.fillText(step === null ? "Since the start" : `Since step ${step} began`, 6, 13, viewer.layout.left - 10);
  pen.fillText("Click here to set a flag ▸", 6, RULER_HEIGHT - 7, viewer.layout.left - 10);

  for (let tick = Math.ceil((time.start - zero) / spacing); zero + tick * spacing < time.end; tick++) {
    const x = Math.round(xOf(viewer, zero + tick * spacing));
    pen.fillRect(x, 3, 1, 14);

    const text = formatTick(tick * spacing, spacing, largest);
    if (x + 4 + pen.measureText(text).width <= viewer.layout.width) pen.fillText(text, x + 4, 13);
  }
}

/**
 * A line where each step of the first shown rank begins and ends.
 * @param {Drawing} drawing
 */
function drawStepEdges({ viewer, pen, palette }) {
  pen.fillStyle = `${palette.css.faint}50`;
  for (const step of shownRanks(viewer)[0]?.steps ?? [])
    for (const time of [step.start, step.end])
      pen.fillRect(Math.round(boundedX(viewer, time)), RULER_HEIGHT, 1, viewer.layout.height);
}

/** @param {Drawing} drawing */
function drawFlags({ viewer, pen, palette }) {
  const { flags } = viewer.view;
  const { left, width, height } = viewer.layout;
  pen.fillStyle = palette.css.accent;

  flags.forEach((flag, index) => {
    const x = Math.round(boundedX(viewer, flag));
    pen.fillRect(x, RULER_HEIGHT - 17, 1, height);
    pen.fillRect(x, RULER_HEIGHT - 17, 8, 7);
    if (index === 0) return;

    const from = Math.max(xOf(viewer, flags[index - 1]), left);
    const to = Math.min(x, width);
    const text = formatTime(flag - flags[index - 1]);
    const room = to - from - pen.measureText(text).width;
    if (room > 16) pen.fillText(text, from + room / 2, RULER_HEIGHT - 7);
    if (to > from) pen.fillRect(from, RULER_HEIGHT - 4, to - from, 1);
  });
}

/** @param {Drawing} drawing @param {Span} span */
function outline({ viewer, pen }, span) {
  const { layout, view } = viewer;
  const top = topOf(layout, span);
  const isCovered = top === null || (top < layout.fixed && !layout.stripOf.get(span.lane)?.fixed);
  if (isCovered || (lengthOf(span) > 0 && overlapOf(span, view.time) === 0)) return;

  const left = boundedX(viewer, span.start);
  pen.strokeRect(left, top + 1, Math.max(boundedX(viewer, span.end) - left - 1, 1), ROW_HEIGHT - 1);
}

/**
 * The line leaves the canvas where its end lies outside.
 * @param {Drawing} drawing @param {Span} work
 */
function drawWayBack(drawing, work) {
  const { viewer, pen } = drawing;
  const origin = originOf(work);

  pen.beginPath();
  for (const { span, time } of [{ span: work, time: work.start }, ...origin]) {
    const y = middleY(viewer.layout, span);
    if (y !== null) pen.lineTo(boundedX(viewer, time), y);
  }
  pen.stroke();
  for (const { span } of origin) outline(drawing, span);
}

/** @param {Drawing} drawing @param {Span} selected */
function drawSelection(drawing, selected) {
  const { pen, palette } = drawing;
  pen.strokeStyle = palette.css.accent;
  pen.lineWidth = 1.5;
  drawWayBack(drawing, selected);

  pen.strokeStyle = palette.css.ink;
  for (const { span } of selected.member?.collective.members ?? []) if (span) outline(drawing, span);
  pen.lineWidth = 2.5;
  outline(drawing, selected);
}

/**
 * It tints every lane that it counts.
 * @param {Drawing} drawing @param {Box} box
 */
function drawBox({ viewer, pen, palette }, box) {
  const { layout } = viewer;
  const left = boundedX(viewer, box.start);
  const width = boundedX(viewer, box.end) - left;

  pen.fillStyle = palette.css.accent;
  pen.fillRect(left, RULER_HEIGHT, 1, layout.height);
  pen.fillRect(left + width, RULER_HEIGHT, 1, layout.height);

  pen.globalAlpha = 0.14;
  const lanes = boxedLanes(viewer, box);
  for (const { lane, top, height, fixed } of layout.strips) {
    const from = fixed ? top : Math.max(top, layout.fixed);
    if (lane && lanes.includes(lane) && top + height > from) pen.fillRect(left, from, width, top + height - from);
  }
  pen.globalAlpha = 1;
}

/** @param {Drawing} drawing */
export function drawMarks(drawing) {
  const { viewer, pen } = drawing;
  const { layout, view } = viewer;

  pen.save();
  pen.beginPath();
  pen.rect(layout.left, 0, layout.width - layout.left, layout.height);
  pen.clip();

  drawStepEdges(drawing);
  if (viewer.scene.path) drawPathCrossings(drawing, viewer.scene.path);
  drawFlags(drawing);
  if (view.box) drawBox(drawing, view.box);
  if (view.selected) drawSelection(drawing, view.selected);
  pen.restore();
}
