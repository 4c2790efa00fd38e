// The pictures of opportunities, serving and hangs, measured on the screen against the records. results.bats makes the pages.
import assert from "node:assert/strict";
import { records, suite } from "./suite.mjs";

const { browser, test } = await suite();

function assertNear(got, wanted, what) {
  assert.ok(Math.abs(got - wanted) < 0.005, `${what}: ${got} is not ${wanted}`);
}

/** Where the last piece of each track starts and ends, as shares of the track; and its colour. */
function pieces(selector) {
  return browser.run((selector) => [...document.querySelectorAll(selector)].map((track) => {
    const whole = track.getBoundingClientRect();
    const { left, right } = track.lastElementChild.getBoundingClientRect();
    const colour = getComputedStyle(track.lastElementChild).getPropertyValue("--colour").trim();
    return { start: (left - whole.left) / whole.width, end: (right - whole.left) / whole.width, colour };
  }), selector);
}

test("each gain starts where the one before it ended, and the last ends at the job's figure", async () => {
  await browser.open("training/report.html");
  const [job] = records("training/job.ndjson");
  const gains = new Map(records("training/findings.ndjson").filter(({ gain }) => gain > 0).map(({ fix, gain }) => [fix, gain]));
  const bars = await pieces(".waterfall .track:has(.gain)");
  assert.ok(gains.size > 1 && bars.length === gains.size);

  let left = 1;
  for (const [i, fix] of [...gains.keys()].sort((a, b) => a - b).entries()) {
    assertNear(bars[i].end, left, `the end of fix ${fix}`);
    left -= gains.get(fix) / job.wall;
    assertNear(bars[i].start, left, `the start of fix ${fix}`);
  }

  assertNear((await pieces(".waterfall .track")).at(-1).end, left, "the last step");
  assertNear(left, (job.after_tuning ?? job.after_fixes) / job.wall, "the job's figure");
});

test("a class has its share and its colour, and the gauge has the MFU", async () => {
  await browser.open("training/report.html", { dark: true });
  const classes = records("training/kernel_time.ndjson").filter(({ by }) => by === "class");
  const bars = await pieces(".by-class .track");

  for (const [i, { name, share }] of classes.entries()) {
    assertNear(bars[i].end, share, name);
    assert.equal(bars[i].colour, await browser.run((name) => getComputedStyle(document.body).getPropertyValue(`--class-${name}`).trim(), name));
  }
  assert.equal(new Set(bars.map(({ colour }) => colour)).size, classes.length);

  await browser.open("resources/report.html");
  const ranks = records("resources/utilization.ndjson");
  assertNear((await pieces(".gauge"))[0].end, ranks.reduce((sum, { of_peak }) => sum + of_peak, 0) / ranks.length, "the MFU");
});

test("a server's dots lie where the axes' labels say", async () => {
  await browser.open("server/report.html");

  for (const [phase, field] of [["decode", "mean_requests"], ["prefill", "mean_tokens"]]) {
    const dots = await browser.run((phase) => {
      const svg = document.querySelector(`#serving .batch.${phase}`).ownerSVGElement;
      const valueOf = (label) => parseFloat(label.textContent) * ({ µs: 1e3, ms: 1e6, s: 1e9 }[label.textContent.split(" ")[1]] ?? 1);

      // A tick is a rule with its label after it.
      const ticks = [...svg.querySelectorAll(".rule")].map((rule) => ({ box: rule.getBBox(), value: valueOf(rule.nextElementSibling) }));
      const read = (at, axis, along) => ((at - axis[0].box[along]) / (axis.at(-1).box[along] - axis[0].box[along])) * axis.at(-1).value;
      const [xs, ys] = [ticks.filter(({ box }) => !box.width), ticks.filter(({ box }) => box.width)];

      return [...svg.querySelectorAll(`.${phase} circle`)].map(({ cx, cy }) => ({ batch: read(cx.baseVal.value, xs, "x"), time: read(cy.baseVal.value, ys, "y") }));
    }, phase);

    const rows = records("server/serving.ndjson").filter((row) => row.phase === phase);
    assert.ok(rows.length > 1 && dots.length === rows.length);
    for (const [i, row] of rows.entries()) {
      assertNear(dots[i].batch / row[field], 1, `${phase} ${i}: the batch`);
      assertNear(dots[i].time / row.median, 1, `${phase} ${i}: the time`);
    }
  }
});

test("in a hang, each rank is marked in the row behind the rank that it waits for", async () => {
  await browser.open("hang/report.html");
  const rows = await browser.run(() => {
    const ranksOf = (row) => {
      const strip = row.querySelector("svg").getBoundingClientRect();
      return [...row.querySelectorAll("rect")].map((cell) => Math.round(((cell.getBoundingClientRect().left - strip.left) / strip.width) * 32));
    };

    return [...document.querySelectorAll("#hang .set")].map((row) => {
      const ahead = row.parentElement.parentElement.closest("li")?.firstElementChild;
      return { ranks: ranksOf(row), ahead: ahead ? ranksOf(ahead) : [], text: row.textContent, border: getComputedStyle(row.firstChild).borderStyle };
    });
  });
  assert.deepEqual([rows[0].ranks, rows[0].border], [[21], "dashed"]);

  for (const { rank, waits_for } of records("hang/hang_wait.ndjson")) {
    const [row, other] = rows.filter(({ ranks }) => ranks.includes(rank));
    assert.equal(other, undefined);
    if (waits_for === null) assert.match(row.text, /no known rank/);
    else assert.ok(row.ahead.includes(waits_for) || (row.ranks.includes(waits_for) && /chain/.test(row.text)), `rank ${rank}`);
  }
});

test("the pictures fit a narrow window", async () => {
  for (const [page, id] of [["training", "opportunities"], ["server", "serving"], ["hang", "hang"]]) {
    await browser.open(`${page}/report.html`, { width: 800 });
    const tooWide = await browser.run((id) => [...document.querySelectorAll(`#${id}, #${id} .chart`)].filter((box) => box.scrollWidth > box.clientWidth).length, id);
    assert.equal(tooWide, 0, id);
  }
});

test("hostile text stays text in the pictures", async () => {
  await browser.open("hostile.html");
  assert.equal(await browser.run(() => document.querySelectorAll("main script, img").length), 0);

  // A table shows only the ends of a long text.
  for (const selector of [".waterfall", ".by-class", ".by-phase", "#serving table", "#hang .finding", ".wait-tree"])
    assert.ok((await browser.text(selector)).includes(process.env.HOSTILE_NAME.slice(0, 16)), selector);
});
