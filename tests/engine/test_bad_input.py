"""Bad input stops at once, with a message that names the cause."""

import itertools
import math
import threading

import numpy as np
import pytest

import sim
from sim.learners import HoldLast
from sim.schedules import At, Backoff, Budget, Periodic, Poisson, Uniform

STREAM = sim.Stream([0, 5], [0, 1], [0, 1], horizon=10)


def run(stream=STREAM, learner=None, schedule=None, **options):
    return sim.Scenario(stream, learner or HoldLast(), schedule or Periodic(1), **options).run(0)


def part(**methods):
    return type("Mine", (), {name: staticmethod(method) for name, method in methods.items()})()


def deploying(predictor):
    return part(start=lambda rng: predictor, update=lambda snapshots, now: sim.Update())


def waiting(delay):
    def process(env, view):
        while True:
            yield env.timeout(delay)

    return process


def endless(rng):
    return (sim.Stream([t], None, [0], t + 1) for t in itertools.count())


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: sim.Stream([0, 2, 1], None, [0, 0, 0], 3), "sorted, but entry 2, 1.0, follows 2"),
        (lambda: sim.Stream([0, math.nan, 1], None, [0, 0, 0], 3), "entry 1 is nan"),
        (lambda: sim.Stream([0, 1], [0], [0, 0], 3), "lengths are 2, 1 and 2"),
        (lambda: sim.Stream([], [], [], 3), "empty"),
        (lambda: sim.Stream([0, 4], None, [0, 0], 3), "horizon"),
        (lambda: sim.Stream([0], None, [0], math.inf), "finite"),
        (lambda: sim.Stream(["2020-01-01"], None, [0], 3), "read_stream"),
        (lambda: sim.Stream([0], None, [0], 3, atoms={4: (0, 0)}), "atom at 4"),
        (lambda: run(sim.Stream([1], None, [0], 3)), "starts at 1"),
        (lambda: run(horizon=11), "after the stream's end"),
        (lambda: run(latency=-1), "latency must not be negative"),
        (lambda: run(label_delay=math.nan), "label_delay must be a finite"),
        (lambda: run(cost=[1, -1]), "cost must not be negative"),
        (lambda: run(latency=lambda rng: -2.0), "latency drawn for query 1 must not be negative"),
        (lambda: run(latency=[1, 1]), "lists 2 values"),
        (lambda: run(latency="5"), "unit"),
        (lambda: run(when_busy="qeue"), "Did you mean 'queue'"),
        (lambda: run(setting="deaf"), "no setting"),
        (lambda: run(loss="hinge"), "no loss"),
        (lambda: run(learner=HoldLast), r"Make one: HoldLast\("),
        (lambda: sim.Scenario(STREAM, HoldLast()), "give the Scenario a schedule"),
        (lambda: sim.Scenario(STREAM, HoldLast(), At([])).run(-1), "seed"),
        (lambda: Periodic(0), "positive"),
        (lambda: Uniform(-1), "negative"),
        (lambda: Poisson(math.inf), "finite"),
        (lambda: At([2, 1]), "sorted"),
        (lambda: At([-1]), "negative"),
        (lambda: Budget(At([]), 1.5), "whole number"),
        (lambda: Backoff(2, 1), "shortest <= longest"),
        (lambda: run(schedule=Periodic(1e-9)), "Query less often"),
        (lambda: run(schedule=part(times=lambda rng: itertools.repeat(1.0))), "never advances"),
        (lambda: run(schedule=part(times=lambda rng: itertools.repeat([]))), "never advances"),
        (lambda: run(schedule=part(times=lambda rng: iter([[2], [1]]))), "1.0 follows 2.0"),
        (lambda: run(schedule=part(times=lambda rng: iter([math.nan]))), "NaN"),
        (lambda: run(schedule=part(next_query=lambda last, rng: 1.0)), "never advances"),
        (lambda: run(schedule=part(next_query=lambda last, rng: 1 if last else 2)), "already past"),
        (lambda: run(schedule=part(next_query=lambda last, rng: math.nan)), "named nan"),
        (lambda: run(sim.streams.Markov([0, 1], 1)), "never ends"),
        (lambda: run(part(chunks=endless), schedule=At([])), "Give the Scenario a horizon"),
        (lambda: run(part(chunks=lambda rng: iter([]))), "yielded nothing"),
        (lambda: run(part(chunks=lambda rng: iter([STREAM] * 2))), "starts at 0.0, not at 10"),
        (lambda: run(part(chunks=lambda rng: iter([STREAM])), horizon=20), "ends at 10"),
        (lambda: run(learner=deploying(lambda x: 0)), "sim.rowwise"),
        (lambda: run(learner=deploying(7)), "gave 7 as a predictor"),
        (lambda: run(learner=deploying(lambda x: x), setting="blind"), "blind setting"),
        (lambda: run(learner=deploying(threading.Event().is_set)), "sim.Frozen"),
        (lambda: run(learner=part(start=lambda rng: None, update=lambda s, now: 1)), "sim.Update"),
        (lambda: run(learner=deploying(sim.Constant(math.nan)), loss="squared"), "predicting nan"),
        (lambda: run(learner=deploying(sim.Constant("a")), loss="absolute"), "need numbers"),
        (lambda: run(loss=lambda truth, prediction: 1.0), "one loss for each"),
        (lambda: run(processes=[waiting(0)]), "without letting time pass"),
        (lambda: run(processes=[waiting(math.nan)]), "NaN"),
        (lambda: run(processes=[lambda env, view: None]), "must yield"),
        (lambda: sim.streams.Markov([0, 1], 1, [[0, 1], [0.5, 0.4]]), r"transitions\[1\]"),
        (lambda: sim.Scenario(STREAM, HoldLast(), At([])).run(record=False).queries, "record=True"),
    ],
)
def test_refusals(action, message):
    with pytest.raises(sim.InputError, match=message):
        action()


