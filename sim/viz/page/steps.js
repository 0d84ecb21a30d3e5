// Step functions: values[i] holds from edges[i] to edges[i + 1].
// A page zooms with no Python at hand, so it cuts columns itself, as downsample.py does for figures.

const COLUMNS = 700;

async function unpack(value) {
  if (value?.packed === undefined) {
    if (value && typeof value === "object") {
      for (const name of Object.keys(value)) value[name] = await unpack(value[name]);
    }
    return value;
  }
  const text = atob(value.packed);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(stream).arrayBuffer();
  return value.kind === "<i4" ? new Int32Array(buffer) : new Float64Array(buffer);
}

/** How many of the sorted times are before this one, or (if inclusive) not after it. */
function countTo(times, time, inclusive = true) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (times[middle] < time || (inclusive && times[middle] === time)) low = middle + 1;
    else high = middle;
  }
  return low;
}

const stepAt = (edges, time) => Math.max(0, Math.min(countTo(edges, time), edges.length - 1) - 1);

/** Return the integral from 0 of a step function, as a function of time. */
function integral(edges, slopes) {
  const totals = new Float64Array(edges.length);
  slopes.forEach((slope, i) => (totals[i + 1] = totals[i] + slope * (edges[i + 1] - edges[i])));
  return (time) => {
    const i = stepAt(edges, time);
    return totals[i] + slopes[i] * (Math.min(time, edges[i + 1]) - edges[i]);
  };
}

/** A window on a step function: its own steps if they are few, or else equal columns. */
class Columns {
  constructor(steps, [start, end]) {
    end = Math.max(start, Math.min(end, steps.at(-1)));
    this.steps = steps;
    this.first = stepAt(steps, start);
    const stop = countTo(steps, end, false);
    this.exact = stop - this.first <= COLUMNS;
    this.edges =
      this.exact
        ? [start, ...steps.subarray(this.first + 1, stop), end]
        : Array.from({ length: COLUMNS + 1 }, (_, c) => start + ((end - start) * c) / COLUMNS);
  }

  filled(value) {
    return new Array(this.edges.length - 1).fill(value);
  }

  /** Call visit(column, step, share of the column) wherever a step meets a column. */
  each(visit) {
    const { edges, steps } = this;
    let step = this.first;
    for (let column = 0; column + 1 < edges.length; column++) {
      const [start, end] = [edges[column], edges[column + 1]];
      for (; start < end && step + 1 < steps.length; step++) {
        const overlap = Math.min(end, steps[step + 1]) - Math.max(start, steps[step]);
        if (overlap > 0) visit(column, step, overlap / (end - start));
        if (steps[step + 1] >= end) break;
      }
    }
  }

  /** Each column's mean, least and greatest value, and its share of NaN. */
  summary(values) {
    const [mean, low, high, missing] = [0, Infinity, -Infinity, 0].map((v) => this.filled(v));
    this.each((column, step, share) => {
      const value = values[step];
      if (Number.isNaN(value)) return void (missing[column] += share);
      mean[column] += value * share;
      if (value < low[column]) low[column] = value;
      if (value > high[column]) high[column] = value;
    });
    return { mean, low, high, missing };
  }
}
