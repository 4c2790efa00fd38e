// The timeline, driven as a person would. report.bats makes the pages.
import assert from "node:assert/strict";
import { CTRL, SHIFT } from "./browser.mjs";
import { records, suite } from "./suite.mjs";
import { timelineIn } from "./timeline.mjs";

const { browser, test } = await suite();
const { openTimeline, view, laneIds, pointAt, pixelsOf } = timelineIn(browser);

// Made by hand in report.bats, so that every figure is known.
const KNOWN = "known.html";

/** Whether the canvas has this colour of the style sheet at a point of the window. */
function hasColour(point, name) {
  return browser.run(({ x, y }, name) => {
    const canvas = document.querySelector("canvas");
    const corner = canvas.getBoundingClientRect();
    const [red, green, blue] = canvas.getContext("2d").getImageData(x - corner.x, y - corner.y + 6, 1, 1).data;
    const found = `#${[red, green, blue].map((part) => part.toString(16).padStart(2, "0")).join("")}`;
    return found === getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
  }, point, name);
}

async function fragment() {
  await new Promise((done) => setTimeout(done, 300));
  return browser.run(() => location.hash);
}

test("steps and ranks can be chosen", async () => {
  await openTimeline("pipeline/report.html");
  const [job] = records("pipeline/job.ndjson");
  const stages = new Map(records("pipeline/rank_summary.ndjson").map(({ rank, stage }) => [rank, stage]));
  assert.deepEqual((await view()).ranks, [5, job.peer_rank]);
  assert.equal(stages.get(job.peer_rank), stages.get(5));

  await browser.click("#ranks summary");
  await browser.click("#rank-list input[value='0']");
  assert.ok((await laneIds()).includes("0.device0"));
  await browser.click("#all-ranks");
  assert.equal((await view()).ranks.length, 8);
  await browser.click("#path-ranks");
  assert.ok((await laneIds()).includes("5.path"));

  await browser.run(() => document.querySelector("#step").focus());
  await browser.press("End");
  const last = await view();
  assert.equal(last.step, Math.max(...records("pipeline/rank_step.ndjson").map(({ step }) => step)));

  await browser.run(() => document.querySelector("#lanes").focus());
  await browser.press("[");
  assert.equal((await view()).step, last.step - 1);
  assert.ok((await view()).start < last.start);
});

test("options choose the ranks and steps that the page holds", async () => {
  await openTimeline("chosen/report.html");
  assert.deepEqual(await browser.run(() => [[...tracepipe.scene.ranks.keys()], tracepipe.scene.steps.length]), [[0, 2, 3], 1]);
});

test("W, A, S, D, the wheel and dragging zoom and pan", async () => {
  await openTimeline(KNOWN);
  await browser.point(await pointAt("0.device0", 2000));
  const first = await view();

  await browser.press("w");
  const zoomed = await view();
  assert.ok(zoomed.length < first.length);
  assert.ok(Math.abs((2000 - zoomed.start) / zoomed.length - (2000 - first.start) / first.length) < 0.01, "the time under the pointer stays");

  await browser.press("d");
  assert.ok((await view()).start > zoomed.start);
  await browser.type("as");
  assert.ok(Math.abs((await view()).start - first.start) < 1 && Math.abs((await view()).end - first.end) < 1);

  await browser.wheel(await pointAt("0.device0", 5000), -250, CTRL);
  const wheeled = await view();
  assert.ok(Math.abs(wheeled.length - first.length / 2) < 1);
  await browser.drag(await pointAt("0.device0", 5000), await pointAt("0.device0", 4000));
  assert.ok(Math.abs((await view()).start - wheeled.start - 1000) < 20);
});

test("a selection outlives a drag, pointing still works, and zooming follows it", async () => {
  await openTimeline(KNOWN);
  await browser.click(await pointAt("0.device0", 1500));
  await browser.drag(await pointAt("0.device0", 5000), await pointAt("0.device0", 4500));
  assert.equal((await view()).selected.name, "gemm");

  await browser.point(await pointAt("1.device0", 7000));
  assert.match(await browser.text("#tip"), /^relu\n2.00 µs/);

  for (let i = 0; i < 3; i++) await browser.click("#zoom-in");
  const { start, end } = await view();
  assert.ok(Math.abs((start + end) / 2 - 2000) < 1 && end - start < 2000);
});

