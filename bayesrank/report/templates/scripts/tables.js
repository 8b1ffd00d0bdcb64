// Tables that sort and search all their rows, and show the first thousand.

const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const ROWS_WORTH_A_SEARCH = 15;
const MOST_SHOWN = 1000;

// A row is a list of cells, and a cell is its text and any number that it sorts by.
class Table {
  static async of(box) {
    const rows = Array.from(box.querySelector("tbody").rows, (row) =>
      Array.from(row.cells, (cell) => [cell.textContent, cell.dataset.value]),
    );
    const more = box.dataset.more ? await unpacked(box.dataset.more) : [[]];
    more[0].forEach((_, n) => rows.push(more.map((column) => column[n])));
    return new Table(box, rows, Number(box.dataset.total));
  }

  constructor(box, rows, total = rows.length) {
    this.box = box;
    this.total = total;
    this.heads = [...box.querySelector("thead tr").cells];
    this.scroller = box.querySelector(".br-scroll");
    this.rows = rows.map((cells, number) => ({ cells, number, key: plain(cells[0][0]) }));
    this.sorted = this.rows;
    this.status = element("span", { class: "br-note", role: "status" });
    box.querySelector(".br-table-top").append(this.status);
    box.querySelector(".br-cut")?.remove();
    if (rows.length > 1) this.addSorting();
    if (rows.length > ROWS_WORTH_A_SEARCH) this.addSearch();
    this.addColumnSwitch();
    this.show();
  }

  addSorting() {
    for (const head of this.heads) {
      const onclick = () => this.sort(head);
      head.append(element("button", { type: "button", onclick }, ...head.childNodes));
    }
  }

  addSearch() {
    this.search = element("input", {
      type: "search",
      autocomplete: "off",
      placeholder: "Find a name",
      "aria-label": `Find a name in: ${this.box.querySelector("h3").textContent}`,
      oninput: () => this.show(),
    });
    this.status.after(this.search);
  }

  // Phones hide scroll bars, so say when there is more to the side.
  addColumnSwitch() {
    const { box, scroller } = this;
    box.classList.add("few-columns");
    if (box.querySelector(".br-minor")) {
      const button = element("button", { type: "button", class: "link more-columns" }, "Show all columns");
      const toggle = () => {
        const areFew = box.classList.toggle("few-columns");
        button.textContent = areFew ? "Show all columns" : "Show fewer columns";
      };
      button.addEventListener("click", toggle);
      scroller.after(button);
    }
    const hint = element("p", { class: "br-note sideways" }, "Scroll sideways for more columns.");
    const update = () => (hint.hidden = scroller.scrollWidth <= scroller.clientWidth + 1);
    new ResizeObserver(update).observe(scroller.firstElementChild);
    scroller.after(hint);
  }

  sort(head) {
    const was = head.getAttribute("aria-sort");
    const turned = { ascending: "descending", descending: "ascending" }[was];
    const order = turned ?? head.dataset.first ?? "ascending";
    for (const other of this.heads) other.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", order);
    const sign = order === "ascending" ? 1 : -1;
    const keys = this.rows.map(({ cells }) => {
      const [text, value] = cells[head.cellIndex];
      return head.dataset.first ? parseFloat(value) : text;
    });
    this.sorted = this.rows.toSorted((one, other) => {
      const [a, b] = [keys[one.number], keys[other.number]];
      if (typeof a === "string") return sign * collator.compare(a, b);
      // Missing values go last, either way.
      return Number.isNaN(a) - Number.isNaN(b) || sign * ((a > b) - (a < b));
    });
    this.show();
  }

  show(query = this.search?.value.trim() ?? "") {
    const wanted = plain(query);
    const matching = this.sorted.filter((row) => row.key.includes(wanted));
    const shown = matching.slice(0, MOST_SHOWN).map((row) => (row.node ??= this.node(row)));
    this.box.querySelector("tbody").replaceChildren(...shown);
    this.scroller.scrollTop = 0;
    const held = this.rows.length;
    let said = held < this.total ? `the first ${whole(held)} of ` : "";
    said += counted(this.total, "row");
    if (query) {
      const verb = matching.length === 1 ? "matches" : "match";
      said = `${whole(matching.length)} of ${said} ${verb} “${query}”`;
    }
    if (shown.length < matching.length) said += `; ${whole(shown.length)} are shown at a time`;
    this.status.textContent = this.search ? said : "";
  }

  node({ cells, number }) {
    const [[name], ...others] = cells;
    const onclick = () => this.onOpen(number);
    const opener = this.onOpen && element("button", { class: "link", onclick }, bdi(name));
    const rest = others.map(([text, value], n) => {
      const { className, dataset } = this.heads[n + 1];
      const attributes = { class: className || undefined, "data-value": value ?? undefined };
      return element("td", attributes, dataset.first ? text : bdi(text));
    });
    return element("tr", {}, element("th", { scope: "row" }, opener ?? bdi(name)), rest);
  }

  // Make each name a button, which gives `onOpen` its row's first position.
  opens(onOpen) {
    this.onOpen = onOpen;
    for (const row of this.rows) delete row.node;
    this.show();
  }
}

// Paper has no search box, so it gets the rows that a search hid.
function keepInStep(tables) {
  const showAll = (query) => tables.forEach((table) => table.search?.value && table.show(query));
  addEventListener("beforeprint", () => showAll(""));
  addEventListener("afterprint", () => showAll());
  addEventListener("pageshow", () => showAll());
}
