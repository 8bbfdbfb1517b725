"use strict";
const table = document.getElementById("items");
const rows = [...table.tBodies[0].rows];
const headers = [...table.tHead.rows[0].cells];
const collator = new Intl.Collator("en", { numeric: true });
const text = (cell) => (cell.querySelector("summary") ?? cell).textContent.trim();

for (const [column, header] of headers.entries()) {
  const compare = header.classList.contains("figure") ? (a, b) => a - b : collator.compare;
  header.querySelector("button").addEventListener("click", () => {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of headers) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    rows.sort((a, b) => sign * compare(text(a.cells[column]), text(b.cells[column])));
    for (const row of rows) table.tBodies[0].append(row);
  });
}

document.getElementById("filter").addEventListener("input", (event) => {
  const words = event.target.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const shown = [...row.cells].map(text).join(" ").toLowerCase();
    row.hidden = !words.every((word) => shown.includes(word));
  }
  document.getElementById("shown").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
});
