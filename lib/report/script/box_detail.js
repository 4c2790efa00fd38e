// What the detail box says of a selected box: counts and totals, rank beside rank.
import { element, onActivate } from "./dom.js";
import { formatChange, formatTime } from "./format.js";
import { lengthOf, overlapOf } from "./intervals.js";
import { isRecorded } from "./lanes.js";
import { shownRanks } from "./view.js";

const MAX_TOTALS = 200;

/** @type {Map<string, (span: Span) => string>} */
const GROUPINGS = new Map([
  ["name", (span) => (span.lane.sort === "overlap" ? span.lane.name : span.family)],
  ["operator", (span) => span.op || (span.kind === "op" ? span.name : "(no operator)")],
  ["line", (span) => span.site || (span.kind === "python" ? span.name : "(no line)")],
]);

/** @typedef {{count: number, time: number}} Sum */
/** @typedef {{name: string, kind: string, sums: Sum[]}} Total  a sum for each rank */

/**
 * Of a span that reaches out of the box, only the time inside counts.
 * @param {Rank[]} ranks @param {Box} box @param {string} groupBy
 */
function totalsIn(ranks, box, groupBy) {
  /** @type {Map<string, Total>} */
  const totals = new Map();

  ranks.forEach((rank, index) => {
    for (const lane of rank.lanes.filter(({ key, sort }) => box.keys.includes(key) && sort !== "path")) {
      const nameOf = GROUPINGS.get(isRecorded(lane) ? groupBy : "name") ?? ((span) => span.family);
      for (const span of lane.spans) {
        if (span.start >= box.end || span.end <= box.start) continue;

        const [name, kind] = [nameOf(span), isRecorded(lane) ? span.kind : "overlap"];
        const total = totals.get(`${kind} ${name}`) ?? { name, kind, sums: ranks.map(() => ({ count: 0, time: 0 })) };
        totals.set(`${kind} ${name}`, total);
        total.sums[index].count++;
        total.sums[index].time += overlapOf(span, box) * span.fill;
      }
    }
  });
  return [...totals.values()];
}

/**
 * How much the ranks differ in it; of a single rank, its time.
 * @param {Total} total
 */
function weightOf({ sums }) {
  const times = sums.map((sum) => sum.time);
  return Math.max(...times) - (times.length > 1 ? Math.min(...times) : 0);
}

/** @param {Viewer} viewer @param {Total} total */
function totalRow(viewer, { name, kind, sums }) {
  const number = (/** @type {string} */ text, /** @type {number} */ value) => element("td", { "data-value": `${value}` }, text);
  const row = element("tr", { class: "jump" }, element("td", {}, name), element("td", { style: "white-space: nowrap" }, kind));

  sums.forEach(({ count, time }, index) => {
    row.append(number(`${count} ×`, count), number(formatTime(time), time));
    if (index > 0) row.append(number(formatChange(sums[0].time - time), sums[0].time - time));
  });

  onActivate(row, () => {
    viewer.view.query = name;
    viewer.changed();
  });
  return row;
}

/** @param {Rank[]} ranks */
function totalsHead(ranks) {
  const head = element("tr", {}, element("th", {}), element("th", {}));
  ranks.forEach(({ number }, index) => {
    head.append(element("th", { class: "number", colspan: "2" }, `rank ${number}`));
    if (index > 0) head.append(element("th", { class: "number" }, `rank ${ranks[0].number} − rank ${number}`));
  });
  return head;
}

/** @param {Viewer} viewer */
function groupingChoice(viewer) {
  const choice = document.createElement("select");
  choice.id = "group-by";
  choice.append(...[...GROUPINGS.keys()].map((name) => new Option(name, name, false, name === viewer.view.groupBy)));

  choice.addEventListener("change", () => {
    viewer.view.groupBy = choice.value;
    viewer.changed();
  });
  return element("label", {}, "Group by ", choice);
}

/** @param {Viewer} viewer @param {Box} box */
export function boxDetail(viewer, box) {
  const pinned = viewer.view.pins.flatMap((id) => viewer.scene.lanes.get(id)?.rank ?? []);
  const ranks = [...new Set([...shownRanks(viewer), ...pinned])];
  const totals = totalsIn(ranks, box, viewer.view.groupBy).sort((a, b) => weightOf(b) - weightOf(a));
  if (totals.length === 0) return [element("p", {}, `The box is ${formatTime(lengthOf(box))} long, and holds no span.`)];

  let words = ` in the box, the ${ranks.length > 1 ? "largest difference" : "longest"} first. A call's time includes what it calls. `;
  if (totals.length > MAX_TOTALS) words += `These are ${MAX_TOTALS} of ${totals.length} rows. `;
  if (ranks.some((rank) => rank.steps.some((step) => step.leftOut > 0 && overlapOf(step, box) > 0)))
    words += "The short spans that the page leaves out are not counted. ";

  return [
    element("p", {}, element("b", {}, formatTime(lengthOf(box))), words, groupingChoice(viewer)),
    element("table", { id: "totals" }, totalsHead(ranks), ...totals.slice(0, MAX_TOTALS).map((total) => totalRow(viewer, total))),
  ];
}
