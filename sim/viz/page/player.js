// Zooming, pointing, playing and scrubbing.

const PLAY_SECONDS = 12;
const [LINE, CURVE, BETWEEN] = [21, 200, 14]; // pixels
const plot = byId("timeline");

await unpack(data.arms);
for (const arm of data.arms) {
  const since = (total) => (time) => total(Math.max(time, data.scoredFrom)) - total(data.scoredFrom);
  arm.error = since(integral(arm.edges, arm.loss.map((loss) => loss || 0)));
  arm.scored = since(integral(arm.edges, arm.loss.map((loss) => !Number.isNaN(loss))));
}
const lanes = stackLanes();
const depth = lanes.at(-1).bottom + GAP;
const limits = {
  values: data.measured && range(data.arms.flatMap((arm) => [arm.truth, arm.prediction])),
  loss: data.zeroOne ? 1 : range([[0], ...data.arms.map((arm) => arm.loss)])[1],
};
const { margin } = LAYOUT;
const height = depth * LINE + BETWEEN + CURVE;
const width = () => plot.clientWidth - margin.l - margin.r;
let view = [0, data.horizon];
let now = data.horizon;
let playing = null;

function layout(curveName) {
  const tracks = lanes.filter((lane) => lane.kind !== "heading");
  const ticks = tracks.flatMap(({ kind, top, bottom }) => {
    const amounts = data.measured && ["truth", "prediction"].includes(kind);
    const [low, high] = amounts ? limits.values : kind === "loss" ? [0, limits.loss] : [];
    const digits = Math.min(17, 4 + Math.max(0, Math.trunc(Math.log10(Math.max(-low, high) / (high - low)))));
    const scale = high === undefined ? [] : [[top + 0.3, figures(high, digits)], [bottom - 0.3, figures(low, digits)]];
    return [[(top + bottom) / 2, kind], ...scale];
  });
  return {
    ...LAYOUT,
    margin: { ...margin, autoexpand: false, b: 70 },
    height: height + margin.t + 70,
    showlegend: false,
    hovermode: false,
    dragmode: plot.layout?.dragmode ?? "zoom",
    xaxis: {
      anchor: "y2",
      range: view.map((time) => time / data.unitLength),
      title: { text: escaped(data.timeName) },
      exponentformat: "none",
      zeroline: false,
      showgrid: false,
      ticks: "outside",
      ...(data.origin === null ? {} : dateTicks(view)),
    },
    yaxis: {
      domain: [(CURVE + BETWEEN) / height, 1],
      range: [depth, 0],
      tickvals: ticks.map(([place]) => place),
      ticktext: ticks.map(([, name]) => `${name} `),
      fixedrange: true,
      showgrid: false,
      zeroline: false,
    },
    yaxis2: { domain: [0, CURVE / height], title: { text: curveName }, rangemode: "nonnegative", fixedrange: true },
    shapes: tracks.map(({ top, bottom }) => ({
      xref: "paper", x0: 0, x1: 1, y0: top, y1: bottom, fillcolor: TRACK, line: { width: 0 }, layer: "below",
    })),
    annotations: lanes.filter((lane) => lane.kind === "heading").map(({ arm, bottom }) => ({
      xref: "paper", x: 0, y: bottom, xanchor: "left", yanchor: "bottom", showarrow: false,
      text: `<b>${escaped(arm.name)}</b>`, font: { color: arm.colour },
    })),
  };
}

async function show(start, end) {
  const length = Math.min(Math.max(end - start, 1e-12 * Math.abs(end)), data.horizon);
  start = Math.max(0, Math.min(start, data.horizon - length));
  view = [start, Math.min(start + length, data.horizon)];
  const drawing = new Drawing(view, limits);
  for (drawing.lane of lanes) drawing[drawing.lane.kind](drawing.lane.arm);
  const curveName = drawing.curves();
  await Plotly.react(plot, drawing.traces, layout(curveName), { ...CONFIG, scrollZoom: true, doubleClick: false });
  const entries = [...drawing.key].map(([name, { colour, sign }]) => {
    const [entry, swatch] = ["span", "i"].map((tag) => document.createElement(tag));
    swatch.style[sign ? "color" : "background"] = colour;
    swatch.textContent = sign ?? "";
    entry.append(swatch, name);
    return entry;
  });
  byId("marks").replaceChildren(...entries);
  pause();
  setClock(view[1]);
}

