"""Queries that come sooner after a mistake."""

import numpy as np

from sim.errors import InputError
from sim.protocols import After, Snapshot
from sim.units import Duration, duration


class Backoff:
    """Looks again soon after a mistake, and ever later while the predictor is right.

    The first query is at 0. Waits run from the answer's arrival.

    Parameters
    ----------
    shortest
        The wait after a mistake.
    longest
        The longest wait. However slow the answers, no two queries are further apart.
    factor
        By which each right answer multiplies the wait.

    >>> import sim
    >>> door = sim.Stream([0], None, ["shut"], horizon=10)
    >>> run = sim.Scenario(door, sim.learners.HoldLast(), Backoff(1, 4)).run()
    >>> run.queries.time.tolist()
    [0.0, 1.0, 3.0, 7.0]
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
