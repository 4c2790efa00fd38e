// What the files of tests share.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Browser } from "./browser.mjs";

export function records(file) {
  return readFileSync(file, "utf8").trim().split("\n").map((line) => JSON.parse(line));
}

/**
 * One browser, Chromium unless another driver is given, and tests that run in it in their order. Any error on a page fails its test.
 * A word on the command line picks the tests whose names hold it.
 */
export async function suite(driver = Browser) {
  const browser = await driver.start();
  const tests = [];

  async function runAll() {
    for (const { name, body } of tests.filter(({ name }) => name.includes(process.argv[2] ?? ""))) {
      try {
        await body();
        assert.deepEqual(browser.problems.splice(0), []);
        console.log(`passed: ${name}`);
      } catch (error) {
        console.log(`FAILED: ${name}\n${error.stack}`);
        process.exitCode = 1;
      }
    }
    await browser.close();
  }

  // The caller's module adds its tests before the timer fires.
  setTimeout(runAll);
  return { browser, test: (name, body) => tests.push({ name, body }) };
}
