// A smoke test in a second browser. firefox.bats makes the pages.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { Firefox } from "./firefox.mjs";
import { records, suite } from "./suite.mjs";

const { browser, test } = await suite(Firefox);

const shownTime = () => browser.run(() => tracepipe.view.time.end - tracepipe.view.time.start);

test("a script's error is noticed", async () => {
  writeFileSync("broken.html", '<!DOCTYPE html><script type="module">noSuchFunction()</script>');
  await browser.open("broken.html");
  assert.match(browser.problems.splice(0).join(), /noSuchFunction/);
});

test("the page loads, and the timeline draws kernels in their class's colour", async () => {
  await browser.open("out/report.html");
  await browser.run(() => document.querySelector("#viewer").scrollIntoView());
  await browser.settle();

  const pixels = await browser.run(() => {
    const canvas = document.querySelector("#lanes canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const gemm = parseInt(getComputedStyle(document.body).getPropertyValue("--class-gemm").trim().slice(1), 16);

    let count = 0;
    for (let i = 0; i < data.length; i += 4) count += ((data[i] << 16) | (data[i + 1] << 8) | data[i + 2]) === gemm;
    return count;
  });
  assert.ok(pixels > 500, `${pixels} pixels have the colour of a GEMM`);
});

test("a finding's link selects a span of its rank", async () => {
  const [finding] = records("out/finding.ndjson");
  await browser.open("out/report.html");
  assert.equal(await browser.run(() => tracepipe.view.selected?.name), null);

  await browser.click("#verdict .finding button");
  const selected = await browser.run(() => ({ name: tracepipe.view.selected.name, rank: tracepipe.view.selected.lane.rank.number }));
  assert.equal(selected.rank, finding.rank);
  assert.ok(finding.site.endsWith(selected.name), `${selected.name} is not ${finding.site}`);
  assert.ok((await browser.run(() => document.querySelector("#detail").textContent)).includes(selected.name));
});

test("keys zoom in and out", async () => {
  await browser.open("out/report.html");
  await browser.run(() => document.querySelector("#lanes").focus());
  const whole = await shownTime();

  await browser.press("w");
  assert.ok((await shownTime()) < whole);
  await browser.press("0");
  assert.equal(await shownTime(), whole);
});

test("the pages of a server and of a hang have their pictures", async () => {
  for (const [page, picture] of [["server", "#serving circle"], ["hang", "#hang .culprits rect"]]) {
    await browser.open(`${page}/report.html`);
    assert.ok(await browser.run((picture) => document.querySelector(picture).getBoundingClientRect().width > 0, picture), page);
  }
});
