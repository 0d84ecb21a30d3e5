"""Candidates made from SciPy families and part of a sample, to be selected by the rest."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Array, Floats, Ints
from sim.errors import InputError
from sim.selection.binned import Binned, count_in_bins, masses
from sim.selection.family import Family
from sim.selection.oracle import Oracle
from sim.selection.samples import Seed, checked_seed, observed

DEFAULT_FAMILIES = ("norm", "expon", "gamma", "lognorm", "weibull_min")
MIN_SAMPLES = 20
MAX_SAMPLES = 100_000_000
SMALL_COUNT = 20
"""Whole numbers that are mostly no larger than this are never given a density."""


class Grid(Binned):
    """Candidates for `select`, which `grid` makes.

    Attributes
    ----------
    held_out
        The samples that the candidates have not seen.

    >>> import sim
    >>> library = sim.selection.grid([0, 1, 1, 2, 3] * 20, ["poisson"])
    >>> len(library.held_out)
    50
    """

    def __init__(
        self,
        members: Sequence[tuple[Family, Floats]],
        edges: Floats,
        below: Floats,
        held_out: Array,
        given: tuple[Array, Ints],
    ) -> None:
        super().__init__(members, edges, below, members[0][0].discrete)
        self.held_out, self._given = held_out, given

    def oracle(self, samples: ArrayLike | None = None, counts: ArrayLike | None = None) -> Oracle:
        if all(map(np.array_equal, observed(samples, counts), self._given)):
            raise InputError(
                "Half of these samples built the grid, which would void the guarantee. Select "
                "with the other half: select(candidates, candidates.held_out)."
            )
        return super().oracle(samples, counts)

    def _densities(self, points: Floats) -> Iterator[Floats]:
        for family, members in groupby(self.models, lambda member: member[0]):
            density = family.scipy.pmf if self.discrete else family.scipy.pdf
            yield density(points, **family.parameters(np.array([at for _, at in members])))

    def describe(self, index: int) -> tuple[str, dict[str, float]]:
        """Return a candidate's family and parameters, as SciPy names them."""
        family, point = self.models[index]
        values = family.parameters(point[None])
        return family.name, {name: np.asarray(value).item() for name, value in values.items()}

    def name(self, index: int) -> str:
        """Write a candidate as a call of SciPy, with digits enough to place it."""
        family, values = self.describe(index)
        offset = abs(values.get("loc", 0)) / values.get("scale", 1)
        if 0 < values.get("p", 0) < 1:  # near 1, the digits of 1 - p are what counts
            offset = max(offset, values["p"] / (1 - values["p"]))
        digits = 3 + len(f"{min(offset, 1e13):.0f}")
        return (
            f"{family}({', '.join(f'{key}={value:.{digits}g}' for key, value in values.items())})"
        )

    def __getitem__(self, index: int) -> Any:
        # Freezing a distribution is slow, so only those asked for are frozen.
        return self.models[index][0].scipy(**self.describe(index)[1])


def grid(
    samples: ArrayLike,
    families: Iterable[Any] | Mapping[Any, Mapping[str, float]] | None = None,
    *,
    counts: ArrayLike | None = None,
    seed: Seed = 0,
) -> Grid:
    """Build candidates from a random half of the samples, and hold out the rest to select.

    Each family's coarse grid is refined to a fine one around its best fit. Candidates must not have
    seen the samples that select among them, or the guarantee is void.

    Parameters
    ----------
    samples, counts
        The values, and how often each was seen, if not once.
    families
        SciPy's, or their names. A mapping, or its pairs, also fixes parameters: ``{"gamma": {"loc":
        0}, "norm": {}}``. By default whole numbers get ``poisson``, ``geom``, and by their spread
        ``nbinom`` or ``binom``; other samples get `DEFAULT_FAMILIES`.
    seed
        Of the split.

    >>> import numpy as np
    >>> from sim.selection import select
    >>> waits = np.random.default_rng(1).lognormal(0, 0.8, size=4000)
    >>> candidates = grid(waits, ["norm", "expon", "lognorm"])
    >>> candidates.describe(select(candidates, candidates.held_out).index)[0]
    'lognorm'
    """
    spaces = None if families is None else _families(families)
    if counts is None and getattr(samples, "size", 0) > MAX_SAMPLES:  # before any are read
        raise _wrong_size(np.size(samples))
    values, times = observed(samples, counts)
    if not MIN_SAMPLES <= times.sum() <= MAX_SAMPLES:
        raise _wrong_size(times.sum())
    shuffled = np.random.default_rng(checked_seed(seed)).permutation(
        np.repeat(values.astype(float), times)
    )
    building, held_out = np.array_split(shuffled, 2)
    building.sort()
    if spaces:
        fit = _fit(spaces, building)
    elif (values == np.floor(values)).all() and abs(np.median(building)) < 1e9:
        fit = _fit_whole_numbers(building)
    else:
        fit = _fit(_families(DEFAULT_FAMILIES), building)
    return Grid(fit.members, fit.edges, fit.below, held_out, (values.copy(), times))


