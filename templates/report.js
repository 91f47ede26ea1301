"use strict";

const alphabet = new Intl.Collator("en", { numeric: true });

/**
 * Cells with a number sort by it, and come before those with only text.
 * @param {HTMLTableCellElement | undefined} a
 * @param {HTMLTableCellElement | undefined} b
 * @returns {number}
 */
function compareCells(a, b) {
  const first = Number(a?.dataset.order ?? Infinity);
  const second = Number(b?.dataset.order ?? Infinity);
  return first - second || alphabet.compare(a?.textContent ?? "", b?.textContent ?? "");
}

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 * @returns {void}
 */
function sortBy(table, heading) {
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.querySelectorAll("th")) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const column = heading.cellIndex;
  for (const body of table.tBodies) {
    const rows = [...body.rows];
    rows.sort((a, b) => direction * compareCells(a.cells[column], b.cells[column]));
    body.append(...rows);
  }
}

/**
 * Shows the tip of the part of a chart that is under the pointer, or hides the last one.
 * @param {Event} event
 * @returns {void}
 */
function showTip(event) {
  const tip = document.getElementById("tip");
  const part = event.target instanceof SVGElement ? event.target : null;
  if (!tip) return;
  document.querySelector(".pointed")?.classList.remove("pointed");
  tip.hidden = true;
  if (!part?.dataset.tip || !(event instanceof MouseEvent)) return;
  part.classList.add("pointed");
  tip.textContent = part.dataset.tip;
  tip.hidden = false;

  const { clientWidth, clientHeight } = document.documentElement;
  const { width, height } = tip.getBoundingClientRect();
  const fitsBelow = event.clientY + 20 + height < clientHeight;
  const left = Math.min(event.clientX - width / 2, clientWidth - width - 8);
  tip.style.left = `${Math.max(8, left)}px`;
  tip.style.top = `${Math.max(8, fitsBelow ? event.clientY + 20 : event.clientY - 20 - height)}px`;
}

for (const table of document.querySelectorAll("table")) {
  for (const heading of table.querySelectorAll("th")) {
    heading.addEventListener("click", () => sortBy(table, heading));
  }
}

// Without this script the browser shows the titles itself, though late and never on touch.
for (const title of document.querySelectorAll(".tips title")) {
  title.parentElement?.setAttribute("data-tip", title.textContent ?? "");
  title.remove();
}
for (const type of ["pointermove", "pointerdown", "scroll"]) {
  document.addEventListener(type, showTip);
}
