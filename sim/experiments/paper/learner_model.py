"""A small model of a learner and its schedule, on which a bad stream can be planned quickly.

Time is cut into cells, and a *plan* names the pair that each cell shows. The learner is a
finite automaton, and the gaps between its queries are independent. The model only proposes
streams: what they cost is always measured on the engine.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sim.arrays import Floats, Ints

MOST_SWEEPS = 30


class Automaton(NamedTuple):
    """For each state (0 is the first) and pair: the loss, and the state after a query on it."""

    loss: Floats
    next_state: Ints


class Wait(NamedTuple):
    """The chances that the next query comes exactly, and more than, 1, 2, ... cells later."""

    exactly: Floats
    longer: Floats

    @classmethod
    def of(cls, waits: Iterable[Ints], cells: int) -> Wait:
        counts = np.bincount(np.concatenate(list(waits)).clip(max=cells + 1))[1:]
        exactly = counts / max(counts.sum(), 1)
        return cls(exactly, 1 - exactly.cumsum())


class QueryModel:
    """``paths`` are the cells that were queried in each of some runs.

    What a query teaches goes live ``lag`` cells later.
    """

    def __init__(self, paths: list[Ints], cells: int, lag: int) -> None:
        self.cells, self._lag = cells, lag
        paths = [np.append(np.unique(path), 2 * cells + 1) for path in paths]
        self._first = Wait.of((path[:1] + 1 for path in paths), cells)
        # Late gaps are left out, as the horizon would hide the long ones among them.
        early = (np.diff(path)[: max(path.searchsorted(cells // 2), 1)] for path in paths)
        self._gap = Wait.of(early, cells)

    def climb(self, learner: Automaton, plan: Ints) -> tuple[float, Ints]:
        """Change single cells while that adds error. Return the error, in cells, and the plan."""
        plan, error = plan.copy(), 0.0
        for _ in range(MOST_SWEEPS):
            before, error = error, self._improve(learner, plan, *self._chances(learner, plan))
            if error <= before * (1 + 1e-5):
                break
        return error, plan

    def _chances(self, learner: Automaton, plan: Ints) -> tuple[Floats, Floats]:
        """Return the chances of entering each cell in each state, and querying there or not."""
        states, gap = len(learner.loss), self._gap
        reach = len(gap.exactly)
        querying, idle = np.zeros((2, 2 * self.cells + 2, states))
        querying[: len(self._first.exactly), 0], idle[: len(self._first.longer), 0] = self._first
        exactly, longer = gap.exactly[:, None], gap.longer[:, None]
        for cell, pair in enumerate(plan.tolist()):
            after = np.bincount(learner.next_state[:, pair], querying[cell], states)
            querying[cell + 1 : cell + 1 + reach] += exactly * after
            idle[cell + 1 : cell + 1 + reach] += longer * after
        for chances in querying, idle:  # so that cells which no run reaches yet get a plan too
            chances += 1e-9 * chances.sum(axis=1, keepdims=True)
        return querying, idle

    def _improve(self, learner: Automaton, plan: Ints, querying: Floats, idle: Floats) -> float:
        """Choose each cell's best pair, from the last cell back. Return the new error."""
        (loss, next_state), lag = learner, self._lag
        every_pair = np.arange(loss.shape[1])
        # A state reached in one cell goes live ``lag`` cells later, and pays the loss there. By
        # cell and state, if_idle is that loss, and if_queried also includes all later losses.
        if_idle, if_queried = np.zeros((2, 2 * self.cells + 2, len(loss)))
        entering = querying + idle

        def ahead(wait: Wait, cell: int) -> Floats:
            coming = slice(cell + 1, cell + 1 + len(wait.exactly))
            return wait.longer @ if_idle[coming] + wait.exactly @ if_queried[coming]

        for cell in reversed(range(self.cells)):
            charge = np.zeros_like(loss) if lag else loss
            if lag and cell + lag < self.cells:
                charge += loss[:, plan[cell + lag], None]
            midway = (charge + charge[next_state, every_pair]) / 2
            queried = midway + ahead(self._gap, cell)[next_state]
            live = entering[max(cell - lag, 0)] if lag else idle[cell]
            plan[cell] = pair = (live @ loss + querying[cell] @ queried).argmax()
            if_idle[cell], if_queried[cell] = charge[:, pair], queried[:, pair]
        return float(ahead(self._first, -1)[0] + loss[0, plan[:lag]].sum())
