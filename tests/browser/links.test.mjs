// Follows every link of some pages, and checks what it reaches against what its row says.
//
// PAGES lists folders of trace-analyze, one a line. Beside each lies NAME.spans, all spans of its profiles; and
// NAME.truth, where it is known which fault was planted.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { records, suite } from "./suite.mjs";

const { browser, test } = await suite();

// How many kernels of a page have the links in their details followed.
const KERNELS_TRIED = 6;

const NO_OPERATOR = "(no operator)";

/** In the page: gives it the function that describes a span, with its time on its rank's own clock. */
function addDescriber() {
  window.describe = (span) => {
    if (!span) return null;
    const { name, family, kind, op, site, workClass, start, end, launch, issue, lane } = span;
    const ts = String(BigInt(start) - BigInt(lane.rank.offset));
    return { rank: lane.rank.number, ts, dur: end - start, start, end, name, family, kind, op, site, workClass, launch, issue };
  };
}

/** In the page: clicks on each link, and returns what the link says and what the timeline then shows. */
function followAll() {
  const { view, scene } = tracepipe;
  const valueOf = (cell) => cell.dataset.value ?? (cell.title || cell.textContent.trim());

  function fieldsOf(link) {
    const card = link.closest(".finding");
    if (card) return [...card.querySelectorAll("dt")].map((term) => [term.textContent, term.nextElementSibling.textContent]);

    const headings = [...(link.closest("table")?.rows[0].cells ?? [])].map((cell) => cell.textContent.trim());
    if (link.matches("tr")) return [...link.cells].map((cell, index) => [headings[index], valueOf(cell)]);
    if (link.matches("td")) return [["row", link.parentElement.cells[0].textContent], ["column", headings[link.cellIndex]]];
    return [];
  }

  return [...document.querySelectorAll("[data-rank], [data-step]")].map((link) => {
    Object.assign(view, { ranks: [...scene.firstRanks], flags: [], selected: null, step: null });
    link.dispatchEvent(new MouseEvent("click"));

    const rank = scene.ranks.get(Number(link.dataset.rank));
    return {
      section: link.closest("section").id,
      grouping: link.closest("details")?.querySelector("summary").textContent,
      text: (link.closest(".finding")?.querySelector("h3") ?? link.querySelector(link.matches(".bar") ? "span" : "title") ?? link).textContent.trim(),
      says: Object.fromEntries(fieldsOf(link).filter(([, value]) => value)),
      given: { ...link.dataset },
      isLink: link.classList.contains("jump"),
      shown: { ranks: view.ranks, step: view.step, time: view.time, flags: view.flags },
      stepTime: rank?.steps.find((step) => step.number === view.step),
      span: describe(view.selected),
    };
  });
}

function keyOf(rank, name) {
  return `${rank} ${name.slice(0, 100)}`;
}

/** The spans of the profiles, by rank and name. Times since the epoch do not survive JSON.parse. */
function recordedSpans(file) {
  const spans = new Map();
  for (const line of readFileSync(file, "utf8").split("\n")) {
    if (!line.startsWith('{"type":"span"')) continue;
    const { rank, dur, name, operation, group_name } = JSON.parse(line);
    const key = keyOf(rank ?? 0, name);
    if (!spans.has(key)) spans.set(key, []);
    const [ts, launch] = [/"ts":(-?\d+)/, /"launch":(-?\d+)/].map((field) => line.match(field)?.[1]);
    spans.get(key).push({ ts: BigInt(ts ?? 0), delay: launch && Number(BigInt(ts) - BigInt(launch)), dur, operation, group: group_name });
  }
  return spans;
}

/** A rank with no device computes in its operators' own time, so such work is a part of a recorded span. */
function asRecorded(span, recorded) {
  const start = BigInt(span.ts);
  const holds = ({ ts, dur }) => ts <= start && start + BigInt(span.dur) <= ts + BigInt(dur);
  const is = ({ ts, dur, delay }) => ts === start && dur === span.dur && (span.launch === null || delay === span.start - span.launch);
  return recorded.get(keyOf(span.rank, span.name))?.find(span.kind === "compute" && span.name === span.op ? holds : is);
}

