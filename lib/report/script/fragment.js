// The view as the URL's fragment, so that a link shows it again.
import { spanWithTime } from "./scene.js";
import { addFlags, firstView, showStep, showTime } from "./view.js";

const FRAGMENT_START = "#timeline?";

/** @param {Interval} time */
function endsOf({ start, end }) {
  return [Math.round(start), Math.round(end)];
}

/** @param {View} view */
export function fragmentOf(view) {
  const { selected, box } = view;
  const fields = {
    step: view.step ?? "",
    ranks: view.ranks,
    time: endsOf(view.time),
    pins: view.pins,
    toggled: view.toggled,
    flags: view.flags,
    span: selected ? [...endsOf(selected), selected.lane.id, selected.lane.spans.indexOf(selected)] : "",
    box: box ? [...endsOf(box), ...box.keys] : "",
    by: box ? view.groupBy : "",
    find: view.query,
    scroll: view.scroll ?? "",
  };

  const given = Object.entries(fields).map(([name, value]) => [name, String(value)]).filter(([, value]) => value);
  return FRAGMENT_START + new URLSearchParams(given).toString().replaceAll("%2C", ",");
}

/** @param {string[]} words  the first two are its ends @returns {Interval | null} */
function intervalIn(words) {
  const [start, end] = words.map(Number);
  return Number.isFinite(start) && Number.isFinite(end) && start <= end ? { start, end } : null;
}

/**
 * Its index tells it from a caller with the same time.
 * @param {Scene} scene @param {string[]} words
 */
function spanIn(scene, words) {
  const time = intervalIn(words);
  const lane = scene.lanes.get(words[2]);
  if (!time || !lane) return null;

  const span = lane.spans[Number(words[3])];
  return span?.start === time.start && span.end === time.end ? span : spanWithTime([lane], time);
}

/**
 * Null for a fragment that holds no view. What the scene does not have is passed over.
 * @param {Scene} scene @param {string} fragment
 */
export function viewIn(scene, fragment) {
  if (!fragment.startsWith(FRAGMENT_START)) return null;

  const fields = new URLSearchParams(fragment.slice(FRAGMENT_START.length));
  const list = (/** @type {string} */ name) => fields.get(name)?.split(",").filter(Boolean) ?? [];
  const view = firstView(scene);

  const ranks = [...new Set(list("ranks").map(Number))].filter((rank) => scene.ranks.has(rank));
  if (ranks.length > 0) view.ranks = ranks;

  const [step] = list("step").map(Number);
  const time = intervalIn(list("time"));
  showStep({ scene, view }, scene.steps.includes(step) ? step : scene.firstStep);
  if (time) showTime({ scene, view }, time, 0);

  view.pins = [...new Set(list("pins"))].filter((id) => scene.lanes.has(id));
  view.toggled = list("toggled");
  addFlags(view, ...list("flags").map(Number).filter(Number.isFinite));

  const box = intervalIn(list("box"));
  view.box = box && { ...box, keys: list("box").slice(2) };
  view.selected = spanIn(scene, list("span"));
  view.groupBy = fields.get("by") ?? view.groupBy;
  view.query = fields.get("find") ?? "";

  const [scroll] = list("scroll").map(Number);
  view.scroll = scroll >= 0 ? scroll : null;
  return view;
}
