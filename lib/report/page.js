// @ts-check
// Search and sort for the tables, and the timeline. Users' text only ever goes into textContent.
"use strict";

/** @param {HTMLTableElement} table */
function makeSortable(table) {
  const body = table.tBodies[0];
  const heads = [...table.rows[0].cells];
  heads.forEach((head, column) => {
    /** @param {HTMLTableRowElement} row */
    const cell = (row) => row.cells[column];
    const sort = () => {
      const numbers = head.classList.contains("number");
      const sign = head.getAttribute("aria-sort") === "descending" || (!numbers && !head.hasAttribute("aria-sort")) ? 1 : -1;
      const rows = [...body.rows].sort((a, b) =>
        sign * (numbers ? Number(cell(a).dataset.value) - Number(cell(b).dataset.value) : String(cell(a).textContent).localeCompare(String(cell(b).textContent))));
      heads.forEach((other) => other.removeAttribute("aria-sort"));
      head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      body.append(...rows);
    };
    head.tabIndex = 0;
    head.addEventListener("click", sort);
    head.addEventListener("keydown", (event) => event.key === "Enter" && sort());
  });
}

/** @param {HTMLInputElement} input */
function makeSearch(input) {
  const rows = [...(input.closest("section")?.querySelectorAll("tbody tr") ?? [])];
  input.addEventListener("input", () => {
    const wanted = input.value.toLowerCase();
    for (const row of rows) row.toggleAttribute("hidden", !String(row.textContent).toLowerCase().includes(wanted));
  });
}

/** @param {number} ns @param {number} [digits] @returns {string} */
function time(ns, digits = 3) {
  const power = Math.min(3, Math.max(0, Math.floor(Math.log10(Math.abs(ns) || 1) / 3)));
  return `${Number((ns / 1000 ** power).toPrecision(digits))} ${["ns", "µs", "ms", "s"][power]}`;
}

/**
 * @typedef {{rank: string, lane: string, kind: string, name: string, ts: number, dur: number, issue: ?number, op: string, site: string, y: number}} Span
 * @typedef {{label: string, y: number, heading: boolean}} Row
 */

const LEFT = 170, WIDTH = 1000, LINE = 17, DEEPEST = 5;
const DEVICE = ["compute", "comm", "copy"];

/** Gives each span its place. The levels of a deep stack get thinner.
 * @param {Span[]} spans @returns {{rows: Row[], height: number}} */
function layOut(spans) {
  /** @type {Row[]} */
  const rows = [];
  /** @type {Map<string, Span[]>} */
  const lanes = new Map();
  for (const span of spans) {
    const key = JSON.stringify([span.rank, span.lane]);
    if (!lanes.has(key)) lanes.set(key, []);
    lanes.get(key)?.push(span);
  }
  let y = 24, rank = "";
  for (const lane of lanes.values()) {
    if (lane[0].rank !== rank) {
      rows.push({ label: (rank = lane[0].rank), y: y + 4, heading: true });
      y += LINE + 8;
    }
    /** @type {number[]} */
    const ends = [];
    for (const span of lane.sort((a, b) => a.ts - b.ts || b.dur - a.dur)) {
      const free = ends.findIndex((end) => end <= span.ts);
      span.y = free < 0 ? ends.length : free;
      ends[span.y] = span.ts + span.dur;
    }
    const pitch = ends.length > DEEPEST ? Math.max(2.5, (DEEPEST * LINE) / ends.length) : LINE;
    for (const span of lane) Object.assign(span, { y: y + span.y * pitch, height: pitch - 1 });
    rows.push({ label: lane[0].lane, y, heading: false });
    y += ends.length * pitch + 4;
  }
  return { rows, height: y + 4 };
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {string} [text] @returns {SVGElement} */
function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return element;
}

/** @param {string} text @param {number} room @returns {string} */
const fit = (text, room) => (text.length * 6.4 <= room ? text : `${text.slice(0, Math.max(0, room / 6.4 - 1))}…`);

class Timeline {
  /** @param {SVGSVGElement} svg @param {{texts: string[], length: number, spans: number[][]}} data */
  constructor(svg, { texts, length, spans }) {
    /** @type {(Span & {height?: number})[]} */
    this.spans = spans.map(([rank, lane, kind, name, ts, dur, issue, op, site]) => (
      { rank: texts[rank], lane: texts[lane], kind: texts[kind], name: texts[name], ts, dur, issue, op: texts[op], site: texts[site], y: 0 }));
    this.svg = svg;
    this.layout = layOut(this.spans);
    this.length = length;
    this.from = 0;
    this.width = length;
    this.wanted = "";
    /** @type {?Span} */
    this.chosen = null;
    svg.setAttribute("viewBox", `0 0 ${LEFT + WIDTH} ${this.layout.height}`);
  }

  /** @param {number} ts */
  x(ts) {
    return LEFT + Math.max(0, Math.min(WIDTH, ((ts - this.from) / this.width) * WIDTH));
  }

  /** @param {number} factor @param {number} [anchor] the share of the width that stays in place @param {number} [pan] in widths */
  zoom(factor, anchor = 0.5, pan = 0) {
    const width = Math.max(Math.min(100, this.length), Math.min(this.length, this.width * factor));
    this.from = Math.max(0, Math.min(this.length - width, this.from + (this.width - width) * anchor + pan * width));
    this.width = width;
    this.draw();
  }

