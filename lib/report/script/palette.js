// The timeline's colours, which are those of page.css, and their key.
import { element } from "./dom.js";

// By the name of the colour.
const COLOUR_MEANINGS = {
  compute: "computing",
  comm: "communication",
  wait: "waiting for a rank",
  copy: "copy",
  idle: "free",
  python: "Python",
  library: "library's Python",
  op: "operator, host",
  runtime: "runtime, queue",
  other: "other",
};

/** @type {Record<string, string>} */
const KIND_COLOURS = { queue: "runtime", host: "op" };

/** @typedef {Record<string, string>} Palette */

/** @returns {Palette} */
export function readPalette() {
  const style = getComputedStyle(document.documentElement);
  const names = [...Object.keys(COLOUR_MEANINGS), "ink", "faint", "paper", "card", "line", "alarm", "accent"];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
}

/**
 * The name of a span's colour.
 * @param {Span} span
 */
export function colourOf({ kind, lane }) {
  if (lane.sort === "library") return "library";
  if (lane.sort === "plane" && kind !== "wait") return "comm";
  return kind in COLOUR_MEANINGS ? kind : KIND_COLOURS[kind] ?? "other";
}

export function colourKey() {
  return Object.entries(COLOUR_MEANINGS).flatMap(([name, meaning]) => [
    element("span", { class: "swatch" }, element("i", { style: `--colour: var(--${name})` }), meaning),
    " ",
  ]);
}
