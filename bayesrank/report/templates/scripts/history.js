// Chosen items through time, drawn to the width of the page so that the text keeps its size.

const MOST_FOLLOWED = 8;
const MARGIN = { left: 36, right: 12, top: 10, bottom: 24 };

function historyWidget(box, { scores }) {
  // An item keeps its place here, and so its colour, when another is removed.
  const followed = scores.leaders(3);
  const chips = element("div", { class: "chips" });
  const plot = element("div");
  const reading = element("p", { class: "br-note" });
  const finder = new Finder("Add to the plot", scores.names, (item) => {
    if (item < 0) return;
    const free = [...followed, null].indexOf(null);
    if (!followed.includes(item)) followed[Math.min(free, MOST_FOLLOWED - 1)] = item;
    finder.set(-1);
    update();
  });
  box.replaceChildren(element("div", { class: "controls" }, finder.node), chips, plot, reading);
  let drawnAt = 0;
  new ResizeObserver(() => box.clientWidth !== drawnAt && requestAnimationFrame(update)).observe(box);
  update();

  function update() {
    const paths = followed.flatMap((item, slot) => {
      if (item === null) return [];
      const points = scores.dates.map((date) => scores.at(item, { date }));
      return [{ slot, name: scores.names[item], points, style: `--colour: var(--series-${slot})` }];
    });
    const chip = ({ slot, name, style }) => {
      const onclick = () => ((followed[slot] = null), update(), finder.input.focus());
      return element("button", { type: "button", style, onclick, "aria-label": `Remove ${name}` }, bdi(name));
    };
    chips.replaceChildren(...paths.map(chip));
    const read = (n) => {
      const values = paths.map(({ name, points }) => `${name} ${points[n] ? fixed(points[n].mean) : "not active"}`);
      reading.textContent = values.length ? `${scores.dates[n].label}: ${values.join(" · ")}` : "";
    };
    drawnAt = box.clientWidth;
    plot.replaceChildren(historyPlot(scores, paths, drawnAt, read));
    read(scores.dates.length - 1);
  }
}

function historyPlot({ dates, clock }, paths, width, onPoint) {
  const height = Math.min(Math.max(0.42 * width, 250), 350);
  const ends = paths.flatMap(({ points }) => points.flatMap((p) => (p ? [p.mean - 2 * p.sd, p.mean + 2 * p.sd] : [])));
  const [low, high] = ends.length ? [Math.min(...ends), Math.max(...ends)] : [-1, 1];
  const [first, last] = [dates[0].time, dates.at(-1).time];
  const x = (time) => MARGIN.left + ((time - first) / (last - first || 1)) * (width - MARGIN.left - MARGIN.right);
  const y = (value) => MARGIN.top + ((high - value) / (high - low || 1)) * (height - MARGIN.top - MARGIN.bottom);
  const bottom = height - MARGIN.bottom;
  const rows = roundNumbers(low, high, 6).flatMap((value) => [
    shape("line", { x1: MARGIN.left, x2: width - MARGIN.right, y1: y(value), y2: y(value) }),
    shape("text", { x: MARGIN.left - 6, y: y(value) + 4, "text-anchor": "end" }, `${value}`.replace("-", "−")),
  ]);
  const columns = timeTicks(dates, clock, width).flatMap(([time, label]) => {
    const room = 3.6 * label.length;
    const at = Math.min(Math.max(x(time), room), width - room);
    return [
      shape("line", { x1: x(time), x2: x(time), y1: MARGIN.top, y2: bottom }),
      shape("text", { x: at, y: height - 6, "text-anchor": "middle" }, label),
    ];
  });
  const drawn = paths.flatMap(({ points, style }) =>
    stretches(points).map((stretch) => {
      const at = (sds) => stretch.map((n) => [x(dates[n].time), y(points[n].mean + sds * points[n].sd)]);
      const [cx, cy] = at(0).at(-1);
      return shape(
        "g",
        { style },
        shape("polygon", { class: "band", points: [...at(1.96), ...at(-1.96).reverse()].join(" ") }),
        shape("polyline", { class: "path", points: at(0).join(" ") }),
        shape("circle", { cx, cy, r: 3 }),
      );
    }),
  );
  const cursor = shape("line", { class: "cursor", y1: MARGIN.top, y2: bottom, x1: x(last), x2: x(last) });
  const point = (event) => {
    const gaps = dates.map(({ time }) => Math.abs(x(time) - event.offsetX));
    const n = gaps.indexOf(Math.min(...gaps));
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, x(dates[n].time));
    onPoint(n);
  };
  const attributes = { class: "history", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": described(dates, paths) };
  return shape("svg", { ...attributes, onpointermove: point, onpointerdown: point }, rows, columns, cursor, drawn);
}

// The runs of positions at which there is a point.
function stretches(points) {
  const runs = [];
  points.forEach((point, n) => point && (points[n - 1] ? runs.at(-1).push(n) : runs.push([n])));
  return runs;
}

function roundNumbers(low, high, most) {
  const unit = 10 ** Math.floor(Math.log10((high - low || 1) / most));
  const step = [1, 2, 5, 10].map((n) => n * unit).find((size) => (high - low) / size <= most);
  const start = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - start + 1 }, (_, n) => Number(((start + n) * step).toPrecision(12)));
}

// Whole years where there are several, and otherwise some of the dates. Time is in years from 1970.
function timeTicks(dates, { kind }, width) {
  const origin = kind === "dates" ? 1970 : 0;
  const ticks = roundNumbers(origin + dates[0].time, origin + dates.at(-1).time, Math.floor(width / 55));
  const whole = ticks.filter(Number.isInteger);
  if (whole.length > 2) return whole.map((year) => [year - origin, `${year}`]);
  const room = 1.5 * 7.2 * dates.at(-1).label.length * ((dates.at(-1).time - dates[0].time) / width);
  const kept = [];
  for (const { time, label } of dates) if (!kept.length || time - kept.at(-1)[0] > 1.2 * room) kept.push([time, label]);
  return kept;
}

function described(dates, paths) {
  const said = paths.map(({ name, points }) => {
    const seen = stretches(points).flat();
    if (!seen.length) return `${name} was active at none of the dates plotted.`;
    const peak = seen.reduce((best, n) => (points[n].mean > points[best].mean ? n : best));
    const at = (n) => `${fixed(points[n].mean)} at ${dates[n].label}`;
    return `${name} went from ${at(seen[0])} to ${at(seen.at(-1))}, with a peak of ${at(peak)}.`;
  });
  return ["Strength over time.", ...said].join(" ");
}
