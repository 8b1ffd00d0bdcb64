// A referee's rankings beside the panel's order.

function refereesWidget(box, { scores, rankings }, tables) {
  rankings.names = { ...scores.names, ...rankings.otherNames };
  const table = tables.find((each) => box.contains(each.box));
  const contestsOf = table.rows.map(() => []);
  let start = 0;
  rankings.size.forEach((size, n) => {
    const entries = Array.from({ length: size }, (_, k) => start + k);
    contestsOf[rankings.referee[n]].push({ name: rankings.contest[n], entries });
    start += size;
  });
  const evidence = element("div", { class: "evidence", tabindex: -1 });
  box.append(element("p", { class: "br-note" }, "Choose a name to see their rankings beside the panel's."), evidence);
  const open = (referee) => {
    const [[name], ...cells] = table.rows[referee].cells;
    const facts = cells.flatMap(([text], n) => {
      const head = table.heads[n + 1];
      return head.className ? [] : [`${head.textContent}: ${text}.`];
    });
    const heading = element("h3", {}, "What ", bdi(`“${name}”`), " ranked");
    evidence.replaceChildren(heading, element("p", {}, facts.join(" ")), ...evidenceOn(rankings, referee, contestsOf[referee]));
  };
  table.opens((referee) => {
    open(referee);
    evidence.focus({ preventScroll: true });
    evidence.scrollIntoView();
  });
  open(0);
}

function evidenceOn(rankings, referee, contests) {
  const total = rankings.totals[referee];
  if (!contests.length) return [element("p", { class: "br-note" }, "This page had no room for their rankings.")];
  const camp = rankings.camps?.[referee];
  const orders = [
    ["Their ranking", rankings.theirs],
    [rankings.camps ? "Largest camp" : "The panel's order", rankings.panel],
    camp && [`Likeliest camp (${camp + 1})`, rankings.camp],
    rankings.shown && ["Order shown", rankings.shown],
  ].filter((order) => order);
  const heads = orders.map(([title]) => element("th", { scope: "col" }, title));
  const bodies = contests.map((contest) => contestRows(rankings, orders, contest));
  const grid = element("table", {}, element("thead", {}, element("tr", {}, heads)), bodies);
  const notes = ["A name in colour is far from its place in the panel's order."];
  if (total > 1) notes.push("The contests furthest from the panel come first.");
  if (contests.length < total) notes.push(`This page holds ${whole(contests.length)} of their ${whole(total)}.`);
  return [
    element("div", { class: "br-scroll", role: "region", tabindex: 0, "aria-label": "Their rankings" }, grid),
    element("p", { class: "br-note" }, notes.join(" ")),
  ];
}

// A place of 0 is unranked, and equal places are ties.
function contestRows({ names, item, theirs, panel }, orders, { name, entries }) {
  const columns = orders.map(([, place]) => {
    const sorted = entries.toSorted((a, b) => (place[a] || Infinity) - (place[b] || Infinity) || 0);
    const span = new Map();
    for (const entry of entries) span.set(place[entry], (span.get(place[entry]) ?? 0) + 1);
    return sorted.map((entry) => {
      const [own, ties] = [place[entry], span.get(place[entry]) - 1];
      const mark = element("span", { class: "place" }, own ? `${ties ? "=" : ""}${own}.` : "–");
      if (place !== theirs) return element("td", {}, mark, " ", bdi(names[item[entry]]));
      const best = own || entries.length - ties;
      const gap = Math.max(best - panel[entry], panel[entry] - best - ties);
      const beside = entries.length > 2 && element("small", {}, `panel: ${panel[entry]}`);
      const kind = gap > 0 && gap >= entries.length / 3 ? "far" : undefined;
      return element("td", { class: kind }, mark, " ", bdi(names[item[entry]]), " ", beside);
    });
  });
  const title = element("th", { scope: "rowgroup", colspan: orders.length }, "Contest ", bdi(name));
  const rows = entries.map((_, n) => element("tr", {}, columns.map((cells) => cells[n])));
  return element("tbody", {}, element("tr", {}, title), rows);
}
