// What the detail box says of a selected box: counts and totals, rank beside rank.
import { GROUPINGS, isInDoubt, scopeOf, spreadOf, totalsIn } from "./box.js";
import { element, onActivate } from "./dom.js";
import { formatChange, formatTime } from "./format.js";
import { lengthOf, overlapOf } from "./intervals.js";

const MAX_TOTALS = 200;

/**
 * How much the ranks differ in it; of a single rank, its time. A row in doubt comes last.
 * @param {Total} total
 */
function weightOf(total) {
  const times = total.sums.map((sum) => sum.time);
  if (isInDoubt(total)) return -1;
  return times.length > 1 ? spreadOf(times) : times[0];
}

/** @param {Viewer} viewer @param {Total} total */
function totalRow(viewer, total) {
  const { name, kind, sums } = total;
  const number = (/** @type {string} */ text, /** @type {number} */ value) => element("td", { "data-value": `${value}` }, text);
  const row = element("tr", { class: "jump" }, element("td", { title: name }, element("small", {}, kind), " ", name));

  const inDoubt = isInDoubt(total);
  sums.forEach(({ count, time }, index) => {
    row.append(number(`${count} ×`, count), number(formatTime(time), time));
    if (index > 0) row.append(number(inDoubt ? "?" : formatChange(sums[0].time - time), sums[0].time - time));
  });

  onActivate(row, () => {
    viewer.view.query = name;
    viewer.changed();
  });
  row.tabIndex = -1;
  return row;
}

/** @param {Rank[]} ranks */
function totalsHead(ranks) {
  const head = element("tr", {}, element("th", {}));
  ranks.forEach(({ number }, index) => {
    head.append(element("th", { class: "number", colspan: "2" }, `rank ${number}`));
    if (index > 0) head.append(element("th", { class: "number" }, `rank ${ranks[0].number} − ${number}`));
  });
  return head;
}

/**
 * It is one stop for Tab, and the arrows move through its rows.
 * @param {Viewer} viewer @param {Rank[]} ranks @param {Total[]} totals
 */
function totalsTable(viewer, ranks, totals) {
  const rows = totals.map((total) => totalRow(viewer, total));
  const table = element("table", { id: "totals" }, totalsHead(ranks), ...rows);
  rows[0].tabIndex = 0;

  table.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();

    const index = rows.findIndex((row) => row === event.target);
    const next = rows[index + (event.key === "ArrowDown" ? 1 : -1)];
    if (!next) return;
    rows[index].tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  });
  return table;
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

/**
 * What the totals count.
 * @param {Rank[]} ranks @param {Box} box @param {Total[]} totals
 */
function describeTotals(ranks, box, totals) {
  let words = ranks.length > 1 ? " in all tinted lanes, the largest difference first. " : " in the box, the longest first. ";
  if (totals.some(({ kind }) => kind === "python" || kind === "op")) words += "A call's time includes what it calls. ";
  if (totals.length > MAX_TOTALS) words += `These are ${MAX_TOTALS} of ${totals.length} rows. `;
  if (ranks.some((rank) => rank.steps.some((step) => step.leftOut > 0 && overlapOf(step, box) > 0)))
    words += "The short spans that the page leaves out are not counted. ";
  if (totals.some(isInDoubt)) words += "A difference that they may explain has a question mark. ";
  return words;
}

/** @param {Scope} scope */
function describeOmissions({ omittedRanks, omittedSteps }) {
  let words = "";
  if (omittedRanks.length > 0) words += `Rank ${omittedRanks.join(", ")} is not counted: the page holds no step of it here. `;
  if (omittedSteps.length > 0) words += `Step ${omittedSteps.join(", ")} is not counted: the page holds it of only some ranks. `;
  return words;
}

/** @param {Viewer} viewer @param {Box} box */
export function boxDetail(viewer, box) {
  const scope = scopeOf(viewer, box);
  const totals = totalsIn(viewer, box, scope).sort((a, b) => weightOf(b) - weightOf(a));
  const length = element("b", {}, formatTime(lengthOf(box)));
  if (totals.length === 0) return [element("p", {}, length, " in the box, with no span to count. ", describeOmissions(scope))];

  return [
    element("p", {}, groupingChoice(viewer), length, describeTotals(scope.ranks, box, totals), describeOmissions(scope)),
    totalsTable(viewer, scope.ranks, totals.slice(0, MAX_TOTALS)),
  ];
}
