"""SciPy distributions on a line, turned into a matrix by bins that do not depend on the sample."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Array, Floats, Ints
from sim.selection.matrix import Matrix, MatrixOracle, histogram_noise
from sim.selection.models import blaming, first_method, likelihoods, log_density
from sim.selection.oracle import Library, Oracle, deviation
from sim.selection.sampled import MAX_POINTS, same_kind
from sim.selection.samples import observed, require, tally

MAX_BINS = 20_000
_LEVELS = np.concatenate([[0, 1e-4, 2e-3], np.arange(1, 64) / 64, [1 - 2e-3, 1 - 1e-4, 1]])
_TAIL = 1e-4
_PROBES = 256


class Binned(Library):
    """Distributions with their cumulative probabilities at shared edges. Both tails are bins."""

    def __init__(self, models: Sequence[Any], edges: Floats, below: Floats, discrete: bool) -> None:
        self.models, self.edges, self.discrete = models, edges, discrete
        self.matrix = Matrix(masses(below))
        self._losses: dict[int, float] = {}

    def __len__(self) -> int:
        return len(self.matrix)

    def __getitem__(self, index: int) -> Any:
        return self.models[index]

    def oracle(self, samples: ArrayLike | None = None, counts: ArrayLike | None = None) -> Oracle:
        return _BinnedOracle(self, *observed(samples, counts))

    def binning_loss(self, index: int) -> float:
        if index not in self._losses:
            with np.errstate(all="ignore"):
                self._losses[index] = max(self._losses_against(index))
        return self._losses[index]

    def _losses_against(self, index: int) -> Iterator[float]:
        """Yield the mass that two hypotheses share bin by bin, less what their densities share.

        The second is integrated numerically. A spike that the points miss counts as not
        shared, which errs towards a larger loss.
        """
        edges, rows = self.edges, self.matrix.rows
        tail = (edges[-1] - edges[0]) * 2.0 ** np.arange(-7, 3)
        tail = np.ceil(tail) if self.discrete else tail
        cuts = np.concatenate([edges[0] - tail[::-1], edges, edges[-1] + tail])
        each, widths = int(np.clip(_PROBES // len(cuts), 2, 16)), np.diff(cuts)
        points = (cuts[:-1, None] + widths[:, None] * (np.arange(each) + 0.5) / each).ravel()
        points = np.ceil(points) if self.discrete else points
        weights = np.repeat(widths / each, each)
        bin_starts = np.append(0, each * (len(tail) + np.arange(len(edges))))
        mine, done = np.exp(log_density(self[index], points, self.discrete)), 0
        for theirs in self._densities(points):
            shared = np.add.reduceat(np.minimum(mine, theirs) * weights, bin_starts, axis=1)
            lost = np.minimum(rows[index], rows[done : done + len(theirs)])
            done += len(theirs)
            lost -= np.where(np.isfinite(shared), shared, 0)
            yield float(np.maximum(lost, 0).sum(axis=1).max())

    def _densities(self, points: Floats) -> Iterator[Floats]:
        """Yield every hypothesis's densities, as blocks of rows."""
        for index, model in enumerate(self.models):
            with blaming(index):
                yield np.exp(log_density(model, points, self.discrete))[None]


def masses(below: Floats) -> Floats:
    """Return the probability of each bin from those up to each edge."""
    return np.maximum(np.diff(below, prepend=0, append=1), 0)


def count_in_bins(edges: Floats, values: Array, times: Ints | None, discrete: bool) -> Ints:
    if discrete:
        rule = "A sample is outside the domain of discrete distributions, the whole numbers"
        require(values == np.floor(values), values, rule)
    # A cdf includes the mass at an edge, whereas a density's support often starts at an edge.
    return tally(edges.searchsorted(values, "left" if discrete else "right"), times, len(edges) + 1)


