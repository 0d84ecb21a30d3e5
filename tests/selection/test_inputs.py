"""Every form that hypotheses and samples may take, and those that they may not."""

import dataclasses
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sim.errors import InputError
from sim.selection import METHODS, Sampled, SemiDistances, instance, prepare, samples_needed, select

COINS = [[0.5, 0.5], [0.1, 0.9]]


class Ramp:
    """A user's model: density (k + 1) x^k on [0, 1]."""

    def __init__(self, k):
        self.k = k

    def density(self, x):
        return (self.k + 1) * x**self.k

    def sample(self, size, rng):
        return rng.random(size) ** (1 / (self.k + 1))


def test_a_memory_mapped_float32_matrix(tmp_path):
    p = instance("zipf", 300)
    np.save(tmp_path / "rows.npy", p.hypotheses.astype(np.float32))
    rows = np.load(tmp_path / "rows.npy", mmap_mode="r")
    assert np.shares_memory(prepare(rows).rows, rows)
    assert select(rows, counts=p.counts).index == p.distances().argmin()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "models",
    [
        [stats.norm(mean, sd) for mean in (-1, 0, 1) for sd in (1, 2)],
        [stats.poisson(3), stats.geom(0.3), stats.binom(10, 0.3), stats.nbinom(2, 0.4)],
        [stats.expon(), stats.uniform(0, 2), stats.cauchy(), stats.gamma(0.3)],
        [stats.poisson(mean) for mean in (1e8, 1.0001e8, 1.0002e8)],
        [stats.rv_discrete(values=([0.5, 1.5], [p, 1 - p])) for p in (0.1, 0.5, 0.8)],
        [stats.multivariate_normal([mean, 0]) for mean in (0, 1, 2)],
        [stats.beta(1, 1), stats.expon(), stats.beta(0.02, 0.02)],
        [stats.vonmises(2, loc=angle) for angle in (0, 1.5, 3)],
        [stats.pareto(tail) for tail in (0.01, 1, 0.1)],
        [stats.zipf(tail) for tail in (1.0001, 1.2, 2)],
        [stats.dirichlet([weight, 2, 3]) for weight in (1, 2, 4)],
    ],
    ids=[
        "normal",
        "counts",
        "supports",
        "wide",
        "halves",
        "plane",
        "ends",
        "circle",
        "tails",
        "zipf",
        "simplex",
    ],
)
def test_scipy_distributions(models, method):
    chosen = select(models, models[2].rvs(size=2000, random_state=1), method)
    assert chosen.hypothesis is models[2]
    assert chosen.distance < 0.08
    assert chosen.lower_bound == 0


def test_scipys_newer_distributions():
    models = [stats.Normal(mu=mean) for mean in range(4)]
    assert select(models, models[2].sample(300, rng=0)).index == 2


def test_transformed_and_discrete_distributions_of_the_newer_kind():
    cut = [stats.truncate(stats.Normal(mu=mean), 0, 3) for mean in (0, 2)]
    assert select(cut, cut[1].sample(300, rng=0)).index == 1
    coins = [stats.Binomial(n=9, p=p) for p in (0.2, 0.6)]
    chosen = select(coins, coins[1].sample(300, rng=0))
    assert (chosen.index, chosen.discrete) == (1, True)


def test_matrices_as_samples():
    models = [stats.wishart(freedom, np.eye(2)) for freedom in (3, 8)]
    assert select(models, models[1].rvs(50, random_state=0)).index == 1


def test_bins_resolve_distributions_of_very_different_place_and_scale():
    models = [stats.norm(10.0**k, 10.0 ** (k - 3) * sd) for k in range(-20, 20) for sd in (1, 1.5)]
    for index in (0, 41, 78):
        assert select(models, models[index].rvs(1000, random_state=0)).index == index


def test_binned_distances_match_the_closed_form():
    x = stats.norm(1).rvs(200_000, random_state=0)
    exact = 2 * stats.norm.cdf(0.5) - 1
    assert prepare([stats.norm(0), stats.norm(1)]).oracle(x).row(0).apart[1] == pytest.approx(
        exact, abs=1e-3
    )
    alone = select([stats.norm(0)], x)
    assert alone.distance == pytest.approx(exact, abs=0.01)
    assert exact - 0.02 < alone.lower_bound < exact


