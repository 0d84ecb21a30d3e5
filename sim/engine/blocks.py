"""Decides which of a fixed schedule's queries can be made in one step.

A block stops before anything else can happen or look: the next SimPy event (and so the end of the
chunk), the learner's timer, the next atom, and the end of the budget.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from heapq import heappop

import numpy as np

from sim.arrays import BLOCK, Floats
from sim.engine import shortcuts
from sim.engine.learner import LearnerActor
from sim.engine.predictor import MAX_HELD_FUNCTIONS
from sim.engine.querying import FixedTimes
from sim.engine.setup import Setup
from sim.protocols import Schedule
from sim.streams.stream import Stream

SHORTEST_BLOCK = 4
"""Fewer queries than this are quicker one by one."""
MOST_BYTES = 2**24
"""A block copies the instance of each of its queries."""
WORTH_ARRAYS = 48
"""From this many queries, skipping pays, and so does giving up the notes of single updates."""


class Blocks:
    def __init__(
        self, setup: Setup, schedule: Schedule, rng: np.random.Generator, in_rounds: bool
    ) -> None:
        self._setup = setup
        self.times = FixedTimes(schedule, rng, in_rounds, setup.likely_queries)
        self._delay = setup.label_delay.constant or 0.0
        self._quiet = 0  # queries since the learner last learnt something
        self._wait = 0  # single queries to make before the next attempt
        self._atoms: tuple[Stream | None, Sequence[float]] = (None, ())
        self._opening: shortcuts.Seen | None = None

    def look_ahead(self, chunk: Stream) -> None:
        """Look up a short first block before the run starts, which no event will interrupt."""
        times = self._upcoming(chunk, chunk.horizon, self._setup.budget)
        if times is not None and len(times) <= WORTH_ARRAYS:
            self._opening = shortcuts.look(chunk, times)

    def take(self, actor: LearnerActor, limit: float) -> bool:
        """Make a block of the queries before ``limit``, and say whether there was one."""
        if self._wait:
            self._wait -= 1
            return False
        setup, trainer, seen, self._opening = self._setup, actor.trainer, self._opening, None
        if seen is None or trainer.next_tick < limit:
            chunk, in_flight = actor.adversary.chunk, actor.in_flight
            budget = setup.budget - actor.query_count
            times = self._upcoming(chunk, min(limit, trainer.next_tick), budget)
            # Nobody can tell if answers are handed in early, unless the horizon would come first.
            if times is None or (in_flight and max(in_flight)[0] >= chunk.horizon):
                self._wait = SHORTEST_BLOCK - 1 + len(in_flight)
                return False
            while in_flight:
                actor.deliver(*heappop(in_flight))
            if setup.skips and self._quiet >= WORTH_ARRAYS and self._skip(actor, chunk, times):
                return True
            affordable = MOST_BYTES // max(chunk.x[:1].nbytes, 1) + 1
            seen = shortcuts.look(chunk, times[: min(self._longest(trainer.instant), affordable)])

        noted = setup.takes_notes and actor.ledger.recording
        if not trainer.instant:
            shortcuts.receive_each(actor, seen)
        elif setup.deploys_labels and not (noted and len(seen.times) < WORTH_ARRAYS):
            shortcuts.update_together(actor, seen, self._delay)
        else:
            update = shortcuts.update_unjudged if setup.ignores_loss else shortcuts.update_each
            lesson = update(actor, seen, self._delay)
            self._quiet = (
                self._quiet + len(seen.times) if lesson < 0 else actor.query_count - lesson
            )
        return True

    def _skip(self, actor: LearnerActor, chunk: Stream, times: Floats) -> bool:
        change = actor.predictor.playlist.next_change(self.times.next_time)
        times = times[: min(16 * self._quiet, times.searchsorted(change))]
        skipped = shortcuts.skip(actor, chunk, times)
        self._quiet = self._quiet + skipped if skipped == len(times) else 0
        return skipped > 0

    def _longest(self, instant: bool) -> int:
        if instant and self._setup.deploys_labels:
            return BLOCK
        if instant and self._setup.skips:
            return 2 * WORTH_ARRAYS
        return MAX_HELD_FUNCTIONS if instant and self._setup.ignores_loss else BLOCK // 8

    def _upcoming(self, chunk: Stream, limit: float, budget: float) -> Floats | None:
        if chunk.atoms:
            limit = min(limit, self._next_atom(chunk))
        most = 4 * BLOCK if budget > 4 * BLOCK else int(budget)
        times = self.times.upcoming(limit, SHORTEST_BLOCK, most)
        if times is not None and self._delay:
            times = times[: (times + self._delay).searchsorted(chunk.horizon)]
        return times if times is not None and len(times) else None

    def _next_atom(self, chunk: Stream) -> float:
        if self._atoms[0] is not chunk:
            self._atoms = (chunk, [*chunk.atoms, math.inf])
        return self._atoms[1][bisect_left(self._atoms[1], self.times.next_time)]
