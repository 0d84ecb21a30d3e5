"""Bounds that hold on every run, given the sample's actual error, and plain reference selectors."""

import itertools
import math

import numpy as np
import pytest

from sim.selection import certificate, instance, kernel, lazy, prepare, select
from sim.selection.methods import find_method


class Problem:
    """Sixteenths and 64 samples: full of ties, and exact in floating point."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        n, width = rng.integers(2, 25), rng.integers(2, 7)
        self.rows = rng.multinomial(16, rng.dirichlet(np.full(width, 0.5), n)) / 16
        truth = self.rows[0] if seed % 3 == 0 else rng.multinomial(16, np.ones(width) / width) / 16
        self.counts = rng.multinomial(64, truth) if seed % 2 else (truth * 64).astype(int)
        sets = (1 + np.sign(self.rows[:, None] - self.rows)) / 2
        self.semi = np.abs((sets * (self.rows[:, None] - self.counts / 64)).sum(axis=2))
        self.apart = np.abs(self.rows[:, None] - self.rows).sum(axis=2) / 2
        self.error = np.abs(sets @ (truth - self.counts / 64)).max()
        self.distances = np.abs(self.rows - truth).sum(axis=1) / 2
        self.n, self.width, self.opt = n, width, self.distances.min()

    def select(self, method, **settings):
        return select(self.rows, counts=self.counts, method=method, **settings)

    def beats(self, i, j):
        return (self.semi[i, j], i) < (self.semi[j, i], j)


PROBLEMS = [Problem(seed) for seed in range(240)]


def test_selectors_agree_with_their_definitions():
    for p in PROBLEMS:
        everyone = range(p.n)
        wins = [sum(p.beats(i, j) for j in everyone) for i in everyone]
        weights = [max([-1, *(p.apart[i, j] for j in everyone if p.beats(j, i))]) for i in everyone]
        alive = set(everyone)
        for i, j in sorted(itertools.combinations(everyone, 2), key=lambda ij: -p.apart[ij]):
            if {i, j} <= alive:
                alive.remove(j if p.beats(i, j) else i)
        assert p.select("mde").index == p.select("auto").index == p.semi.max(axis=1).argmin()
        assert p.select("scheffe").index == np.argmax(wins)
        assert p.select("min-loss-weight").index == np.argmin(weights)
        assert {p.select("elimination").index} == alive


@pytest.mark.parametrize(
    "method", ["auto", "mde", "scheffe", "min-loss-weight", "elimination", "knockout"]
)
def test_deterministic_bounds(method):
    for p in PROBLEMS:
        promise = find_method(method, p.n)
        bound = promise.factor * p.opt + promise.errors * p.error
        assert p.distances[p.select(method).index] <= bound


@pytest.mark.parametrize("constants", ["practical", "paper"])
def test_abs4_is_accurate_whatever_it_draws(constants):
    for seed, p in enumerate(PROBLEMS):
        chosen = p.select("abs4", epsilon=0.05, constants=constants, seed=seed, delta=0.99)
        assert p.distances[chosen.index] <= 4 * p.opt + 0.02 + 6 * max(0.005, p.error)


@pytest.mark.parametrize("rows", [0, 1, 2, 3])
def test_the_certificate_holds_at_any_budget(rows):
    for p in PROBLEMS:
        budget = 64 + rows * (p.n - 1) * p.width
        chosen = p.select("auto", budget=budget)
        assumed = math.sqrt(math.log(2 * (p.n - 1) / 0.05) / 128)
        gap = chosen.guarantee.epsilon - 2 * assumed
        assert chosen.operations <= max(budget, 64 + p.n * p.width)  # the tally and the scan
        assert (p.apart[chosen.index] <= 2 * p.semi.max(axis=1) + gap + 1e-12).all()
        assert p.distances[chosen.index] <= 3 * p.opt + 2 * p.error + gap + 1e-12
        assert not chosen.exact or chosen.index == p.semi.max(axis=1).argmin()


def test_the_smallest_budget_still_looks_at_the_data():
    for family in ("dirichlet", "zipf", "half-uniform"):
        p = instance(family, 500)
        chosen = select(p.hypotheses, counts=p.counts, budget=1)
        assert (p.distances()[chosen.index], chosen.decided_by) == (0, "budget")
        assert chosen.operations < 10_000 + p.hypotheses.size
        assert "stopped early by the budget" in str(chosen)


def test_scans_and_short_rows_keep_the_estimate_exact(monkeypatch):
    monkeypatch.setattr(lazy, "WORTH_A_SCAN", 0)
    monkeypatch.setattr(certificate, "BATCH", 1)
    for p in PROBLEMS:
        oracle, scores = prepare(p.rows).oracle(counts=p.counts), p.semi.max(axis=1)
        oracle.promising()
        assert (oracle.floors <= scores).all()
        chosen = p.select("auto")
        assert (chosen.index, chosen.exact) == (scores.argmin(), True)
        assert chosen.pair_queries <= p.n * (p.n - 1) // 2


def test_few_samples_get_the_exact_estimate_from_few_rows():
    rng, rows_used = np.random.default_rng(0), []
    supports = rng.random((1500, 200)) < 0.5
    rows = supports / supports.sum(axis=1, keepdims=True)
    for _ in range(8):
        samples = rng.choice(200, 14, p=rows[rng.integers(1500)])
        chosen = select(rows, samples)
        assert (chosen.index, chosen.exact) == (select(rows, samples, "mde").index, True)
        rows_used.append(chosen.pair_queries / 1500)
    assert np.mean(rows_used) < 3


def test_costs_are_counted():
    for p in PROBLEMS[:30]:
        pairs = p.n * (p.n - 1) // 2
        for method, queries in {"mde": pairs, "scheffe": pairs, "knockout": p.n - 1}.items():
            chosen = p.select(method)
            assert (chosen.pair_queries, chosen.operations) == (queries, 64 + queries * p.width)
        assert p.select("auto").pair_queries <= pairs


def test_the_lower_bound_is_below_opt():
    bounds = np.array([(p.select("auto").lower_bound, p.opt) for p in PROBLEMS])
    assert (bounds[:, 0] <= bounds[:, 1]).all()
    assert bounds[:, 0].any()


def test_mass_outside_every_support_shows_in_the_lower_bound():
    chosen = select([[0.5, 0.5, 0], [0.4, 0.6, 0]], counts=[5000, 5000, 90_000])
    assert 0.89 < chosen.lower_bound < 0.9
    assert "none fits" in str(chosen)


def test_maximum_likelihood_is_the_likeliest_and_promises_nothing():
    rng = np.random.default_rng(0)
    rows, counts = rng.dirichlet(np.ones(9), 20_000), rng.integers(0, 9, 9)  # several blocks
    chosen = select(rows, counts=counts, method="max-likelihood")
    assert chosen.index == (np.log(rows) @ counts).argmax()
    assert chosen.guarantee is None
    assert "no guarantee" in str(chosen)


@pytest.mark.parametrize("route", ["kept sets", "one block", "many blocks", "ranks"])
@pytest.mark.parametrize(("dtype", "order"), [("f8", "C"), ("f4", "C"), ("f8", "F")])
def test_a_query_is_an_exact_sum_of_rounded_masses(monkeypatch, route, dtype, order):
    rng = np.random.default_rng(0)
    rows = np.array(rng.dirichlet(np.full(31, 0.03), 30), dtype, order=order)
    rows[9], counts = rows[7], rng.integers(0, 9, 31)
    if route != "kept sets":
        monkeypatch.setattr(kernel, "BLOCK_CELLS", 1000 if route == "one block" else 100)
    oracle = prepare(rows).oracle(counts=counts)
    if route == "ranks":
        oracle._kernel.rank()
    ticks = np.rint(np.vstack([rows, counts / counts.sum()]) * 2**50).astype(np.int64)
    excess, sides = ticks[:-1] - ticks[-1], np.sign(rows[7] - rows).astype(np.int64)
    exact = np.abs([sides @ excess[7], (sides * excess).sum(axis=1)]) / 2**51
    for others in (np.arange(30), rng.permutation(np.arange(4, 26)), np.arange(29, 0, -4)):
        assert np.array_equal(oracle.pairs(7, others)[:2], exact[:, others])
        assert np.array_equal(oracle.seen_by(7, others), exact[0, others])


def test_a_sure_winner_spares_most_of_its_row(monkeypatch):
    before = [p.select("auto") for p in PROBLEMS]
    monkeypatch.setattr(certificate, "WITNESSES", 2)
    after = [p.select("auto") for p in PROBLEMS]
    for p, old, new in zip(PROBLEMS, before, after, strict=True):
        assert (new.index, new.exact) == (p.semi.max(axis=1).argmin(), True)
        assert new.pair_queries <= old.pair_queries
        assert new.lower_bound <= p.opt
    assert before != after


def test_a_query_is_the_same_from_either_side_and_in_any_column_order():
    rng = np.random.default_rng(1)
    rows, counts, order = rng.dirichlet(np.ones(99), 9), rng.integers(0, 9, 99), rng.permutation(99)
    oracle, shuffled = prepare(rows).oracle(counts=counts), prepare(rows[:, order])
    mine, theirs, _ = np.stack([oracle.row(i) for i in range(9)], axis=1)
    assert np.array_equal(mine, theirs.T)
    assert np.array_equal(shuffled.oracle(counts=counts[order]).row(3).mine, mine[3])