def test_fine_rounding_is_no_misfit():
    models = [stats.norm(mean, sd) for sd in (1, 2, 3, 4) for mean in (19, 19.5, 20, 20.5)]
    chosen = select(models, models[6].rvs(5000, random_state=1).round(1))
    assert (chosen.index, chosen.lower_bound > 0.05) == (6, False)


@pytest.mark.parametrize("n", [1, 2])
def test_sampled_models_show_when_nothing_fits(n):
    """The data lie along the one direction in which the models do not differ."""
    models = [stats.multivariate_normal([0, mean]) for mean in range(n)]
    chosen = select(models, stats.multivariate_normal([50, 0.5]).rvs(3000, random_state=0))
    assert 0.9 < chosen.lower_bound < chosen.distance == pytest.approx(1)


def test_sampled_masses_match_the_closed_form_and_are_charged():
    """Densities 1 and 2x cross at a half, below which they have masses 1/2 and 1/4."""
    oracle = Sampled([Ramp(0), Ramp(1)], draws=50_000).oracle([0.2, 0.7], counts=[1, 9])
    mine, theirs, apart = (answer[1] for answer in oracle.row(0))
    assert (mine, theirs, apart) == pytest.approx((0.4, 0.15, 0.25), abs=0.01)
    assert oracle.row(1).theirs[0] == mine
    assert oracle.operations == 10 + 2 * (10 + 50_000)


def test_fewer_draws_loosen_the_guarantee():
    models, x = [Ramp(k) for k in range(4)], Ramp(2).sample(3000, np.random.default_rng(9))
    few, many = (select(Sampled(models, draws), x) for draws in (500, 50_000))
    assert select(models, x).index == many.index == 2
    assert few.guarantee.epsilon > 2 * many.guarantee.epsilon


def test_pandas_objects_and_other_containers():
    tosses = pd.Series([1] * 9 + [0], index=range(5, 15))
    seen, expected = tosses.value_counts(), select(COINS, counts=[1, 9])
    assert select(pd.DataFrame(COINS), tosses) == select(COINS, tosses.to_frame()) == expected
    assert select(COINS, seen.index, counts=seen) == expected
    assert select(COINS, counts=seen.sort_index()) == expected
    named = {"fair": stats.bernoulli(0.5), "bent": stats.bernoulli(0.9)}
    for models in (named.values(), pd.Series(named)):
        assert select(models, tosses).hypothesis is named["bent"]


def test_a_notebook_shows_the_printed_result_as_text():
    chosen = select(COINS, counts=[100, 900])
    for shown in (chosen, chosen.guarantee, dataclasses.replace(chosen, method="<b>&")):
        page = ElementTree.fromstring(shown._repr_html_())
        assert (page.tag, page.text, len(page)) == ("pre", str(shown), 0)
    assert "1, by auto" in chosen._repr_html_()


def test_values_with_counts():
    models = [stats.poisson(mean) for mean in (1, 2, 3)]
    assert select(models, [3, 1, 2], counts=[4, 2, 3]) == select(
        models, [1, 1, 2, 2, 2, 3, 3, 3, 3]
    )


@pytest.mark.parametrize("method", METHODS)
def test_one_hypothesis_needs_no_query(method):
    chosen = select([[0.5, 0.5]], [0, 1, 1], method)
    assert (chosen.index, chosen.pair_queries, chosen.operations) == (0, 0, 3)


@pytest.mark.parametrize("method", ["abs3", "abs4", "mde", "scheffe", "knockout"])
def test_samples_needed_is_the_fewest_that_give_the_guarantee(method):
    size = samples_needed(2, 0.05, 0.01, method)
    enough, short = (
        select(COINS, counts=[0, count], method=method, epsilon=0.05, delta=0.01).guarantee.epsilon
        for count in (size, size - 1)
    )
    assert enough <= 0.05 + 1e-15 < short


