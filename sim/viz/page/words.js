// Numbers and times in words. An origin is in seconds on its own wall clock.

const DAY = 86400;
const DATE_STEPS = [1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 21600, 43200, DAY, 2 * DAY];

// Rounds the exact value, with ties to even, so that a figure reads the same here as in the tables.
const figures = (value, digits) =>
  new Intl.NumberFormat("en", { maximumSignificantDigits: digits, roundingMode: "halfEven" }).format(value.toPrecision(40));
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function unitFor(length) {
  if (data.unit !== "s") return [data.unit ?? "", 1];
  return [["d", DAY], ["h", 3600], ["min", 60]].find(([, size]) => length >= 2 * size) ?? ["s", 1];
}

/** Write a duration in the unit that suits `like`. */
function duration(length, like = length) {
  const [name, size] = unitFor(Number.isFinite(like) ? like : 0);
  return `${figures(length / size, data.unit === "s" ? 4 : 6)} ${name}`.trim();
}

/** The seconds by which the clocks have been put forward since the origin. */
const ahead = (time) => data.clockChanges.findLast(([from]) => from <= time)?.[1] ?? 0;

/** Write a moment finely enough to tell apart two that are `step` from each other. */
function moment(time, step) {
  if (data.origin === null) {
    const digits = Math.max(0, Math.min(15, -Math.floor(Math.log10(step / data.unitLength))));
    const number = (time / data.unitLength).toLocaleString("en", { maximumFractionDigits: digits });
    return `${number} ${data.unitName}`.trim();
  }
  const date = new Date(Math.round((data.origin + time + ahead(time)) * 1000)).toISOString().replace("T", " ");
  return date.slice(0, step < 1 ? 23 : step < 60 ? 19 : step < DAY ? 16 : 10);
}

function dateTicks([start, end], room) {
  const least = (end - start) / Math.min(room, 7);
  const round = (value) => [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(value))).find((m) => m >= value);
  const step = least < 1 ? round(least) : (DATE_STEPS.find((each) => each >= least) ?? DAY * round(least / DAY));
  const first = Math.ceil((data.origin + start + ahead(start)) / step) * step - data.origin;
  const onTheWall = Array.from({ length: 9 }, (_, k) => first + k * step);
  const times = onTheWall.map((wall) => wall - ahead(wall - ahead(wall))).filter((time) => time <= end);
  return {
    tickangle: 0,
    tickvals: times.map((time) => time / data.unitLength),
    ticktext: times.map((time) => moment(time, step).split(step < DAY ? " " : /(?<=^\d+)-/).reverse().join("<br>")),
  };
}

const errorText = (error, like) => (data.zeroOne ? duration(error, like) : figures(error, 6));

function rateText(error, scored) {
  if (!scored) return "undefined";
  return data.zeroOne ? `${figures(100 * (error / scored), 3)}%` : figures(error / scored, 4);
}

const amountText = (value) => (Number.isNaN(value) ? "none" : figures(value, 10));
const labelText = (value) => (data.measured ? amountText(value) : data.labels[value]);