/** A long name is cut, and ends in an ellipsis. */
function isOneOf(said, ...names) {
  return names.some((name) => name === said || (said.endsWith("…") && name.startsWith(said.slice(0, -1))));
}

function checkPlace({ says, text, given, shown, span, stepTime }) {
  const label = says.row ?? (Object.keys(says).length === 0 && !span ? text : "");
  const rank = says["on rank"] ?? says.rank ?? label.match(/^rank (\d+)/)?.[1] ?? text.match(/^(?:Fix \d+ )?Rank (\d+)/)?.[1];
  const step = says.step ?? label.match(/^step (\d+)/)?.[1];

  if (rank !== undefined) assert.equal(given.rank, rank);
  if (given.rank !== undefined) assert.ok(shown.ranks.includes(Number(given.rank)), "the rank is shown");
  if (given.step !== undefined) assert.equal(shown.step, Number(given.step));
  if (step !== undefined && !span) assert.equal(shown.step, Number(step));
  if (stepTime && !span) assert.ok(stepTime.start <= shown.time.end && stepTime.end >= shown.time.start, "the step is in view");
}

function checkTime({ section, says, given, shown, span }, recorded) {
  assert.equal(span !== null, given.span !== undefined);
  if (section === "gap") assert.equal(shown.flags[1] - shown.flags[0], Number(says.dur));
  if (!span) return;

  assert.deepEqual([span.rank, span.ts, span.dur], [Number(given.rank), given.ts, Number(given.dur)]);
  assert.ok(span.start <= shown.time.end && span.end >= shown.time.start, "the span is in view");
  assert.ok(asRecorded(span, recorded), "the profile has the span");
  if (says.longest) assert.equal(span.dur, Number(says.longest));
}

function checkNames({ section, grouping, says, text, span }) {
  if (!span) return;

  const op = says.op === NO_OPERATOR ? "" : (says.op ?? says.Operator);
  const site = says.site ?? says.Where;
  const byGrouping = { "By operator": [span.op, span.name], "By Python line": [span.site, span.name], "By class": [span.workClass] };
  if (says.name) assert.ok(isOneOf(says.name, ...(byGrouping[grouping] ?? [span.name, span.family])), "its name");

  // On Ascend, a row's operator is the type of its kernel.
  const isOfType = says.kernel && isOneOf(says.kernel, span.name) && span.name.includes(op);

  // A span of the host carries no line. A finding may lead to its frame, which carries no operator.
  if (op && !isOfType && !(section === "verdict" && span.name === site)) assert.ok(isOneOf(op, span.op, span.name), "its operator");
  if (site && !op) assert.ok(isOneOf(site, span.site, span.name), "its line");
  if (says.kernel && says.op === NO_OPERATOR) assert.ok(isOneOf(says.kernel, span.name) && !span.op, "its kernel");

  const isInTitle = (name) => name && (text.includes(name.slice(0, 100)) || name.includes(text.split(/[ ,:]/)[0]));
  if (["efficiency", "follows"].includes(section) && !says.count) assert.ok([span.name, span.family, span.op].some(isInTitle), "its title");
}

function checkCommunication({ section, says, text, span }, recorded) {
  if (section !== "groups" || !span) return;

  const { operation, group } = asRecorded(span, recorded);
  const said = says["group name"] ?? text.match(/ in group (\S+)/)?.[1];
  assert.equal(span.kind, "comm");
  if (operation) assert.equal(says.operation ?? text.split(" ")[0], operation);
  if (said) assert.ok(isOneOf(said, group), "its group");
}

/** The mark on the curve of memory leads where a row of the peaks does. */
function checkPeak({ section, says, given }, links) {
  if (section !== "memory" || Object.keys(says).length > 0) return;
  assert.ok(links.some((link) => link.says.allocated && link.given.rank === given.rank && link.given.ts === given.ts));
}

