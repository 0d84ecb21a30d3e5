from itertools import product

import numpy as np
import pytest

from benchmarks.bench_patterns import FAMILIES, drawn, plain_blind_dimension, plain_optimum
from sim.concepts import Table, Thresholds
from sim.concepts.search import Search
from sim.patterns import (
    PatternClass,
    QueryTree,
    branch_and_bound,
    closest,
    depth_first,
    grid,
    totals,
)
from tests.patterns import brute_force
from tests.patterns.examples import CASES, small_classes


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reference_values(case):
    patterns, q = PatternClass(case["patterns"]), case["queries"]
    found = patterns.optimal_mistakes(q), patterns.qld(q), patterns.blind_dimension()
    assert found == (case["optimal_mistakes"], case["qld"], case["blind_dimension"])
    assert {type(value) for value in found} == {int}
    assert patterns.tree_distance(patterns.query_tree(q)) == case["qld"]


def test_optimum_is_that_of_the_best_of_all_learners():
    for patterns, q in small_classes(150, seed=1):
        for budget in (0, q, 3):
            assert patterns.optimal_mistakes(budget) == brute_force.optimum(
                patterns.patterns, budget
            )


def test_optimum_on_classes_too_large_to_constrain_every_subset():
    for seed in range(8):
        patterns = PatternClass.random(10 + 10 * seed, 7, 1 + seed % 2, seed)
        for q in (1, 2):
            assert patterns.optimal_mistakes(q) == plain_optimum(patterns.patterns, q)


def test_optimum_on_long_and_lopsided_classes():
    rng = np.random.default_rng(7)
    for q in (1, 2, 3, 4) * 4:
        patterns = PatternClass((rng.random((6, 10)) < rng.random((6, 1))).astype(int))
        assert patterns.optimal_mistakes(q) == plain_optimum(patterns.patterns, q)


@pytest.mark.parametrize(
    "limits",
    [
        [(depth_first, "PAIRS_UP_TO", 0), (totals, "CELLS", 0)],
        [(grid, "MEMO_NUMBERS", 0)],
        [(closest, "SHORT_STEPS", -99)],
    ],
    ids=["no bounds", "tiny memory", "branching"],
)
def test_the_routes_for_large_classes_give_the_same_values(monkeypatch, limits):
    def values():
        for seed, q in product(range(4), range(3)):
            patterns = PatternClass.random(7, 10, 1 + seed % 2, seed)
            worst = max(map(patterns.optimal_strategy(q).mistakes, patterns.patterns))
            yield patterns.optimal_mistakes(q), worst, patterns.qld(q)

    expected = list(values())
    for limit in limits:
        monkeypatch.setattr(*limit)
    assert list(values()) == expected


def test_qld_and_its_tree_are_the_first_best_of_all_trees():
    for patterns, q in small_classes(80, seed=2):
        trees = list(brute_force.all_trees(0, patterns.rounds, q))
        values = [brute_force.distance(patterns.patterns, 0, tree) for tree in trees]
        assert patterns.qld(q) == min(values)
        assert patterns.query_tree(q).round == trees[values.index(min(values))][0]
        for tree, value in list(zip(trees, values, strict=True))[::7]:
            assert patterns.tree_distance(as_tree(tree)) == value


def test_qld_with_three_queries():
    for patterns, _ in small_classes(20, seed=3, most_patterns=12, most_rounds=4):
        assert patterns.qld(3) == brute_force.qld(patterns.patterns, 3)


def as_tree(nested):
    return nested and QueryTree(nested[0], as_tree(nested[1]), as_tree(nested[2]))


def test_blind_dimension_against_every_string():
    every = (np.arange(2**14)[:, None] >> np.arange(14)) & 1
    for size in (3, 9, 20, 70):
        labels = np.random.default_rng(size).integers(2, size=(size, 14))
        distances = every @ (1 - labels.T) + (1 - every) @ labels.T
        assert PatternClass(labels).blind_dimension() == distances.max(axis=1).min()


@pytest.mark.parametrize("family", FAMILIES)
def test_blind_dimension_against_an_integer_program(family):
    for seed, shape in enumerate([(24, 48), (6, 200), (60, 20)]):
        patterns = drawn(family, *shape, seed)
        strategy = PatternClass(patterns).optimal_strategy(0)
        found = PatternClass(patterns).blind_dimension(), max(map(strategy.mistakes, patterns))
        assert set(found) == {plain_blind_dimension(patterns)}


@pytest.mark.parametrize(
    "limits",
    [{}, {"MOVES": 0, "RELAXING_STEPS": 1}, {"MOVES": 0, "RELAXING_STEPS": 2, "BATCH_NUMBERS": 0}],
    ids=["as set", "bad weights and no walks", "small batches"],
)
def test_branching_with_uneven_slack_against_every_string(monkeypatch, limits):
    for limit in limits.items():
        monkeypatch.setattr(branch_and_bound, *limit)
    rng, every = np.random.default_rng(0), (np.arange(2**10)[:, None] >> np.arange(10)) & 1
    for size in (3, 4, 6, 12, 30) * 8:
        labels, offsets = rng.integers(2, size=(size, 10)), rng.integers(3, size=size)
        radius = ((every[:, None] != labels).sum(axis=2) + offsets).max(axis=1).min()
        block = branch_and_bound.LongBlock(labels, Search("guesses", None))
        guesses = block.within(tuple(radius - offsets))
        assert ((labels != guesses).sum(axis=1) + offsets).max() == radius
        assert block.within(tuple(radius - 1 - offsets)) is None


def test_long_patterns_and_large_budgets_need_no_deep_stack():
    constants = PatternClass(["0" * 1501, "1" * 1501])
    assert constants.blind_dimension() == 751
    assert constants.optimal_mistakes(10**9) == constants.qld(10**9) == 1


def test_induced_class_holds_just_the_realisable_sequences():
    patterns = PatternClass.induced(Thresholds(3), rounds=3)
    expected = {
        tuple((x, int(x >= a)) for x in xs) for xs in product(range(3), repeat=3) for a in range(4)
    }
    assert set(patterns.patterns) == expected
    few = PatternClass.induced(Thresholds(2**80), rounds=1, instances=[5, 9])
    assert set(few.patterns) == {((x, y),) for x in (5, 9) for y in (0, 1)}


def test_queries_do_not_help_on_one_concept_with_two_labels():
    patterns = PatternClass.induced(Table([[0, 1]]), rounds=8)
    assert [patterns.optimal_mistakes(q) for q in (0, 1, 8)] == [8, 8, 8]


def test_one_query_settles_constant_concepts():
    patterns = PatternClass.induced(Table([[0, 0], [1, 1]], instances=["a", "b"]), rounds=5)
    assert (patterns.blind_dimension(), patterns.optimal_mistakes(1)) == (3, 1)
