"""Puts each stream's three actors on an environment, and collects the result."""

import math
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import simpy
from simpy.events import ProcessGenerator

from sim.arrays import Floats, Ints
from sim.engine.adversary import AdversaryActor
from sim.engine.bulk import Bulk
from sim.engine.clock import Alarm, Clock, GuardedEnvironment, Turn
from sim.engine.deployer import Deployer
from sim.engine.labeller import LabellingQueue
from sim.engine.learner import LearnerActor, Shared
from sim.engine.meter import Meter
from sim.engine.predictor import PredictorActor
from sim.engine.query_times import AdaptiveTimes, FixedTimes, QueryTimes
from sim.engine.randomness import Seeds, Source, StreamSeed
from sim.engine.settings import describe_fields
from sim.engine.setup import Setup
from sim.engine.trainer import Trainer
from sim.engine.view import View
from sim.engine.watching import WatchedTimes
from sim.errors import InputError, name_of
from sim.results.fleet import FleetRun, pooled
from sim.results.recording import Recording
from sim.results.run import Run


@dataclass(slots=True)
class Site:
    """One stream and its actors."""

    name: Any
    seed: Seeds
    clock: Clock
    recording: Recording | None
    adversary: AdversaryActor
    predictor: PredictorActor
    trainer: Trainer = field(init=False)
    times: QueryTimes = field(init=False)
    learner: LearnerActor = field(init=False)

    def totals(self) -> dict[str, Any]:
        meter, learner, horizon = self.predictor.meter, self.learner, self.clock.end
        return {
            "error": meter.error,
            "scored_time": meter.scored_time,
            "horizon": horizon,
            "cold_start": min(meter.cold_until, horizon),
            "compute_time": self.trainer.compute_time,
            "query_count": learner.query_count,
            "mistaken_queries": learner.mistaken_queries,
            "empty_queries": learner.empty_queries,
            "dropped_snapshots": self.trainer.dropped,
            "retrains": self.trainer.deployer.retrains,
        }


