import numpy as np
import pytest
from scipy import stats

from sim.errors import InputError
from sim.selection import DEFAULT_FAMILIES, grid, select


def fitted(samples, *families):
    candidates = grid(samples, *families)
    return select(candidates, candidates.held_out).hypothesis


def apart(one, other):
    levels = np.linspace(0, 1, 501)[1:-1]
    edges = np.union1d(one.ppf(levels), other.ppf(levels))
    return np.abs(np.diff(one.cdf(edges) - other.cdf(edges), prepend=0, append=0)).sum() / 2


@pytest.mark.parametrize(("outliers", "limit"), [(0, 0.015), (500, 0.1)])
def test_gamma_among_five_families(outliers, limit):
    truth, distances = stats.gamma(3, scale=2), []
    for seed in range(20):
        x = truth.rvs(5000, random_state=seed)
        x[:outliers] += 100
        distances.append(apart(truth, fitted(x)))
    assert np.median(distances) < limit


@pytest.mark.parametrize(
    ("truth", "fixed"),
    [
        (stats.t(3, 5, 2), {}),
        (stats.beta(0.5, 0.5), {}),
        (stats.beta(2, 0.5), {}),
        (stats.uniform(3, 2), {}),
        (stats.genextreme(-0.3), {}),
        (stats.gamma(0.3), {}),
        (stats.weibull_min(0.5, 7), {}),
        (stats.gamma(3, 1e9, 10), {}),
        (stats.gamma(3, scale=1e-12), {}),
        (stats.gamma(0.2, scale=100), {"loc": 0}),
        (stats.gamma(5000), {"loc": 0}),
        (stats.gamma(300), {"loc": 0, "scale": 1}),
        (stats.poisson(0.1), {}),
        (stats.poisson(1e5), {}),
        (stats.nbinom(0.5, 0.01), {}),
        (stats.binom(10, 0.3), {"n": 10}),
    ],
    ids=lambda value: f"{value.dist.name}{value.args}" if hasattr(value, "dist") else "",
)
def test_a_family_finds_its_own_member(truth, fixed):
    found = fitted(truth.rvs(5000, random_state=0), {truth.dist.name: fixed})
    assert apart(truth, found) < 0.04
    assert fixed.items() <= found.kwds.items()


def test_rounded_measurements():
    truth = stats.norm(20, 3)
    assert apart(truth, fitted(truth.rvs(5000, random_state=0).round(), DEFAULT_FAMILIES)) < 0.03


@pytest.mark.parametrize(
    "truth",
    [
        stats.poisson(3),
        stats.poisson(1e5),
        stats.nbinom(2, 0.01),
        stats.geom(0.3),
        stats.binom(10, 0.5),
        stats.bernoulli(0.3),
        stats.binom(100, 0.5, loc=1950),
        stats.skellam(4, 6),
    ],
    ids=lambda truth: f"{truth.dist.name}{truth.args}",
)
def test_whole_numbers_get_discrete_families(truth):
    found = fitted(truth.rvs(5000, random_state=0).astype(float))
    assert hasattr(found, "pmf")
    assert apart(truth, found) < 0.06


def test_widely_spread_whole_numbers_keep_a_density_that_fits_better():
    truth = stats.lognorm(1.2, scale=5000)
    assert apart(truth, fitted(truth.rvs(5000, random_state=0).round())) < 0.03


@pytest.mark.parametrize("families", [DEFAULT_FAMILIES, {"gamma": {"loc": 0}, "expon": {"loc": 0}}])
def test_samples_that_are_mostly_zero(families):
    for seed in range(6):
        x = np.append(np.zeros(2000), np.random.default_rng(seed).exponential(size=1000))
        candidates = grid(x, families)
        chosen = select(candidates, candidates.held_out)
        assert chosen.lower_bound <= chosen.distance
        assert chosen.hypothesis.cdf(-0.01) <= chosen.distance  # no sample is negative


def test_the_samples_that_built_a_grid_cannot_select_from_it():
    x = np.random.default_rng(0).gamma(2, size=400)
    with pytest.raises(InputError, match="held_out"):
        select(grid(x), x.tolist())
    assert select(grid(x), x + 0.01).sample_size == 400


def test_held_out_samples_do_not_shape_the_candidates():
    x = np.random.default_rng(0).gamma(2, size=400)
    first = grid(x)
    second = grid(np.where(np.isin(x, first.held_out), x + 50, x))
    assert len(first.held_out) == 200
    assert np.array_equal(second.held_out, first.held_out + 50)
    assert np.array_equal(first.matrix.rows, second.matrix.rows)


@pytest.mark.parametrize(
    ("samples", "families", "message"),
    [
        (range(5), ["norm"], "from 20"),
        ([1.5] * 50, ["norm"], "all 1.5"),
        (range(50), ["gama"], "Did you mean 'gamma'"),
        (range(50), [], "at least one family"),
        (range(50), ["norm", "poisson"], "all continuous or all discrete"),
        (range(50), {"norm": {"mean": 0}}, "parameter of norm"),
        ([0, 1] * 50, ["genexpon"], "too few different values"),
        (range(50), [stats.norm(0, 1)], "not one of its members"),
        (range(50), ["binom"], "must be whole"),
        (np.arange(50) / 4, ["poisson"], "whole numbers"),
    ],
)
def test_bad_input(samples, families, message):
    with pytest.raises(InputError, match=message):
        grid(samples, families)
