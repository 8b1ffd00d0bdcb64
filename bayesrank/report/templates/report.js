"use strict";
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const ROWS_WORTH_A_SEARCH = 15;

function sort(table, head) {
  const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = Array.from(table.tBodies[0].rows, (row) => {
    const cell = row.cells[head.cellIndex];
    const value = cell.dataset.value;
    return { row, key: value === undefined ? cell.textContent : parseFloat(value) };
  });
  keyed.sort(({ key: a }, { key: b }) => {
    if (typeof a === "string") return sign * collator.compare(a, b);
    // Missing values go last, either way.
    return Number.isNaN(a) - Number.isNaN(b) || sign * ((a > b) - (a < b));
  });
  table.tBodies[0].append(...keyed.map(({ row }) => row));
}

function addSorting(table) {
  for (const head of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...head.childNodes);
    button.addEventListener("click", () => sort(table, head));
    head.append(button);
  }
}

function addSearch(table, top) {
  const input = document.createElement("input");
  input.type = "search";
  input.placeholder = "Find a name";
  input.setAttribute("aria-label", `Find a name in: ${top.firstChild.textContent}`);
  input.addEventListener("input", () => {
    const wanted = plain(input.value.trim());
    for (const row of table.tBodies[0].rows) {
      row.hidden = !plain(row.cells[0].textContent).includes(wanted);
    }
  });
  top.append(input);
}

// Phones hide scroll bars, so say when there is more to the side.
function addHint(scroller) {
  const hint = document.createElement("p");
  hint.className = "br-note sideways";
  hint.textContent = "Scroll the table sideways for more columns.";
  const update = () => (hint.hidden = scroller.scrollWidth <= scroller.clientWidth + 1);
  new ResizeObserver(update).observe(scroller);
  scroller.after(hint);
}

function plain(text) {
  return text.normalize("NFD").replace(/\p{Mark}/gu, "").toLowerCase();
}

for (const box of document.querySelectorAll(".br-table")) {
  const table = box.querySelector("table");
  const rows = table.tBodies[0].rows.length;
  addHint(box.querySelector(".br-scroll"));
  if (rows > 1) addSorting(table);
  if (rows > ROWS_WORTH_A_SEARCH) addSearch(table, box.querySelector(".br-table-top"));
}
