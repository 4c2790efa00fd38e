// The page by keyboard alone: every action here is a key event. report.bats makes the pages.
import assert from "node:assert/strict";
import { SHIFT } from "./browser.mjs";
import { records, suite } from "./suite.mjs";
import { timelineIn } from "./timeline.mjs";

const { browser, test } = await suite();
const { view, laneIds } = timelineIn(browser);

const KNOWN = "known.html";
const MAX_PRESSES = 100;

function hasFocus(selector, text = "") {
  return browser.run((selector, text) => {
    const focused = document.activeElement;
    return focused.matches(selector) && focused.textContent.startsWith(text);
  }, selector, text);
}

async function pressUntil(key, isDone, modifiers = 0) {
  for (let presses = 0; !(await isDone()); presses++) {
    assert.ok(presses < MAX_PRESSES, `${key} does not get there`);
    await browser.press(key, modifiers);
  }
}

function tabTo(selector, { modifiers = 0, text = "" } = {}) {
  return pressUntil("Tab", () => hasFocus(selector, text), modifiers);
}

async function openAtLanes(file, options) {
  await browser.open(file, options);
  await tabTo("#lanes");
}

async function pressAll(keys, modifiers = 0) {
  for (const key of keys) await browser.press(key, modifiers);
}

function cursorLane() {
  return browser.run(() => (tracepipe.view.selected ?? tracepipe.cursor)?.lane.id);
}

/** The browser's own Back, whose key does not reach a page. */
async function goBack() {
  const { currentIndex, entries } = await browser.send("Page.getNavigationHistory");
  await browser.send("Page.navigateToHistoryEntry", { entryId: entries[currentIndex - 1].id });
  await browser.settle();
}

/** The numbers of the row of the box's table that has the focus: each rank's count and time, and the difference. */
function focusedTotals() {
  return browser.run(() => [...document.activeElement.cells].slice(1).map((cell) => Number(cell.dataset.value)));
}

test("from the verdict to a box beside the healthy peer, the slow kernel, its Python line, flags, and back", async () => {
  const [{ peer_rank: peer }] = records("pipeline/job.ndjson");
  const [, kernel] = records("pipeline/finding.ndjson")[0].summary.match(/(\w+) differs most/);
  await browser.open("pipeline/report.html");

  await tabTo("#verdict button");
  await pressAll(["Enter", "b"]);
  assert.deepEqual((await browser.texts("#totals th")).slice(1), ["rank 5", `rank ${peer}`, `rank 5 − ${peer}`]);

  await tabTo("#group-by");
  await browser.press("ArrowDown");
  assert.equal((await view()).groupBy, "operator");
  await browser.press("ArrowUp");
  assert.equal((await view()).groupBy, "name");

  await tabTo("#totals tr");
  const row = (await browser.texts("#totals td:first-child")).findIndex((name) => name.startsWith("compute "));
  await pressAll(Array(row).fill("ArrowDown"));
  const [, own, , peers, difference] = await focusedTotals();
  assert.ok(await hasFocus("tr", `compute ${kernel}`), "the box and the verdict name the same kernel");
  assert.ok(Math.abs(own / peers - 2) < 0.1, `the fault doubles the time: ${own} for ${peers}`);
  assert.equal(difference, own - peers);

  await pressAll(["Enter", "n"]);
  await pressUntil("n", async () => (await view()).selected.rank === 5);
  await browser.press("m");
  const { selected, flags } = await view();
  assert.deepEqual([selected.name, flags], [kernel, [selected.start, selected.end]]);
  assert.match(await browser.text("#status"), /Between the flags/);

  // The link goes with the old details, and the keys must go on working.
  const site = await browser.run(() => tracepipe.view.selected.site);
  assert.match(site, /\.py\(\d+\)/);
  await tabTo("#detail [role=link]", { text: site });
  await browser.press("Enter");
  const { selected: frame } = await view();
  assert.deepEqual([frame.rank, frame.name], [5, site]);
  assert.ok(await hasFocus("#lanes"));

  await goBack();
  assert.ok(await hasFocus("#verdict button"));
  assert.ok(await browser.run(() => document.activeElement.getBoundingClientRect().top >= 0));
});

