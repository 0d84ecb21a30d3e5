"""The deployments that are live or on their way. They are logged, never scheduled as events."""

import itertools
import math
from array import array
from bisect import bisect_right
from typing import Any, NamedTuple

import numpy as np

from sim.columns import Array, Floats, Ints, flat_column, join
from sim.errors import InputError, blame, name_of
from sim.protocols import Rule

COLD = object()
"""The entry that is live while there is no predictor."""


class Function(NamedTuple):
    """An entry that must be called. Any other entry is a constant predictor's bare label."""

    rule: Rule


class Playlist:
    """``entries[i]`` is live on ``[due[i], due[i + 1])``."""

    def __init__(self, learner_name: str) -> None:
        self.due = array("d", [0.0])
        self.entries: list[Any] = [COLD]
        self.cold_until = math.inf
        self.has_functions = False
        self._learner_name = learner_name

    def post(self, due: float, entry: Any) -> None:
        if due < self.due[-1]:
            self._overtake(due)
        self.due.append(due)
        self.entries.append(entry)
        if due < self.cold_until:
            self.cold_until = due
        if type(entry) is Function:
            self.has_functions = True

    def post_labels(self, due: Floats, labels: Array) -> None:
        """Post many constants, in order of time, after the cold start."""
        self._overtake(due.item(0))
        self.due.frombytes(due.tobytes())
        self.entries += labels.tolist()

    def index_at(self, time: float) -> int:
        return bisect_right(self.due, time) - 1

    def next_change(self, time: float) -> float:
        following = self.index_at(time) + 1
        return self.due[following] if following < len(self.due) else math.inf

    def forget_before(self, time: float) -> None:
        live = self.index_at(time)
        del self.due[:live], self.entries[:live]

    def predict(self, which: int | Ints, x: Array, time: float) -> Array:
        """Return the predictions of one entry, or of entry ``which[i]`` (sorted) for ``x[i]``."""
        if isinstance(which, int):
            entry = self.entries[which]
            if type(entry) is Function:
                return self._call(entry.rule, x, time)
            return flat_column([entry]).repeat(len(x))
        first, last = which.item(0), which.item(-1)
        entries = self.entries[first : last + 1]
        if not self.has_functions or Function not in map(type, entries):
            return flat_column(entries)[which - first]
        edges = itertools.pairwise(which.searchsorted(np.arange(first, last + 2)).tolist())
        return join(
            [
                self.predict(index, x[a:b], max(time, self.due[index]))
                for index, (a, b) in enumerate(edges, first)
                if a < b
            ]
        )

    def _overtake(self, due: float) -> None:
        """Drop what would arrive after a newer predictor."""
        keep = self.index_at(due) + 1
        del self.due[keep:], self.entries[keep:]

    def _call(self, rule: Rule, x: Array, time: float) -> Array:
        try:
            answer = rule(x)
        except Exception as error:
            blame(error, f"predictor of {self._learner_name},", rule, time)
            if isinstance(error, TypeError | ValueError):
                error.add_note("Predictors get arrays. Lift a one-row function with sim.rowwise.")
            raise
        labels = flat_column(answer) if isinstance(answer, list) else np.array(answer)
        if labels.shape != (len(x),):
            raise InputError(
                f"The predictor of {self._learner_name}, {name_of(rule)}, returned shape "
                f"{labels.shape} for {len(x)} instances at time {time:.12g}. It must return one "
                "label for each: lift a one-row function with sim.rowwise, or use sim.Constant."
            )
        return labels