test("a kernel leads to its own operator and line, even off screen and past a queue", async () => {
  await openTimeline(KNOWN, { fragment: "#timeline?time=2500,5000" });
  await browser.click(await pointAt("0.device0", 3500));
  const detail = await browser.text("#detail");
  assert.match(detail, /Launchedrecorded 7 ns after it began/);
  assert.doesNotMatch(detail, /-\d/);

  await browser.click("#detail dd u");
  assert.deepEqual((await view()).selected, { name: "aten::relu", rank: 0, start: 400, end: 600 });
  await browser.click("#detail dd u");
  assert.equal((await view()).selected.name, "train.py(7): step");
});

test("lanes are pinned to the top, and stay there", async () => {
  await openTimeline("ascend/report.html");
  const [first, second] = (await view()).ranks;
  await browser.click(await pointAt(`${second}.device0`));
  await browser.click(await pointAt(`${first}.device0`));
  assert.deepEqual((await laneIds()).slice(0, 2), [`${second}.device0`, `${first}.device0`]);

  const pinned = await pointAt(`${first}.device0`);
  await browser.wheel({ x: 600, y: 400 }, 100);
  assert.ok(await browser.run(() => document.querySelector("#lanes").scrollTop > 0));
  assert.deepEqual(await pointAt(`${first}.device0`), pinned);

  await browser.click(pinned);
  assert.deepEqual((await view()).pins, [`${second}.device0`]);
});

test("flags give the time between them", async () => {
  await openTimeline(KNOWN);
  await browser.click(await pointAt(null, 2000));
  await browser.click(await pointAt(null, 6000));
  assert.match(await browser.text("#status"), /Between the flags: (3.99|4.00|4.01) µs/);

  await browser.click(await pointAt(null, 2000));
  assert.equal((await view()).flags.length, 1);
  await browser.press("Escape");
  await browser.click(await pointAt("1.device0", 2000));
  await browser.press("m");
  assert.match(await browser.text("#status"), /Between the flags: 5.00 µs/);
});

test("a box gives counts and totals, rank beside rank, with the differences", async () => {
  await openTimeline(KNOWN);
  await browser.drag(await pointAt("0.device0", 500), await pointAt("0.device0", 8500), SHIFT);
  assert.deepEqual(await browser.texts("#totals td"), [
    ...["compute gemm", "1 ×", "2.00 µs", "1 ×", "5.00 µs", "−3.00 µs"],
    ...["compute relu", "1 ×", "1.00 µs", "1 ×", "2.00 µs", "−1.00 µs"],
  ]);

  await browser.run(() => document.querySelector("#group-by").focus());
  await browser.press("ArrowDown");
  assert.equal(await browser.text("#totals td"), "compute aten::mm");

  await browser.click("#box-mode");
  await browser.drag(await pointAt("0.comm0", 500), await pointAt("0.comm0", 9050));
  assert.deepEqual((await view()).box.keys, ["comm0"]);
});

test("a box compares the same work, whatever streams the ranks run it on", async () => {
  await openTimeline("streams.html", { fragment: "#timeline?step=1&ranks=0,1" });
  for (const lane of ["0.device0", "0.device1", "1.device2"]) {
    await browser.drag(await pointAt(lane, 100), await pointAt(lane, 8900), SHIFT);
    assert.deepEqual(await browser.texts("#totals td"), [
      ...["compute gemm", "1 ×", "2.00 µs", "2 ×", "5.00 µs", "−3.00 µs"],
      ...["compute fill", "1 ×", "500 ns", "1 ×", "400 ns", "+100 ns"],
    ]);
  }

  await openTimeline("streams.html", { fragment: "#timeline?step=1&ranks=1" });
  await browser.drag(await pointAt("1.device2", 100), await pointAt("1.device2", 8900), SHIFT);
  assert.deepEqual(await browser.texts("#totals td"), ["compute gemm", "1 ×", "2.00 µs"], "one rank's streams can be told apart");
});

