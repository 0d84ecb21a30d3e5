"""Models that offer only a density and a sampler: their masses are estimated from draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Array, Floats, Ints
from sim.errors import InputError
from sim.selection.models import blaming, draw, is_discrete, likeliest, likelihoods, log_density
from sim.selection.oracle import Library, Oracle, deviation
from sim.selection.samples import Seed, checked_seed, observed
from sim.units import whole_number

MAX_POINTS = 100_000_000
"""The most draws, or densities of samples, that are kept for all the models together."""


class Sampled(Library):
    """Models in any number of dimensions, each drawn from once.

    Parameters
    ----------
    models
        Each needs ``pdf(x)``, ``pmf(x)`` or ``density(x)`` (or ``logpdf``, ``logpmf``), and
        ``rvs(size, random_state)`` or ``sample(size, rng)``. ``gaussian_kde``, ``GaussianMixture``
        and ``KernelDensity`` work too.
    draws, seed
        How many from each, and their seed. The guarantee allows for their error, so more tighten
        it.

    >>> from scipy.stats import multivariate_normal as normal
    >>> from sim.selection import select
    >>> models = Sampled([normal([0, 0]), normal([0, 2]), normal([2, 0])], draws=1000)
    >>> select(models, normal([0.2, 1.9]).rvs(300, random_state=1)).index
    1
    """

    def __init__(self, models: Sequence[Any], draws: int = 5000, seed: Seed = 0) -> None:
        if not len(models):
            raise InputError("There are no models: give at least one.")
        self.draws = whole_number(draws, "draws", 2)
        check_size(len(models), self.draws, "draws")
        self.models: list[Any] = list(models)
        self.discrete: bool = same_kind(self.models)
        self.points: list[Array] = []
        self.own_logs: list[Floats] = []
        rng = np.random.default_rng(checked_seed(seed))
        for index, model in enumerate(self.models):
            with blaming(index):
                self.points.append(draw(model, self.draws, rng))
                self.own_logs.append(log_density(model, self.points[-1], self.discrete))
                if np.isneginf(self.own_logs[-1]).mean() > 0.5:
                    raise ValueError("its density is 0 at most of its own draws")

    def __len__(self) -> int:
        return len(self.models)

    def __getitem__(self, index: int) -> Any:
        return self.models[index]

    def log_density(self, index: int, points: Array) -> Floats:
        shaped = points.reshape(len(points), *self.points[index].shape[1:])
        with blaming(index):
            return log_density(self.models[index], shaped, self.discrete)

    def oracle(self, samples: ArrayLike | None = None, counts: ArrayLike | None = None) -> Oracle:
        values, times = observed(samples, counts, flat=False)
        columns = list(getattr(samples, "columns", ()))
        for index, points in enumerate(self.points):
            fitted_on = list(getattr(self.models[index], "feature_names_in_", columns))
            if columns and fitted_on != columns:
                raise InputError(
                    f"Hypothesis {index} was fitted on the columns {fitted_on}, but the samples "
                    f"have {columns}. Give them in the same order."
                )
            if (points.shape[1:] or (1,)) != (values.shape[1:] or (1,)):
                raise InputError(
                    f"A sample has shape {values.shape[1:]}, but a draw from hypothesis {index} "
                    f"has shape {points.shape[1:]}. Give a row for each sample, with a column "
                    "for each of the hypothesis's variables."
                )
        check_size(len(self), len(values), "samples")
        return _SampledOracle(self, values, times)


def same_kind(models: Sequence[Any]) -> bool:
    """Return whether the models are discrete. A mass cannot be compared with a density."""
    kinds = []
    for index, model in enumerate(models):
        with blaming(index):
            kinds.append(is_discrete(model))
    if any(kinds) and not all(kinds):
        raise InputError(
            f"Hypothesis {kinds.index(True)} is discrete and hypothesis {kinds.index(False)} is "
            "continuous. Select among one kind at a time."
        )
    return kinds[0]


def check_size(models: int, points: int, what: str) -> None:
    if models * points > MAX_POINTS:
        raise InputError(
            f"{models:,} models times {points:,} {what} is more than the {MAX_POINTS:,} that "
            f"fit in memory. Use fewer models or {what}, or bin them into a matrix."
        )


class _SampledOracle(Oracle):
    """A query costs one operation for each sample and each draw."""

    def __init__(self, library: Sampled, values: Array, times: Ints) -> None:
        size = int(times.sum())
        super().__init__(len(library), size, query_cost=size + library.draws)
        self.mass_draws = library.draws
        self.query_work = 200.0 * (len(values) + library.draws)  # densities are slow
        self._library, self._times = library, times
        self._logs = [library.log_density(index, values) for index in range(self.n)]

    def _excesses(self, i: int, others: Ints) -> Floats:
        library, sums = self._library, np.empty((2, len(others)))
        for k, j in enumerate(others.tolist()):
            seen = _side(self._logs[i], self._logs[j]) @ self._times / self.sample_size
            mine = _side(library.own_logs[i], library.log_density(j, library.points[i])).mean()
            theirs = _side(library.log_density(i, library.points[j]), library.own_logs[j]).mean()
            sums[:, k] = mine - seen, theirs - seen
        return sums / 2

    def promising(self) -> int:
        return likeliest(*self.log_likelihoods())

    def _gap(self, i: int) -> float:
        """Return the widest gap between the sample and i's draws, both ordered by i's density."""
        draws = self._library.own_logs[i]
        # Rounding keeps equal densities equal, whatever the precision of the samples.
        _, levels = np.unique(np.append(draws, self._logs[i]).round(3), return_inverse=True)
        weights = np.append(np.full(len(draws), -1 / len(draws)), self._times / self.sample_size)
        return float(np.abs(np.bincount(levels, weights).cumsum()).max())

    def distance(self, i: int) -> float:
        return max(super().distance(i), self._gap(i))

    def misfit(self, chosen: int, delta: float) -> float:
        sizes = self.sample_size, self._library.draws
        noise = sum(deviation(1, size, delta / 2) for size in sizes)  # the DKW inequality
        return min(map(self._gap, range(self.n))) - noise

    def log_likelihoods(self) -> tuple[Floats, Floats]:
        self.operations += self.n * self.sample_size
        return likelihoods(self._logs, self._times)


def _side(mine: Floats, theirs: Floats) -> Ints:
    return (mine > theirs).astype(np.int64) - (mine < theirs)
