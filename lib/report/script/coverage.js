// A row of spans as a line of pixels. Each pixel mixes the colours of its spans by their time, and is as opaque as
// the share of its time that they cover. So many short spans look no larger than they are.
import { firstEndingAfter } from "./intervals.js";
import { colourOf } from "./palette.js";

// A pixel's sums: red, green and blue, each times its share, and the share.
const CHANNELS = 4;

/**
 * A row as plain arrays, which are many times quicker to go through than its spans.
 * @typedef {object} PackedRow
 * @property {Float64Array} starts
 * @property {Float64Array} waitEnds  where a collective's waiting ends; of other spans, the start
 * @property {Float64Array} ends
 * @property {Float32Array} fills
 * @property {Uint8Array} colours  indexes in `colourNames`
 * @property {string[]} colourNames  the first is that of waiting
 */

/** @type {WeakMap<Piece[], PackedRow>} */
const packedRows = new WeakMap();

/** @param {Piece[]} row @returns {PackedRow} */
function packRow(row) {
  const [starts, waitEnds, ends] = [0, 1, 2].map(() => new Float64Array(row.length));
  const fills = new Float32Array(row.length);
  const colours = new Uint8Array(row.length);
  const colourNames = ["wait"];

  row.forEach(({ start, end, span }, index) => {
    const name = colourOf(span);
    if (!colourNames.includes(name)) colourNames.push(name);

    starts[index] = start;
    waitEnds[index] = Math.min(Math.max(span.start + (span.member?.wait ?? 0), start), end);
    ends[index] = end;
    fills[index] = span.fill;
    colours[index] = colourNames.indexOf(name);
  });
  return { starts, waitEnds, ends, fills, colours, colourNames };
}

/** @param {Piece[]} row */
export function packed(row) {
  const known = packedRows.get(row) ?? packRow(row);
  packedRows.set(row, known);
  return known;
}

/**
 * @param {Float32Array} sums @param {number} left @param {number} right  in pixels, with their fractions
 * @param {Rgb} colour @param {number} fill
 */
function addStretch(sums, left, right, colour, fill) {
  const end = Math.min(right, sums.length / CHANNELS);

  for (let x = Math.max(Math.floor(left), 0); x < end; x++) {
    const share = (Math.min(end, x + 1) - Math.max(left, x)) * fill;
    sums[CHANNELS * x] += share * colour[0];
    sums[CHANNELS * x + 1] += share * colour[1];
    sums[CHANNELS * x + 2] += share * colour[2];
    sums[CHANNELS * x + 3] += share;
  }
}

/**
 * @param {Piece[]} row @param {Interval} time @param {number} width  in pixels @param {Palette} palette
 * @returns {ImageData} one pixel high
 */
export function coverageLine(row, time, width, palette) {
  const { starts, waitEnds, ends, fills, colours, colourNames } = packed(row);
  const rgb = colourNames.map((name) => palette.rgb[name]);
  const { start: from, end: until } = time;
  const scale = width / (until - from);

  const sums = new Float32Array(CHANNELS * width);
  for (let i = firstEndingAfter(row, from); i < starts.length && starts[i] < until; i++) {
    const waitEnd = (waitEnds[i] - from) * scale;
    if (waitEnds[i] > starts[i]) addStretch(sums, (starts[i] - from) * scale, waitEnd, rgb[0], fills[i]);
    addStretch(sums, waitEnd, (ends[i] - from) * scale, rgb[colours[i]], fills[i]);
  }

  const line = new ImageData(width, 1);
  const pixels = line.data;
  for (let i = 0; i < sums.length; i += CHANNELS) {
    const share = sums[i + 3];
    if (share === 0) continue;

    for (let channel = 0; channel < 3; channel++) pixels[i + channel] = sums[i + channel] / share;
    pixels[i + 3] = Math.max(255 * share, 1);
  }
  return line;
}
