// The sections beside the timeline. report.bats makes the pages.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { SHIFT } from "./browser.mjs";
import { records, suite } from "./suite.mjs";

const { browser, test } = await suite();

function sectionIds() {
  return browser.run(() => [...document.querySelectorAll("section")].map((section) => section.id));
}

/** The numbers of a heat map, by the label of their row. */
async function gridOf(id) {
  const rows = await browser.run((id) => [...document.querySelectorAll(`#${id} .grid tr`)].map((row) => [...row.cells].map((cell) => cell.textContent.trim())), id);
  return new Map(rows.map(([label, ...cells]) => [label.replace("▶ ", ""), cells.map((cell) => Number(cell.replace("▶ ", "")))]));
}

test("each job gets the sections that it has data for, and its own title", async () => {
  await browser.open("ascend/report.html");
  const ids = await sectionIds();
  for (const id of ["verdict", "timeline", "path", "time", "heat", "collectives", "waits", "groups", "links", "tiers", "follows", "kernels", "overlap", "gap"])
    assert.ok(ids.includes(id), id);
  assert.equal(await browser.run(() => document.title), "ascend.job");

  await browser.open("ranked/report.html");
  assert.deepEqual(await sectionIds(), ["tiers", "follows"]);
  assert.match(await browser.text("#tiers .hint"), /its ends may still differ/);
});

test("tables are searched and sorted", async () => {
  await browser.open("ascend/report.html");
  const names = () => browser.texts("#kernels tbody tr:not([hidden]) td:first-child");
  await browser.click("#kernels input");
  await browser.type("GEMM ");
  assert.deepEqual(await names(), ["gemm_tn", "gemm_nt"]);
  await browser.click("#kernels th");
  assert.deepEqual(await names(), ["gemm_nt", "gemm_tn"]);

  await browser.click("#kernels input");
  await browser.type("zzz");
  assert.equal(await browser.text("#kernels output"), "No match");
  assert.match(await browser.text("#overlap .legend"), /bubble: receiving/);
});

test("a pipeline has a map of its stages", async () => {
  await browser.open("pipeline/report.html");
  assert.deepEqual([...(await gridOf("stages")).keys()], ["replica", "stage 0", "stage 1"]);
  const hottest = await browser.run(() => [...document.querySelectorAll("#stages td")].sort((a, b) => b.style.getPropertyValue("--heat") - a.style.getPropertyValue("--heat"))[0].dataset.rank);
  assert.equal(hottest, "5");
  assert.ok((await browser.texts("#follows tspan")).some((text) => /times as long/.test(text)));
});

test("with more named ranks than rows, the timeline holds them all", async () => {
  await browser.open("many/report.html");
  const named = records("many/rank_summary.ndjson").filter((rank) => rank.named).map(({ rank }) => rank);
  assert.ok(named.length > 20, `${named.length} named`);

  const held = await browser.run(() => [...tracepipe.scene.ranks.keys()]);
  assert.deepEqual(named.filter((rank) => !held.includes(rank)), []);
});

/** The row and the column of the heat map's cell that has the focus. */
function focusedCell() {
  return browser.run(() => [document.activeElement.parentElement.rowIndex, document.activeElement.cellIndex]);
}

test("a heat map is one Tab stop, with the arrow keys inside", async () => {
  await browser.open("many/report.html");
  const stops = await browser.run(() => [...document.querySelectorAll(".grid")].map((grid) => grid.querySelectorAll('[tabindex="0"]').length));
  assert.deepEqual(new Set(stops), new Set([1]));

  await browser.run(() => document.querySelector('#heat td[tabindex="0"]').focus());
  for (const key of ["ArrowUp", "ArrowLeft", "ArrowDown", "ArrowDown", "ArrowRight"]) await browser.press(key);
  assert.deepEqual(await focusedCell(), [3, 2]);
  await browser.press("End");
  assert.deepEqual(await focusedCell(), [3, 5]);

  await browser.press("Tab");
  assert.equal(await browser.run(() => document.activeElement.closest("#heat .grid")), null);
  await browser.press("Tab", SHIFT);
  assert.deepEqual(await focusedCell(), [3, 5]);

  const step = (await gridOf("heat")).get("step")[4];
  await browser.press("Enter");
  assert.equal(await browser.run(() => tracepipe.view.step), step);
});

test("a comparison leads the page, and a slower run gets no all-clear", async () => {
  await browser.open("against/report.html");
  const [comparison, largest] = records("against/differences.ndjson");
  assert.equal((await sectionIds())[0], "comparison");
  assert.equal(await browser.text("#comparison h3"), comparison.summary);
  assert.ok((await browser.text("#comparison tbody td")).startsWith(largest.summary.slice(0, 40)));

  assert.ok((await browser.text("#verdict h3")).endsWith(records("against/job.ndjson")[0].headline));
  assert.deepEqual(await browser.texts("#verdict .healthy"), []);
});