/** A fix in the waterfall leads where its card does. */
function checkFix({ section, text, given }, links) {
  const fix = section === "opportunities" && text.match(/^Fix \d+/)?.[0];
  const card = links.find((link) => link.section === "verdict" && link.text.startsWith(`${fix} `));
  if (card) assert.deepEqual(given, card.given);
}

/** The first finding leads to the planted fault: to its rank, or in turns to the rank that is late in that step. */
function checkFault(link, truth, steps) {
  const own = (step) => step.computing + step.idle;
  const inStep = steps.filter((step) => step.step === link.shown.step);
  const late = inStep.reduce((a, b) => (own(b) > own(a) ? b : a));

  assert.ok(inStep.every((step) => step.counted));
  if (truth.ranks.length > 0) assert.ok(truth.ranks.includes(Number(link.given.rank)), "the faulty rank");
  if (truth.rotating) assert.equal(Number(link.given.rank), late.rank);
  if (!truth.function) return;

  assert.ok([link.span.name, link.span.site].some((name) => name.endsWith(`: ${truth.function}`)), "the faulty function");
  if (truth.rotating || truth.ranks.length > 0) assert.equal(link.span.rank, late.rank, "a step in which it is at fault");
}

/** In the page: the pieces of the critical path that name a call which does not run at their time. */
function falsePieces() {
  const isTrue = ({ pathRank, name, start, end }) => {
    const lanes = tracepipe.scene.ranks.get(pathRank).lanes.filter(({ sort }) => sort !== "path" && sort !== "overlap");
    return lanes.some(({ spans }) => spans.some((span) => span.start <= start && span.end >= end && (span.name === name || span.family === name)));
  };

  const { path, ranks } = tracepipe.scene;
  const isWhole = ({ pathRank, start, end }) => ranks.get(pathRank)?.steps.some((step) => step.start <= start && end <= step.end && !step.busy);
  const kernels = (path?.spans ?? []).filter((piece) => piece.kind === "compute" && !piece.name.startsWith("(") && isWhole(piece));
  return kernels.filter((piece) => !isTrue(piece)).map(({ pathRank, name, start, end }) => ({ pathRank, name, start, end }));
}

/** In the page: selects some kernels, and follows the links in their details. */
async function followDetails(count) {
  const lanes = tracepipe.scene.ranks.get(tracepipe.scene.firstRanks[0]).lanes.filter(({ sort }) => sort === "device" || sort === "comm");
  const kernels = lanes.flatMap((lane) => lane.spans);
  const followed = [];

  for (let i = 0; i < kernels.length; i += Math.ceil(kernels.length / count)) {
    Object.assign(tracepipe.view, { selected: kernels[i], ranks: [...tracepipe.scene.firstRanks] });
    tracepipe.changed();
    await new Promise(requestAnimationFrame);

    for (const link of document.querySelectorAll("#detail .jump")) {
      const term = link.closest("dd")?.previousElementSibling.textContent ?? link.textContent;
      link.click();
      followed.push({ term, kernel: describe(kernels[i]), span: describe(tracepipe.view.selected) });
    }
  }
  return followed;
}

function checkDetail({ term, kernel, span }) {
  if (term.startsWith("rank ")) return assert.deepEqual([`rank ${span.rank}`, span.kind], [term, "comm"]);

  assert.equal(span.rank, kernel.rank);
  if (term === "Launched") return assert.equal(span.start, kernel.launch);

  assert.ok(span.start <= kernel.issue && kernel.issue <= span.end, "it runs at the launch");
  if (term === "Operator") assert.equal(span.name, kernel.op);
  else assert.equal(span.name.split(": ").at(-1), kernel.site.split(": ").at(-1));
}

/** Checks each item, and names the first few that fail. */
function checkEach(items, check) {
  const failures = [];
  for (const item of items) {
    try {
      check(item);
    } catch (error) {
      failures.push(`${error.message}\n${JSON.stringify(item)}`);
    }
  }
  assert.ok(failures.length === 0, `${failures.length} fail:\n${failures.slice(0, 3).join("\n")}`);
}

