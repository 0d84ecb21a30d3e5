"""Puts the three actors on one clock, plays them, and collects the result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeAlias

import simpy

from sim.arrays import Floats
from sim.engine.adversary import AdversaryActor
from sim.engine.assessing import Assessor
from sim.engine.blocks import Blocks
from sim.engine.clock import Clock
from sim.engine.deploying import Deployer
from sim.engine.learner import LearnerActor
from sim.engine.ledger import TOTALS, Ledger
from sim.engine.meter import Meter
from sim.engine.playlist import Playlist
from sim.engine.predictor import PredictorActor
from sim.engine.querying import AdaptiveTimes, FixedTimes
from sim.engine.randomness import Seed, Source
from sim.engine.settings import describe_fields
from sim.engine.setup import Setup
from sim.engine.training import Trainer
from sim.engine.view import View
from sim.errors import InputError, name_of
from sim.results.recording import Recording
from sim.results.run import Run
from sim.streams.stream import Stream

if TYPE_CHECKING:
    from sim.engine.scenario import Scenario


_Drawn: TypeAlias = tuple[Seed, AdversaryActor, Blocks | None]

RUNS_TOGETHER = 128
DRAWN_TOGETHER = 64
"""More would share out NumPy's overhead no better, and keep the garbage collector busy."""


class Simulation:
    """Plays a scenario for one seed after another."""

    def __init__(self, scenario: Scenario) -> None:
        self.setup = setup = Setup(scenario)
        self.meter = Meter(Assessor(setup.loss, setup.name))
        self.first_chunk: Stream
        self._adversary: AdversaryActor | None = None

    def run(self, seed: Seed, *, record: bool) -> Run:
        scenario = self.setup.scenario
        in_memory = isinstance(scenario.stream, Stream)
        ledger = Ledger(Recording(stream_in_memory=in_memory) if record else None)
        self._play(ledger, seed, self._new_adversary(seed), None, in_study=False)
        totals = dict(zip(TOTALS, ledger.totals(), strict=True))
        if ledger.recording:
            ledger.recording.horizon = totals["horizon"]
        return Run(
            **totals,
            **self.setup.about(self.first_chunk),
            seed=seed.seed,
            replicate=seed.replicate,
            feature_names=self.first_chunk.feature_names,
            settings=describe_fields(scenario) if record else {},
            recorded=ledger.recording,
        )

    def replicate(
        self, seed: int, replicates: range, marks: Sequence[Floats | None]
    ) -> Iterator[Ledger]:
        """Play each replicate, and measure its running totals at its ``marks``, if it has any."""
        for first in range(0, len(replicates), RUNS_TOGETHER):
            some = slice(first, first + RUNS_TOGETHER)
            ledgers = [Ledger(None, own) for own in marks[some]]
            for ledger, drawn in zip(ledgers, self._drawn(seed, replicates[some]), strict=True):
                self._play(ledger, *drawn, in_study=True)
            self.meter.settle()
            yield from ledgers

    def _drawn(self, study: int, replicates: range) -> Iterator[_Drawn]:
        """Yield each run's adversary, and the queries too of a tiny run with built-in parts."""
        ahead: dict[Seed, AdversaryActor] = {}
        for replicate in replicates:
            seed = Seed(study, replicate)
            adversary = self._adversary or self._new_adversary(seed)
            if self.setup.drawn_apart and adversary.tiny:
                ahead[seed] = adversary
                if len(ahead) == DRAWN_TOGETHER:
                    yield from self._with_queries(ahead)
                    ahead = {}
            else:
                yield from (*self._with_queries(ahead), (seed, adversary, None))
                ahead = {}
        yield from self._with_queries(ahead)

    def _with_queries(self, runs: dict[Seed, AdversaryActor]) -> Iterable[_Drawn]:
        """Each step is done for all the runs in a row, which keeps it in the processor's cache."""
        setup, chunks = self.setup, [adversary.chunk for adversary in runs.values()]
        rngs = [seed.generator(Source.SCHEDULE) for seed in runs]
        pairs = zip(rngs, chunks, strict=True)
        queries = [Blocks(setup, setup.schedule, rng, chunk.in_rounds) for rng, chunk in pairs]
        for blocks, chunk in zip(queries, chunks, strict=True):
            blocks.look_ahead(chunk)
        return zip(runs, runs.values(), queries, strict=True)

    def _play(
        self,
        ledger: Ledger,
        seed: Seed,
        adversary: AdversaryActor,
        blocks: Blocks | None,
        *,
        in_study: bool,
    ) -> None:
        setup, first, recording = self.setup, adversary.chunk, ledger.recording
        learner, schedule = setup.copy_parts()
        schedule = learner if schedule is None else schedule
        unwatched = in_study and adversary.last and not setup.watched
        playlist = Playlist()
        predictor = PredictorActor(adversary, playlist, self.meter, ledger, unwatched)
        deployer = Deployer(setup, seed, playlist, recording, first.in_rounds)
        trainer = Trainer(setup, seed, learner, deployer, first.feature_names, recording)
        times: FixedTimes | AdaptiveTimes
        if setup.adaptive:
            rng = seed.generator(Source.SCHEDULE)
            times, shortcut = AdaptiveTimes(schedule, rng, first.in_rounds), None
        else:
            if blocks is None:
                blocks = Blocks(setup, schedule, seed.generator(Source.SCHEDULE), first.in_rounds)
            possible = setup.blocks_if_instant if trainer.instant else setup.blocks_if_timed
            times, shortcut = blocks.times, blocks.take if possible else None
        actor = LearnerActor(setup, seed, adversary, predictor, trainer, times, shortcut)

        if unwatched:  # and one chunk long, so no actor has anybody to wait for
            actor.run_until(first.horizon)
            predictor.end_chunk()
        else:
            self._on_clock(actor, playlist, seed)
        horizon = adversary.chunk.horizon
        cold_start, compute_time = min(playlist.cold_until, horizon), trainer.close(horizon)
        counts = actor.query_count, actor.empty_queries, trainer.dropped
        ledger.closing = horizon, cold_start, compute_time, *counts

    def _new_adversary(self, seed: Seed) -> AdversaryActor:
        [source] = self.setup.copy_source()
        adversary = AdversaryActor(source, self.setup.end, seed)
        self.first_chunk = adversary.chunk
        if adversary.last and isinstance(source, Stream):  # it has no more to do, for any seed
            self._adversary = adversary
        return adversary

    def _on_clock(self, actor: LearnerActor, playlist: Playlist, seed: Seed) -> None:
        scenario, clock = self.setup.scenario, Clock()
        if scenario.processor:
            actor.trainer.processor = scenario.processor(clock)
        playing = simpy.Process(clock, actor.adversary.act(clock))
        scoring = simpy.Process(clock, actor.predictor.act(clock))
        learning = actor.start(clock)
        for number, process in enumerate(scenario.processes):
            generator = process(clock, View(clock, actor, playlist, seed, number))
            if not hasattr(generator, "throw"):
                raise InputError(f"The process {name_of(process)} must yield SimPy events.")
            clock.process(generator)
        clock.play(playing, learning, until=scoring)