class Simulation:
    """Making one starts its processes. With ``marks``, it measures its running totals there."""

    def __init__(
        self,
        env: simpy.Environment,
        setup: Setup,
        seed: Any,
        record: bool,
        marks: Floats | None = None,
    ) -> None:
        self.env, self.setup, self.seed, scenario = env, setup, seed, setup.scenario
        self.sites = sites = [self._site(name, record, marks) for name in setup.sources]
        self.playing = len(sites)
        self.processor = _processor(env, setup)
        self.origin = getattr(scenario.stream, "origin", None) or sites[0].adversary.chunk.origin
        self._queue = None
        if scenario.labeller:
            self._queue = LabellingQueue(scenario.labeller, setup.labelling.of(seed), self.origin)

        rule, schedules = None, [None] * len(sites)
        if setup.rule:
            [rule] = setup.rule.for_run()
            self._tell(rule, sites[0])
            schedules = list(rule.schedules(list(setup.sources), seed.generator(Source.SHARING)))
        learner = None
        for site, schedule in zip(sites, schedules, strict=True):
            own_learner, own_schedule = setup.parts.for_run()
            if learner is None or not scenario.shared_learner:
                learner = own_learner
                self._equip(sites if scenario.shared_learner else [site], learner)
            if schedule is None:
                schedule = learner if own_schedule is own_learner else own_schedule
            site.times = self._query_times(site, schedule)
        places = self._book_ahead()
        queues_live = self._queue is not None and not places and len(sites) > 1
        shared = Shared(self._queue, setup.shared_budget, setup.coupled or queues_live)
        for site, booked in zip_longest(sites, places):
            self._start(site, shared, booked)
        if hasattr(rule, "ticks"):
            clock = Clock(env, setup.end)
            clock.process(self._look_at_each_tick(rule, Alarm(clock)))

        for number, process in enumerate(scenario.processes):
            generator = process(env, View(self, sites, number))
            if not hasattr(generator, "throw"):
                raise InputError(f"The process {name_of(process)} must yield SimPy events.")
            env.process(generator)

    @classmethod
    def played(
        cls, setup: Setup, seed: Any, record: bool, marks: Floats | None = None
    ) -> "Simulation":
        """Return a simulation that has run to its horizon on an environment of its own."""
        env = GuardedEnvironment() if setup.scenario.processes else simpy.Environment(0.0)
        simulation = cls(env, setup, seed, record, marks)
        while simulation.playing:
            env.step()
        if not setup.scenario.processes:
            env.run()  # so that a Ctrl-C which SimPy caught at the last instant is not lost
        return simulation

    def _site(self, name: Any, record: bool, marks: Floats | None) -> Site:
        setup = self.setup
        source, end = setup.source(name)
        seed = StreamSeed(self.seed, name) if setup.is_fleet else self.seed
        clock = Clock(self.env, end)
        recording = Recording(stream_in_memory=hasattr(source, "starts")) if record else None
        adversary = AdversaryActor(clock, source, seed, setup.stepwise)
        predictor = PredictorActor(clock, adversary, Meter(setup.loss, recording, marks), setup)
        return Site(name, seed, clock, recording, adversary, predictor)

    def _equip(self, sites: list[Site], learner: Any) -> None:
        """Give these sites one trainer, which deploys to them all."""
        first, setup = sites[0], self.setup
        if setup.is_fleet and len(sites) == 1 and hasattr(learner, "for_stream"):
            learner.for_stream(first.name)
        if hasattr(learner, "set_origin"):
            learner.set_origin(self.origin)
        predictors = [site.predictor for site in sites]
        deployer = Deployer(setup, first.seed, learner, predictors, first.recording)
        trainer = Trainer(first.clock, setup, first.seed, deployer, self.processor, first.recording)
        for site in sites:
            site.trainer = trainer
            if site.recording and first.recording:
                site.recording.share_updates_with(first.recording)

    def _book_ahead(self) -> list[Ints]:
        """Fill the labeller's queue now if every query time is known, so the learners can sleep."""
        if self._queue is None or not self.setup.books_ahead:
            return []
        known = []
        for site in self.sites:
            if not isinstance(site.times, FixedTimes) or site.clock.end == math.inf:
                return []
            known.append(site.times.foresee(site.clock.end, self.setup.budget))
        return self._queue.book(known)

    def _start(self, site: Site, shared: Shared, places: Ints | None) -> None:
        setup, clock, trainer, predictor = self.setup, site.clock, site.trainer, site.predictor
        times, bulk = site.times, None
        if setup.in_bulk and isinstance(times, FixedTimes):
            bulk = Bulk(setup, times, trainer.deployer, predictor, site.recording)
        site.learner = learner = LearnerActor(
            clock, setup, site.seed, predictor, trainer, times, bulk, shared, places, site.recording
        )
        if not trainer.instant and trainer.clock is clock:
            clock.process(trainer.work(None if shared.coupled else learner))
        clock.process(site.adversary.live())
        clock.process(predictor.live(learner.catch_up, self._one_is_over))
        clock.process(learner.live(site.adversary))

    def _one_is_over(self) -> None:
        self.playing -= 1

    def _query_times(self, site: Site, schedule: Any) -> QueryTimes:
        self._tell(schedule, site)
        rng, in_rounds = site.seed.generator(Source.SCHEDULE), site.predictor.chunk.in_rounds
        if hasattr(schedule, "watch"):
            return WatchedTimes(schedule, rng, site.predictor)
        if hasattr(schedule, "next_query"):
            return AdaptiveTimes(schedule, rng, in_rounds)
        return FixedTimes(schedule, rng, in_rounds, self.setup.likely_queries)

    def _tell(self, schedule: Any, site: Site) -> None:
        if hasattr(schedule, "set_origin"):
            schedule.set_origin(self.origin)
        names = site.predictor.chunk.feature_names
        if (
            names is not None
            and hasattr(schedule, "name_features")
            and not hasattr(schedule, "update")
        ):
            schedule.name_features(names)

    def _look_at_each_tick(self, rule: Any, alarm: Alarm) -> ProcessGenerator:
        for tick in map(float, rule.ticks()):
            yield alarm.at(tick, Turn.QUERY)
            if not self.playing:
                return
            if (chosen := rule.choose(tick)) is not None and not self.sites[chosen].predictor.over:
                self.sites[chosen].learner.request(tick)

    def totals(self) -> dict[str, Any]:
        if not self.setup.is_fleet:
            return self.sites[0].totals()
        return pooled([site.totals() for site in self.sites], self.setup.scenario.shared_learner)

    @property
    def by_mark(self) -> Any:
        return sum(site.predictor.meter.by_mark for site in self.sites)

    @property
    def labelling(self) -> Any:
        return self._queue and self._queue.summary(max(site.clock.end for site in self.sites))

    def about(self) -> dict[str, Any]:
        return self.setup.about(self.sites[0].predictor.chunk.in_rounds, self.origin)

    def result(self) -> Run:
        if self.playing:
            raise InputError(
                "The run has not reached its horizon. Call env.run() first, or read view.error "
                "for the error so far."
            )
        first = self.sites[0]
        common = self.about() | {"seed": self.seed.seed, "replicate": self.seed.replicate}
        whole = self.totals() | common | {"labelling": self.labelling}
        whole["feature_names"] = first.predictor.chunk.feature_names
        whole["settings"] = describe_fields(self.setup.scenario) if first.recording else {}
        for site in self.sites:
            if site.recording:
                site.recording.close(site.clock.end)
        if not self.setup.is_fleet:
            return Run(**whole, recorded=first.recording)
        runs = {
            site.name: Run(
                **site.totals(),
                **common,
                feature_names=site.predictor.chunk.feature_names,
                settings={},
                recorded=site.recording,
            )
            for site in self.sites
        }
        return FleetRun(
            **whole, recorded=None, runs=runs, shared_learner=self.setup.scenario.shared_learner
        )


def _processor(env: simpy.Environment, setup: Setup) -> simpy.Resource | None:
    if (make := setup.scenario.processor) is None:
        return None
    processor = make(env)
    if not isinstance(processor, simpy.Resource):
        raise InputError(f"The processor must be a simpy.Resource, not {name_of(processor)}.")
    if processor._env is not env:
        raise InputError(
            "The processor belongs to another simpy.Environment, so nobody would wait for it. "
            "To share one of your own, use scenario.attach(env, processor=resource)."
        )
    if setup.priority and not isinstance(processor, simpy.PriorityResource):
        raise InputError(
            f"A priority of {setup.priority} means nothing to a plain simpy.Resource. Use a "
            "simpy.PriorityResource or a simpy.PreemptiveResource."
        )
    return processor
