// The menus for a date, a context and a camp.

// A menu whose first choice is `undefined`; `get` gives the one chosen.
function menu(label, first, choices, named, onchange) {
  const options = [first, ...choices.map(named)].map((text) => element("option", {}, text));
  const select = element("select", { onchange }, options);
  return { node: choices.length > 0 && field(label, select), get: () => choices[select.selectedIndex - 1] };
}

const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function viewMenus(scores, onchange, camps = scores.camps) {
  const columns = [...new Set(scores.contexts.map(({ column }) => column))];
  const contextName = ({ column, label }) => `${column}: ${label}`;
  const campName = (camp) => `camp ${camps.indexOf(camp) + 1}`;
  const menus = {
    date: menu(
      capitalised(scores.clock?.name ?? ""),
      `Latest (${scores.dates.at(-1)?.label})`,
      scores.dates.slice(0, -1).reverse(),
      ({ label }) => label,
      onchange,
    ),
    context: menu(
      columns.length === 1 ? capitalised(columns[0]) : "Context",
      "Overall",
      scores.contexts,
      columns.length === 1 ? ({ label }) => label : contextName,
      onchange,
    ),
    camp: menu("Referees", "All camps", camps, (camp) => `${capitalised(campName(camp))} (${percent(camp.share)})`, onchange),
  };
  const view = () => Object.fromEntries(Object.entries(menus).map(([name, { get }]) => [name, get()]));
  const said = () => {
    const { date, context, camp } = view();
    const parts = [date && `as of ${date.label}`, context && `for ${contextName(context)}`, camp && `for ${campName(camp)}`];
    return parts.filter((part) => part).join(", ");
  };
  return { node: element("div", { class: "controls" }, Object.values(menus).map(({ node }) => node)), view, said };
}
