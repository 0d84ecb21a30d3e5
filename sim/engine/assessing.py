"""What playlist entries predict on rows of a stream, and what that loses."""

import functools
import itertools
import math
import operator
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Array, Floats, Ints, Mask, flat_column, join
from sim.engine.playlist import COLD
from sim.errors import InputError, blame, name_of
from sim.losses import BY_NAME, Loss, zero_one
from sim.protocols import Frozen, Variant


class Assessment(NamedTuple):
    loss: Array
    """Of every row. NaN where it is not scored, which takes an ``asked`` mask."""
    asked: Mask | None
    """The rows that have both a label and a predictor, unless all do."""
    prediction: Array
    """For the rows asked."""


class Assessor:
    def __init__(self, loss: Loss, learner_name: str) -> None:
        self.loss, self._learner_name = loss, learner_name
        self.cold_loss = 1.0 if loss is zero_one else math.nan
        self.built_in = loss in BY_NAME.values()

    def assess(
        self,
        playlists: Sequence[list[Any]],
        which: Ints | None,
        times: Any,
        x: Array,
        y: Array,
        missing: Mask | None,
    ) -> Assessment:
        """Try entry ``which[i]`` (sorted) of the joined playlists on row i, at ``times[i]``.

        With no ``which`` there is one entry, and one time.
        """
        entries: list[Any] = functools.reduce(operator.iadd, playlists, [])
        firsts = itertools.accumulate(map(len, playlists), initial=0)
        cold = [at for at, own in zip(firsts, playlists, strict=False) if own[0] is COLD]
        asked = None if missing is None else ~missing
        if cold:
            is_warm = np.ones(len(entries), bool)
            is_warm[cold] = False
            warm = np.zeros(len(y), bool) if which is None else is_warm[which]
            asked = warm if asked is None else asked & warm
        if asked is None:
            prediction = self._predict(entries, which, times, x)
            return Assessment(self._lose(y, prediction, times[0]), None, prediction)

        loss, prediction = np.full(len(y), self.cold_loss), np.empty(0)
        if missing is not None:
            loss[missing] = math.nan
        if asked.any():
            if which is not None:
                which, times = which[asked], times[asked]
                for at in cold:  # never asked, but would make the labels a column of objects
                    entries[at] = entries[which[0]]
            prediction = self._predict(entries, which, times, x[asked])
            loss[asked] = self._lose(y[asked], prediction, times[0])
        return Assessment(loss, asked, prediction)

    def losses(self, entry: Any, time: float, x: Array, y: Array) -> list[float]:
        """Return one entry's losses on labelled rows."""
        if entry is COLD:
            return [self.cold_loss] * len(y)
        losses: list[float] = self._lose(y, self._ask(entry, x, time), time).astype(float).tolist()
        return losses

    def _predict(self, entries: list[Any], which: Ints | None, times: Floats, x: Array) -> Array:
        if which is None:
            return self._ask(entries[0], x, times[0])
        if not isinstance(entries[0], Frozen):
            labels = flat_column(entries)  # only a column of objects can hide a function
            if labels.dtype != object or not any(isinstance(each, Frozen) for each in entries):
                return labels[which]
        rules = [entry.rule for entry in entries] if set(map(type, entries)) == {Variant} else []
        if rules and rules.count(rules[0]) == len(rules):
            parameters = flat_column([entry.parameter for entry in entries])
            with suppress(Exception):  # one by one, the failure gets its own time
                return self._ask(Variant(rules[0], parameters[which]), x, times[0])
        edges = itertools.pairwise(which.searchsorted(np.arange(len(entries) + 1)).tolist())
        stretches = zip(entries, edges, strict=True)
        return join([self._ask(entry, x[a:b], times[a]) for entry, (a, b) in stretches if a < b])

    def _ask(self, entry: Any, x: Array, time: float) -> Array:
        if not isinstance(entry, Frozen):
            return flat_column([entry]).repeat(len(x))
        try:
            answer = entry(x)
        except Exception as error:
            blame(error, f"predictor of {self._learner_name},", entry.rule, time)
            if isinstance(error, TypeError | ValueError):
                error.add_note("Predictors get arrays. Lift a one-row function with sim.rowwise.")
            raise
        labels = flat_column(answer) if isinstance(answer, list) else np.array(answer)
        if labels.shape != (len(x),):
            raise InputError(
                f"The predictor of {self._learner_name}, {name_of(entry.rule)}, returned shape "
                f"{labels.shape} for {len(x)} instances at time {time:.12g}. It must return one "
                "label for each: lift a one-row function with sim.rowwise, or use sim.Constant."
            )
        return labels

    def _lose(self, y: Array, prediction: Array, time: float) -> Array:
        if self.loss is zero_one:
            return zero_one(y, prediction)
        try:
            loss = np.array(self.loss(y, prediction), dtype=float)
        except Exception as error:
            blame(error, "loss", self.loss, time)
            raise
        if loss.shape != y.shape:
            raise InputError(
                f"The loss {name_of(self.loss)} returned shape {loss.shape} for {len(y)} labels. "
                "It must return one loss for each: lift a one-row function with sim.rowwise."
            )
        if not (proper := (loss >= 0) & (loss < np.inf)).all():
            at = int(proper.argmin())
            raise InputError(
                f"The {name_of(self.loss)} loss of predicting {prediction.item(at)!r} for "
                f"{y.item(at)!r} is {loss[at]}, at or after time {time:.12g}. A loss must be "
                "finite and not negative."
            )
        return loss
