"""Fitted densities as hypotheses, and what bins hide."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from sim import InputError, viz
from sim.selection import grid, prepare, select

mixture = pytest.importorskip("sklearn.mixture")
neighbors = pytest.importorskip("sklearn.neighbors")

FITS = {
    "mixture": lambda x: [mixture.GaussianMixture(k).fit(x) for k in (1, 2)],
    "KernelDensity": lambda x: [neighbors.KernelDensity(bandwidth=h).fit(x) for h in (5, 0.5)],
    "gaussian_kde": lambda x: [stats.gaussian_kde(np.asarray(x).T, h) for h in (1.5, 0.2)],
}


def two_humps(columns):
    rng = np.random.default_rng(0)
    return rng.normal(size=(2, 300, columns)) + rng.choice([-4, 4], (2, 300, 1))


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("kind", FITS)
def test_components_and_bandwidths_are_chosen_repeatably(kind, columns):
    train, test = map(pd.DataFrame, two_humps(columns))
    models = FITS[kind](train.add_prefix("x"))
    chosen = select(models, test.add_prefix("x"))
    assert chosen.hypothesis is models[1]
    assert chosen == select(models, test.to_numpy().squeeze())


def test_kinds_can_be_mixed_and_drawn():
    train, test = two_humps(1)
    chosen = select([stats.norm(0, 4), *FITS["mixture"](train)], test)
    line = viz.selection(chosen, test, ax=Figure().add_subplot()).lines[0]
    assert chosen.index == 2
    assert np.trapezoid(line.get_ydata(), line.get_xdata()) == pytest.approx(1, abs=0.05)


def test_unusable_densities_are_refused():
    table = pd.DataFrame(two_humps(2)[0], columns=["a", "b"])
    with pytest.raises(InputError, match="same order"):
        select(FITS["mixture"](table), table[["b", "a"]])
    with pytest.raises(InputError, match="'gaussian' and 'tophat'"):
        select([neighbors.KernelDensity(kernel="cosine").fit(table)], table)
    with pytest.raises(InputError, match="not fitted"):
        select([mixture.GaussianMixture()], table)


@pytest.mark.parametrize("teeth", [1000, 100_000])
def test_bins_do_not_hide_a_comb(teeth):
    """The comb is 1/2 from the uniform, and the same on any coarse bins."""
    comb = stats.rv_histogram((np.tile([1, 0], teeth), np.linspace(0, 1, 2 * teeth + 1)))
    models = [comb, stats.uniform(0, 1.05)]
    assert prepare(models).binning_loss(0) == pytest.approx(0.5, abs=0.1)
    assert select(models, np.random.default_rng(0).random(5000)).index == 1


def test_smooth_distributions_lose_little_to_bins():
    assert prepare([stats.norm(), stats.norm(0.3, 2), stats.t(3)]).binning_loss(0) < 0.002


def test_a_grids_guarantee_covers_what_its_bins_hide():
    candidates = grid(stats.gamma(3).rvs(400, random_state=0))
    chosen, x = select(candidates, candidates.held_out), np.linspace(-20, 40, 20_001)
    rows, winner = candidates.matrix.rows, chosen.hypothesis.cdf(x)
    hidden = max(
        np.abs(np.diff(winner - candidates[j].cdf(x))).sum() / 2
        - np.abs(rows[chosen.index] - rows[j]).sum() / 2
        for j in range(len(rows))
    )
    sampling = 2 * np.sqrt(np.log(2 * (len(rows) - 1) / 0.05) / 400)
    assert 0.001 < hidden <= chosen.guarantee.epsilon - sampling < hidden + 0.02


def test_whole_numbers_are_drawn_in_whole_bins_under_a_density_too():
    counts = stats.poisson(30).rvs(500, random_state=0)
    ax = viz.selection(select([stats.norm(30, 5)], counts), counts, ax=Figure().add_subplot())
    assert ax.patches[0].get_data().edges.tolist() == list(
        np.arange(counts.min(), counts.max() + 2) - 0.5
    )


def test_samples_laid_out_as_for_gaussian_kde_are_told_to_be_rows():
    train, test = two_humps(2)
    with pytest.raises(InputError, match="a row for each sample"):
        select(FITS["gaussian_kde"](train), test.T)
