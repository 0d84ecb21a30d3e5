"""The deployments that are live or on their way. They are logged, never scheduled as events."""

import math
from array import array
from bisect import bisect_right
from typing import Any

from sim.arrays import Array, Floats, Ints
from sim.protocols import Frozen, Variant

COLD = object()
"""The entry that is live while there is no predictor."""
_DUE, _CAUSES = array("d", [0.0]), array("q", [-1])


class Playlist:
    """``entries[i]`` is live on ``[due[i], due[i + 1])``, and query ``causes[i]`` led to it.

    An entry is `COLD`, a `Frozen` function, or a constant predictor's bare label.
    """

    def __init__(self) -> None:
        self.due = _DUE[:]
        self.causes = _CAUSES[:]
        self.entries: list[Any] = [COLD]
        self.cold_until = math.inf
        self.labels_only = True
        self.has_functions = False
        """Whether it has held a user's code, which may be large and may fail."""

    def post(self, entry: Any, due: float, cause: int) -> None:
        if due < self.due[-1]:
            self._overtake(due)
        if cause < 0 and due == 0:  # the learner's first predictor
            self.entries[0] = entry
        else:
            self.due.append(due)
            self.causes.append(cause)
            self.entries.append(entry)
        if due < self.cold_until:
            self.cold_until = due
        if type(entry) is Variant:
            self.labels_only = False
        elif type(entry) is Frozen:
            self.labels_only, self.has_functions = False, True

    def post_labels(self, due: Floats, labels: Array, causes: Ints) -> None:
        """Post many constants, in order of time."""
        first = due.item(0)
        if first < self.due[-1]:
            self._overtake(first)
        self.due.frombytes(due.tobytes())
        self.causes.frombytes(causes.tobytes())
        self.entries += labels.tolist()
        self.cold_until = min(self.cold_until, first)

    def index_at(self, time: float) -> int:
        due = self.due
        recent = len(due) - 4  # seldom are more on their way, and a long search is slow
        return bisect_right(due, time, recent if recent > 0 and due[recent] <= time else 0) - 1

    def next_change(self, time: float) -> float:
        following = self.index_at(time) + 1
        return self.due[following] if following < len(self.due) else math.inf

    def forget_before(self, time: float) -> None:
        live = self.index_at(time)
        del self.due[:live], self.causes[:live], self.entries[:live]

    def _overtake(self, due: float) -> None:
        """Drop what would arrive after a newer predictor."""
        keep = self.index_at(due) + 1
        del self.due[keep:], self.causes[keep:], self.entries[keep:]