class PickyError(Exception):
    """SimPy could not rebuild this from its ``args``."""

    def __init__(self, *, code):
        super().__init__(f"boom {code}")


def boom(*arguments):
    raise PickyError(code=7)


def boom_at(time):
    def child(env):
        yield env.timeout(time)
        boom()

    def process(env, view):
        env.process(child(env))
        yield env.timeout(99)

    return process


def fails_at_the_end(rng):
    yield STREAM
    boom()


@pytest.mark.parametrize(
    ("options", "culprit", "time"),
    [
        ({"learner": part(start=lambda rng: None, update=boom), "schedule": At([3])}, "Mine", 3),
        ({"learner": part(start=boom, update=boom)}, "learner Mine", 0),
        ({"learner": deploying(boom), "schedule": At([2])}, "predictor of Mine, boom", 0),
        ({"schedule": part(next_query=lambda last, rng: boom() if last else 4)}, "schedule", 4),
        ({"stream": part(chunks=fails_at_the_end)}, "adversary Mine", 10),
        ({"loss": boom, "schedule": At([1, 6])}, "loss boom", 6),
        ({"processes": [boom_at(np.nextafter(10, 0))]}, "process child", 10),
    ],
)
def test_a_users_error_comes_out_as_it_was_with_its_author_and_time(options, culprit, time):
    with pytest.raises(PickyError, match="boom 7") as caught:
        run(**options)
    assert culprit in caught.value.__notes__[0]
    assert caught.value.__notes__[0].endswith(f"at simulated time {time}.")


def test_a_failure_that_a_process_handles_does_not_stop_the_run():
    def child(env):
        yield env.timeout(1)
        raise ValueError("handled")

    def parent(env, view):
        with pytest.raises(ValueError, match="handled"):
            yield env.process(child(env))

    assert run(processes=[parent]).query_count == 10


def test_a_contradiction_names_its_time_unless_the_learner_restarts():
    stream, concepts = sim.Stream([0, 5], [1, 1], [1, 0], 10), sim.concepts.Thresholds(4)
    with pytest.raises(sim.ContradictionError, match="time 5"):
        run(stream, sim.learners.SOA(concepts))
    assert run(stream, sim.learners.SOA(concepts, restart=True)).error == 0


def test_an_adversary_that_fails_after_several_chunks_is_blamed_at_the_time_it_had_reached():
    class Tiring:
        def chunks(self, rng):
            for first in 0, 10_000, 20_000:
                yield sim.Stream(first + np.arange(10_000), None, [0] * 10_000, first + 10_000)
            raise KeyError("no more")

    with pytest.raises(KeyError) as caught:
        sim.Scenario(Tiring(), sim.learners.HoldLast(), sim.schedules.Periodic(7)).run()
    assert caught.value.__notes__ == ["Raised by the adversary Tiring at simulated time 30000."]


def test_an_adversary_of_unknown_pace_is_stopped_at_the_limit_on_segments(monkeypatch):
    monkeypatch.setattr("sim.engine.adversary.MAX_SEGMENTS", 100_000)
    stream = sim.streams.CoinCells(budget=lambda n: 5000)
    scenario = sim.Scenario(stream, sim.learners.HoldLast(), sim.schedules.At([]), horizon=1000)
    with pytest.raises(sim.InputError, match="about 10,000,000 segments"):
        scenario.run()
