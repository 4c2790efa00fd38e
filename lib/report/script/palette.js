// The timeline's colours, which are those of page.css, and their key.
import { element } from "./dom.js";

// By the name of the colour.
const COLOUR_MEANINGS = {
  compute: "computing of any class",
  "class-gemm": "GEMM",
  "class-attention": "attention",
  "class-convolution": "convolution",
  "class-normalization": "normalization",
  "class-elementwise": "elementwise",
  "class-reduction": "reduction",
  "class-indexing": "indexing",
  "class-layout": "layout",
  "class-other": "other kernel",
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

// At this luminance, black and white have the same contrast with a colour: 4.58.
const MIDDLE_LUMINANCE = 0.179;

/**
 * @param {CanvasRenderingContext2D} pen  gives back any opaque colour as #rrggbb
 * @returns {Palette}
 */
export function readPalette(pen) {
  const style = getComputedStyle(document.documentElement);
  /** @type {Palette} */
  const palette = { css: {}, rgb: {} };

  for (const name of [...Object.keys(COLOUR_MEANINGS), "ink", "faint", "paper", "card", "line", "alarm", "accent"]) {
    pen.fillStyle = style.getPropertyValue(`--${name}`).trim();
    const hex = String(pen.fillStyle);
    palette.css[name] = hex;
    palette.rgb[name] = [1, 3, 5].map((index) => parseInt(hex.slice(index, index + 2), 16));
  }
  return palette;
}

/**
 * The name of a span's colour.
 * @param {Span} span
 */
export function colourOf({ kind, lane, workClass }) {
  if (lane.sort === "library") return "library";
  if (lane.sort === "plane" && kind !== "wait") return "comm";
  if (kind === "compute" && workClass) return `class-${workClass}`;
  return kind in COLOUR_MEANINGS ? kind : KIND_COLOURS[kind] ?? "other";
}

/**
 * As WCAG defines it, from 0 to 1.
 * @param {Rgb} colour
 */
function luminanceOf(colour) {
  const [red, green, blue] = colour.map((part) => (part <= 10 ? part / 3294.6 : ((part / 255 + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/**
 * Black or white, whichever is easier to read on a colour that lies over the paper.
 * @param {Palette} palette @param {string} name @param {number} opacity
 */
export function inkOn({ rgb }, name, opacity) {
  const seen = rgb[name].map((part, index) => opacity * part + (1 - opacity) * rgb.paper[index]);
  return luminanceOf(seen) > MIDDLE_LUMINANCE ? "#000" : "#fff";
}

/** @param {string} background @param {string} meaning */
function swatch(background, meaning) {
  return element("span", { class: "swatch" }, element("i", { style: `--colour: ${background}` }), meaning);
}

/**
 * Only of the colours that the scene has.
 * @param {Scene} scene
 */
export function colourKey(scene) {
  const used = new Set();
  for (const lane of scene.lanes.values()) {
    if (lane.sort === "overlap") {
      used.add("compute").add("idle");
      continue;
    }

    for (const span of lane.spans) {
      used.add(colourOf(span));
      if (span.member?.wait) used.add("wait");
    }
  }

  const key = Object.entries(COLOUR_MEANINGS).filter(([name]) => used.has(name)).map(([name, meaning]) => swatch(`var(--${name})`, meaning));
  key.push(swatch("linear-gradient(to right, var(--faint), transparent)", "paler: part of the time"));
  return key.flatMap((item) => [item, " "]);
}
