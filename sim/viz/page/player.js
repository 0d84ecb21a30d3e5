// The window that is shown, and the clock that plays through it.

const PLAY_SECONDS = 12;
const [LINE, CURVE, BETWEEN] = [21, 200, 14]; // pixels
const plot = byId("timeline");

const everyone = await unpack([...data.arms, ...data.streams]);
for (const arm of data.arms) {
  const since = (total) => (time) => total(Math.max(time, data.scoredFrom)) - total(data.scoredFrom);
  arm.error = since(integral(arm.edges, arm.loss.map((loss) => loss || 0)));
  arm.scored = since(integral(arm.edges, arm.streamsScored ?? arm.loss.map((loss) => !Number.isNaN(loss))));
}
const recorded = everyone.filter((arm) => arm.truth); // a fleet as a whole has only totals
const lanes = (await unpack(data.lanes)).map((lane) => ({ ...lane, arm: everyone[lane.arm] }));
const depth = lanes.at(-1).bottom + GAP;
const limits = {
  values: data.measured && range(recorded.flatMap((arm) => [arm.truth, arm.prediction])),
  loss: data.zeroOne ? 1 : range([[0], ...recorded.map((arm) => arm.loss)])[1],
};
const MARGIN = { l: 90, r: 16, t: 6, b: 70, autoexpand: false };
const height = depth * LINE + BETWEEN + CURVE;
let width; // of the lanes, in pixels
let view = [0, data.horizon];
let now = view[1];
let playing = null;

const pixel = () => (view[1] - view[0]) / width;
const xOf = (time) => MARGIN.l + Math.max(0, Math.min((time - view[0]) / pixel(), width));

function layout(curveName) {
  const tracks = lanes.filter((lane) => lane.kind !== "heading");
  const ticks = tracks.flatMap(({ kind, name, top, bottom, feature }) => {
    const scales = { truth: limits.values, prediction: limits.values, loss: [0, limits.loss], queue: [0, data.longestQueue] };
    const [low, high] = (bottom - top >= SCALED && (feature?.limits ?? scales[kind])) || [];
    const digits = Math.min(17, 4 + Math.max(0, Math.trunc(Math.log10(Math.max(-low, high) / (high - low)))));
    const scale = high === undefined ? [] : [[top + 0.3, figures(high, digits)], [bottom - 0.3, figures(low, digits)]];
    return [[(top + bottom) / 2, escaped(name)], ...scale];
  });
  return {
    ...LAYOUT,
    margin: MARGIN,
    width: MARGIN.l + width + MARGIN.r,
    height: MARGIN.t + height + MARGIN.b,
    showlegend: false,
    xaxis: {
      anchor: "y2",
      range: view.map((time) => time / data.unitLength),
      title: { text: escaped(data.timeName) },
      exponentformat: "none",
      zeroline: false,
      showgrid: false,
      ticks: "outside",
      ...(data.origin === null ? {} : dateTicks(view, width / 80)),
    },
    yaxis: {
      domain: [(CURVE + BETWEEN) / height, 1],
      range: [depth, 0],
      tickvals: ticks.map(([place]) => place),
      ticktext: ticks.map(([, name]) => `${name} `),
      showgrid: false,
      zeroline: false,
    },
    yaxis2: { domain: [0, CURVE / height], title: { text: curveName }, rangemode: "nonnegative" },
    shapes: tracks.map(({ top, bottom }) => ({
      xref: "paper", x0: 0, x1: 1, y0: top, y1: bottom, fillcolor: TRACK, line: { width: 0 }, layer: "below",
    })),
    annotations: lanes.filter((lane) => lane.kind === "heading").map(({ arm, bottom }) => ({
      xref: "paper", x: 0, y: bottom, xanchor: "left", yanchor: "bottom", showarrow: false,
      text: `<b>${escaped(arm.name)}</b>${width > 500 && arm.remark ? `  ${escaped(arm.remark)}` : ""}`, font: { color: arm.colour },
    })),
  };
}