test("efficiency is a roofline, and memory a curve with what is live at its peak", async () => {
  await browser.open("resources.html");
  assert.deepEqual(await browser.texts("#efficiency .dot"), ["aten::mm bf16 [[8,64]]: 50 TFLOP/s, 2.00 ms in all on rank 0"]);
  const [dot, roof] = await browser.run(() => [".dot", ".roof"].map((shape) => document.querySelector(shape).getBBox().y));
  assert.ok(dot > roof, "the dot lies below the roof");

  await browser.click("#efficiency .dot");
  assert.equal(await browser.run(() => tracepipe.view.selected.op || tracepipe.view.selected.name), "aten::mm");

  assert.equal((await browser.texts("#memory .curve")).length, 1);
  assert.deepEqual((await browser.texts("#memory tbody td")).slice(0, 3), ["aten::empty", "2.00 GB", "4"]);
});

test("long names that differ late still differ in the table", async () => {
  await browser.open("names.html");
  const names = await browser.texts("#kernels tbody td:first-child");
  assert.equal(new Set(names).size, 4);
  assert.ok(names.every((name) => name.length < 150));
});

test("in a narrow window no text shrinks, and the page does not scroll sideways", async () => {
  await browser.open("ascend/report.html", { width: 420 });
  const seen = await browser.run(() => ({
    lowest: Math.min(...[...document.querySelectorAll("svg text")].map((text) => text.getBoundingClientRect().height)),
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  }));
  assert.ok(seen.lowest >= 11 && seen.overflow <= 0, JSON.stringify(seen));
});

test("hostile names stay text", async () => {
  await browser.open("hostile/report.html");
  assert.equal(await browser.run(() => document.scripts.length + document.images.length), 2);
  await browser.click("#kernels tbody td");
  assert.ok((await browser.text("#detail")).includes(process.env.HOSTILE_NAME));
});

// What the command of each section must print: the fields of its table.
const MADE_BY = {
  verdict: /step/, timeline: /"ph":"X"/, path: /by +kind +name +dur +share/, time: /computing/, heat: /computing/,
  stages: /stage.*computing/, collectives: /op_name.*peer.*wait/, waits: /peer.*wait/, links: /bandwidth/,
  tiers: /tier +variant/, follows: /^digraph/, kernels: /name.*(count +total|calls)/, groups: /operation.*exposed/, opportunities: /omputing by class/, overlap: /overlapped.*bubble/,
  gap: /dur.*host.*frame/, comparison: /before +after +delta/, efficiency: /tflops/, memory: /bytes +count/,
  iteration: /iteration_time/, all_reduce: /start +end/, step_time: /step_start/, getnext: /start_time/,
  change: /median_before/, stability: /distance/,
};

test('every "Made by" command runs, and makes the data of its section', async () => {
  const pages = {
    "ascend/report.html": { PROFILES: "ascend.job" },
    "pipeline/report.html": { PROFILES: "pipeline.job" },
    "against/report.html": { PROFILES: "slower.job", OLD: "healthy.job" },
    "resources/report.html": { PROFILES: "resources.json" },
    "filters.html": { PROFILES: "slower.job", OLD: "healthy.job" },
    "marks.html": { PROFILES: "marks.ndjson" },
    "ranking.html": { FILE: "log.csv" },
  };
  const done = new Set();
  const untried = new Set(Object.keys(MADE_BY));

  for (const [page, inputs] of Object.entries(pages)) {
    await browser.open(page);
    const sections = await browser.run(() => [...document.querySelectorAll("section")].map((section) => ({
      id: section.id,
      command: section.querySelector(".pipeline code").textContent,
      names: [...section.querySelectorAll("td:first-child")].map((cell) => cell.title || cell.textContent),
    })));

    for (const { id, command, names } of sections.filter(({ id, command }) => !done.has(id + command))) {
      const line = command.replace(/PROFILES|OLD|FILE/g, (word) => inputs[word]);
      const output = execFileSync("bash", ["-o", "pipefail", "-c", line], { encoding: "utf8", maxBuffer: 1 << 28 });
      assert.match(output.slice(0, 1e6), MADE_BY[id.replace("-runs", "")], `${id}: ${line}`);
      if (id === "kernels") assert.deepEqual(names.filter((name) => !output.includes(`${name.slice(0, 30)}${name.length < 30 ? " " : ""}`)), [], line);
      done.add(id + command);
      untried.delete(id);
    }
  }
  assert.deepEqual([...untried], []);
});