test("a box around a straggler's Python call shows that its peer never makes it", async () => {
  const [finding] = records("ascend/finding.ndjson");
  await browser.open("ascend/report.html");
  await tabTo("#verdict button");
  await browser.press("Enter");
  const { selected } = await view();
  assert.deepEqual([selected.rank, selected.name], [5, finding.site]);

  await browser.press("b");
  await tabTo("#totals tr", { text: `python ${finding.site}` });
  const length = selected.end - selected.start;
  assert.deepEqual(await focusedTotals(), [1, length, 0, 0, length]);
});

test("a search keeps its words when Esc leaves the field, so that N finds the next", async () => {
  await openAtLanes(KNOWN);
  await browser.type("/mm gemm");
  await pressAll(["Escape", "n", "n"]);
  assert.equal(await browser.text("#found"), "2 of 2");

  await pressAll(["Escape", "Escape"]);
  assert.equal((await view()).query, "");
});

test("arrow keys select spans", async () => {
  await openAtLanes(KNOWN);
  const seen = [];
  for (const key of ["ArrowRight", "ArrowRight", "ArrowDown", "ArrowUp", "ArrowLeft"]) {
    await browser.press(key);
    seen.push((await view()).selected.name);
  }
  assert.deepEqual(seen, ["gemm", "relu", "allreduce", "relu", "gemm"]);

  await browser.press("Escape");
  assert.equal((await view()).selected, null);
});

test("going down passes through every lane, also those with nothing in the view, and keeps it in sight", async () => {
  for (const [down, zoom] of [["ArrowDown", ""], ["ArrowDown", "wwwwwwwwwwww"], ["PageDown", ""]]) {
    await openAtLanes("ascend/report.html", { height: 600 });
    const ids = await laneIds();
    await browser.type(zoom);
    await pressUntil("PageUp", async () => (await cursorLane()) === ids[0]);

    const seen = [ids[0]];
    for (let moves = 0; seen.length < ids.length && moves < 5 * ids.length; moves++) {
      await browser.press(down);
      const id = await cursorLane();
      if (id !== seen.at(-1)) seen.push(id);
    }
    assert.deepEqual(seen, ids);
    assert.ok(await browser.run(() => tracepipe.layout.strips.at(-1).top < tracepipe.layout.height));
  }
});

test("C folds a lane, in which the arrows then go from call to call, and P pins it", async () => {
  await openAtLanes("ascend/report.html");
  const rows = (id) => browser.run((id) => tracepipe.layout.strips.find((strip) => strip.lane?.id === id).rows.length, id);
  await pressUntil("PageDown", async () => (await cursorLane()) === "5.host0");

  const unfolded = await rows("5.host0");
  assert.ok(unfolded > 1);
  await browser.press("c");
  assert.equal(await rows("5.host0"), 1);

  const before = await view();
  await browser.press("ArrowRight");
  assert.notDeepEqual((await view()).selected, before.selected);
  await browser.press("ArrowLeft");
  assert.deepEqual((await view()).selected, before.selected);

  await browser.type("cp");
  assert.equal(await rows("5.host0"), unfolded);
  assert.equal((await laneIds())[0], "5.host0");
});

test("Shift with the arrows grows a box, and B makes one between flags", async () => {
  await openAtLanes(KNOWN);
  await browser.press("ArrowRight");
  await pressAll(["ArrowRight", "ArrowDown"], SHIFT);
  assert.deepEqual((await view()).box, { start: 1000, end: 4000, keys: ["device0", "comm0"] });

  await pressAll(["m", "Escape", "b"]);
  const { box } = await view();
  assert.deepEqual([box.start, box.end], [1000, 4000]);
  assert.ok(box.keys.includes("python0"));
});

test("Esc closes a menu and does nothing else, and so does leaving it", async () => {
  await openAtLanes(KNOWN);
  await browser.press("ArrowRight");
  const isOpen = (menu) => browser.run((menu) => document.querySelector(menu).open, menu);

  for (const menu of ["#keys", "#ranks"]) {
    await tabTo(`${menu} summary`, { modifiers: SHIFT });
    await browser.press("Enter");
    assert.ok(await isOpen(menu));
    if (menu === "#ranks") await tabTo("#rank-list input");

    await browser.press("Escape");
    assert.ok(!(await isOpen(menu)) && (await hasFocus(`${menu} summary`)));
    assert.equal((await view()).selected.name, "gemm");
  }

  await browser.press("Enter");
  await tabTo("#find");
  assert.ok(!(await isOpen("#ranks")));
});
