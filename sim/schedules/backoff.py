"""Queries that come sooner after a mistake."""

import numpy as np

from sim.errors import InputError
from sim.protocols import After, Snapshot
from sim.units import Duration, duration


class Backoff:
    """Looks again soon after a mistake, and ever later while the predictor is right.

    The first query is at 0. A mistake sets the wait to ``shortest``, and each right answer
    multiplies it by ``factor``, up to ``longest``. Waits run from the answer's arrival,
    but however slow that is, no two queries are more than ``longest`` apart.
    """

    def __init__(self, shortest: Duration, longest: Duration, factor: float = 2.0) -> None:
        self.shortest = duration(shortest, "The shortest wait", positive=True)
        self.longest = duration(longest, "The longest wait", positive=True)
        if self.longest < self.shortest or not factor >= 1:
            raise InputError(
                "Backoff needs shortest <= longest and a factor of at least 1; "
                f"got {shortest}, {longest} and {factor}."
            )
        self.factor, self.patience = factor, self.longest
        self._wait = self.shortest

    def next_query(self, last: Snapshot | None, rng: np.random.Generator) -> After:
        if last is None:
            return After(0.0)
        if last.loss > 0:
            self._wait = self.shortest
        elif last.loss == 0:  # NaN, from unscored time, says nothing either way
            self._wait = min(self._wait * self.factor, self.longest)
        return After(self._wait)