test("a box counts a recursive call's time once, and no step that the page lacks of a rank", async () => {
  await openTimeline("streams.html", { fragment: "#timeline?ranks=0&box=950,5500,python0" });
  assert.deepEqual(await browser.texts("#totals td"), ["python net.py(1): call", "2 ×", "4.00 µs"]);

  await openTimeline("streams.html", { fragment: "#timeline?ranks=0,1&box=9000,12000,device0" });
  assert.deepEqual(await browser.texts("#totals td"), ["compute gemm", "1 ×", "1.00 µs"]);
  assert.match(await browser.text("#detail p"), /Rank 1 is not counted/);

  await openTimeline("streams.html", { fragment: "#timeline?ranks=0,1&box=0,12000,device0" });
  assert.equal(await browser.text("#totals td:last-child"), "−3.00 µs");
  assert.match(await browser.text("#detail p"), /Step 2 is not counted/);
});

test("a box takes a method of an object at another address for the same", async () => {
  await openTimeline("streams.html", { fragment: "#timeline?ranks=0,1&box=0,950,python0,library0" });
  assert.deepEqual((await browser.texts("#totals td")).slice(1), ["1 ×", "800 ns", "1 ×", "700 ns", "+100 ns"]);
  await browser.click("#totals td");
  assert.equal(await browser.text("#found"), "2 found");
});

test("a box gives no difference that comes from the spans that the page leaves out", async () => {
  await openTimeline("uneven/report.html", { fragment: "#timeline?ranks=0,1&box=0,4000000,device0" });
  assert.deepEqual(await browser.texts("#totals td:is(:first-child, :last-child)"), ["compute gemm", "−1.00 ms", "compute short", "?"]);
});

test("with three ranks in a narrow window, the box's table shows its names and all its numbers", async () => {
  await openTimeline("pipeline/report.html", { fragment: "#timeline?ranks=5,4,6", width: 800 });
  await browser.run(() => document.querySelector("#lanes").focus());
  await browser.press("b");

  const [name, hidden] = await browser.run(() => {
    const detail = document.querySelector("#detail");
    return [detail.querySelector("td").offsetWidth, detail.scrollWidth - detail.clientWidth];
  });
  assert.ok(name >= 180, `the names have ${name} px`);
  assert.equal(hidden, 0);
});

/** The red, green and blue of a colour of the style sheet. */
function rgbOf(name) {
  return browser.run((name) => {
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = `var(--${name})`;
    return getComputedStyle(probe).color.match(/\d+/g).map(Number);
  }, name);
}

/** How far a lane's pixels over the whole step are from the paper's colour to this one, from 0 to 1. */
async function inkShare(laneId, colour) {
  const [[paper], [full]] = [await rgbOf("paper"), await rgbOf(colour)];
  const { start, end } = await browser.run(() => tracepipe.scene.extent);
  const pixels = await pixelsOf(laneId, start, end, 1);
  return pixels.reduce((sum, [red]) => sum + (red - paper) / (full - paper), 0) / pixels.length;
}

test("a lane has as much ink as its spans have time, however short they are", async () => {
  for (const [job, dark] of [["busy", false], ["busy", true], ["thinned", false]]) {
    await openTimeline(`${job}/report.html`, { dark });
    const [{ idle: free, wall }] = records(`${job}/rank_step.ndjson`);
    const idle = free / wall;
    if (job === "busy") assert.ok(Math.abs(idle - 0.1) < 0.001);

    const lanes = [["0.free", "idle", idle], ["0.computing", "compute", 1 - idle]];
    if (job === "busy") lanes.push(["0.device0", "class-gemm", 1 - idle]);
    for (const [lane, colour, truth] of lanes) {
      const share = await inkShare(lane, colour);
      assert.ok(Math.abs(share - truth) < 0.02, `${job}, ${lane}: ${share} for ${truth}`);
    }
  }
});

test("kernels have the colour of their class, and the key names just those there are", async () => {
  await openTimeline(KNOWN);
  assert.ok(await hasColour(await pointAt("0.device0", 2500), "class-gemm"));
  assert.ok(await hasColour(await pointAt("0.device0", 3800), "class-elementwise"));

  const key = await browser.texts("#colours .swatch");
  assert.ok(key.includes("GEMM") && key.includes("elementwise") && !key.includes("attention"));
});

