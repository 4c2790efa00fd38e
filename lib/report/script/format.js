// Numbers as people write them, in the manner of the rest of the page.

/** @param {number} value @param {string[]} units  each a thousand times the one before */
function inUnits(value, units) {
  let index = 0;
  while (Math.abs(value) >= 999.5 && index < units.length - 1) {
    value /= 1000;
    index++;
  }

  const whole = index === 0 || Math.abs(value) >= 99.95;
  return `${whole ? Math.round(value) : value.toPrecision(3)} ${units[index]}`;
}

/** @param {number} nanoseconds */
export function formatTime(nanoseconds) {
  return inUnits(nanoseconds, ["ns", "µs", "ms", "s"]);
}

/** @param {number} bytes */
export function formatSize(bytes) {
  return inUnits(bytes, ["B", "kB", "MB", "GB"]);
}

/** @param {number} nanoseconds */
export function formatChange(nanoseconds) {
  return (nanoseconds < 0 ? "−" : "+") + formatTime(Math.abs(nanoseconds));
}

/**
 * A time on the ruler, with as many digits as tell it from the next.
 * @param {number} time @param {number} spacing @param {number} largest
 */
export function formatTick(time, spacing, largest) {
  const index = Math.min(Math.floor(Math.log10(Math.max(largest, 1)) / 3), 3);
  const unit = 1000 ** index;
  const digits = Math.max(Math.ceil(Math.log10(unit / spacing) - 1e-9), 0);
  return `${(time / unit).toFixed(digits)} ${["ns", "µs", "ms", "s"][index]}`;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Python names a built-in method with its object's address, which is another on each rank.
 * @param {string} name
 */
export function withoutAddress(name) {
  return name.replace(/ at 0x[0-9a-f]+/, "");
}