/** Draw a window of the run. The clock stays where it is. */
async function show(start, end) {
  const length = Math.min(Math.max(end - start, 1e-12 * Math.abs(end)), data.horizon);
  start = Math.max(0, Math.min(start, data.horizon - length));
  view = [start, Math.min(start + length, data.horizon)];
  const drawing = new Drawing(view, limits, width);
  for (drawing.lane of lanes) drawing[drawing.lane.kind](drawing.lane.arm);
  const curveName = drawing.curves();
  const entries = [...drawing.key].map(([name, { colour, sign }]) => {
    const [entry, swatch] = ["span", "i"].map((tag) => document.createElement(tag));
    swatch.style[sign ? "color" : "background"] = colour;
    swatch.textContent = sign ?? "";
    entry.append(swatch, name);
    return entry;
  });
  byId("marks").replaceChildren(...entries);
  byId("tip").hidden = true;
  setClock(now);
  await Plotly.react(plot, drawing.traces, layout(curveName), { staticPlot: true });
}

const showAll = () => show(0, data.horizon);
const pan = (share) => show(...view.map((time) => time + share * (view[1] - view[0])));

function zoom(factor, fixed = view[0] < now && now < view[1] ? now : (view[0] + view[1]) / 2) {
  return show(...view.map((time) => fixed + factor * (time - fixed)));
}

/** Lay an element over the lanes and curves between two times. */
function cover(element, start, end) {
  const box = { left: xOf(start), width: xOf(end) - xOf(start), top: MARGIN.t, height };
  for (const side in box) element.style[side] = `${box[side]}px`;
  element.hidden = start >= view[1];
}

/** A time at this share of the window, which is round so that the clock can show all of it. */
function roundTimeAt(share) {
  if (share <= 0 || share >= 1) return view[share <= 0 ? 0 : 1];
  const [length, unit] = [view[1] - view[0], data.origin === null ? data.unitLength : 1];
  const step = unit * 10 ** Math.floor(Math.log10(length / 1000 / unit));
  return Math.round((view[0] + share * length) / step) * step;
}

function setClock(time) {
  now = time;
  byId("scrub").value = (1000 * (now - view[0])) / (view[1] - view[0]);
  const step = data.origin === null ? (view[1] - view[0]) / 1e6 : now % 1 ? 0.001 : 1;
  byId("clock").textContent = byId("scrub").ariaValueText = moment(now, step);
  cover(byId("future"), now, view[1]);
  const least = Math.min(...data.arms.map((arm) => arm.error(now) || Infinity));
  data.arms.forEach((arm, row) => {
    const error = arm.error(now);
    const texts = [countTo(arm.queries, now).toLocaleString("en"), errorText(error, least), rateText(error, arm.scored(now)), known(arm, now)];
    texts.forEach((text, cell) => (byId("so-far").tBodies[0].rows[row].cells[cell + 1].textContent = text));
  });
}

const queueText = ({ queue }, time) => `${queue.values[stepAt(queue.edges, time)]} in the labeller's queue`;

function known(arm, time) {
  if (!arm.deployments) return arm.queue ? queueText(arm, time) : "";
  const live = countTo(arm.deployments, time) - 1;
  if (live < 0) return "no update is live yet";
  return data.notes[arm.notes[live]] || `last updated ${duration(time - arm.deployments[live])} before`;
}

function pause() {
  cancelAnimationFrame(playing);
  playing = null;
  byId("play").textContent = "Play";
}

function playOrPause() {
  if (playing !== null) return pause();
  let [time, last] = [now < view[1] ? now : view[0], performance.now()];
  const advance = () => {
    const length = view[1] - view[0];
    time = Math.max(time, view[0]) + ((performance.now() - last) / 1000 / PLAY_SECONDS) * length;
    last = performance.now();
    setClock(roundTimeAt((time - view[0]) / length));
    if (time < view[1]) playing = requestAnimationFrame(advance);
    else pause();
  };
  byId("play").textContent = "Pause";
  advance();
}

await keepFitted(byId("stage"), (room) => {
  width = room - MARGIN.l - MARGIN.r;
  return show(...view);
});