/** As WCAG defines it, between the lightest and the darkest. */
function contrastIn(pixels) {
  const linear = (part) => (part <= 10 ? part / 3294.6 : ((part / 255 + 0.055) / 1.055) ** 2.4);
  const luminances = pixels.map(([red, green, blue]) => 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue));
  return (Math.max(...luminances) + 0.05) / (Math.min(...luminances) + 0.05);
}

test("labels can be read under a search, in light and dark", async () => {
  for (const dark of [false, true]) {
    await openTimeline(KNOWN, { fragment: "#timeline?find=relu", dark });
    for (const [lane, start] of [["0.device0", 1000], ["0.device0", 3000], ["0.comm0", 4000], ["0.python0", 0]]) {
      const contrast = contrastIn(await pixelsOf(lane, start + 20, start + 600, 8));
      assert.ok(contrast >= 4.5, `${lane} at ${start}: ${contrast}`);
    }
  }
});

test("the timeline is as tall as its lanes, and no taller than the window", async () => {
  const heights = () => browser.run(() => [tracepipe.layout.height, tracepipe.layout.total, document.querySelector("#viewer").offsetHeight]);

  await openTimeline(KNOWN, { height: 2400 });
  const [shown, total, whole] = await heights();
  assert.equal(shown, total);
  assert.ok(whole < total + 320);

  await openTimeline("pipeline/report.html", { fragment: "#timeline?ranks=0,1,2,3,4,5,6,7", height: 700 });
  const [part, all, cut] = await heights();
  assert.ok(part < all && cut <= 700);
});

test("pinned lanes leave room for the others, and all of them can be scrolled to", async () => {
  await openTimeline("pipeline/report.html", { fragment: "#timeline?ranks=0,1,2,3,4,5,6,7" });
  const pins = (await laneIds()).slice(0, 50);
  await openTimeline("pipeline/report.html", { fragment: `#timeline?ranks=0,1,2,3,4,5,6,7&pins=${pins}` });

  const seen = new Set();
  for (let turn = 0; turn < 30; turn++) {
    const ids = await browser.run(() => {
      const { strips, fixed, height } = tracepipe.layout;
      document.querySelector("#lanes").scrollTop += 150;
      return strips.filter((strip) => strip.fixed || (strip.top >= fixed && strip.top < height)).flatMap((strip) => strip.lane?.id ?? []);
    });
    for (const id of ids) seen.add(id);
    await browser.settle();
  }
  assert.deepEqual([...seen], await laneIds());
});

test("a collective shows on every member, as waiting and transfer", async () => {
  await openTimeline(KNOWN);
  await browser.click(await pointAt("0.comm0", 6000));
  assert.deepEqual(await browser.texts("#members .bar > :last-child"), ["waiting 4.00 µs, transfer 1.00 µs", "waiting 0 ns, transfer 1.00 µs"]);
  assert.match(await browser.text("#members p"), /All 2 members. The longest wait was for rank 1/);

  await browser.press("Escape");
  assert.ok(await hasColour(await pointAt("0.comm0", 6000), "wait"));
  assert.ok(await hasColour(await pointAt("0.comm0", 8500), "comm"));
});

test("there are lanes for overlap, frequency, planes, memory and the path, and a colour key", async () => {
  await openTimeline(KNOWN);
  assert.ok(await hasColour(await pointAt("0.computing", 2000), "compute"));
  assert.ok(await hasColour(await pointAt("0.communication", 6000), "comm"));
  assert.ok(await hasColour(await pointAt("0.free", 500), "idle"));
  await browser.point(await pointAt("0.allocated", 6000));
  assert.equal(await browser.text("#tip"), "Memory, allocated: 3.00 GB");
  assert.ok((await browser.texts("#colours .swatch")).includes("waiting for a rank"));

  await openTimeline("ascend/report.html");
  const [rank] = (await view()).ranks;
  const ids = await laneIds();
  for (const id of ["path", `${rank}.path`, `${rank}.frequency`, `${rank}.plane0`, `${rank}.python0`]) assert.ok(ids.includes(id), id);
  assert.ok(await browser.run(() => [...tracepipe.scene.lanes.values()].some((lane) => lane.spans.some((span) => span.kind === "wait"))));
});

