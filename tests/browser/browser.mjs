// Drives headless Chromium through its DevTools pipe, with real input events. It opens only files.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const FLAGS = [
  "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
  "--disable-component-update", "--disable-sync", "--disable-smooth-scrolling", "--remote-debugging-pipe",
];

export const SHIFT = 8;
export const CTRL = 2;
const KEY_CODES = {
  Tab: 9, Enter: 13, Escape: 27, " ": 32, PageUp: 33, PageDown: 34, End: 35, Home: 36,
  ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40,
};

export class Browser {
  /** What the page threw, logged or asked of the network. */
  problems = [];

  #waiting = new Map();
  #lastId = 0;
  #onLoad = () => {};
  #process;
  #profile;
  #session;

  static async start() {
    const browser = new Browser();
    await browser.#connect();
    return browser;
  }

  async #connect() {
    this.#profile = mkdtempSync(join(tmpdir(), "tracepipe-browser-"));
    const asRoot = process.getuid() === 0 ? ["--no-sandbox"] : [];
    const flags = [...FLAGS, ...asRoot, `--user-data-dir=${this.#profile}`, "about:blank"];
    this.#process = spawn(process.env.CHROMIUM ?? "chromium", flags, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });

    let rest = "";
    this.#process.stdio[4].setEncoding("utf8").on("data", (text) => {
      const messages = (rest + text).split("\0");
      rest = messages.pop();
      for (const message of messages) this.#receive(JSON.parse(message));
    });

    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    this.#session = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    for (const domain of ["Page", "Runtime", "Log", "Network"]) await this.send(`${domain}.enable`);
  }

  #receive({ id, result, error, method, params }) {
    if (error) this.#waiting.get(id).reject(new Error(error.message));
    else if (id) this.#waiting.get(id).resolve(result);
    else if (method === "Page.loadEventFired") this.#onLoad();
    else if (method === "Runtime.exceptionThrown") this.problems.push(params.exceptionDetails.exception?.description);
    else if (method === "Runtime.consoleAPICalled") this.problems.push(`console: ${params.args[0]?.value}`);
    else if (method === "Log.entryAdded" && params.entry.level === "error") this.problems.push(params.entry.text);
    else if (method === "Network.requestWillBeSent" && /^(http|ws)/.test(params.request.url)) this.problems.push(params.request.url);
  }

  send(method, params = {}) {
    const id = ++this.#lastId;
    this.#process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.#session })}\0`);
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  async close() {
    this.#session = undefined;
    this.send("Browser.close");
    await once(this.#process, "exit");
    rmSync(this.#profile, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Runs a function in the page, and returns its result. */
  async run(action, ...values) {
    const expression = `(${action})(...${JSON.stringify(values)})`;
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true });
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  /** Waits until the page has drawn what it was asked to. */
  settle() {
    return this.run(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  }

  async #navigate(url) {
    const loaded = new Promise((done) => (this.#onLoad = done));
    await this.send("Page.navigate", { url });
    await loaded;
  }

  async open(file, { fragment = "", width = 1280, height = 800, dark = false } = {}) {
    await this.send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: dark ? "dark" : "light" }] });
    await this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
    await this.#navigate("about:blank");
    await this.#navigate(pathToFileURL(resolve(file)) + fragment);
    await this.settle();
  }

  text(selector) {
    return this.run((selector) => document.querySelector(selector).textContent, selector);
  }

  texts(selector) {
    return this.run((selector) => [...document.querySelectorAll(selector)].map((found) => found.textContent.trim()), selector);
  }

  #mouse(type, { x, y }, more) {
    return this.send("Input.dispatchMouseEvent", { type, x, y, ...more });
  }

  async point(at) {
    await this.#mouse("mouseMoved", at);
    await this.settle();
  }

  /** `target` is a point of the window, or a selector, whose element is scrolled to first. */
  async click(target) {
    const at = typeof target === "string" ? await this.#middleOf(target) : target;
    await this.drag(at, at);
  }

  async #middleOf(selector) {
    // Twice, since a table is laid out only once it has come into sight.
    for (let i = 0; i < 2; i++) {
      await this.run((selector) => document.querySelector(selector).scrollIntoView({ block: "nearest" }), selector);
      await this.settle();
    }

    return this.run((selector) => {
      const { x, y, width, height } = document.querySelector(selector).getBoundingClientRect();
      return { x: x + width / 2, y: y + height / 2 };
    }, selector);
  }

  async drag(from, to, modifiers = 0) {
    const held = { button: "left", buttons: 1, modifiers };
    await this.#mouse("mouseMoved", from);
    await this.#mouse("mousePressed", from, { ...held, clickCount: 1 });
    if (to !== from) await this.#mouse("mouseMoved", to, held);
    await this.#mouse("mouseReleased", to, { ...held, buttons: 0, clickCount: 1 });
    await this.settle();
  }

  async wheel(at, deltaY, modifiers = 0) {
    await this.#mouse("mouseWheel", at, { deltaX: 0, deltaY, modifiers });
    await this.settle();
    await this.settle();
  }

  async #stroke(key, modifiers) {
    const event = { key, modifiers, windowsVirtualKeyCode: KEY_CODES[key] };
    // Enter activates a button only if it comes with its character.
    const text = key.length === 1 ? key : { Enter: "\r" }[key];
    await this.send("Input.dispatchKeyEvent", { type: "keyDown", text, ...event });
    await this.send("Input.dispatchKeyEvent", { type: "keyUp", ...event });
  }

  async press(key, modifiers = 0) {
    await this.#stroke(key, modifiers);
    await this.settle();
  }

  async type(text) {
    for (const key of text) await this.#stroke(key, 0);
    await this.settle();
  }

  /** A PNG file's bytes, of the window or of a part of the page. */
  async screenshot(clip) {
    const { data } = await this.send("Page.captureScreenshot", clip && { clip: { scale: 1, ...clip }, captureBeyondViewport: true });
    return Buffer.from(data, "base64");
  }
}
