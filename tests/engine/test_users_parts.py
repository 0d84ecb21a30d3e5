"""The engine's shortcuts do not show through to users' own parts."""

import tracemalloc

import numpy as np
import pytest
import simpy

import sim
from sim.learners import Halving, HoldLast
from sim.schedules import At, Periodic, Poisson

STEP = sim.Stream([0, 50], [0, 1], [0, 1], 300)


class Deploys:
    def __init__(self, make):
        self.make = make

    def start(self, rng):
        return self.make(rng)

    def update(self, snapshots, now):
        return sim.Update()


def peak_megabytes(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def test_a_schedule_may_change_the_arrays_of_a_built_in_one():
    class Later(Poisson):
        def times(self, rng):
            for times in super().times(rng):
                times += 20
                yield times

    later, plain = (sim.Scenario(STEP, HoldLast(), s(1)).run(1) for s in (Later, Poisson))
    assert later.queries.time.tolist() == [t + 20 for t in plain.queries.time if t < 280]


def test_a_process_sees_the_very_function_that_needs_no_copy():
    def model(x):
        return x

    def look(env, view):
        yield env.timeout(1)
        seen.append(view.predictor)

    seen = []
    learner = Deploys(lambda rng: model if rng.random() < 1 else None)
    sim.Scenario(STEP, learner, At([]), processes=[look]).run(1)
    assert seen == [model]


def test_the_blind_setting_refuses_a_function_that_comes_in_a_block():
    class StartsBlind(Halving):
        def start(self, rng):
            return sim.Constant(0)

    learner = StartsBlind(sim.concepts.Thresholds(8))
    with pytest.raises(sim.InputError, match="blind setting"):
        sim.Scenario(STEP, learner, Periodic(1), setting="blind").run(1)


def test_a_short_run_keeps_the_notes_of_a_learner_with_a_block_form():
    class Noting(HoldLast):
        update_block = HoldLast.update_block

        def update(self, snapshots, now):
            return sim.Update(sim.Constant(snapshots[-1].y), note=now)

    notes = sim.Scenario(STEP, Noting(), Periodic(60)).run(1).deployments.note
    assert notes.tolist() == [0, 60, 120, 180, 240]


def test_a_bad_instance_is_blamed_on_the_predictor_that_met_it():
    stream = sim.Stream([0, 1, 2, 3], [1, 6, 99, 1], [0, 1, 1, 0], 4)
    with pytest.raises(sim.InputError, match="99") as caught:
        sim.Scenario(stream, Halving(sim.concepts.Thresholds(8)), At([0.5, 1.5])).run(1)
    assert "time 1.5." in caught.value.__notes__[0]


def test_a_float32_wait_leaves_the_clock_exact():
    def hog(env, view):
        with view.processor.request() as turn:
            yield turn
            yield env.timeout(np.float32(2**25))

    parts = sim.Stream([0], None, [1], 2**26), HoldLast(), At([1])
    run = sim.Scenario(*parts, cost=1, processor=simpy.Resource, processes=[hog]).run(1)
    assert (run.error, run.compute_time) == (2**25 + 1, 1)


@pytest.mark.parametrize("cost", [0, 0.5])
def test_wide_instances_are_not_copied_for_every_query_at_once(cost):
    stream = sim.Stream(np.arange(10) * 500, np.zeros((10, 20_000)), np.arange(10), 5000)
    scenario = sim.Scenario(stream, HoldLast(), Periodic(1), cost=cost)
    assert peak_megabytes(lambda: scenario.run(1, record=False)) < 60


def test_large_objects_are_not_held_for_many_runs_at_once():
    class Images:
        def chunks(self, rng):
            images = [{"image": bytearray(100_000)} for _ in range(50)]
            yield sim.Stream(np.arange(50), images, np.arange(50) % 2, 50)

    scenario = sim.Scenario(Images(), HoldLast(), Periodic(5))
    scenario.replicate(3, seed=1)
    assert peak_megabytes(lambda: scenario.replicate(100, seed=1)) < 60