def bin_distributions(models: Sequence[Any]) -> Binned | None:
    """Bin the models finely enough to tell them apart, or return None if that cannot be done."""
    if not all(hasattr(model, "cdf") and first_method(model, "ppf", "icdf") for model in models):
        return None
    discrete = same_kind(models)
    limit = min(MAX_BINS, MAX_POINTS // len(models))
    edges = _whole_edges(models, limit) if discrete else _quantile_edges(models, limit)
    if edges is None:
        return None
    below = np.empty((len(models), len(edges)))
    for index, model in enumerate(models):
        with blaming(index):
            if discrete:
                below[index] = np.cumsum(np.append(model.cdf(edges[0]), model.pmf(edges[1:])))
            else:
                below[index] = model.cdf(edges)
    if discrete and below[:, -1].min() < 1 - 2 * _TAIL:
        return None  # some mass is not on whole numbers
    if below.min() < -_TAIL or below.max() > 1 + _TAIL:
        return None  # the cdf of a circular distribution, such as vonmises, leaves [0, 1]
    return Binned(models, edges, below, discrete)


def _quantiles(models: Sequence[Any], levels: Floats) -> Floats:
    points = np.empty((len(models), len(levels)))
    for index, model in enumerate(models):
        with blaming(index), np.errstate(all="ignore"):  # a heavy tail's may be infinite
            points[index] = first_method(model, "ppf", "icdf")(levels)
            if np.isnan(points[index]).any():
                raise ValueError("its quantiles are NaN, so check its parameters")
    return points


def _quantile_edges(models: Sequence[Any], limit: int) -> Floats | None:
    points = _quantiles(models, _LEVELS)
    # A sample at the very top of a support, such as a proportion of 1, belongs inside it.
    points = np.where(np.isin(points, points[:, -1]), np.nextafter(points, np.inf), points)
    fine = _thinned(points, limit)
    return (
        _thinned(points[:, [0, *range(2, len(_LEVELS) - 1, 4), -1]], limit)
        if fine is None
        else fine
    )


def _thinned(points: Floats, limit: int) -> Floats | None:
    """Return few edges, such that no bin holds two whole gaps between one model's quantiles."""
    finite = np.unique(points[np.isfinite(points)])
    if len(finite) <= 512:
        return finite
    lefts, rights = points[:, :-1].ravel(), points[:, 1:].ravel()
    steps = np.flatnonzero((lefts < rights) & np.isfinite(rights))
    steps = steps[lefts[steps].argsort()]
    lefts, soonest_end = lefts[steps], np.minimum.accumulate(rights[steps][::-1])[::-1]
    edges = [finite[0]]
    while (first := lefts.searchsorted(edges[-1])) < len(lefts):
        edges.append(soonest_end[first])
        if len(edges) > limit:
            return None
    return np.union1d(edges, finite[-1:])


def _whole_edges(models: Sequence[Any], limit: int) -> Floats | None:
    """Return the whole numbers that hold nearly all the mass. Far quantiles can take for ever."""
    for index, model in enumerate(models):
        with blaming(index):
            if _too_wide(model, limit):
                return None
    medians = _quantiles(models, np.array([0.5]))
    low, high = np.floor(medians.min()) - 1, np.ceil(medians.max())
    for model in models:
        reach = 4
        while high - low <= limit:
            before, through = model.cdf([low, high])
            if before <= _TAIL and through >= 1 - _TAIL:
                break
            low, high = low - reach * (before > _TAIL), high + reach * (through < 1 - _TAIL)
            reach *= 2
    return np.arange(low, high + 1) if high - low <= limit else None


def _too_wide(model: Any, limit: int) -> bool:
    """Say whether a model spans too many values to bin, without SciPy's very slow median."""
    if not hasattr(model, "std") or not model.std() > limit:
        return False
    return bool(model.cdf(model.support()[0] + limit) < 1 - _TAIL)


class _BinnedOracle(MatrixOracle):
    def __init__(self, library: Binned, values: Array, times: Ints) -> None:
        counts = count_in_bins(library.edges, values, times, library.discrete)
        super().__init__(library.matrix, counts, int(counts.sum()))
        self.bins = len(counts)
        # On fine bins a small or rounded sample is far from everything, so reports merge them.
        self._groups = round(2 * self.sample_size ** (1 / 3))
        self._library, self._values, self._times = library, values, times

    def _gaps(self, i: int) -> tuple[float, float]:
        """Return the distance from the sample on merged bins, and the widest gap between cdfs."""
        row = self.rows[i]
        middles = np.cumsum(row) - row / 2
        # Samples beyond either end of the hypothesis get groups of their own.
        group = np.ceil((middles - _TAIL) / (1 - 2 * _TAIL) * self._groups)
        excess = row - self.shares
        merged = np.bincount(group.clip(0, self._groups + 1).astype(int), excess)
        return float(np.abs(merged).sum() / 2), float(np.abs(np.cumsum(excess)).max())

    def distance(self, i: int) -> float:
        return max(*self._gaps(i), float(self.floors[i]))

    def misfit(self, chosen: int, delta: float) -> float:
        size, cells = self.sample_size, min(self._groups + 2, self.query_cost)
        # The widest gap between two cdfs has the error of one frequency (the DKW inequality).
        noise = histogram_noise(cells, size, delta / 2), deviation(1, size, delta / 2)
        return float(np.subtract([self._gaps(i) for i in range(self.n)], noise).max(axis=1).min())

    def log_likelihoods(self) -> tuple[Floats, Floats]:
        library = self._library
        self.operations += self.n * self.sample_size
        logs = (log_density(library[i], self._values, library.discrete) for i in range(self.n))
        return likelihoods(logs, self._times)
