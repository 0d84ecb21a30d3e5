"""What a user's own process may see and do."""

from functools import cached_property

import numpy as np
import simpy

from sim.engine.clock import Clock
from sim.engine.learner import LearnerActor
from sim.engine.playlist import COLD, Playlist
from sim.engine.randomness import Seed, Source
from sim.protocols import Constant, Frozen, Rule


class View:
    """The run as it stands at ``env.now``, after all that the engine does at that instant."""

    def __init__(
        self, clock: Clock, learner: LearnerActor, playlist: Playlist, seed: Seed, number: int
    ) -> None:
        self._clock, self._learner, self._playlist = clock, learner, playlist
        self._seed, self._number = seed, number

    @property
    def error(self) -> float:
        """The error integral so far."""
        return self._learner.predictor.error_until(self._clock.now)

    @property
    def query_count(self) -> int:
        return self._learner.query_count

    @property
    def predictor(self) -> Rule | None:
        """The live predictor (of a `Timeline`, its current piece), or ``None`` if there is none."""
        entry = self._playlist.entries[self._playlist.index_at(self._clock.now)]
        if isinstance(entry, Frozen):
            return entry.rule if type(entry) is Frozen else entry
        return None if entry is COLD else Constant(entry)

    @property
    def processor(self) -> simpy.Resource | None:
        """The resource that the learner computes on, if the scenario has one."""
        return self._learner.trainer.processor

    @cached_property
    def rng(self) -> np.random.Generator:
        """This process's own generator, from the run's seed."""
        return self._seed.generator(Source.PROCESSES, self._number)

    def pause(self) -> None:
        """Stop querying until `resume`. Answers on their way still arrive.

        A fixed schedule loses the queries that fall due meanwhile. An adaptive schedule's query
        is made on resuming.
        """
        self._learner.paused = True

    def resume(self) -> None:
        """Query again, whichever process paused."""
        self._learner.resume(self._clock.now)
