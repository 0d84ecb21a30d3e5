"""One stream's three actors on an environment."""

from typing import Any

import simpy

from sim.arrays import Floats
from sim.engine.adversary import AdversaryActor
from sim.engine.bulk import Bulk
from sim.engine.clock import Clock, OwnEnvironment
from sim.engine.deployer import Deployer
from sim.engine.learner import LearnerActor
from sim.engine.meter import Meter
from sim.engine.predictor import PredictorActor
from sim.engine.query_times import AdaptiveTimes, FixedTimes, QueryTimes
from sim.engine.randomness import Seed, Source
from sim.engine.settings import describe_fields
from sim.engine.setup import Setup
from sim.engine.trainer import Trainer
from sim.engine.view import View
from sim.errors import InputError, name_of
from sim.results.recording import Recording
from sim.results.run import Run
from sim.streams.stream import Stream


class Site:
    """Making one starts its processes. With ``marks``, it measures its running totals there."""

    def __init__(
        self,
        env: simpy.Environment,
        setup: Setup,
        seed: Seed,
        record: bool,
        marks: Floats | None = None,
    ) -> None:
        self.setup, self.seed, scenario = setup, seed, setup.scenario
        self.clock = clock = Clock(env, setup.end)
        in_memory = isinstance(scenario.stream, Stream)
        self.recording = recording = Recording(stream_in_memory=in_memory) if record else None
        recordings = [recording] if recording else []
        [source], (learner, schedule) = setup.source.for_run(), setup.parts.for_run()

        adversary = AdversaryActor(clock, source, seed, setup.stepwise)
        self.meter = Meter(setup.loss, recording, marks)
        self.predictor = predictor = PredictorActor(clock, adversary, self.meter, setup)
        deployer = Deployer(setup, seed, learner, [predictor], recordings)
        self.trainer = trainer = Trainer(
            clock, setup, seed, deployer, _processor(env, setup), recordings
        )
        times = _query_times(setup, schedule, seed, adversary.chunk)
        bulk = None
        possible = trainer.instant and setup.label_delay.constant is not None
        if isinstance(times, FixedTimes) and possible and (setup.skips or setup.deploys_labels):
            bulk = Bulk(setup, times, deployer, predictor, recording)
        self.learner = LearnerActor(clock, setup, seed, predictor, trainer, times, bulk, recording)

        if not trainer.instant:
            clock.process(trainer.work([self.learner]))
        clock.process(adversary.live())
        clock.process(predictor.live(self.learner.catch_up))
        clock.process(self.learner.live(adversary))
        for number, process in enumerate(scenario.processes):
            generator = process(env, View(self, number))
            if not hasattr(generator, "throw"):
                raise InputError(f"The process {name_of(process)} must yield SimPy events.")
            env.process(generator)

    @classmethod
    def played(cls, setup: Setup, seed: Seed, record: bool, marks: Floats | None = None) -> "Site":
        """Return a site that has run to its horizon on an environment of its own."""
        site = cls(env := OwnEnvironment(), setup, seed, record, marks)
        env.play(lambda: site.predictor.over)
        return site

    def totals(self) -> dict[str, Any]:
        meter, learner, horizon = self.meter, self.learner, self.clock.end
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
        }

    def result(self) -> Run:
        if not self.predictor.over:
            raise InputError(
                f"The run is at time {self.clock.now:.12g}, before its horizon. Call env.run() "
                "first, or read view.error for the error so far."
            )
        if self.recording:
            self.recording.horizon = self.clock.end
        return Run(
            **self.totals(),
            **self.setup.about(self.predictor.chunk),
            seed=self.seed.seed,
            replicate=self.seed.replicate,
            feature_names=self.predictor.chunk.feature_names,
            settings=describe_fields(self.setup.scenario) if self.recording else {},
            recorded=self.recording,
        )


def _query_times(setup: Setup, schedule: Any, seed: Seed, stream: Stream) -> QueryTimes:
    rng = seed.generator(Source.SCHEDULE)
    if hasattr(schedule, "next_query"):
        return AdaptiveTimes(schedule, rng, stream.in_rounds)
    return FixedTimes(schedule, rng, stream.in_rounds, setup.likely_queries)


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