async function linksOf(page) {
  await browser.open(`${page}/report.html`);
  await browser.run(addDescriber);
  return browser.run(followAll);
}

for (const page of process.env.PAGES.trim().split("\n")) {
  test(`every link of ${page} leads to what it says`, async () => {
    const links = await linksOf(page);
    const recorded = recordedSpans(`${page}.spans`);
    assert.ok(links.some((link) => link.span));

    checkEach(links, (link) => {
      assert.ok(link.isLink, "the page holds its target");
      checkPlace(link);
      checkTime(link, recorded);
      checkNames(link);
      checkCommunication(link, recorded);
      checkPeak(link, links);
      checkFix(link, links);
    });
    checkEach(await browser.run(followDetails, KERNELS_TRIED), checkDetail);
    assert.deepEqual((await browser.run(falsePieces)).slice(0, 3), []);

    const truth = existsSync(`${page}.truth`) && JSON.parse(readFileSync(`${page}.truth`, "utf8"));
    const finding = links.find((link) => link.section === "verdict");
    if (truth?.cause) checkEach([finding], (link) => checkFault(link, truth, records(`${page}/rank_step.ndjson`)));
  });
}

if (existsSync("many")) {
  test("on 64 ranks, every cell and the whole critical path lead to ranks that the page holds", async () => {
    await browser.open("many/report.html");
    assert.equal(await browser.run(() => tracepipe.scene.ranks.size), 64);
    assert.ok(await browser.run(() => [...tracepipe.scene.ranks.values()].some((rank) => rank.steps[0].leftOut > 0)));
    assert.ok(await browser.run(() => tracepipe.scene.path.spans.every((piece) => tracepipe.scene.ranks.has(piece.pathRank))));

    const links = await browser.run(() => [...document.querySelectorAll("#overlap tbody tr")].map((row) => row.matches(".jump")));
    assert.deepEqual([...new Set(links)], [true]);
  });

  test("a kernel leads to its launch, and to its frame though the line is that of the call", async () => {
    await browser.open("call-line.html");
    await browser.run(addDescriber);
    const followed = await browser.run(followDetails, 1);
    assert.deepEqual(followed.map(({ term, span }) => [term, span.name]), [["Operator", "Mul"], ["Line", "main.py(375): train"], ["Launched", "Node@launch"]]);
  });

  test("Back returns to the row and to the view before it, and the URL keeps the lanes' position", async () => {
    const row = "#kernels tbody tr.jump";
    const state = () => browser.run(() => ({ ranks: tracepipe.view.ranks, selected: tracepipe.view.selected?.name ?? null }));
    const go = (way) =>
      browser.run((way) => new Promise((done) => (addEventListener("hashchange", () => setTimeout(done), { once: true }), history.go(way))), way);

    await browser.open("ascend/report.html", { height: 500 });
    const before = await state();
    await browser.click(row);
    const after = await state();
    assert.notEqual(after.selected, null);

    await go(-1);
    await browser.settle();
    assert.deepEqual(await state(), before);
    assert.ok(await browser.run((row) => document.activeElement === document.querySelector(row), row), "it has the focus");
    const top = await browser.run(() => document.activeElement.getBoundingClientRect().top);
    assert.ok(top >= 0 && top < 500, `the row is at ${top}`);

    await go(1);
    assert.deepEqual(await state(), after);
    const fragment = await browser.run(async () => {
      document.getElementById("lanes").scrollTop = 123;
      while (!location.hash.includes("scroll=123")) await new Promise(requestAnimationFrame);
      return location.hash;
    });
    await browser.open("ascend/report.html", { fragment, height: 500 });
    assert.equal(await browser.run(() => document.getElementById("lanes").scrollTop), 123);
  });

  test("the focus stays in the timeline after a link in the details", async () => {
    await browser.open("ascend/report.html");
    await browser.click("#kernels tbody tr.jump");
    await browser.run(() => document.querySelector("#detail .jump").focus());
    await browser.press("Enter");
    assert.equal(await browser.run(() => document.activeElement.id), "lanes");
  });
}
