"""The paper's two selectors: their parts, their failure rates and their cost."""

import math
import tracemalloc

import numpy as np
import pytest

from sim.selection import (
    FAMILIES,
    Planted,
    SemiDistances,
    instance,
    planted_table,
    prepare,
    samples_needed,
    select,
)
from sim.selection.abs3 import TESTS, Buckets
from sim.selection.abs4 import Attempt, Search
from sim.selection.marked import Unmarked
from sim.selection.oracle import Oracle
from sim.selection.task import Task

VARIANTS = [
    {"method": "abs3"},
    {"method": "abs3", "test": "simple"},
    {"method": "abs3", "test": "amortised"},
    {"method": "abs3", "constants": "paper"},
    {"method": "abs3", "constants": "paper", "test": "simple"},
    {"method": "abs4"},
    {"method": "abs4", "constants": "paper"},
]
variants = pytest.mark.parametrize("variant", VARIANTS, ids=lambda v: "-".join(v.values()))


def task(seed=0, epsilon=0.1, delta=0.1, literal=True):
    return Task(epsilon, delta, 0, math.inf, 0.2, literal, "", lambda: np.random.default_rng(seed))


class Moving(Oracle):
    """Witness 0 sees the next few hypotheses at 0.9."""

    def __init__(self, n, moved):
        super().__init__(n, 0, 1)
        self.moved = moved

    def _excesses(self, i, others):
        return np.array([0 * others, -0.9 * ((others > 0) & (others <= self.moved))])


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("n", [100, 1000, 200_000])
def test_prompting_tests_tell_a_prompting_witness_from_an_idle_one(test, n):
    def verdicts(share):
        moved = round(share * n)
        return {TESTS[test](Buckets(Moving(n, moved), task(s, 0.9, 0.9)), 0) for s in range(3)}

    assert verdicts(1) == verdicts(0.9) == {True}
    assert verdicts(0) == {False}
    if test != "one-hit":  # gamma is 0.3
        assert (verdicts(0.3), verdicts(0.14)) == ({True}, {False})


def test_the_papers_constants():
    """At epsilon = delta = 0.1 and n = 1024, Algorithm 2 draws 147,530 and the shortcut 206."""
    for test, draws in {"simple": 147_530, "one-hit": 206}.items():
        buckets = Buckets(Moving(1024, 0), task())
        buckets.members = buckets.members[1:]
        TESTS[test](buckets, 0)
        assert buckets.oracle.pair_queries == draws


def test_the_amortised_test_keeps_what_it_saw_when_it_says_no():
    buckets = Buckets(Moving(200_000, 5000), task(0, 0.9, 0.9))
    assert not TESTS["amortised"](buckets, 0)
    assert 0 < np.count_nonzero(buckets.bounds) < 5000
    assert not buckets.bounds[5001:].any()


@variants
@pytest.mark.parametrize("family", FAMILIES)
def test_failure_rate_on_distributions(family, variant):
    size, failures = samples_needed(32, 0.1, 0.1, variant["method"]), 0
    for seed in range(10):
        p = instance(family, 32, size, seed)
        chosen = select(p.hypotheses, counts=p.counts, epsilon=0.1, delta=0.1, seed=seed, **variant)
        factor, epsilon, _ = chosen.guarantee
        assert epsilon <= 0.1 + 1e-12
        failures += p.distances()[chosen.index] > factor * p.distances().min() + epsilon
    assert failures <= 1


@variants
@pytest.mark.parametrize("witnesses", [1, 6])
def test_failure_rate_on_tables(witnesses, variant):
    failures = 0
    for seed in range(10):
        table, best = planted_table(36, witnesses, seed)
        chosen = select(SemiDistances(table), epsilon=0.1, delta=0.1, seed=seed, **variant)
        allowed = (chosen.guarantee.factor - 2) * table[best].max() + 0.1
        failures += table[chosen.index, best] > allowed
    assert failures <= 1


