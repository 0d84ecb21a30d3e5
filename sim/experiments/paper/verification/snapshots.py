"""The continuous-time claims of the snapshots paper, and ours. Delta is 1 and the rate is 2."""

import math
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

import numpy as np

from sim.concepts import Table
from sim.engine import Scenario
from sim.experiments.paper.known_errors import (
    FIGURES,
    HALVES,
    POISSON,
    UNIFORM,
    WHOLE_TIMES,
    dodged,
    hold,
    long_delay,
    walk,
)
from sim.experiments.paper.setups import PAIR, STAIRS, Pausing, hold_rate
from sim.experiments.paper.verification.claim import Claim, Experiment
from sim.learners import SOA, AdaptiveSampler, Halving, HoldLast, RandomizedSOA, UniformSampler
from sim.results.run import Run
from sim.streams import CoinCells, Markov, SelfRevealing, Stream


def runs(
    scenario: Callable[[], Scenario],
    value: Callable[[Run], float] = attrgetter("error"),
    record: bool = False,
) -> Experiment:
    def experiment(seed: int, size: int) -> Iterator[float]:
        made = scenario()
        return (value(made.run(seed, replicate=k, record=record)) for k in range(size))

    return experiment


def figure(name: str) -> Experiment:
    return runs(FIGURES[name].scenario)


def known(name: str, text: str, key: str, size: int = 1500) -> Claim:
    """The claim that one of `FIGURES` has its expected error."""
    return Claim(name, text, "equals", FIGURES[key].error, figure(key), size)


def on_random_classes(
    learner: Callable[[Table], Any],
    value: Callable[[Run, Table], float],
    schedule: Any = None,
    labels: int = 3,
) -> Experiment:
    """Each trial draws a table and a concept, and shows the instances in turn, five times over."""

    def experiment(seed: int, size: int) -> Iterator[float]:
        rng = np.random.default_rng(seed)
        for k in range(size):
            rows = rng.integers(labels, size=(12, 8))
            rows[:2, 0] = 0, 1  # two concepts at least, so that no dimension is 0
            concepts, x = Table(rows), np.tile(rng.permutation(8), 5)
            stream = Stream(np.arange(40), x, rng.choice(rows)[x], horizon=40)
            scenario = Scenario(stream, learner(concepts), schedule)
            yield value(scenario.run(seed, replicate=k, record=False), concepts)

    return experiment


def _algorithm_1(concepts: Table) -> UniformSampler:
    return UniformSampler(concepts, delta=1)


def _revealed(setting: Any) -> Scenario:
    return Scenario(SelfRevealing(), AdaptiveSampler(), horizon=40, setting=setting)


def _reveals_missed() -> Scenario:
    stream = SelfRevealing()
    return Scenario(stream, UniformSampler(stream.concepts, 1, restart=True), horizon=40)


def _animals() -> Scenario:
    stream = CoinCells(0.25, pairs=[("purrs", "cat"), ("barks", "dog")])
    return Scenario(stream, HoldLast(initial="cat"), HALVES, horizon=40, setting="blind")


def _queries_beyond(allowed: Callable[[Any], Any]) -> Experiment:
    def excess(run: Run) -> float:
        times = run.recording.queries["time"]
        return float((run.cumulative_queries(times) - allowed(times)).max())

    return runs(lambda: _revealed("blind"), excess, record=True)


def _unrealisable() -> Scenario:
    stream = Markov(["a", "b", "c"], dwell=2)
    return Scenario(stream, HoldLast(initial="a"), POISSON, latency=0.3, horizon=100)


def _hold_rate(schedule: Any) -> Experiment:
    return runs(lambda: hold(CoinCells(0.25), schedule, 400), attrgetter("error_rate"))


_LD, _RL = STAIRS.littlestone(), STAIRS.randomized_littlestone()

