// Each case is one tbody of a sortable table, and is sorted by its first row.
const tables = [...document.querySelectorAll(".sortable")];

document.querySelector("#search").addEventListener("input", (event) => {
  const wanted = event.target.value.trim().toLowerCase();
  for (const body of tables.flatMap((table) => [...table.tBodies])) {
    body.hidden = !body.textContent.toLowerCase().includes(wanted);
  }
});

const compare = (a, b) => "value" in a.dataset
  ? a.dataset.value - b.dataset.value
  : a.textContent.localeCompare(b.textContent, undefined, { numeric: true });

for (const table of tables) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const cell = (body) => body.rows[0].cells[column];
    table.append(...[...table.tBodies].sort((a, b) => sign * compare(cell(a), cell(b))));
  }));
}