test("the critical path says which rank it is on", async () => {
  await openTimeline("pipeline/report.html");
  const labels = await browser.run(async () => {
    const drawn = [];
    const { fillText } = CanvasRenderingContext2D.prototype;
    const { top, height } = tracepipe.layout.strips[0];
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y, ...more) {
      if (y > top + height / 2 && y < top + height) drawn.push({ text, x });
      fillText.call(this, text, x, y, ...more);
    };
    tracepipe.changed();
    await new Promise(requestAnimationFrame);

    const { layout: { left, width }, view: { time }, scene } = tracepipe;
    const rankAt = (x) => scene.path.spans.find(({ end }) => end > time.start + ((x - left) * (time.end - time.start)) / (width - left)).pathRank;
    return drawn.map(({ text, x }) => [Number(text.replace("rank ", "")), rankAt(x)]);
  });
  assert.ok(labels.some(([said]) => said === 5) && labels.some(([said]) => said !== 5));
  for (const [said, rank] of labels) assert.equal(said, rank);
});

test("the search finds names, shapes, lines and several words, steps through them, and says when there is none", async () => {
  await openTimeline(KNOWN);
  await browser.point(await pointAt("0.free", 500));
  const answers = [];
  for (const query of ["GEMM ", "[8, 64]", "model.py(3)", "forward  relu", "gemm relu"]) {
    await browser.press("/");
    await browser.run(() => document.querySelector("#find").select());
    await browser.type(query);
    answers.push(await browser.text("#found"));
    await browser.run(() => document.querySelector("#lanes").focus());
  }
  assert.deepEqual(answers, ["2 found", "2 found", "1 found", "1 found", "No match"]);

  await browser.run(() => document.querySelector("#find").select());
  await browser.type("gemm");
  await browser.press("Enter");
  await browser.click("#next-match");
  assert.equal(await browser.text("#found"), "2 of 2");
  await browser.press("N", SHIFT);
  assert.equal(await browser.text("#found"), "1 of 2");
});

test("a link shows the view again, and a damaged one does no harm", async () => {
  await openTimeline(KNOWN);
  await browser.click(await pointAt("1.device0", 2000));
  await browser.type("mpf/re lu&");
  const before = await view();

  await browser.open(KNOWN, { fragment: await fragment() });
  assert.deepEqual(await view(), before);
  assert.ok(await browser.run(() => Math.abs(document.querySelector("#viewer").getBoundingClientRect().top) < 20));

  await browser.open(KNOWN, { fragment: "#timeline?step=x&ranks=99&time=5,1&pins=a&flags=z&span=1,2,3&box=q&by=%" });
  assert.deepEqual((await view()).ranks, [0, 1]);
});

test("with kernels left out, the overlap lanes still give the true time, and the page says what is missing", async () => {
  await openTimeline("thinned/report.html");
  const computing = await browser.run(() =>
    tracepipe.scene.lanes.get("0.computing").spans.reduce((sum, span) => sum + (span.end - span.start) * span.fill, 0));
  const truth = records("thinned/rank_step.ndjson").reduce((sum, step) => sum + step.computing, 0);
  assert.ok(Math.abs(computing / truth - 1) < 0.02, `${computing} for ${truth}`);
  assert.match(await browser.text("#status"), /leaves out 14,000 spans/);
});

test("with 200,000 spans, a frame of panning draws by the lane and not by the span", async () => {
  await browser.open("large.html", { fragment: "#timeline?ranks=0,1,2,3" });
  const spans = await browser.run(() => [...tracepipe.scene.lanes.values()].filter((lane) => lane.sort === "device").flatMap((lane) => lane.spans).length);
  assert.equal(spans, 200000);

  await browser.run(() => {
    const pen = CanvasRenderingContext2D.prototype;
    window.drawingCalls = 0;
    for (const name of ["fillRect", "fillText", "drawImage"]) {
      const draw = pen[name];
      pen[name] = function (...args) {
        window.drawingCalls++;
        draw.apply(this, args);
      };
    }
    document.querySelector("#lanes").focus();
  });

  const keys = "wdadadadad";
  for (const key of keys) await browser.press(key);
  const inFrame = (await browser.run(() => window.drawingCalls)) / keys.length;
  assert.ok(inFrame > 0 && inFrame < 1000, `${inFrame} drawing calls in a frame`);
});
