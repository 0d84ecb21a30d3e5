"""Puts the three actors on one clock, plays them, and collects the result."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import simpy

from sim import losses
from sim.costs import CostModel, Fixed, Measured
from sim.engine.adversary import AdversaryActor
from sim.engine.clock import Clock
from sim.engine.copying import copy_for_run
from sim.engine.deploying import Deployer
from sim.engine.learner import LearnerActor
from sim.engine.playlist import Playlist
from sim.engine.predictor import PredictorActor
from sim.engine.querying import AdaptiveTimes, FixedTimes
from sim.engine.randomness import Delays, Seed, Source
from sim.engine.settings import describe_fields
from sim.engine.shortcuts import shortcut_for
from sim.engine.training import Trainer
from sim.engine.view import View
from sim.errors import InputError, blame, name_of
from sim.protocols import Learner
from sim.results.recording import Recording
from sim.results.run import Run
from sim.schedules import Budget
from sim.streams.stream import Stream

if TYPE_CHECKING:
    from sim.engine.scenario import Scenario


def simulate(scenario: Scenario, seed: Seed, *, record: bool) -> Run:
    source, learner, schedule = _copies(scenario)
    name, clock = name_of(learner), Clock()
    adversary = AdversaryActor(clock, source, scenario.end, seed)
    first = adversary.chunk
    recording = Recording(stream_in_memory=isinstance(source, Stream)) if record else None
    loss = scenario.loss_function

    playlist = Playlist(name)
    predictor = PredictorActor(clock, adversary, playlist, loss, recording)
    latency = Delays(scenario.latency, "latency", seed, Source.LATENCY)
    blind = scenario.setting == "blind"
    deployer = Deployer(
        scenario.learner, playlist, latency, recording, blind=blind, in_rounds=first.in_rounds
    )
    _start(learner, first, deployer, seed)
    processor = scenario.processor(clock) if scenario.processor else None
    cost = _cost(scenario.cost, seed)
    trainer = Trainer(learner, deployer, cost, scenario.when_busy, processor, recording)

    budget = math.inf
    if isinstance(schedule, Budget):
        budget, schedule = schedule.queries, schedule.schedule
    feed = AdaptiveTimes if hasattr(schedule, "next_query") else FixedTimes
    times = feed(schedule, seed.generator(Source.SCHEDULE), first.in_rounds)
    label_delay = Delays(scenario.label_delay, "label_delay", seed, Source.LABEL_DELAY)
    actor = LearnerActor(
        clock, adversary, predictor, trainer, times, budget, label_delay, recording
    )
    actor.shortcut = shortcut_for(actor, playlist)

    playing = simpy.Process(clock, adversary.act())
    scoring = simpy.Process(clock, predictor.act())
    actor.process = simpy.Process(clock, actor.act())
    for number, process in enumerate(scenario.processes):
        generator = process(clock, View(actor, playlist, seed, number))
        if not hasattr(generator, "throw"):
            raise InputError(f"The process {name_of(process)} must yield SimPy events.")
        clock.process(generator)
    clock.play(playing, actor.process, scoring)

    horizon = adversary.chunk.horizon
    if recording:
        recording.horizon = horizon
    error, scored_time = predictor.totals()
    return Run(
        error=error,
        scored_time=scored_time,
        horizon=horizon,
        cold_start=min(playlist.cold_until, horizon),
        compute_time=trainer.close(horizon),
        query_count=actor.query_count,
        mistaken_queries=actor.mistaken_queries,
        empty_queries=actor.empty_queries,
        dropped_snapshots=trainer.dropped,
        seed=seed.seed,
        replicate=seed.replicate,
        repeatable=not isinstance(cost, Measured),
        learner=name,
        loss="zero-one" if loss is losses.zero_one else name_of(loss),
        unit=scenario.unit or _unit(first),
        origin=first.origin,
        feature_names=first.feature_names,
        bound=scenario.bound,
        settings=describe_fields(scenario) if record else {},
        recorded=recording,
    )


def _copies(scenario: Scenario) -> tuple[Any, Learner, Any]:
    """Copy the parts that may keep state. The adversary's copy shares nothing with the others."""
    try:
        learner, schedule = copy_for_run([scenario.learner, scenario.schedule])
        return copy_for_run(scenario.stream), learner, learner if schedule is None else schedule
    except Exception as error:
        error.add_note(
            "Each run works on a deep copy of the learner, the schedule and the adversary. Make "
            "what cannot be copied inside start, times or chunks."
        )
        raise


def _start(learner: Learner, first: Stream, deployer: Deployer, seed: Seed) -> None:
    try:
        if first.feature_names is not None and hasattr(learner, "name_features"):
            learner.name_features(first.feature_names)
        initial = learner.start(seed.generator(Source.LEARNER))
    except Exception as error:
        blame(error, "learner", learner, 0.0)
        raise
    if initial is not None:
        deployer.post(deployer.pack(initial), 0.0)


def _cost(cost: Any, seed: Seed) -> CostModel | Delays:
    if type(cost) is Fixed:  # so that a cost of 0 is known to be free
        cost = cost.seconds
    return cost if hasattr(cost, "charge") else Delays(cost, "cost", seed, Source.COST)


def _unit(stream: Stream) -> str | None:
    if stream.in_rounds:
        return "rounds"
    return "s" if stream.origin is not None else None
