// The timeline as a whole: it holds the view, and brings the canvas, the texts and the URL up to date with it.
import { boxDetail } from "./box_detail.js";
import { cursorOf } from "./cursor.js";
import { byId, required } from "./dom.js";
import { drawFrame } from "./draw.js";
import { fragmentOf, viewIn } from "./fragment.js";
import { setUpJumps } from "./jumps.js";
import { listenToKeys } from "./keys.js";
import { describeLane, layOut } from "./layout.js";
import { colourKey, readPalette } from "./palette.js";
import { listenToPointer } from "./pointer.js";
import { fitLayout, scrollToRow } from "./scroll.js";
import { findSpans } from "./search.js";
import { spanDetail } from "./span_detail.js";
import { describeMatches, setUpTools, updateTools } from "./tools.js";
import { firstView, followStep, shownRanks } from "./view.js";

// Browsers limit how often the URL may change. In milliseconds.
const FRAGMENT_DELAY = 150;

const FIRST_HINT =
  "Click a span for its details and its way back to Python, or a collective for all its members. " +
  "Drag to move, and drag with Shift to compare the ranks in a box. W, A, S and D zoom and move, the arrows select, and B makes a box.";

/**
 * A function that calls `act` only when its arguments differ from those of the last call.
 * @param {() => void} act
 */
function onChange(act) {
  /** @type {unknown[]} */
  let last = [];
  return (/** @type {unknown[]} */ ...values) => {
    if (values.some((value, index) => value !== last[index])) act();
    last = values;
  };
}

/** @param {Viewer} viewer */
function detailOf(viewer) {
  const { selected, box } = viewer.view;
  if (selected) return spanDetail(viewer, selected);
  if (box) return boxDetail(viewer, box);

  const cursor = cursorOf(viewer);
  if (!cursor || cursor.span) return [FIRST_HINT];
  return [`${describeLane(cursor.lane)}. Nothing is selected in this lane.`];
}

/**
 * If the old details held the focus, it goes to the same control in the new ones, or else to the lanes.
 * @param {Viewer} viewer
 */
function showDetail(viewer) {
  const detail = byId("detail");
  const focused = detail.querySelector(":focus");

  detail.replaceChildren(...detailOf(viewer));
  detail.scrollTo(0, 0);
  if (focused) (document.getElementById(focused.id) ?? byId("lanes")).focus({ preventScroll: true });
}

/**
 * Returns the function that asks for a new frame.
 * @param {Viewer} viewer @param {HTMLCanvasElement} canvas
 */
function startRendering(viewer, canvas) {
  const pen = canvas.getContext("2d", { alpha: false });
  const linePen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  if (!pen || !linePen) throw new Error("the browser cannot draw on a canvas");

  const drawing = { viewer, pen, linePen, palette: readPalette(pen) };
  const search = onChange(() => (viewer.matches = new Set(findSpans(shownRanks(viewer), viewer.view.query))));
  const countMatches = onChange(() => (byId("found").textContent = describeMatches(viewer)));
  const describe = onChange(() => showDetail(viewer));
  let isAskedFor = false;

  function render() {
    const { view } = viewer;
    isAskedFor = false;

    search(view.query, view.ranks);
    countMatches(viewer.matches, view.selected);
    describe(view.selected, view.box, view.groupBy, view.ranks, view.pins, view.step, viewer.cursor);
    updateTools(viewer);

    fitLayout(viewer);
    drawFrame(drawing);
  }

  function askForFrame() {
    if (!isAskedFor) requestAnimationFrame(render);
    isAskedFor = true;
  }

  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
    drawing.palette = readPalette(pen);
    askForFrame();
  });
  new ResizeObserver(askForFrame).observe(byId("lanes"));

  render();
  return askForFrame;
}

/**
 * Shows the view that the URL holds, if any.
 * @param {Viewer} viewer
 */
function followFragment(viewer) {
  const view = viewIn(viewer.scene, location.hash);
  if (!view) return false;

  viewer.view = view;
  viewer.cursor = null;
  fitLayout(viewer);
  byId("lanes").scrollTop = view.scroll ?? 0;
  if (view.scroll === null && view.selected) scrollToRow(viewer, view.selected.lane, view.selected.row);
  return true;
}

/** @param {Scene} scene */
export function startViewer(scene) {
  byId("viewer").replaceChildren(required("#viewer-parts", HTMLTemplateElement).content);
  byId("colours").append(...colourKey(scene));

  const canvas = required("#lanes canvas", HTMLCanvasElement);
  const view = firstView(scene);
  const layout = layOut({ scene, view }, byId("lanes"));
  let timer = 0;

  /** @type {Viewer} */
  const viewer = { scene, view, layout, matches: new Set(), cursor: null, pointer: null, message: "", changed };

  function changed() {
    viewer.message = "";
    followStep(viewer);
    showAndStore();
  }

  function showAndStore() {
    viewer.view.scroll = Math.round(byId("lanes").scrollTop);
    askForFrame();
    clearTimeout(timer);
    timer = setTimeout(() => history.replaceState(history.state, "", fragmentOf(viewer.view)), FRAGMENT_DELAY);
  }

  setUpTools(viewer);
  const askForFrame = startRendering(viewer, canvas);
  byId("lanes").addEventListener("scroll", showAndStore);
  listenToPointer(viewer, canvas);
  listenToKeys(viewer);
  setUpJumps(viewer);

  function openLink() {
    clearTimeout(timer);
    if (!followFragment(viewer)) return;

    // An entry with a state is one that a link was followed from, and Back returns to that link.
    if (!history.state) byId("viewer").scrollIntoView();
    askForFrame();
  }
  window.addEventListener("hashchange", openLink);
  openLink();
  return viewer;
}
