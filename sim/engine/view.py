"""What a user's own process may see and do."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import simpy

from sim.engine.clock import Turn
from sim.engine.randomness import Seeds, Source
from sim.errors import InputError, unknown
from sim.protocols import Rule
from sim.results.run import Run

if TYPE_CHECKING:
    from sim.engine.simulation import Simulation, Site


class View:
    """The run as it stands at ``env.now``, after all that the engine does at that instant.

    A fleet's view covers all its streams, and ``view[name]`` is the view of one.

    >>> import sim
    >>> def alarm(env, view):
    ...     yield env.timeout(5)
    ...     view.query()
    >>> door = sim.Stream([0, 4], None, ["shut", "open"], horizon=9)
    >>> learner, looks = sim.learners.HoldLast(), sim.schedules.At([0])
    >>> sim.Scenario(door, learner, looks, processes=[alarm]).run().error
    1.0
    """

    def __init__(self, simulation: Simulation, sites: list[Site], number: int) -> None:
        self._simulation, self._sites, self._number = simulation, sites, number

    def __getitem__(self, name: Any) -> View:
        if name not in self._by_name:
            raise unknown("stream", name, list(self._by_name)[:20])
        return self._by_name[name]

    @property
    def error(self) -> float:
        """The error integral so far."""
        for site, now in self._caught_up():
            site.predictor.score_until(now)
        return sum(site.predictor.meter.error for site in self._sites)

    @property
    def query_count(self) -> int:
        list(self._caught_up())
        return sum(site.learner.queries_asked_for for site in self._sites)

    @property
    def predictor(self) -> Rule | None:
        """The live predictor (of a `Timeline`, its current piece), or ``None`` if there is none."""
        site = self._only_site("predictor")
        rule = site.predictor.rule
        return None if rule is None else site.trainer.deployer.copy_if_live(rule)

    @property
    def processor(self) -> simpy.Resource | None:
        """The resource that the learner computes on, if the scenario has one."""
        return self._simulation.processor

    @cached_property
    def rng(self) -> np.random.Generator:
        """This process's own generator, from the run's seed."""
        whole = self._sites is self._simulation.sites
        seed: Seeds = self._simulation.seed if whole else self._sites[0].seed
        return seed.generator(Source.PROCESSES, self._number)

    @property
    def queried(self) -> simpy.Event:
        """The next query, as an event whose value is its `Snapshot`."""
        learner = self._only_site("queried").learner
        event = learner.queried = learner.queried or simpy.Event(self._simulation.env)
        learner.wake_for_next_step()
        return event

    @property
    def deployed(self) -> simpy.Event:
        """The next time that a predictor goes live, as an event."""
        site = self._only_site("deployed")
        predictor = site.predictor
        event = predictor.deployed = predictor.deployed or simpy.Event(self._simulation.env)
        site.learner.wake_for_next_step()
        predictor.wake_for_deployment()
        return event

    def query(self) -> None:
        """Look now, beside the schedule's queries and even in a pause. It counts to a `Budget`.

        The look is made at this instant, as soon as the calling process yields.
        """
        for site, now in self._caught_up():
            site.learner.request_soon(now)

    def pause(self) -> None:
        """Stop querying until `resume`. Answers on their way still arrive.

        A fixed schedule loses the queries that fall due meanwhile. An adaptive schedule's query
        is made on resuming.
        """
        for site, now in self._caught_up():
            site.learner.pause(now)

    def resume(self) -> None:
        """Query again, whichever process paused."""
        for site, now in self._caught_up():
            site.learner.resume(now)

    def result(self) -> Run:
        """Return the run, once the environment has reached its horizon."""
        run = self._simulation.result()
        whole = self._sites is self._simulation.sites or not hasattr(run, "runs")
        return run if whole else run.runs[self._sites[0].name]  # type: ignore[attr-defined]

    @cached_property
    def _by_name(self) -> dict[Any, View]:
        return {site.name: View(self._simulation, [site], self._number) for site in self._sites}

    def _caught_up(self) -> Iterator[tuple[Site, float]]:
        """Bring each learner that is still playing up to the clock, and yield the time."""
        for site in self._sites:
            if not site.predictor.over:
                now = min(site.clock.now, math.nextafter(site.predictor.chunk.horizon, 0.0))
                site.learner.catch_up(now, Turn.TIMER)
                yield site, now

    def _only_site(self, member: str) -> Site:
        if len(self._sites) > 1:
            raise InputError(f"Each stream of a fleet has its own: use view[name].{member}.")
        for site, now in self._caught_up():
            site.predictor.advance(now)
        return self._sites[0]
