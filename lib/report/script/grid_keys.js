// A heat map or a plot is one Tab stop, and the arrow keys move inside it.

/** @typedef {HTMLElement | SVGElement} Stop */

/**
 * @param {Stop[][]} rows @param {number} row @param {number} column @param {KeyboardEvent} event
 * @returns {Stop | null} where the key leads; null for a key that does not move
 */
function stopAfterKey(rows, row, column, { key, ctrlKey }) {
  if (key === "ArrowLeft") column--;
  else if (key === "ArrowRight") column++;
  else if (key === "ArrowUp") row--;
  else if (key === "ArrowDown") row++;
  else if (key === "Home") [row, column] = [ctrlKey ? 0 : row, 0];
  else if (key === "End") [row, column] = [ctrlKey ? Infinity : row, Infinity];
  else return null;

  const stops = rows[Math.max(0, Math.min(row, rows.length - 1))];
  return stops[Math.max(0, Math.min(column, stops.length - 1))];
}

/**
 * Leaves in the Tab order only the stop that had the focus last.
 * @param {Stop[][]} rows
 */
function shareOneTabStop(rows) {
  let current = rows[0]?.[0];

  for (const [row, stops] of rows.entries()) {
    for (const [column, stop] of stops.entries()) {
      stop.tabIndex = stop === current ? 0 : -1;

      stop.addEventListener("focus", () => {
        current.tabIndex = -1;
        stop.tabIndex = 0;
        current = stop;
      });
      stop.addEventListener("keydown", (event) => {
        // Alt with an arrow is the browser's Back or Forward.
        const next = event instanceof KeyboardEvent && !event.altKey && stopAfterKey(rows, row, column, event);
        if (!next) return;
        event.preventDefault();
        next.focus();
      });
    }
  }
}

/** Call it after the links are set up, since each of those takes a Tab stop. */
export function setUpGridKeys() {
  for (const grid of document.querySelectorAll("table.grid")) {
    const rows = [...grid.querySelectorAll("tr")].map((row) => [...row.querySelectorAll("td")]);
    shareOneTabStop(rows.filter((cells) => cells.length > 0));
  }

  for (const plot of document.querySelectorAll(".chart svg")) {
    const dots = [...plot.querySelectorAll("circle")].filter((dot) => dot.classList.contains("dot"));
    shareOneTabStop([dots.sort((a, b) => a.cx.baseVal.value - b.cx.baseVal.value)]);
  }
}