  /** @returns {SVGElement[]} */
  frame() {
    const rough = this.width / 8, power = 10 ** Math.floor(Math.log10(rough));
    const step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
    const digits = Math.min(15, Math.ceil(Math.log10((this.from + this.width) / step)) + 2);
    const parts = [];
    for (let ts = Math.ceil(this.from / step) * step; ts < this.from + this.width * 0.95; ts += step) {
      parts.push(shape("path", { d: `M${this.x(ts)} 6V${this.layout.height}`, stroke: "currentColor", opacity: 0.13 }));
      parts.push(shape("text", { x: this.x(ts) + 3, y: 15 }, time(ts, digits)));
    }
    for (const { label, y, heading } of this.layout.rows) {
      if (heading) parts.push(shape("path", { d: `M0 ${y - 3}H${LEFT + WIDTH}`, stroke: "currentColor", opacity: 0.5 }));
      parts.push(shape("text", { x: heading ? 6 : 12, y: y + 12, "font-weight": heading ? "bold" : "normal" }, heading ? label : fit(label, LEFT - 14)));
    }
    return parts;
  }

  /** The way back from the chosen kernel: the host's spans that hold its issue. @returns {Span[]} */
  origins() {
    const { issue = null, rank = "" } = this.chosen ?? {};
    return issue === null ? [] : this.spans.filter((s) => s.rank === rank && !DEVICE.includes(s.kind) && s.ts <= issue && issue < s.ts + s.dur);
  }

  draw() {
    const parts = this.frame(), origins = this.origins();
    this.spans.forEach((span, index) => {
      if (span.ts + span.dur < this.from || span.ts > this.from + this.width) return;
      const x = this.x(span.ts), width = Math.max(this.x(span.ts + span.dur) - x, 0.8), device = DEVICE.includes(span.kind);
      const dim = span.name.toLowerCase().includes(this.wanted) ? "" : " dim", chosen = span === this.chosen || origins.includes(span) ? " chosen" : "";
      parts.push(shape("rect", { x, y: span.y, width, height: span.height ?? LINE, "data-span": index, class: (device || span.kind === "python" ? span.kind : "host") + dim + chosen }));
      if (width > 26 && (span.height ?? LINE) > 11) parts.push(shape("text", { x: x + 3, y: span.y + 12, "font-size": 11, class: (device ? "on-color" : "") + dim }, fit(span.name, width - 5)));
    });
    if (this.chosen && this.chosen.issue !== null && origins.length) {
      const y = Math.max(...origins.map((s) => s.y)) + LINE - 1;
      parts.push(shape("path", { d: `M${this.x(this.chosen.issue)} ${y}L${this.x(this.chosen.ts)} ${this.chosen.y}`, stroke: "currentColor", "stroke-width": 1.5, "stroke-dasharray": "4 2" }));
    }
    this.svg.replaceChildren(...parts);
  }
}

/** @param {Span} span @returns {string} */
function describe(span) {
  const lines = [span.name, `${span.kind}, ${time(span.dur)}, from ${time(span.ts, 6)}`];
  if (span.issue !== null) lines[1] += `, issued ${time(span.ts - span.issue)} earlier`;
  if (span.op || span.site) lines.push([span.op, span.site].filter(Boolean).map((text) => `← ${text}`).join("  "));
  return lines.join("\n");
}

/** @param {SVGSVGElement} svg @param {Element} detail @param {HTMLInputElement} find @param {Element} data */
function makeTimeline(svg, detail, find, data) {
  const timeline = new Timeline(svg, JSON.parse(String(data.textContent)));
  /** @param {MouseEvent} event */
  const place = (event) => (((event.clientX - svg.getBoundingClientRect().left) / svg.getBoundingClientRect().width) * (LEFT + WIDTH) - LEFT) / WIDTH;
  /** @param {Event} event */
  const spanAt = (event) => timeline.spans[Number(/** @type {Element} */ (event.target).getAttribute("data-span") ?? -1)];
  let grabbed = 0;
  svg.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.shiftKey) return;
    event.preventDefault();
    timeline.zoom(event.deltaY + event.deltaX < 0 ? 0.7 : 1 / 0.7, place(event));
  }, { passive: false });
  svg.addEventListener("pointerdown", (event) => {
    grabbed = place(event);
    timeline.chosen = spanAt(event) ?? null;
    if (timeline.chosen) detail.textContent = describe(timeline.chosen);
    timeline.draw();
  });
  svg.addEventListener("pointermove", (event) => {
    if (event.buttons) timeline.zoom(1, 0, grabbed - (grabbed = place(event)));
    else if (!timeline.chosen && spanAt(event)) detail.textContent = describe(spanAt(event));
  });
  for (const button of document.querySelectorAll("button[data-zoom]"))
    button.addEventListener("click", () => timeline.zoom(Number(button.getAttribute("data-zoom"))));
  find.addEventListener("input", () => {
    timeline.wanted = find.value.toLowerCase();
    timeline.draw();
  });
  timeline.draw();
}

document.querySelectorAll("table").forEach(makeSortable);
/** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("input.search")).forEach(makeSearch);
const [lanes, detail, finder, spans] = ["lanes", "detail", "find", "spans"].map((id) => document.getElementById(id));
if (lanes instanceof SVGSVGElement && detail && finder instanceof HTMLInputElement && spans) makeTimeline(lanes, detail, finder, spans);