function setClock(time) {
  now = time;
  const share = (now - view[0]) / (view[1] - view[0]);
  byId("scrub").value = 1000 * share;
  byId("clock").textContent = moment(now, (view[1] - view[0]) / 1000);
  byId("future").hidden = share >= 1;
  Object.assign(byId("future").style, {
    left: `${margin.l + share * width()}px`, right: `${margin.r}px`, top: `${margin.t}px`, height: `${height}px`,
  });
  data.arms.forEach((arm, row) => {
    const error = arm.error(now);
    const texts = [countTo(arm.queries, now).toLocaleString("en"), errorText(error), rateText(error, arm.scored(now)), known(arm, now)];
    texts.forEach((text, cell) => (byId("so-far").tBodies[0].rows[row].cells[cell + 1].textContent = text));
  });
}

function known(arm, time) {
  const live = countTo(arm.deployments, time) - 1;
  if (live < 0) return "no update is live yet";
  return data.notes[arm.notes[live]] || `last updated ${duration(time - arm.deployments[live])} before`;
}

function pause() {
  cancelAnimationFrame(playing);
  playing = null;
  byId("play").textContent = "Play";
}

function play() {
  const [from, began] = [now < view[1] ? now : view[0], performance.now()];
  const advance = () => {
    const passed = (performance.now() - began) / 1000 / PLAY_SECONDS;
    setClock(Math.min(view[1], from + passed * (view[1] - view[0])));
    if (now < view[1]) playing = requestAnimationFrame(advance);
    else pause();
  };
  byId("play").textContent = "Pause";
  advance();
}

function describe({ arm, kind }, time) {
  const pixel = (view[1] - view[0]) / width();
  if (kind === "queries") {
    const [first, stop] = [-4, 4].map((pixels) => countTo(arm.queries, time + pixels * pixel));
    const near = arm.outcomes.subarray(first, stop);
    if (near.length === 1) return [`${OUTCOMES[near[0]].name} at ${moment(arm.queries[first], pixel)}`];
    const mistaken = near.filter((outcome) => outcome === 0).length;
    return [`${near.length} queries near ${moment(time, pixel)}, ${mistaken} mistaken`];
  }
  if (kind === "learner") {
    const doing = arm.activities.filter(({ edges, busy }) => busy[stepAt(edges, time)]);
    return [moment(time, pixel), doing.map(({ name }) => name).join(", ") || "idle", known(arm, time)];
  }
  const step = stepAt(arm.edges, time);
  const [start, end, loss] = [arm.edges[step], arm.edges[step + 1], arm.loss[step]];
  return [
    `from ${moment(start, Math.min(pixel, end - start))} for ${duration(end - start)}`,
    `truth: ${labelText(arm.truth[step])}`,
    `prediction: ${labelText(arm.prediction[step])}`,
    Number.isNaN(loss) ? "not scored" : data.zeroOne ? (loss ? "wrong" : "right") : `loss: ${figures(loss, 6)}`,
  ];
}

function point(event) {
  const [box, tip] = [plot.getBoundingClientRect(), byId("tip")];
  const [x, y] = [event.clientX - box.left, event.clientY - box.top];
  const [share, down] = [(x - margin.l) / width(), y - margin.t];
  tip.hidden = event.buttons > 0 || share < 0 || share > 1 || down < 0 || down > height;
  if (tip.hidden) return;
  const time = view[0] + share * (view[1] - view[0]);
  const lane = lanes.find(({ bottom }) => down / LINE <= bottom + GAP / 2);
  const totals = () => data.arms.map((arm) => `${arm.name}: ${errorText(arm.error(time))}`);
  const lines = lane ? [lane.arm.name, ...describe(lane, time)] : [moment(time, (view[1] - view[0]) / width()), ...totals()];
  tip.textContent = lines.join("\n");
  tip.style.top = `${y + 16}px`;
  tip.style.left = `${share < 0.6 ? x + 14 : x - 14 - tip.offsetWidth}px`;
}

await show(0, data.horizon);
plot.on("plotly_relayout", (change) => {
  const moved = Object.keys(change).filter((name) => name.startsWith("xaxis."));
  if (change["xaxis.autorange"]) show(0, data.horizon);
  else if (moved.length) show(...plot.layout.xaxis.range.map((x) => x * data.unitLength));
});
plot.on("plotly_doubleclick", () => show(0, data.horizon));
byId("stage").onmousemove = point;
byId("stage").onmouseleave = () => (byId("tip").hidden = true);
byId("whole").onclick = () => show(0, data.horizon);
byId("play").onclick = () => (playing === null ? play() : pause());
byId("scrub").oninput = ({ target }) => {
  pause();
  setClock(target.value === target.max ? view[1] : view[0] + (target.value / 1000) * (view[1] - view[0]));
};
for (const button of document.querySelectorAll("[data-window]")) {
  const [start, end] = JSON.parse(button.dataset.window);
  button.onclick = () => show(2 * start - end, 2 * end - start).then(() => scrollTo(0, 0));
}
for (const control of byId("controls").children) control.disabled = false;
