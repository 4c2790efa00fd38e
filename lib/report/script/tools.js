// The controls above the lanes, and the lines of text below them.
import { byId, element, required } from "./dom.js";
import { counted, formatTime } from "./format.js";
import { overlapOf } from "./intervals.js";
import { describeRank } from "./layout.js";
import { findSpans, goToNextMatch, wordsOf } from "./search.js";
import { showAllSteps, showStep, shownRanks, stepTime, toggledIn, zoomOnSelection } from "./view.js";

const BUTTON_ZOOM = 2;
const MAX_RANKS_LISTED = 4;

/** @param {Viewer} viewer */
function showPathRanks(viewer) {
  const time = stepTime(viewer, viewer.view.step);
  const pieces = viewer.scene.path?.spans.filter((piece) => overlapOf(piece, time) > 0) ?? [];
  const ranks = [...viewer.scene.ranks.keys()].filter((rank) => pieces.some((piece) => piece.pathRank === rank));
  if (ranks.length > 0) viewer.view.ranks = ranks;
}

function toggleBoxMode() {
  const button = byId("box-mode");
  button.setAttribute("aria-pressed", String(button.getAttribute("aria-pressed") !== "true"));
}

/**
 * By the button's id.
 * @type {Record<string, (viewer: Viewer) => void>}
 */
const BUTTON_ACTIONS = {
  "zoom-in": (viewer) => zoomOnSelection(viewer, 1 / BUTTON_ZOOM),
  "zoom-out": (viewer) => zoomOnSelection(viewer, BUTTON_ZOOM),
  "zoom-step": (viewer) => showStep(viewer, viewer.view.step),
  "zoom-all": showAllSteps,
  "next-match": (viewer) => goToNextMatch(viewer, 1),
  "previous-match": (viewer) => goToNextMatch(viewer, -1),
  "all-ranks": ({ scene, view }) => (view.ranks = [...scene.ranks.keys()]),
  "path-ranks": showPathRanks,
  "box-mode": toggleBoxMode,
};

/** @param {Viewer} viewer */
function setUpSteps(viewer) {
  const choice = required("#step", HTMLSelectElement);
  const ranks = [...viewer.scene.ranks.values()];

  for (const number of viewer.scene.steps) {
    const lengths = ranks.flatMap((rank) => rank.steps.filter((step) => step.number === number)).map((step) => step.end - step.start);
    const mean = lengths.reduce((sum, length) => sum + length) / lengths.length;
    choice.append(new Option(`${number} (${formatTime(mean)})`, String(number)));
  }
  choice.disabled = viewer.scene.steps.length === 0;

  choice.addEventListener("change", () => {
    showStep(viewer, Number(choice.value));
    viewer.changed();
  });
}

/** @param {Viewer} viewer */
function setUpRanks(viewer) {
  for (const rank of viewer.scene.ranks.values()) {
    const box = element("input", { type: "checkbox", value: String(rank.number) });
    box.addEventListener("change", () => {
      viewer.view.ranks = toggledIn(viewer.view.ranks, rank.number);
      viewer.changed();
    });
    byId("rank-list").append(element("label", { class: rank.named ? "named" : "" }, box, describeRank(viewer.scene, rank)));
  }
  byId("path-ranks").hidden = !viewer.scene.path;
}

/** @param {Viewer} viewer */
function setUpSearch(viewer) {
  const input = required("#find", HTMLInputElement);

  input.addEventListener("input", () => {
    viewer.view.query = input.value;
    viewer.changed();
  });
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter") goToNextMatch(viewer, event.shiftKey ? -1 : 1);
    if (event.key === "Escape") {
      // The browser would empty the field, and N would have nothing to go to.
      event.preventDefault();
      byId("lanes").focus();
    }
    viewer.changed();
  });
}

/**
 * A menu closes on Esc, and when a press or the focus goes anywhere else.
 * @param {HTMLDetailsElement} menu
 */
function setUpMenu(menu) {
  for (const type of ["pointerdown", "focusin"]) {
    document.addEventListener(type, (event) => {
      if (!menu.contains(/** @type {Node} */ (event.target))) menu.open = false;
    });
  }

  // It captures the key, so that this Esc does nothing else.
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !menu.open) return;
    event.stopPropagation();
    menu.open = false;
    menu.querySelector("summary")?.focus();
  }, { capture: true });
}

/** @param {Viewer} viewer */
export function setUpTools(viewer) {
  setUpSteps(viewer);
  setUpRanks(viewer);
  setUpSearch(viewer);
  for (const id of ["#ranks", "#keys"]) setUpMenu(required(id, HTMLDetailsElement));

  for (const [id, act] of Object.entries(BUTTON_ACTIONS)) {
    byId(id).addEventListener("click", () => {
      act(viewer);
      viewer.changed();
    });
  }
}

/** @param {Viewer} viewer */
export function describeMatches({ scene, view, matches }) {
  if (wordsOf(view.query).length === 0) return "";

  if (matches.size === 0) {
    const elsewhere = findSpans([...scene.ranks.values()], view.query).length;
    return elsewhere > 0 ? `No match here; ${elsewhere} on ranks that are not shown` : "No match";
  }

  const index = view.selected ? [...matches].indexOf(view.selected) : -1;
  return index < 0 ? `${matches.size} found` : `${index + 1} of ${matches.size}`;
}

/**
 * What limits the picture, and the times between the flags.
 * @param {Viewer} viewer
 */
function describeStatus(viewer) {
  const { flags, time } = viewer.view;
  const ranks = shownRanks(viewer);
  const sentences = [viewer.message];

  if (flags.length > 1)
    sentences.push(`Between the flags: ${flags.slice(1).map((flag, index) => formatTime(flag - flags[index])).join(", ")}.`);

  const steps = ranks.flatMap((rank) => rank.steps).filter((step) => overlapOf(step, time) > 0);
  const leftOut = steps.reduce((sum, step) => sum + step.leftOut, 0);
  const longest = steps.reduce((max, step) => Math.max(max, step.longestLeftOut), 0);
  if (leftOut > 0) sentences.push(`The page leaves out ${counted(leftOut, "span")} of up to ${formatTime(longest)} in these steps.`);
  if (steps.length === 0) sentences.push("The page holds no step of the shown ranks here.");

  const loose = ranks.filter((rank) => !rank.aligned).map((rank) => rank.number);
  if (loose.length > 0 && ranks.length > 1) sentences.push(`No collective aligns the clock of rank ${loose.join(", ")}, so it may be off.`);
  else if (ranks.length > 1) sentences.push("Clocks are aligned on the ends of collectives.");
  return sentences.join(" ").trim();
}

/** @param {Element} target @param {string} text */
function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * Makes the controls show the view.
 * @param {Viewer} viewer
 */
export function updateTools(viewer) {
  const { view, scene } = viewer;
  const input = required("#find", HTMLInputElement);
  const choice = required("#step", HTMLSelectElement);
  if (input.value !== view.query) input.value = view.query;
  if (choice.value !== String(view.step)) choice.value = String(view.step);

  const listed = view.ranks.length > MAX_RANKS_LISTED ? view.ranks.length : view.ranks.join(", ");
  setText(required("#ranks summary", HTMLElement), `Ranks: ${listed || "none"} (${scene.ranks.size} held)`);
  for (const box of byId("rank-list").querySelectorAll("input")) box.checked = view.ranks.includes(Number(box.value));
  setText(byId("status"), describeStatus(viewer));
}