@pytest.mark.parametrize(
    ("hypotheses", "samples", "settings", "message"),
    [
        ([[0.5, 0.5], [0.5, 0.6]], [0], {}, "row 1 sums to 1.1"),
        ([[1.5, -0.5]], [0], {}, "row 0 has -0.5"),
        ([[1, 0], [np.nan, 1]], [0], {}, "row 1 has nan"),
        ([[np.inf, 0]], [0], {}, "sums to inf"),
        ([[1], [0.5, 0.5]], [0], {}, "equal length"),
        ([0.5, 0.5], [0], {}, "a row of probabilities"),
        ([], [0], {}, "at least one row"),
        (COINS, [], {}, "no samples"),
        (COINS, None, {}, "no samples"),
        (COINS, None, {"counts": [0, 0]}, "no samples"),
        (COINS, None, {"counts": [1, 2, 3]}, "3 counts for 2 columns"),
        (COINS, None, {"counts": [1, -2]}, "entry 1 is -2"),
        (COINS, None, {"counts": [1, np.inf]}, "add up to at most"),
        (COINS, [0, 2], {}, "outside the domain.*entry 1 is 2"),
        (COINS, [-1], {}, "outside the domain"),
        (COINS, [0.5], {}, "outside the domain"),
        (COINS, [0, np.nan], {}, "NaN"),
        (COINS, ["heads"], {}, "must be numbers"),
        (COINS, [0], {"method": "abs"}, "Did you mean"),
        (COINS, [0], {"epsilon": 0}, "epsilon"),
        (COINS, [0], {"delta": np.nan}, "delta"),
        (COINS, [0], {"seed": -1}, "seed"),
        (COINS, [0], {"method": "abs4", "eta": 0.25}, "eta"),
        (COINS, [0], {"method": "mde", "budget": 10}, "budget is a setting of auto"),
        (
            COINS,
            [0],
            {"method": "abs3", "constants": "paper", "delta": 1e-9, "test": "simple"},
            "too large",
        ),
        ([stats.norm(), stats.poisson(1)], [0], {}, "1 is discrete"),
        ([stats.norm(), stats.norm(0, -1)], [0], {}, "Hypothesis 1 .* parameters"),
        ([stats.norm(), "gamma"], [0], {}, "Hypothesis 1 .* no method"),
        ([stats.gamma], [0], {}, "gamma is a family"),
        ([stats.expon(), stats.norm], [0], {}, "1 .* norm is a family"),
        (stats.norm([0, 1]), [0], {}, "a single one"),
        (COINS, None, {"counts": pd.Series([1, 1, 0]).value_counts()}, "labelled"),
        (COINS, None, {"counts": {0: 1, 1: 2}}, "labelled"),
        (pd.DataFrame(COINS, columns=[1, 2]), [1], {}, r"labelled \[1, 2\]"),
        (COINS, np.ma.array([1, 0], mask=[False, True]), {}, "entry 1 is nan"),
        ([stats.norm()], [np.nan], {}, "NaN"),
        ([stats.poisson(1)], [0.5], {}, "outside the domain"),
        ([stats.poisson(1, loc=0.5)], [0.5], {}, "0 at most of its own draws"),
        ([Ramp(1)], [[0.1, 0.2]], {}, "shape"),
        ([Ramp(1)], [-0.5], {}, "not negative"),
        (SemiDistances([[0]]), [0], {}, "takes no samples"),
    ],
)
def test_bad_input(hypotheses, samples, settings, message):
    with pytest.raises(InputError, match=message):
        select(hypotheses, samples, **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "abs3", "constants": "paper"},
        {"method": "abs4", "constants": "paper"},
        {"method": "mde"},
        {"method": "elimination"},
    ],
)
def test_a_run_too_large_to_finish_is_refused(settings):
    with pytest.raises(InputError, match="too large to finish"):
        select(np.full((200_000, 2), 0.5), [0], **settings)


def test_a_selection_of_a_matrix_does_not_load_scipy():
    code = (
        f"import sys, sim; sim.selection.select({COINS}, [1]);print({{'scipy'}} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
