// Reading and moving the timeline with a mouse, a finger or the keyboard.

const [stage, tip] = [byId("stage"), byId("tip")];
const readable = lanes.filter((lane) => lane.kind !== "heading");
let pressed = null;
let chosen = readable[0];

/** Say what a lane shows at a time. Queries count if they are within `reach` of it. */
function describe({ arm, kind, feature }, time, reach) {
  if (kind === "queue") return [moment(time, pixel()), queueText(arm, time)];
  if (feature) {
    const step = stepAt(feature.edges, time);
    const text = feature.labels?.[feature.values[step]] ?? amountText(feature.values[step]);
    return [`${feature.name}: ${text}`, `as of ${moment(feature.edges[step], pixel())}`];
  }
  const doing = arm.activities.filter(({ lane, edges, busy }) => lane === kind && busy[stepAt(edges, time)]);
  const names = doing.map(({ name }) => name);
  if (kind === "queries") {
    const [first, stop] = [countTo(arm.queries, time - reach, false), countTo(arm.queries, time + reach)];
    const near = arm.outcomes.subarray(first, stop);
    if (near.length === 1) return [`${OUTCOMES[near[0]].name} at ${moment(arm.queries[first], pixel())}`, ...names];
    const mistaken = near.filter((outcome) => outcome === 0).length;
    return [`${near.length} queries near ${moment(time, pixel())}, ${mistaken} mistaken`, ...names];
  }
  if (kind === "learner") return [moment(time, pixel()), names.join(", ") || "idle", known(arm, time)];
  const step = stepAt(arm.edges, time);
  const early = time < data.scoredFrom;
  const start = Math.max(arm.edges[step], early ? 0 : data.scoredFrom);
  const end = Math.min(arm.edges[step + 1], early ? data.scoredFrom : Infinity);
  const loss = early ? NaN : arm.loss[step];
  return [
    stretch(start, end),
    `truth: ${labelText(arm.truth[step])}`,
    `prediction: ${labelText(arm.prediction[step])}`,
    Number.isNaN(loss) ? "not scored" : data.zeroOne ? (loss ? "wrong" : "right") : `loss: ${figures(loss, 6)}`,
  ];
}

const stretch = (start, end) => `from ${moment(start, Math.min(pixel(), end - start))} for ${duration(end - start)}`;

/** Show the tip beside a place on the stage. With no lane, it reads the curves. */
function read(lane, time, y, reach) {
  const totals = () => data.arms.map((arm) => `${arm.name}: ${errorText(arm.error(time))}`);
  const lines = lane ? [lane.arm.name, ...describe(lane, time, reach)] : [moment(time, pixel()), ...totals()];
  tip.textContent = lines.join("\n");
  tip.hidden = false;
  tip.style.top = `${y + 16}px`;
  tip.style.left = `${Math.max(0, Math.min(xOf(time) + 14, stage.clientWidth - tip.offsetWidth))}px`;
}

function placeOf(event) {
  const box = stage.getBoundingClientRect();
  return { time: view[0] + (event.clientX - box.left - MARGIN.l) * pixel(), y: event.clientY - box.top };
}

function point(event) {
  const { time, y } = placeOf(event);
  const down = y - MARGIN.t;
  tip.hidden = true;
  if (time < view[0] || time > view[1] || down < 0 || down > height) return;
  const lane = lanes.find(({ kind, bottom }) => kind !== "heading" && down / LINE <= bottom + GAP / 2);
  read(lane, time, y, (event.pointerType === "touch" ? 10 : 4) * pixel());
}

function release() {
  pressed = null;
  byId("span").hidden = true;
}

stage.onpointerdown = (event) => {
  if (event.button !== 0) return;
  pressed = placeOf(event).time;
  stage.setPointerCapture(event.pointerId);
};
stage.onpointermove = (event) => {
  if (pressed === null) return point(event);
  tip.hidden = true;
  cover(byId("span"), ...[pressed, placeOf(event).time].sort((a, b) => a - b));
};
stage.onpointerup = (event) => {
  const [from, to] = [pressed, placeOf(event).time];
  release();
  if (from === null || Math.abs(to - from) < 8 * pixel()) point(event);
  else if (event.shiftKey) pan((from - to) / (view[1] - view[0]));
  else show(Math.max(Math.min(from, to), view[0]), Math.min(Math.max(from, to), view[1]));
};
stage.onpointercancel = release; // the finger is scrolling the page
stage.onpointerleave = (event) => (tip.hidden ||= event.pointerType !== "touch");
stage.onblur = () => (tip.hidden = true);
stage.ondblclick = showAll;
stage.onwheel = (event) => {
  if (!event.ctrlKey) return; // a pinch on a trackpad also comes with Ctrl
  event.preventDefault();
  zoom(Math.exp(event.deltaY / 200), placeOf(event).time);
};

/** The sorted times at which a lane changes. */
const changesOf = ({ kind, arm, feature }) =>
  ({ instance: feature?.edges, queries: arm.queries, learner: arm.deployments, queue: arm.queue?.edges })[kind] ?? arm.edges;

async function goTo(time) {
  pause();
  now = time;
  if (now < view[0] || now > view[1]) await pan((now - view[0]) / (view[1] - view[0]) - 0.5);
  setClock(now);
  read(chosen, now, MARGIN.t + chosen.bottom * LINE - 12, 0);
  tip.scrollIntoView({ block: "nearest" });
}

function chooseLane(by) {
  chosen = readable[readable.indexOf(chosen) + by] ?? chosen;
  goTo(now);
}

const KEYS = {
  ArrowUp: () => chooseLane(-1),
  ArrowDown: () => chooseLane(1),
  ArrowLeft: () => goTo(changesOf(chosen)[countTo(changesOf(chosen), now, false) - 1] ?? 0),
  ArrowRight: () => goTo(Math.min(changesOf(chosen)[countTo(changesOf(chosen), now)] ?? Infinity, data.horizon)),
  Home: () => goTo(0),
  End: () => goTo(data.horizon),
  "+": () => zoom(0.5),
  "=": () => zoom(0.5),
  "-": () => zoom(2),
  " ": playOrPause,
  Escape: showAll,
};
stage.onkeydown = (event) => {
  if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[event.key]();
};

byId("play").onclick = playOrPause;
byId("whole").onclick = showAll;
byId("closer").onclick = () => zoom(0.5);
byId("wider").onclick = () => zoom(2);
byId("earlier").onclick = () => pan(-0.5);
byId("later").onclick = () => pan(0.5);
byId("scrub").oninput = ({ target }) => {
  pause();
  setClock(roundTimeAt(target.value / target.max));
};
for (const button of document.querySelectorAll("[data-window]")) {
  const [start, end] = JSON.parse(button.dataset.window);
  button.onclick = () => {
    now = data.horizon;
    show(2 * start - end, 2 * end - start).then(() => byId("player").scrollIntoView());
  };
}
byId("controls").disabled = false;