class _Fit(NamedTuple):
    members: list[tuple[Family, Floats]]
    edges: Floats
    below: Floats
    distance: float
    """Of the nearest member from the samples that it was fitted to."""


def _fit(spaces: list[Family], building: Floats) -> _Fit:
    """Lay a fine grid around each family's best fit to the sorted samples."""
    discrete = spaces[0].discrete
    quartiles = _quartiles(building, discrete)
    edges = _edges(building, min(48, max(6, len(building) // 25)), discrete)
    shares = count_in_bins(edges, building, None, discrete) / len(building)
    members, rows = [], []
    with np.errstate(all="ignore"):  # the search strays outside the families, and gets NaN there
        for family in spaces:  # anchored families are appended below, and searched too
            points = family.refine(quartiles, edges, shares, len(building))
            below = family.cdf(points, edges)
            valid = np.isfinite(below).all(axis=1)
            members += [(family, point) for point in points[valid]]
            rows.append(below[valid])
            if anchored := family.anchored(points[0], building[0], building[-1]):
                spaces.append(anchored)
    below = np.maximum.accumulate(np.vstack(rows).clip(0, 1), axis=1)
    return _Fit(members, edges, below, np.abs(masses(below) - shares).sum(axis=1).min() / 2)


def _fit_whole_numbers(building: Floats) -> _Fit:
    """Fit discrete families, unless the samples are large and a density is clearly nearer."""
    low, middle, high = _quartiles(building, discrete=True)
    bulk = building[np.abs(building - middle) <= 5 * max(high - low, 1)]  # without outliers
    # These families start at 0, so they are shifted to reach negative samples.
    start = min(0.0, np.floor(bulk[0] - bulk.std())) if np.quantile(bulk, 0.05) < 0 else 0.0
    shift = {"loc": start} if start else {}
    families = {"poisson": shift, "geom": shift}
    mean, variance = bulk.mean() - start, bulk.var()
    if variance > mean * (1 + np.sqrt(8 / len(bulk))):  # else it would only imitate a Poisson
        families["nbinom"] = shift
    if variance < 0.8 * mean:  # narrower than a Poisson
        families["binom"] = {"n": max(round(mean**2 / (mean - variance)), 1), **shift}
    discrete = _fit(_families(families), building)
    if max(-low, high) <= SMALL_COUNT or len(np.unique(building)) < 3:
        return discrete
    continuous = _fit(_families(DEFAULT_FAMILIES), building)
    noise = 1 / np.sqrt(len(building))
    return continuous if continuous.distance + noise < discrete.distance else discrete


def _wrong_size(size: int) -> InputError:
    advice = "Take a random part of them" if size > MAX_SAMPLES else "Name the candidates instead"
    return InputError(
        f"A grid takes from {MIN_SAMPLES} to {MAX_SAMPLES:,} samples; got {size:,}. {advice}."
    )


def _families(families: Iterable[Any] | Mapping[Any, Mapping[str, float]]) -> list[Family]:
    if isinstance(families, str) or not isinstance(families, Iterable):
        families = [families]
    given = families.items() if isinstance(families, Mapping) else families
    spaces = [Family(*each) if isinstance(each, tuple) else Family(each, {}) for each in given]
    if len({family.discrete for family in spaces}) != 1:
        raise InputError(
            "A grid needs at least one family, and all continuous or all discrete; got "
            f"{[family.name for family in spaces]}."
        )
    return spaces


def _quartiles(ordered: Floats, discrete: bool) -> Floats:
    low, middle, high = np.quantile(ordered, [0.25, 0.5, 0.75])
    if low == high:  # mostly one value
        reach = np.abs(ordered - middle).mean() or float(discrete)
        if not reach:
            raise InputError(f"The samples are (nearly) all {middle}, which no density fits.")
        low, high = middle - reach, middle + reach
    return np.array([low, middle, high])


def _edges(ordered: Floats, bins: int, discrete: bool) -> Floats:
    """Cut at quantiles, more finely in the tails, and never through a run of equal values."""
    levels = np.concatenate([np.arange(1, bins), [0.1, 0.4, bins - 0.4, bins - 0.1]]) / bins
    cuts = ordered[(levels * len(ordered)).astype(int)]
    if discrete:
        # SciPy sums some families' cdfs term by term, which a far outlier would make endless.
        low, middle, high = _quartiles(ordered, discrete)
        cuts = np.minimum(cuts, np.ceil(middle + 1e4 * (high - low)))
        return np.unique([*cuts, cuts.min() - 1, cuts.min() - 2, cuts.max() + 1])
    distinct = np.unique(ordered)
    after = distinct.searchsorted(cuts).clip(1, len(distinct) - 1)
    # Repeated values at either end get an outer edge, so that mass far beyond them is not a match.
    ends, neighbours = distinct[[0, -1]], distinct[[1, -2]]
    outer = (ends + (ends - neighbours) / 2)[ordered[[1, -2]] == ends]
    return np.union1d(distinct[after - 1] / 2 + distinct[after] / 2, outer)
