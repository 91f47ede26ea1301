"use strict";

const alphabet = new Intl.Collator("en", { numeric: true });
/** @type {Record<string, number | undefined>} */
const ARROWS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
/** A flag with its value, a duration of two parts, a key, or a word with a hyphen. */
const UNBROKEN = /(?<!\S)(--\S+(?: [^\s-]\S*)?|\S*\d[dhm] \d+[hms]\b\S*|\S*[-_]\S*)/;
/** Within a key, after an underscore or a dot. */
const KEY_BREAK = /(?<=[a-z][_.])(?=[a-z])/;

/**
 * Cells with a number sort by it, each unit apart, and come before those with only text.
 * @param {HTMLTableCellElement | undefined} a
 * @param {HTMLTableCellElement | undefined} b
 * @returns {number}
 */
function compareCells(a, b) {
  const [first, second] = [a, b].map((cell) => Number(cell?.dataset.order ?? Infinity));
  const byNumber = Number(first) - Number(second);
  const byUnit = alphabet.compare(a?.dataset.unit ?? "", b?.dataset.unit ?? "");
  const byText = alphabet.compare(a?.textContent ?? "", b?.textContent ?? "");
  return (Number.isFinite(byNumber) && byUnit) || byNumber || byText;
}

/**
 * Clicks on a heading sort the rows up, then down, and then put them back.
 * @param {HTMLTableElement} table
 * @returns {void}
 */
function makeSortable(table) {
  const [headings, body] = [table.querySelectorAll("th"), table.tBodies[0]];
  const original = [...(body?.rows ?? [])];
  for (const [column, heading] of headings.entries()) {
    // The text stays outside the button, which a browser prints on a table's first sheet alone.
    const [type, ariaLabel] = ["button", `Sort by ${heading.textContent}`];
    heading.append(Object.assign(document.createElement("button"), { type, ariaLabel }));
    heading.title = "Sorts up, then down, then back to the first order";
    heading.addEventListener("click", () => {
      const direction = !heading.ariaSort ? 1 : heading.ariaSort === "ascending" ? -1 : 0;
      for (const other of headings) other.ariaSort = null;
      if (direction) heading.ariaSort = direction > 0 ? "ascending" : "descending";
      body?.append(
        ...original.toSorted((a, b) => direction * compareCells(a.cells[column], b.cells[column])),
      );
    });
  }
}

/**
 * Makes a table that is too wide for the window tighter or, if that is not enough, into cards.
 * @returns {void}
 */
function fitTables() {
  for (const table of document.querySelectorAll("table")) {
    const fits = () => table.offsetWidth <= (table.parentElement?.clientWidth ?? 0);
    table.classList.remove("tight", "cards");
    if (fits()) continue;
    table.classList.add("tight");
    if (fits()) continue;
    const headings = table.querySelectorAll("th");
    for (const cell of table.querySelectorAll("td")) {
      cell.dataset.heading = headings[cell.cellIndex]?.textContent?.replace(/[_.]/g, "$&\u200b") ?? "";
    }
    table.classList.replace("tight", "cards");
  }
}

/**
 * A browser would break a line at any space or hyphen, such as those of `--seed 1` or `7m 17s`, and
 * anywhere in a key that is too long. A key may break only between its words.
 * @param {Element} block
 * @returns {void}
 */
function keepWordsWhole(block) {
  for (const text of block.querySelectorAll(":scope > :is(small, a)")) keepWordsWhole(text);
  for (const text of Array.from(block.childNodes).filter((node) => node instanceof Text)) {
    const parts = text.data.split(UNBROKEN).flatMap((part, place) => {
      const [first = "", ...rest] = part.split(KEY_BREAK);
      const words = [first, ...rest.flatMap((word) => [document.createElement("wbr"), word])];
      // The parts that match have the odd places. In a table, a whole key would make its column too wide.
      if (place % 2 === 0 || block instanceof HTMLTableCellElement && part.includes("_")) return words;
      const whole = Object.assign(document.createElement("span"), { className: "unbroken" });
      whole.append(...words);
      return [whole];
    });
    text.replaceWith(...parts);
  }
}

/**
 * A selection may lose a file's carriage returns and its last line break, so a button copies it.
 * @param {Element} file
 * @returns {void}
 */
function offerCopy(file) {
  const button = Object.assign(document.createElement("button"), { className: "copy", textContent: "Copy" });
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(file.textContent ?? "");
    button.textContent = "Copied";
  });
  file.previousElementSibling?.append(button);
}

/**
 * Shows the tip of a part of a chart near a point, or hides the last one.
 * @param {EventTarget | null | undefined} part
 * @param {{ x: number, y: number }} [point] by default, the middle of the part
 * @returns {void}
 */
function showTip(part, point) {
  const tip = document.getElementById("tip");
  if (!tip) return;
  document.querySelector(".pointed")?.classList.remove("pointed");
  tip.hidden = true;
  if (!(part instanceof SVGElement) || !part.dataset.tip) return;
  part.classList.add("pointed");
  tip.textContent = part.dataset.tip;
  tip.hidden = false;

  const box = part.getBoundingClientRect();
  const { x, y } = point ?? { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  const { clientWidth, clientHeight } = document.documentElement;
  const { width, height } = tip.getBoundingClientRect();
  const fitsBelow = y + 20 + height < clientHeight;
  tip.style.left = `${Math.max(8, Math.min(x - width / 2, clientWidth - width - 8))}px`;
  tip.style.top = `${Math.max(8, fitsBelow ? y + 20 : y - 20 - height)}px`;
}

/**
 * A chart is one stop of the Tab key, since it may have thousands of parts.
 * @param {SVGSVGElement} chart
 * @returns {void}
 */
function followKeys(chart) {
  const parts = [...chart.children];
  chart.addEventListener("focus", () => chart.matches(":focus-visible") && showTip(parts[0]));
  chart.addEventListener("blur", () => chart.querySelector(".pointed") && showTip(null));
  chart.addEventListener("keydown", (event) => {
    const step = ARROWS[event.key];
    if (event.key === "Escape") showTip(null);
    if (!step) return;
    event.preventDefault();
    const now = parts.findIndex((part) => part.classList.contains("pointed"));
    const next = parts.at((now + step) % parts.length);
    next?.scrollIntoView({ block: "nearest" });
    showTip(next);
  });
}

for (const table of document.querySelectorAll("table")) {
  if (table.classList.contains("sortable")) makeSortable(table);
}
document.querySelectorAll("pre:not(.file), main p, dd, li, td, th").forEach(keepWordsWhole);
if (navigator.clipboard) document.querySelectorAll(".file").forEach(offerCopy);
fitTables();
addEventListener("resize", fitTables);
document.addEventListener("toggle", fitTables, { capture: true });

// Without this script the browser shows the titles itself, though late and never on touch.
for (const title of document.querySelectorAll(".tips title")) {
  title.parentElement?.setAttribute("data-tip", title.textContent ?? "");
  title.remove();
}
for (const chart of document.querySelectorAll("svg")) {
  if (chart.hasAttribute("tabindex")) followKeys(chart);
}
document.addEventListener("pointermove", (event) => showTip(event.target, event));
document.addEventListener("pointerdown", (event) => showTip(event.target, event));
// The keys scroll to the part that they reach, so its tip must stay.
document.addEventListener("scroll", () => showTip(document.querySelector(":focus-visible .pointed")));
