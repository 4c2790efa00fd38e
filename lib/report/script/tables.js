// Sorting and searching the page's tables.
import { element, onActivate } from "./dom.js";
import { searchable, wordsOf } from "./search.js";

/**
 * With the whole of a name that is shown cut.
 * @param {HTMLTableCellElement} cell
 */
function textOf(cell) {
  return cell.title || (cell.textContent ?? "");
}

/**
 * A missing number sorts below all others.
 * @param {HTMLTableCellElement} cell
 */
function numberOf({ dataset }) {
  return dataset.value ? Number(dataset.value) : -Number.MAX_VALUE;
}

/**
 * Numbers sort downwards at first, and texts upwards.
 * @param {HTMLTableElement} table @param {HTMLTableCellElement} heading
 */
function sortTable(table, heading) {
  const isNumeric = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : !isNumeric;

  for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const rows = [...table.tBodies[0].rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    const order = isNumeric ? numberOf(a) - numberOf(b) : textOf(a).localeCompare(textOf(b));
    return ascending ? order : -order;
  });
  table.tBodies[0].append(...rows);
}

/** @param {HTMLTableElement} table */
function addSearch(table) {
  const input = element("input", { type: "search", class: "search", placeholder: "Search", "aria-label": "Search the table" });
  const found = element("output", {});
  table.parentElement?.before(input, found);

  input.addEventListener("input", () => {
    const words = wordsOf(/** @type {HTMLInputElement} */ (input).value);
    const rows = [...table.tBodies[0].rows];
    for (const row of rows) {
      const text = [...row.cells].map(textOf).map(searchable).join(" ");
      row.hidden = !words.every((word) => text.includes(word));
    }

    const count = rows.filter((row) => !row.hidden).length;
    if (words.length === 0) found.textContent = "";
    else found.textContent = count > 0 ? `${count} of ${rows.length} rows` : "No match";
  });
}

export function setUpTables() {
  for (const table of document.querySelectorAll(".scroll table")) {
    if (!(table instanceof HTMLTableElement)) continue;

    for (const heading of table.querySelectorAll("th")) onActivate(heading, () => sortTable(table, heading));
    if (table.parentElement?.classList.contains("searchable")) addSearch(table);
  }
}
