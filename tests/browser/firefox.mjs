// Drives headless Firefox through WebDriver BiDi, on a loopback port that Firefox picks. It opens only files.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

// No updates, telemetry or other traffic of its own.
const PREFERENCES = {
  "app.normandy.enabled": false,
  "app.update.disabledForTesting": true,
  "browser.newtabpage.enabled": false,
  "browser.region.network.url": "",
  "browser.safebrowsing.downloads.enabled": false,
  "browser.safebrowsing.malware.enabled": false,
  "browser.safebrowsing.phishing.enabled": false,
  "browser.search.update": false,
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "datareporting.usage.uploadEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.getAddons.cache.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "extensions.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.trr.mode": 5,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.enabled": false,
};

// With this, Firefox ends sooner than connect to another machine.
const OFFLINE = { MOZ_DISABLE_NONLOCAL_CONNECTIONS: "1", MOZ_CRASHREPORTER_DISABLE: "1" };

/** The WebSocket frame (RFC 6455) of a text under 64 kB. A client must mask it. */
function frameOf(text) {
  const mask = randomBytes(4);
  const payload = Buffer.from(text).map((byte, i) => byte ^ mask[i % 4]);
  const length = payload.length < 126 ? [0x80 | payload.length] : [0x80 | 126, payload.length >> 8, payload.length & 0xff];
  return Buffer.concat([Buffer.from([0x81, ...length]), mask, payload]);
}

/** The first frame of what a server sent, and the bytes after it; null until it is whole. */
function splitFrame(bytes) {
  const start = { 126: 4, 127: 10 }[bytes[1]] ?? 2;
  if (bytes.length < start) return null;

  let length = bytes[1];
  if (start === 4) length = bytes.readUInt16BE(2);
  if (start === 10) length = Number(bytes.readBigUInt64BE(2));
  if (bytes.length < start + length) return null;

  return { isText: bytes[0] === 0x81, payload: bytes.subarray(start, start + length), rest: bytes.subarray(start + length) };
}

export class Firefox {
  /** What the page threw or logged. */
  problems = [];

  #waiting = new Map();
  #lastId = 0;
  #process;
  #profile;
  #socket;
  #context;

  static async start() {
    const firefox = new Firefox();
    await firefox.#connect(await firefox.#launch());
    return firefox;
  }

  /** Returns the port. */
  #launch() {
    this.#profile = mkdtempSync(join(tmpdir(), "tracepipe-firefox-"));
    const lines = Object.entries(PREFERENCES).map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`);
    writeFileSync(join(this.#profile, "user.js"), lines.join(""));

    const flags = ["--headless", "--no-remote", "--profile", this.#profile, "--remote-debugging-port", "0", "about:blank"];
    const env = { ...process.env, ...OFFLINE, HOME: this.#profile };
    this.#process = spawn(process.env.FIREFOX ?? "firefox-esr", flags, { env, stdio: ["ignore", "ignore", "pipe"] });
    process.on("exit", () => this.#process.kill());

    return new Promise((found, failed) => {
      let log = "";
      this.#process.on("error", failed).on("exit", () => failed(new Error(`Firefox has ended:\n${log}`)));
      this.#process.stderr.on("data", (text) => {
        const port = /BiDi listening on ws:\/\/127\.0\.0\.1:(\d+)\n/.exec((log += text))?.[1];
        if (port) found(port);
      });
    });
  }

  async #connect(port) {
    const key = randomBytes(16).toString("base64");
    const headers = { Connection: "Upgrade", Upgrade: "websocket", "Sec-WebSocket-Version": 13, "Sec-WebSocket-Key": key };
    [, this.#socket] = await once(request({ host: "127.0.0.1", port, path: "/session", headers }).end(), "upgrade");

    this.#socket.on("close", () => this.#waiting.forEach(({ reject }) => reject(new Error("Firefox has closed the connection"))));

    let bytes = Buffer.alloc(0);
    this.#socket.on("data", (more) => {
      bytes = Buffer.concat([bytes, more]);
      for (let frame; (frame = splitFrame(bytes)); bytes = frame.rest) if (frame.isText) this.#receive(JSON.parse(frame.payload));
    });

    await this.#send("session.new", { capabilities: {} });
    await this.#send("session.subscribe", { events: ["log.entryAdded"] });
    this.#context = (await this.#send("browsingContext.create", { type: "tab" })).context;
  }

  #receive({ id, result, error, message, method, params }) {
    if (error) this.#waiting.get(id).reject(new Error(message));
    else if (id) this.#waiting.get(id).resolve(result);
    else if (method === "log.entryAdded") this.problems.push(params.text);
  }

  #send(method, params) {
    if (this.#socket.destroyed) return Promise.reject(new Error("Firefox has closed the connection"));

    const id = ++this.#lastId;
    this.#socket.write(frameOf(JSON.stringify({ id, method, params })));
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  async close() {
    await Promise.all([this.#send("browser.close", {}), once(this.#process, "exit")]);
    this.#socket.destroy();
    rmSync(this.#profile, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Runs a function in the page, and returns its result. */
  async run(action, ...values) {
    const expression = `(async () => JSON.stringify((await (${action})(...${JSON.stringify(values)})) ?? null))()`;
    const { result, exceptionDetails } = await this.#send("script.evaluate", { expression, awaitPromise: true, target: { context: this.#context } });
    if (exceptionDetails) throw new Error(exceptionDetails.text);
    return JSON.parse(result.value);
  }

  /** Waits until the page has drawn what it was asked to. */
  settle() {
    return this.run(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  }

  async open(file) {
    const context = this.#context;
    await this.#send("browsingContext.setViewport", { context, viewport: { width: 1280, height: 800 } });
    for (const url of ["about:blank", pathToFileURL(resolve(file)).href])
      await this.#send("browsingContext.navigate", { context, url, wait: "complete" });
    await this.settle();
  }

  async #act(type, actions) {
    await this.#send("input.performActions", { context: this.#context, actions: [{ type, id: type, actions }] });
    await this.settle();
  }

  async click(selector) {
    // Twice, since a table is laid out only once it has come into sight.
    for (let i = 0; i < 2; i++) {
      await this.run((selector) => document.querySelector(selector).scrollIntoView({ block: "center" }), selector);
      await this.settle();
    }

    const middle = await this.run((selector) => {
      const { x, y, width, height } = document.querySelector(selector).getBoundingClientRect();
      return { x: Math.round(x + width / 2), y: Math.round(y + height / 2) };
    }, selector);
    await this.#act("pointer", [{ type: "pointerMove", ...middle }, { type: "pointerDown", button: 0 }, { type: "pointerUp", button: 0 }]);
  }

  /** `key` is a character. */
  press(key) {
    return this.#act("key", [{ type: "keyDown", value: key }, { type: "keyUp", value: key }]);
  }
}
