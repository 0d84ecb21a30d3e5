"""What `Doubt` learns from a history: the chance that a label has changed, and when to look."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sim.arrays import Array, Floats, Mask, is_none, join
from sim.errors import InputError

if TYPE_CHECKING:
    from sim.streams import Stream

PAIRS = 20_000
DATA_WEIGHT = 0.01
"""The C of a logistic regression: how much the data count against the ridge penalty."""
SMALL_MOVE, LARGE_MOVE = 0.02, 2.0
"""In standard deviations."""
PLAIN_DOUBT = 0.12
"""For a label about which the history teaches nothing."""
MOST_LABELS = 100
LOOKS_REPLAYED = 1_000
"""Enough to settle the threshold, however long the history."""


class Fitted(NamedTuple):
    columns: list[int]
    """The features that are numbers, and not constant."""
    mean: Floats
    scale: Floats
    weights: dict[Any, Floats]
    """For each label seen, a weight for each of `_inputs`."""
    threshold: float


class _Past(NamedTuple):
    """A stream's rows, with standardised features and none missing."""

    times: Floats
    x: Floats
    y: Array
    labelled: Mask


def fit(streams: Sequence[Stream], gap: float, rng: np.random.Generator) -> Fitted:
    cells = join([stream.x.reshape(len(stream), -1) for stream in streams])
    numbers = np.column_stack([_numbers(column) for column in cells.T])
    moves = np.fmax.reduce(numbers) > np.fmin.reduce(numbers)
    if not moves.any():
        raise InputError(
            "Doubt watches numeric features, and its history has none that changes. Read the log "
            "with features, or use a schedule that needs none, such as Calendar."
        )
    numbers = numbers[:, moves]
    mean, scale = np.nanmean(numbers, axis=0), np.nanstd(numbers, axis=0)
    parts = np.split((numbers - mean) / scale, np.cumsum([len(each) for each in streams])[:-1])
    pasts = [_past(stream, x) for stream, x in zip(streams, parts, strict=True)]
    weights = _weights(pasts, gap, rng)
    threshold = _threshold(pasts, weights, gap)
    return Fitted(np.flatnonzero(moves).tolist(), mean, scale, weights, threshold)


def _numbers(column: Array) -> Floats:
    """Return NaN for what is missing or infinite, and for the whole of a column of text."""
    kinds = set(map(type, column[~is_none(column)] if column.dtype == object else column[:1]))
    if not all(issubclass(kind, Real | np.bool_) for kind in kinds):
        return np.full(len(column), np.nan)
    numbers = column.astype(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _past(stream: Stream, x: Floats) -> _Past:
    last_known = np.maximum.accumulate(np.where(np.isnan(x), 0, np.arange(len(x))[:, None]))
    filled = np.nan_to_num(np.take_along_axis(x, last_known, axis=0))
    labelled = np.ones(len(x), bool) if stream.missing is None else ~stream.missing
    return _Past(stream.starts, filled, stream.y, labelled)


def _inputs(past: _Past, seen: Any, later: Any, gap: float) -> Floats:
    """Return 1, the lag, and the size and direction of each feature's move, for pairs of rows."""
    move = past.x[later] - past.x[seen]
    inputs = np.ones((len(move), 2 + 2 * move.shape[1]))
    inputs[:, 1] = np.log((past.times[later] - past.times[seen]) / gap)
    inputs[:, 2::2] = np.log(abs(move) + SMALL_MOVE)
    inputs[:, 3::2] = move.clip(-LARGE_MOVE, LARGE_MOVE)
    return inputs


def _chance(score: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(score / 2)


def _weights(pasts: list[_Past], gap: float, rng: np.random.Generator) -> dict[Any, Floats]:
    rows, pairs = sum(len(past.times) for past in pasts), []
    for past in pasts:
        seen = rng.integers(len(past.times), size=math.ceil(PAIRS * len(past.times) / rows))
        later = past.times.searchsorted(past.times[seen] + 2 * gap * rng.random(len(seen)), "right")
        usable = past.labelled[seen] & np.append(past.labelled, False)[later]
        seen, later = seen[usable], later[usable]
        pairs.append((_inputs(past, seen, later, gap), past.y[seen], past.y[seen] != past.y[later]))
    inputs, held, changed = map(join, zip(*pairs, strict=True))
    labels = dict.fromkeys(held.tolist())
    if not changed.any() or len(labels) > MOST_LABELS:
        raise InputError(
            f"Doubt learns how class labels change, so its history needs 2 to {MOST_LABELS} "
            f"labels, with changes between them. It found {len(labels):,} labels, and a change in "
            f"{changed.sum():,} of {len(changed):,} pairs of rows."
        )
    weights = {}
    for label in labels:
        ours = np.array([each == label for each in held.tolist()])
        if 0 < changed[ours].mean() < 1:
            weights[label] = _logistic_regression(inputs[ours], changed[ours])
    return weights


def _logistic_regression(inputs: Floats, outcomes: Mask) -> Floats:
    from scipy.optimize import minimize

    ridge = np.full(inputs.shape[1], 1 / DATA_WEIGHT)
    ridge[0] = 0  # the intercept is free

    def cost(weights: Floats) -> tuple[float, Floats]:
        score = inputs @ weights
        value = (np.logaddexp(0, score) - outcomes * score).sum() + ridge @ weights**2 / 2
        return value, (_chance(score) - outcomes) @ inputs + ridge * weights

    return minimize(cost, np.zeros(len(ridge)), jac=True, method="L-BFGS-B").x


def _threshold(pasts: list[_Past], weights: dict[Any, Floats], gap: float) -> float:
    """Bisect for the threshold that buys a label in each ``gap`` of the history's latest part."""
    span = gap * max(LOOKS_REPLAYED / len(pasts), 10)
    firsts = [int(past.times.searchsorted(past.times[-1] - span)) for past in pasts]
    replays = list(zip(pasts, firsts, strict=True))
    wanted = sum(past.times[-1] - past.times[first] for past, first in replays) / gap
    low, high = gap * 1e-6, gap
    while high > 1.02 * low:
        middle = math.sqrt(low * high)
        looks = sum(_looks(past, first, weights, gap, middle) for past, first in replays)
        low, high = (middle, high) if looks > wanted else (low, middle)
    return high


def _looks(past: _Past, seen: int, weights: dict[Any, Floats], gap: float, enough: float) -> int:
    """Count the looks after the one at row ``seen``."""
    looks, total, row = 0, 0.0, seen + 1
    while row < len(past.times):
        stop = min(row + max(row - seen, 32), len(past.times))
        held = weights.get(past.y.item(seen))
        later = slice(row, stop)
        doubt = PLAIN_DOUBT if held is None else _chance(_inputs(past, seen, later, gap) @ held)
        totals = total + (doubt * (past.times[later] - past.times[row - 1 : stop - 1])).cumsum()
        row += int(totals.searchsorted(enough))
        if row == stop:
            total = totals[-1]
        else:
            seen = row if past.labelled[row] else seen
            looks, total, row = looks + 1, 0.0, row + 1
    return looks
