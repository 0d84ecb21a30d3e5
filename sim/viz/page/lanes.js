// The timeline as Plotly traces, made afresh for each window. A unit of y is a line of text.

const { GAP, SCALED, MAX_MARKS, MAX_BARS } = data.layout;
const { WRONG, PARTLY_WRONG, INK, FAINT, MUTED, TRACK, QUEUE } = data.colours;
const OUTCOMES = [
  { name: "mistaken query", symbol: "x-thin", sign: "×" },
  { name: "right query", symbol: "line-ns", sign: "|" },
  { name: "empty query", symbol: "circle-open", sign: "○" },
  { name: "unscored query", symbol: "square", sign: "■" },
];

function range(arrays) {
  let [low, high] = [Infinity, -Infinity];
  for (const values of arrays) {
    for (const value of values) {
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  return low < high ? [low, high] : Number.isFinite(low) ? [low - 1, low + 1] : [0, 1];
}

class Drawing {
  traces = [];
  key = new Map();

  constructor(view, limits, width) {
    Object.assign(this, { view, limits, width });
  }

  y(height) {
    return this.lane.bottom - height * (this.lane.bottom - this.lane.top);
  }

  add(times, heights, look) {
    const x = times.map((time) => time / data.unitLength);
    if (x.length) this.traces.push({ x, y: heights.map((height) => this.y(height)), ...look });
  }

  /** Fill between two heights of each column. An outline keeps the thinnest ones visible. */
  area(edges, low, high, colour, name, outline = 0) {
    const [times, heights] = [[], []];
    for (let first = 0, stop; first < low.length; first = stop + 1) {
      for (stop = first; low[stop] < high[stop]; ) stop++;
      if (stop === first) continue;
      for (let c = first; c < stop; c++) times.push(edges[c], edges[c + 1]), heights.push(low[c], low[c]);
      for (let c = stop; c-- > first; ) times.push(edges[c + 1], edges[c]), heights.push(high[c], high[c]);
      times.push(NaN), heights.push(NaN);
    }
    const line = { color: colour, width: outline, simplify: false };
    this.add(times, heights, { mode: "lines", fill: "toself", fillcolor: colour, line, name });
    if (name && times.length) this.key.set(name, { colour });
  }

  marks(times, height, colour, { name, symbol, sign }, size = 7) {
    const marker = { symbol, size, color: colour, line: { color: colour, width: 1.4 } };
    this.add(times, times.map(() => height), { mode: "markers", marker, name, cliponaxis: false });
    if (times.length) this.key.set(name, { colour, sign });
  }

  /** The times in the window, at most one to a column. */
  thinned(times) {
    const [start, end] = this.view;
    const [first, stop] = this.view.map((time) => countTo(times, time, false));
    if (stop - first <= COLUMNS) return [...times.subarray(first, stop)];
    const places = Array.from({ length: COLUMNS }, (_, c) => start + ((end - start) * c) / COLUMNS);
    const rows = new Set(places.map((time) => countTo(times, time, false)));
    return [...rows].filter((row) => row < stop).map((row) => times[row]);
  }

  amounts(steps, values, [least, most], colour) {
    const columns = new Columns(steps, this.view);
    const { low, high } = columns.summary(values);
    const times = low.flatMap((_, c) => [columns.edges[c], columns.edges[c + 1]]);
    const heights = low.flatMap((v, c) => [v, high[c]]).map((v) => 0.05 + (0.9 * (v - least)) / (most - least));
    this.add(times, heights, { mode: "lines", line: { color: colour, width: 1.2 } });
  }

  /** Colour the time by label. `names` has each label's text and band, and each band's colour. */
  labels(steps, values, names) {
    const columns = new Columns(steps, this.view);
    const shares = names.palette.map(() => columns.filled(0));
    columns.each((column, step, share) => {
      if (values[step]) shares[names.bands[values[step]]][column] += share;
    });
    let floor = columns.filled(0);
    shares.forEach((share, band) => {
      const top = floor.map((height, column) => height + share[column]);
      this.area(columns.edges, floor, top, names.palette[band][1]);
      floor = top;
    });
    if (columns.exact && this.lane.bottom - this.lane.top > 1) this.nameStretches(columns, values, names);
  }

  nameStretches({ edges, first }, values, { labels, bands, inks }) {
    const [times, text, color] = [[], [], []];
    for (let from = 0, to = 1; to < edges.length; to++) {
      const value = values[first + from];
      if (to + 1 < edges.length && values[first + to] === value) continue;
      const pixels = ((edges[to] - edges[from]) / (this.view[1] - this.view[0])) * this.width;
      if (value && pixels > 8 * labels[value].length + 10) {
        times.push((edges[from] + edges[to]) / 2), text.push(escaped(labels[value])), color.push(inks[bands[value]]);
      }
      from = to;
    }
    this.add(times, times.map(() => 0.5), { mode: "text", text, textfont: { size: 11, color } });
  }

  heading() {}

  instance() {
    const { feature } = this.lane;
    if (feature.limits) return this.amounts(feature.edges, feature.values, feature.limits, MUTED);
    this.labels(feature.edges, feature.values, feature);
    for (const [name, colour] of feature.key) this.key.set(name, { colour });
  }

  queue({ queue }) {
    const columns = new Columns(queue.edges, this.view);
    const heights = columns.summary(queue.values).high.map((length) => length / data.longestQueue);
    this.area(columns.edges, columns.filled(0), heights, QUEUE, "labels in the queue", 0.5);
  }

  truth(arm) {
    if (data.measured) this.amounts(arm.edges, arm.truth, this.limits.values, INK);
    else this.labels(arm.edges, arm.truth, data);
    this.marks(this.thinned(arm.atoms), 0.5, INK, { name: "atom (an instant)", symbol: "diamond-open", sign: "◇" });
  }

  prediction(arm) {
    if (!data.measured) return this.labels(arm.edges, arm.prediction, data);
    this.amounts(arm.edges, arm.truth, this.limits.values, FAINT);
    this.amounts(arm.edges, arm.prediction, this.limits.values, arm.colour);
  }

  queries(arm) {
    this.activities(arm);
    const [start, end] = this.view;
    const [first, stop] = this.view.map((time) => countTo(arm.queries, time, false));
    if (stop - first <= MAX_MARKS) {
      const times = [...arm.queries.subarray(first, stop)];
      return OUTCOMES.forEach((look, kind) => {
        const chosen = times.filter((_, i) => arm.outcomes[first + i] === kind);
        this.marks(chosen, 0.5, look.sign === "○" ? INK : data.colours.queries[kind], look);
      });
    }
    const bars = Math.min(MAX_BARS, Math.floor((stop - first) / 5));
    const edges = Array.from({ length: bars + 1 }, (_, c) => start + ((end - start) * c) / bars);
    const counts = OUTCOMES.map(() => new Array(bars).fill(0));
    for (let i = first; i < stop; i++) counts[arm.outcomes[i]][stepAt(edges, arm.queries[i])]++;
    const tallest = (rows) => Math.max(...rows[0].map((_, c) => rows.reduce((sum, row) => sum + row[c], 0)));
    const least = 0.12 * tallest(counts);
    const heights = counts.map((row) => row.map((count) => count && Math.max(count, least)));
    const most = tallest(heights);
    let floor = new Array(bars).fill(0);
    heights.forEach((row, kind) => {
      const top = floor.map((height, c) => height + row[c] / most);
      this.area(edges, floor, top, data.colours.queries[kind], OUTCOMES[kind].name.replace(/y$/, "ies"));
      floor = top;
    });
  }

  activities(arm) {
    for (const { lane, name, colour, heights: [low, high], edges, busy } of arm.activities) {
      if (lane !== this.lane.kind) continue;
      const columns = new Columns(edges, this.view);
      const tops = columns.summary(busy).mean.map((share) => low + (share && Math.max(share, 0.1)) * (high - low));
      this.area(columns.edges, columns.filled(low), tops, colour, name, 0.5);
    }
  }

  learner(arm) {
    this.activities(arm);
    const times = this.thinned(arm.deployments);
    const look = { name: "new predictor goes live", symbol: "triangle-down", sign: "▾" };
    this.marks(times, 0.78, INK, look, times.length > MAX_BARS ? 2 : 4);
  }

  loss(arm) {
    const columns = new Columns(arm.edges, this.view);
    const { mean, high, missing } = columns.summary(arm.loss);
    const scaled = (values) => values.map((value) => value / this.limits.loss);
    const floor = columns.filled(0);
    this.area(columns.edges, floor, scaled(high), PARTLY_WRONG, columns.exact ? "" : data.zeroOne ? "wrong in part" : "largest loss", 1);
    this.area(columns.edges, floor, scaled(mean), WRONG, data.zeroOne ? "wrong" : "loss");
    this.area(columns.edges, missing.map((share) => 1 - share), columns.filled(1), "#DCD6E8", "not scored");
    if (data.scoredFrom > this.view[0]) this.area([0, data.scoredFrom], [0], [1], "#DCD6E8", "not scored");
  }

  curves() {
    const [start, end] = this.view;
    const [unit, size] = data.zeroOne ? unitFor(Math.max(...data.arms.map((arm) => arm.error(end)))) : [data.unit, 1];
    const whole = start === 0 && end === data.horizon;
    for (const arm of data.arms) {
      const look = { yaxis: "y2", mode: "lines", line: { color: arm.colour, dash: arm.dash } };
      const times = new Columns(arm.edges, this.view).edges;
      const x = times.map((time) => time / data.unitLength);
      this.traces.push({ ...look, x, y: times.map((time) => arm.error(time) / size), name: "curve" });
      if (whole && arm.bound !== null && arm.bound <= 8 * arm.error(end)) {
        const line = { color: arm.colour, dash: "longdash", width: 1 };
        this.traces.push({ ...look, line, x: [x[0], x.at(-1)], y: [arm.bound / size, arm.bound / size] });
        this.key.set("bound on the mean", { colour: arm.colour, sign: "╌" });
      }
    }
    return escaped(`total ${data.errorName}${unit ? ` (${unit})` : ""}`);
  }
}
