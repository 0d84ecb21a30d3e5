"""The real logs and made-up streams on which audits and plans are measured."""

import functools
from datetime import datetime

import numpy as np

import sim

HOUR, DAY = 3600.0, 86400.0
READINGS = {
    "office": ("datatest2.txt", {"time": "date", "label": "Occupancy"}),
    "CO2": ("datatest2.txt", {"time": "date", "label": "CO2", "at_least": 800}),
    "light": ("datatest2.txt", {"time": "date", "label": "Light", "at_least": 365}),
    "kitchen": ("Kitchen_SetpointHistory.csv", {"time": 0, "label": 1, "header": False}),
    "bathroom": ("Bathroom_SetpointHistory.csv", {"time": 0, "label": 1, "header": False}),
    "room": ("robod-room1.csv", {"time": "time", "label": "occupant_presence"}),
    "seattle": ("seattle-weather.csv", {"time": "date", "label": "weather"}),
    "bikes": (
        "SeoulBikeData.csv",
        {"time": ["Date", "Hour"], "label": "Rented Bike Count", "at_least": 500},
    ),
}


@functools.cache
def read(folder, name):
    file, options = READINGS[name]
    return sim.read_stream(folder / file, max_gap=None, **options)


def at(stream, times):
    return stream.y[stream.rows_at(times)]


def checks(stream, times):
    return sim.Snapshots(times, at(stream, times), origin=stream.origin)


def held(stream, period):
    """The predictions of hold-last, with a look every period from 0."""
    looks = np.arange(0, stream.horizon, period)
    return sim.Stream(looks, None, at(stream, looks), stream.horizon, origin=stream.origin)


def lagged(stream, lag):
    starts = np.append(0, stream.starts[1:] + lag).clip(0, stream.horizon)
    return sim.Stream(starts, None, stream.y, stream.horizon, origin=stream.origin)


def time_wrong(truth, model, until):
    edges = np.union1d(np.append(truth.starts, truth.horizon), model.starts)
    wrong = at(truth, edges[:-1]) != at(model, edges[:-1])
    return np.interp(until, edges, np.append(0, np.cumsum(wrong * np.diff(edges))))


def stratified(stream, count, seed):
    return (np.arange(count) + np.random.default_rng(seed).random(count)) * stream.horizon / count


def hold_last_error(stream, period):
    """Over all phases: the mean, for lags up to the period, of how often labels differ."""
    runs = np.append(True, stream.y[1:] != stream.y[:-1])
    stream = sim.Stream(stream.starts[runs], None, stream.y[runs], stream.horizon)
    lags, end = (np.arange(24) + 0.5) * period / 24, stream.horizon
    return np.mean(
        [np.diff(time_wrong(stream, lagged(stream, s), [s, end])) / (end - s) for s in lags]
    )


def drawn(adversary, horizon, rng):
    chunks = []
    for chunk in adversary.chunks(rng):
        chunks.append(chunk)
        if chunk.horizon >= horizon:
            return (
                chunks[0].followed_by(chunks[1:]).until(horizon)
                if chunks[1:]
                else chunk.until(horizon)
            )


def chain(rng, flicker=False):
    """Stays of 10 and 5 hours for 90 days. A flicker inverts it for 3 minutes in 2 hours."""
    origin = datetime(2025, 1, 6)
    plain = drawn(sim.streams.Markov([0, 1], ["10h", "5h"], origin=origin), 90 * DAY, rng)
    if not flicker:
        return plain
    flips = drawn(sim.streams.Markov([0, 1], ["2h", "3min"]), 90 * DAY, rng)
    starts = np.union1d(plain.starts, flips.starts)
    return sim.Stream(starts, None, at(plain, starts) ^ at(flips, starts), 90 * DAY, origin=origin)