# fmt: off
PAPER = [
    Claim("soa", "SOA: mistaken queries / LD", "at most", 1,
          on_random_classes(SOA, lambda run, h: run.mistaken_queries / h.littlestone(), UNIFORM),
          300, "worst"),
    Claim("thm-3.2", "Algorithm 1: error / (delta LD), 3 labels", "at most", 1,
          on_random_classes(_algorithm_1, lambda run, h: run.error / h.littlestone()), 300),
    Claim("thm-3.2-bursts", "error <= delta LD on the worst stream known", "at most", 1,
          figure("bursts, uniform"), 1000),
    known("thm-3.2-stairs", "exact error on stairs, where delta LD = 4", "stairs, uniform"),
    known("thm-3.2-tight", "error with many labels, where delta LD is 1", "many labels", 1000),
    Claim("thm-3.2-queries", "queries by t = 40: 2t / delta - 1/3", "equals", 80 - 1 / 3,
          runs(FIGURES["steady"].scenario, attrgetter("query_count")), 1000),
    Claim("fixed-times", "periodic queries: error >= T/2", "at least", 50,
          runs(lambda: Scenario(dodged(), SOA(PAIR), WHOLE_TIMES)), 1, "worst"),
    known("fixed-times-cure", "Algorithm 1's error on that stream", "dodged, uniform", 500),
    Claim("thm-3.3", "unbounded LD: error >= n, for n = 10", "at least", 10,
          figure("walk, uniform"), 100),
    known("thm-3.3-tight", "periodic SOA's error is just n", "walk, periodic", 200),
    Claim("thm-3.3-deeper", "and so it is for n = 40", "equals", 40,
          runs(lambda: walk(HALVES, n=40)), 100),
    Claim("thm-4.1", "blind, one concept: error >= T/4", "at least", 5,
          figure("coins by budget"), 100),
    Claim("thm-4.1-sighted", "shown the instance, it makes no error", "equals", 0,
          runs(lambda: Scenario(CoinCells(0.25), SOA(Table([[0, 1]])), UNIFORM, horizon=40)),
          50, "worst"),
    Claim("cor-4.2", "any two labels: error is T/4 at best", "equals", 10, runs(_animals), 300),
    Claim("lemma-4.3", "random queries miss reveals: error >= T/4", "at least", 10,
          runs(_reveals_missed), 100),
    known("remark-4.4", "the error of such queries when blind", "reveals, uniform", 200),
    Claim("lemma-4.5", "Algorithm 2's error when blind", "equals", 0,
          runs(lambda: _revealed("blind")), 50, "worst"),
    Claim("lemma-4.5-queries", "its queries by time t, less t", "at most", 0,
          _queries_beyond(lambda t: t), 50, "worst", "fails"),
    Claim("lemma-4.5-mended", "its queries by time t, less ceil(t)", "at most", 1,
          _queries_beyond(np.ceil), 50, "worst"),
    Claim("remark-4.6", "its error when shown the instance", "equals", 0,
          runs(lambda: _revealed("update-and-deploy")), 50, "worst"),
]

EXTENSIONS = [
    Claim("half-bound", "Algorithm 1: error <= delta LD / 2", "at most", 0.5,
          figure("bursts, uniform"), 3000, "mean", "fails"),
    Claim("halving", "Halving: mistaken queries / log2(size)", "at most", 1,
          on_random_classes(Halving, lambda run, h: run.mistaken_queries / math.log2(h.size),
                            UNIFORM, labels=2),
          300, "worst"),
    Claim("poisson-identity", "error - mistaken queries / rate, any stream", "equals", 0,
          runs(_unrealisable, lambda run: run.error - run.mistaken_queries / 2), 1000),
    Claim("poisson", "SOA: error / (LD / rate), 3 labels", "at most", 1,
          on_random_classes(SOA, lambda run, h: 2 * run.error / h.littlestone(), POISSON), 300),
    Claim("poisson-tight", "on stairs the error is LD / rate", "equals", _LD / 2,
          figure("stairs, Poisson"), 1500),
    known("poisson-bursts", "so it is on Algorithm 1's worst stream", "bursts, Poisson"),
    Claim("randomised", "randomised SOA: error / (RL / rate)", "at most", 1,
          on_random_classes(RandomizedSOA,
                            lambda run, h: 2 * run.error / h.randomized_littlestone(),
                            POISSON, labels=2),
          500),
    Claim("randomised-tight", "on stairs the error is RL / rate", "equals", _RL / 2,
          figure("stairs, randomised"), 1500),
    Claim("delay-poisson", "delay 2: error is LD (1 / rate + delay)", "equals", _LD * (1 / 2 + 2),
          figure("stairs, Poisson, delay"), 1000),
    Claim("delay-uniform", "delay 2: error <= LD (delta + delay)", "at most", _LD * (1 + 2),
          figure("stairs, uniform, delay"), 500),
    Claim("delay-long", "delay 10: the same bound", "at most", 11,
          runs(lambda: long_delay(UNIFORM)), 100),
    Claim("delay-pause", "the same if sampling pauses for the delay", "at most", 11,
          runs(lambda: long_delay(Pausing(1, 10))), 100, "mean", "fails"),
    Claim("hold-uniform", "hold-last's error rate on coin cells", "equals",
          hold_rate(0.25, delta=1), _hold_rate(UNIFORM), 100),
    Claim("hold-poisson", "the same under Poisson queries", "equals",
          hold_rate(0.25, rate=2), _hold_rate(POISSON), 100),
]
# fmt: on