@pytest.mark.parametrize("literal", [True, False])
def test_an_attempt_is_refuted_only_below_opt_and_else_answers_well(literal, monkeypatch):
    """One draw a probe makes bad seeds common, so that every sweep and restart is exercised."""
    monkeypatch.setattr(Search, "draws", lambda self, objectors: 1)
    outcomes = set()
    for seed in range(60):
        rng = np.random.default_rng(seed)
        rows = rng.multinomial(16, rng.dirichlet(np.full(5, 0.4), 61)) / 16
        distances = np.abs(rows[1:] - rows[0]).sum(axis=1) / 2
        for sigma in (0, 0.03, 0.07, 0.13, 0.2):
            oracle = prepare(rows[1:]).oracle(counts=rows[0] * 16)
            found = Attempt(Search(oracle, task(seed, 0.01, literal=literal)), sigma).run()
            outcomes.add(found is None)
            if found is None:
                assert distances.min() > sigma
            else:
                assert distances[found] <= 4 * max(sigma, distances.min()) + 0.006
    assert outcomes == {True, False}


def test_a_planted_problem_hides_each_score_behind_a_few_witnesses():
    problem = Planted(200, witnesses=4, seed=1)
    table = np.array([problem[i] for i in range(200)])
    assert np.array_equal(problem.oracle().row(7).theirs, table[:, 7])
    assert set((table > 0.05).sum(axis=1)) <= {3, 4, 5}  # less itself, plus the best
    assert table.max(axis=1).argmin() == problem.best
    assert np.mean(table[:, problem.best] == 0.9) == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_abs3_needs_under_a_tenth_of_all_pairs(seed):
    table, best = planted_table(4096, 3, seed)
    chosen = select(SemiDistances(table), method="abs3", seed=seed)
    assert chosen.pair_queries < math.comb(4096, 2) / 10
    assert table[chosen.index, best] <= table[best].max() + 0.1


def test_a_result_says_what_decided():
    p = instance("dirichlet", 64)
    ours, papers = (
        select(p.hypotheses, None, "abs4", counts=p.counts, constants=constants)
        for constants in ("practical", "paper")
    )
    assert (ours.decided_by, papers.decided_by) == ("certificate", "abs4")
    assert "stopped early by the certificate" in str(ours)
    assert "stopped early" not in str(papers)


def test_a_smaller_eta_spends_more_queries_and_no_more_rounds():
    p = instance("dirichlet-off", 400)
    wide, narrow = (
        select(p.hypotheses, counts=p.counts, method="abs4", constants="paper", eta=eta)
        for eta in (0.2, 0.02)
    )
    assert narrow.pair_queries > 3 * wide.pair_queries
    assert 1 < narrow.rounds <= wide.rounds


def test_the_marked_set_behaves_like_a_set():
    left, expected = Unmarked(50), set(range(50))
    for index in np.random.default_rng(0).integers(50, size=300).tolist():
        left.mark(index)
        expected.discard(index)
        assert sorted(left.members) == [i for i in range(50) if i in left] == sorted(expected)


@pytest.mark.parametrize("family", FAMILIES)
def test_queries_grow_like_n(family):
    clean = family in ("dirichlet", "zipf", "half-uniform", "needle")
    problems = [instance(family, 1024, seed=seed) for seed in range(3)]
    auto, abs4 = (
        [select(p.hypotheses, counts=p.counts, method=method).pair_queries for p in problems]
        for method in ("auto", "abs4")
    )
    assert max(auto) <= (10 if clean else 64) * 1024
    assert max(abs4) <= 40 * 1024


@pytest.mark.parametrize("method", ["auto", "abs3", "abs4", "mde", "elimination"])
def test_memory_is_linear_in_n(method):
    p = instance("dirichlet-off", 1500)
    tracemalloc.start()
    select(p.hypotheses, counts=p.counts, method=method)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 6 * p.hypotheses.nbytes  # a table of all pairs would take 23 times as much


@variants
def test_a_seed_repeats_a_run(variant):
    p = instance("contaminated", 64)
    first, second = (select(p.hypotheses, counts=p.counts, seed=5, **variant) for _ in range(2))
    assert first == second
