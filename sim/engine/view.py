"""What a user's own process may see and do."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import simpy

from sim.engine.clock import Turn
from sim.engine.randomness import Source
from sim.protocols import Rule
from sim.results.run import Run

if TYPE_CHECKING:
    from sim.engine.site import Site


class View:
    """The run as it stands at ``env.now``, after all that the engine does at that instant."""

    def __init__(self, site: Site, number: int) -> None:
        self._site, self._number = site, number

    @property
    def error(self) -> float:
        """The error integral so far."""
        if (now := self._catch_up()) is not None:
            self._site.predictor.score_until(now)
        return self._site.meter.error

    @property
    def query_count(self) -> int:
        self._catch_up()
        return self._site.learner.query_count

    @property
    def predictor(self) -> Rule | None:
        """The live predictor (of a `Timeline`, its current piece), or ``None`` if there is none."""
        if (now := self._catch_up()) is not None:
            self._site.predictor.advance(now)
        rule = self._site.predictor.rule
        return rule and self._site.trainer.deployer.copy_if_live(rule)

    @property
    def processor(self) -> simpy.Resource | None:
        """The resource that the learner computes on, if the scenario has one."""
        return self._site.trainer.processor

    @cached_property
    def rng(self) -> np.random.Generator:
        """This process's own generator, from the run's seed."""
        return self._site.seed.generator(Source.PROCESSES, self._number)

    @property
    def queried(self) -> simpy.Event:
        """The next query, as an event whose value is its `Snapshot`."""
        learner = self._site.learner
        self._catch_up()
        event = learner.queried = learner.queried or simpy.Event(self._site.clock.env)
        self._catch_up()  # now that somebody waits, the learner sets its alarm
        return event

    @property
    def deployed(self) -> simpy.Event:
        """The next time that a predictor goes live, as an event."""
        predictor = self._site.predictor
        if (now := self._catch_up()) is not None:
            predictor.advance(now)
        event = predictor.deployed = predictor.deployed or simpy.Event(self._site.clock.env)
        self._catch_up()
        predictor.wake_for_deployment()
        return event

    def query(self) -> None:
        """Look now, beside the schedule's queries and even in a pause. It counts to a `Budget`."""
        if (now := self._catch_up()) is not None:
            self._site.learner.request(now)
            self._catch_up()

    def pause(self) -> None:
        """Stop querying until `resume`. Answers on their way still arrive.

        A fixed schedule loses the queries that fall due meanwhile. An adaptive schedule's query
        is made on resuming.
        """
        self._catch_up()
        self._site.learner.pause()

    def resume(self) -> None:
        """Query again, whichever process paused."""
        if (now := self._catch_up()) is not None:
            self._site.learner.resume(now)

    def result(self) -> Run:
        """Return the run, once the environment has reached its horizon."""
        return self._site.result()

    def _catch_up(self) -> float | None:
        """Bring the learner up to the clock, and return the run's time unless it is over."""
        site = self._site
        if site.predictor.over:
            return None
        now = min(site.clock.now, math.nextafter(site.predictor.chunk.horizon, 0.0))
        site.learner.catch_up(now, Turn.TIMER)
        return now
