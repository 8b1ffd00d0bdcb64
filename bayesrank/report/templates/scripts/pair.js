// Head to head: any two items, in any view and conditions.

function pairWidget(box, { scores }) {
  const picked = scores.leaders(2);
  const answer = element("div", { class: "answer", "aria-live": "polite" });
  const menus = viewMenus(scores, update);
  const finders = ["One side", "Other side"].map((label, side) => {
    const finder = new Finder(label, scores.names, (item) => ((picked[side] = item), update()));
    finder.picksAsTyped = true;
    finder.set(picked[side]);
    return finder;
  });
  const conditions = scores.conditions.map((condition) => conditionMenus(scores, condition, update));
  const sides = [...finders.map(({ node }) => node), ...conditions.flatMap(({ ofSides }) => ofSides)];
  menus.node.prepend(...conditions.flatMap(({ shared }) => shared));
  box.replaceChildren(element("div", { class: "sides" }, sides), menus.node, answer);
  update();

  function update() {
    const [a = -1, b = -1] = picked;
    const view = menus.view();
    const weights = conditions.map((condition) => condition.weights());
    const reason = refusal(scores, a, b, view) ?? (weights.includes(null) && "The data hold no such mix of conditions.");
    if (reason) return answer.replaceChildren(element("p", {}, reason));
    const found = chances(scores, a, b, view, weights.flat());
    answer.replaceChildren(...outcomes(scores, a, b, found), ...remarks(scores, a, b, view, menus.said()));
  }
}

// A menu for each side, or one for both. `weights` are those of the first side less the other's.
function conditionMenus(scores, { menus, weights }, onchange) {
  const [ofSides, shared] = [[], []];
  const selects = menus.map(({ name, labels, usual, isShared }) => {
    const isContext = scores.contexts.some(({ column }) => column === name);
    const title = isContext ? `${name}, for ${menus.find((menu) => !menu.isShared).name}` : name;
    return (isShared ? [title] : [`${name}, one side`, `${name}, other side`]).map((label) => {
      const select = element("select", { onchange, "aria-label": label }, labels.map((text) => element("option", {}, text)));
      select.selectedIndex = usual;
      (isShared ? shared : ofSides).push(field(capitalised(title), select));
      return select;
    });
  });
  const ofSide = (side) => weights[selects.reduce((n, each) => n * each[0].length + each.at(side).selectedIndex, 0)];
  const difference = (one, other) => one && other && [...one, ...other.map(([row, weight]) => [row, -weight])];
  return { ofSides, shared, weights: () => difference(ofSide(0), ofSide(-1)) };
}

function refusal(scores, a, b, view) {
  if (a < 0 || b < 0 || a === b) return "Pick two different names.";
  const name = (item) => bdi(scores.names[item]);
  if (scores.league[a] !== scores.league[b]) {
    return [name(a), " and ", name(b), " are in leagues that never meet, so the results cannot compare them."];
  }
  for (const item of [a, b]) {
    if (scores.unbounded.has(item)) {
      return [name(item), " has not both won and lost against the rest, so this fit gives it no chances."];
    }
    if (!scores.at(item, view)) return [name(item), ` was not active as of ${view.date.label}.`];
  }
  return null;
}

function outcomes(scores, a, b, found) {
  const labels = { win: [bdi(scores.names[a]), " wins"], draw: "Draw", loss: [bdi(scores.names[b]), " wins"] };
  const kinds = Object.keys(labels).filter((kind) => kind !== "draw" || scores.link.hasDraws);
  const shown = addingUp(found);
  const figure = (kind) =>
    element("div", { class: kind, "data-chance": found[kind] }, element("strong", {}, shown[kind]), " ", labels[kind]);
  const stretch = (kind) => element("div", { class: kind, style: `flex: ${found[kind]}` });
  return [element("div", { class: "outcomes" }, kinds.map(figure)), element("div", { class: "bar" }, kinds.map(stretch))];
}

// Whole percentages that add up to 100: the largest remainders are rounded up.
function addingUp(found) {
  const shares = Object.entries(found).sort(([, a], [, b]) => ((100 * b) % 1) - ((100 * a) % 1));
  const spare = shares.reduce((left, [, share]) => left - Math.floor(100 * share), 100);
  const rounded = (share, turn) => (share < 0.01 || share > 0.99 ? share : (Math.floor(100 * share) + (turn < spare)) / 100);
  return Object.fromEntries(shares.map(([kind, share], turn) => [kind, percent(rounded(share, turn))]));
}

function remarks(scores, a, b, view, said) {
  const found = [];
  if (scores.isSure && (view.camp || !scores.camps.length)) {
    const ahead = chanceAhead(scores.lead(a, b, view));
    const likelier = bdi(scores.names[ahead >= 0.5 ? a : b]);
    const words = ` is truly the stronger${said && `, ${said},`} is ${percent(Math.max(ahead, 1 - ahead)).replace(">", "over ")}.`;
    found.push(element("p", { "data-ahead": ahead }, "The chance that ", likelier, words));
  }
  for (const item of [a, b]) {
    const { contests } = scores.at(item, view);
    const name = bdi(scores.names[item]);
    if (contests < scores.enough) {
      found.push(element("p", {}, name, ` has had only ${counted(contests, "contest")}.`));
    }
    if (!view.date && !scores.ranked[item]) {
      found.push(element("p", {}, name, " is no longer active; this rests on its last known strength."));
    }
  }
  return found;
}
