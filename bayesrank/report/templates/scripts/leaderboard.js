// The leaderboard at a date or in a context, in place of the overall one.

function leaderboardWidget(box, { scores }, tables) {
  if (!scores.dates.length && !scores.contexts.length) return;
  const overall = element("div", {}, ...box.childNodes);
  const chosen = element("div");
  const menus = viewMenus(scores, update, []);
  box.append(menus.node, overall, chosen);
  const slot = tables.length;

  function update() {
    const said = menus.said();
    overall.hidden = Boolean(said);
    chosen.replaceChildren();
    if (!said) return;
    const { heads, rows } = standings(scores, menus.view());
    const caption = `Strengths ${said}`;
    const grid = element("table", {}, element("thead", {}, element("tr", {}, heads)), element("tbody"));
    const scroller = element("div", { class: "br-scroll", role: "region", tabindex: 0, "aria-label": caption }, grid);
    const top = element("div", { class: "br-table-top" }, element("h3", {}, caption));
    chosen.append(element("div", { class: "br-table" }, top, scroller));
    tables[slot] = new Table(chosen.firstChild, rows);
  }
}

function standings(scores, view) {
  const items = view.date?.items ?? [...scores.names.keys()].filter((item) => scores.ranked[item]);
  const found = items
    .filter((item) => !scores.unbounded.has(item))
    .map((item) => ({ item, league: scores.league[item] + 1, ...scores.at(item, view) }))
    .sort((a, b) => a.league - b.league || b.mean - a.mean);
  found.forEach((row, n) => (row.rank = found[n - 1]?.league === row.league ? found[n - 1].rank + 1 : 1));
  const hasLeagues = found.some(({ league }) => league > 1);
  const range = ({ mean, sd }) => [`${fixed(mean - 1.96 * sd)} to ${fixed(mean + 1.96 * sd)}`, mean - 1.96 * sd];
  const columns = [
    ["Item", undefined, ({ item }) => [scores.names[item]]],
    hasLeagues && ["League", "ascending", ({ league }) => [whole(league), league]],
    ["Rank", "ascending", ({ rank }) => [whole(rank), rank]],
    ["Strength", "descending", ({ mean }) => [fixed(mean), mean]],
    ["95% range", "descending", range, hasLeagues ? "br-minor" : undefined],
    ["Contests", "descending", ({ contests }) => [whole(contests), contests]],
  ].filter((column) => column);
  return {
    heads: columns.map(([title, first, , kind]) => element("th", { scope: "col", class: kind, "data-first": first }, title)),
    rows: found.map((row) => columns.map(([, , cell]) => cell(row))),
  };
}
