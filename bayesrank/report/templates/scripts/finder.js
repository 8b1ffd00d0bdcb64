// A box in which to pick one of many names, by typing any part of it.

const MOST_OFFERED = 50;
let nFinders = 0;

class Finder {
  // `onPick` gets a position among the names, or -1 while the text names none.
  constructor(label, names, onPick) {
    Object.assign(this, { names, onPick, offered: [], active: 0 });
    this.list = element("ul", { role: "listbox", id: `names-${nFinders++}`, hidden: "" });
    // A press on the list must not take the focus, or the list would close first.
    this.list.addEventListener("mousedown", (event) => event.preventDefault());
    this.input = element("input", {
      type: "text",
      role: "combobox",
      spellcheck: "false",
      placeholder: "Type a name",
      "aria-label": label,
      "aria-autocomplete": "list",
      "aria-controls": this.list.id,
      "aria-expanded": "false",
      onfocus: () => this.input.select(),
      onclick: () => this.list.hidden && this.offer(""),
      oninput: () => this.typed(),
      onblur: () => this.leave(),
      onkeydown: (event) => this.pressed(event),
    });
    this.node = field(label, this.input);
    this.node.append(this.list);
  }

  set(position) {
    this.input.value = this.names[position] ?? "";
    this.isTyping = false;
    this.open(false);
  }

  pick(position) {
    this.set(position);
    this.onPick(position);
  }

  typed() {
    this.isTyping = true;
    this.offer(this.input.value);
    this.onPick(this.picksAsTyped ? this.exact : -1);
  }

  leave() {
    const isPlain = this.exact >= 0 || this.offered.length === 1;
    if (this.isTyping && isPlain) this.pick(this.offered[0]);
    this.open(false);
  }

  // The name itself comes first, then those that start with the text, then those that hold it.
  offer(text) {
    const wanted = plain(text);
    this.keys ??= this.names.map(plain);
    const tiers = [[], [], [], []];
    this.keys.forEach((key, n) => {
      if (this.names[n] === text) tiers[0].push(n);
      else if (key.includes(wanted)) tiers[key === wanted ? 1 : key.startsWith(wanted) ? 2 : 3].push(n);
    });
    this.exact = tiers[0][0] ?? (wanted && tiers[1].length === 1 ? tiers[1][0] : -1);
    const found = tiers.flat();
    this.offered = found.slice(0, MOST_OFFERED);
    const options = this.offered.map((n, turn) => {
      const onclick = (event) => (event.preventDefault(), this.pick(n));
      return element("li", { role: "option", id: `${this.list.id}-${turn}`, onclick }, this.names[n]);
    });
    const rest = found.length - options.length;
    const remark = rest ? `${whole(rest)} more; type to narrow them` : found.length ? "" : "No such name";
    if (remark) options.push(element("li", { class: "br-note", role: "presentation" }, remark));
    this.list.replaceChildren(...options);
    this.open(true);
    this.move(0);
  }

  open(isOpen) {
    this.list.hidden = !isOpen;
    this.input.setAttribute("aria-expanded", isOpen);
    if (!isOpen) this.input.removeAttribute("aria-activedescendant");
  }

  move(turn) {
    if (!this.offered.length) return;
    this.active = (turn + this.offered.length) % this.offered.length;
    const option = this.list.children[this.active];
    for (const other of this.list.children) other.setAttribute("aria-selected", other === option);
    this.input.setAttribute("aria-activedescendant", option.id);
    this.list.scrollTop = Math.max(option.offsetTop + option.offsetHeight - this.list.clientHeight, 0);
  }

  pressed(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      if (this.list.hidden) this.offer("");
      else this.move(this.active + step);
    } else if (event.key === "Enter" && !this.list.hidden && this.offered.length) {
      this.pick(this.offered[this.active]);
    } else if (event.key === "Escape") {
      this.open(false);
    }
  }
}
