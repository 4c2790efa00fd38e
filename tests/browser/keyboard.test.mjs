// The page by keyboard alone: every action here is a key event. report.bats makes the pages.
import assert from "node:assert/strict";
import { SHIFT } from "./browser.mjs";
import { records, suite } from "./suite.mjs";
import { timelineIn } from "./timeline.mjs";

const { browser, test } = await suite();
const { view, laneIds } = timelineIn(browser);

const KNOWN = "known.html";
const MAX_TABS = 60;

function hasFocus(selector) {
  return browser.run((selector) => document.activeElement.matches(selector), selector);
}

async function tabTo(selector, modifiers = 0) {
  for (let tabs = 0; tabs < MAX_TABS; tabs++) {
    await browser.press("Tab", modifiers);
    if (await hasFocus(selector)) return;
  }
  assert.fail(`Tab does not reach ${selector}`);
}

async function openAtLanes(file, options) {
  await browser.open(file, options);
  await tabTo("#lanes");
}

async function pressAll(keys, modifiers = 0) {
  for (const key of keys) await browser.press(key, modifiers);
}

function cursorLane() {
  return browser.run(() => (tracepipe.view.selected ?? tracepipe.cursor).lane.id);
}

/** The browser's own Back, whose key does not reach a page. */
async function goBack() {
  const { currentIndex, entries } = await browser.send("Page.getNavigationHistory");
  await browser.send("Page.navigateToHistoryEntry", { entryId: entries[currentIndex - 1].id });
  await browser.settle();
}

test("from the verdict to the straggler's span, its line, its healthy peer and back", async () => {
  const [finding] = records("ascend/finding.ndjson");
  const [{ peer_rank: peer }] = records("ascend/job.ndjson");
  await browser.open("ascend/report.html");

  await tabTo("#verdict button");
  await browser.press("Enter");
  const found = await view();
  assert.deepEqual([found.selected.rank, found.selected.name], [5, finding.site]);
  assert.deepEqual(found.ranks, [5, peer]);
  assert.ok(await hasFocus("#lanes"));

  // The line that called it. The link is gone then, and the keys go on working.
  await tabTo("#detail [role=link]");
  const line = await browser.run(() => document.activeElement.textContent);
  assert.match(line, /\.py\(\d+\)/);
  await browser.press("Enter");
  assert.equal((await view()).selected.name, line);
  assert.ok(await hasFocus("#lanes"));

  await browser.type("/check_values debug");
  await pressAll(["Enter", "Escape"]);
  const { selected } = await view();
  assert.equal(selected.name, finding.site);

  await browser.press("b");
  assert.deepEqual((await browser.texts("#totals th")).slice(1), ["rank 5", `rank ${peer}`, `rank 5 − ${peer}`]);
  const row = await browser.run((site) => {
    const cells = [...document.querySelectorAll("#totals td")].find((cell) => cell.title === site).parentElement.cells;
    return [...cells].slice(1).map((cell) => Number(cell.dataset.value));
  }, finding.site);
  const length = selected.end - selected.start;
  assert.deepEqual(row, [1, length, 0, 0, length], "the peer never makes this call");

  await tabTo("#group-by");
  await pressAll(["ArrowDown", "ArrowDown"]);
  assert.equal((await view()).groupBy, "line");
  assert.ok(await hasFocus("#group-by"));

  await tabTo("#lanes", SHIFT);
  await browser.press("m");
  assert.deepEqual((await view()).flags, [selected.start, selected.end]);
  assert.match(await browser.text("#status"), /Between the flags/);

  await goBack();
  assert.ok(await hasFocus("#verdict button"));
  assert.ok(await browser.run(() => document.activeElement.getBoundingClientRect().top >= 0));
});

test("a slow kernel leads to its Python line, and a box to the time that it loses", async () => {
  await browser.open("pipeline/report.html");
  await tabTo("#verdict button");
  await browser.press("Enter");
  const { selected } = await view();
  assert.equal(selected.rank, 5);

  await pressAll(["0", "Escape", "b"]);
  await tabTo("#totals tr");
  const names = await browser.texts("#totals td:first-child");
  const index = names.findIndex((name) => name === `compute ${selected.name}`);
  await pressAll(Array(index).fill("ArrowDown"));
  const [, own, , peers] = await browser.run(() => [...document.activeElement.cells].slice(1).map((cell) => Number(cell.dataset.value)));
  assert.ok(Math.abs(own / peers - 2) < 0.2, `the fault doubles the time: ${own} for ${peers}`);

  await pressAll(["Enter", "n"]);
  assert.equal((await view()).selected.name, selected.name);
  const site = await browser.run(() => tracepipe.view.selected.site);
  do await tabTo("#detail [role=link]");
  while ((await browser.run(() => document.activeElement.textContent)) !== site);
  await browser.press("Enter");
  assert.equal((await view()).selected.name, site);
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
    do await browser.press("PageUp");
    while ((await cursorLane()) !== ids[0]);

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
  do await browser.press("PageDown");
  while ((await cursorLane()) !== "5.python0");

  const unfolded = await rows("5.python0");
  assert.ok(unfolded > 1);
  await browser.press("c");
  assert.equal(await rows("5.python0"), 1);

  const before = await view();
  await browser.press("ArrowRight");
  assert.notDeepEqual((await view()).selected, before.selected);
  await browser.press("ArrowLeft");
  assert.deepEqual((await view()).selected, before.selected);

  await browser.type("cp");
  assert.equal(await rows("5.python0"), unfolded);
  assert.equal((await laneIds())[0], "5.python0");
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
    await tabTo(`${menu} summary`, SHIFT);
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
