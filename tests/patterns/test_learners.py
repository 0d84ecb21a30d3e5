import copy
import pickle

import numpy as np
import pytest

import sim
from sim.learners import BPSOA, OptimalPatternLearner
from sim.patterns import PatternClass
from tests.patterns import brute_force
from tests.patterns.examples import CASES, small_classes

both_learners = pytest.mark.parametrize("make", [OptimalPatternLearner, BPSOA])


def play(learner, pattern, **options):
    stream = sim.Stream.discrete(*zip(*pattern, strict=True))
    return sim.Scenario(stream=stream, learner=learner, setting="blind", **options).run(seed=0)


def worst_case(make, patterns, q):
    learner = make(patterns, q)
    runs = [play(learner, pattern) for pattern in patterns.patterns]
    assert max(run.query_count for run in runs) <= q
    assert [run.error for run in runs] == list(map(learner.strategy.mistakes, patterns.patterns))
    return max(run.error for run in runs)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_worst_case_on_the_engine_is_the_optimum(case):
    patterns, q = PatternClass(case["patterns"]), case["queries"]
    assert worst_case(OptimalPatternLearner, patterns, q) == case["optimal_mistakes"]
    assert worst_case(BPSOA, patterns, q) >= case["optimal_mistakes"]
    assert worst_case(BPSOA, patterns, 0) == case["blind_dimension"]


def test_worst_case_on_random_classes():
    large = [(PatternClass.random(16, 32, 1 + seed % 2, seed), 2) for seed in range(6)]
    for patterns, q in [*small_classes(100, seed=5), *large]:
        assert worst_case(OptimalPatternLearner, patterns, q) == patterns.optimal_mistakes(q)


def test_bp_soa_follows_the_paper_line_by_line():
    for patterns, q in small_classes(80, seed=6):
        learner, tree = BPSOA(patterns, q), patterns.query_tree(q)
        for truth in patterns.patterns:
            guesses = brute_force.bp_soa_guesses(patterns.patterns, q, tree, truth)
            assert play(learner, truth).error == brute_force.wrong(
                guesses, brute_force.labels(truth)
            )


def test_bp_soa_can_lose_where_the_qld_is_right():
    patterns = PatternClass(["00100", "01011", "10011"])
    assert patterns.optimal_mistakes(1) == patterns.qld(1) == 1
    assert worst_case(BPSOA, patterns, 1) == 3


@both_learners
@pytest.mark.parametrize("instances", [("sun", "rain"), ((1, 2), (1, 3)), (0.5, None), (1, "1")])
def test_instances_of_any_kind(make, instances):
    patterns = PatternClass([[(x, 0), (x, y), (x, y)] for y, x in enumerate(instances)])
    assert worst_case(make, patterns, 1) == 0


@both_learners
@pytest.mark.parametrize("pair", [(7, 1), (0, 2), (0, None)])
def test_a_stream_outside_the_class_is_named_with_its_time(make, pair):
    learner = make(["00000000", "00111111"], 1)
    with pytest.raises(sim.ContradictionError, match="at time 2 "):
        play(learner, [(0, 0), (0, 0), pair, *[(0, 1)] * 5])


@both_learners
def test_copies_share_the_solution(make):
    patterns = PatternClass(["0000", "0111", "1011"])
    learner = make(patterns, 1)
    assert copy.deepcopy(learner).strategy is learner.strategy is make(patterns, 1).strategy
    assert pickle.loads(pickle.dumps(learner)).strategy == learner.strategy
    assert isinstance(learner, sim.Adaptive)
    assert learner.next_query(None, np.random.default_rng(0)) == learner.strategy.steps[()].query


def test_slow_updates_make_the_guesses_late_but_leave_the_queries():
    patterns = PatternClass(["aaaaaa/000000", "abaaaa/001111", "baaaaa/010101"])
    learner = OptimalPatternLearner(patterns, 2)
    run = play(learner, patterns.patterns[1], cost=1.5)
    assert (run.query_count, run.error) == (2, 1)  # the second update ends at 3, one round late


@both_learners
def test_a_schedule_is_refused(make):
    learner = make(["0000", "1111"], 1)
    with pytest.raises(sim.InputError, match="no schedule"):
        play(learner, [(0, 1)] * 4, schedule=sim.schedules.Periodic(1))
