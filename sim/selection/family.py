"""A SciPy family as a space to search: a coarse grid, refined around its best point."""

import difflib
import itertools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError, unknown
from sim.selection.binned import masses

_LADDER_SIZES = {0: 1, 1: 24, 2: 14, 3: 8}
"""How many values of each shape parameter the coarse grid tries, by how many there are."""
_LINEAR_BELOW = 0.05
_FINE_STEP = 0.5  # the fine grid's spacing, in standard errors of the fit
_NUDGE = 1e-6
_QUARTILES = np.array([0.25, 0.5, 0.75])


def scipy_family(family: Any) -> Any:
    """Return a family of ``scipy.stats``, or suggest the nearest name.

    Parameters
    ----------
    family
        Its name, or the family itself.

    >>> float(scipy_family("gamma")(2, scale=3).mean())
    6.0
    """
    from scipy import stats

    kinds = stats.rv_continuous | stats.rv_discrete
    found = getattr(stats, family, None) if isinstance(family, str) else family
    if isinstance(parent := getattr(found, "dist", None), kinds):
        raise InputError(f"Give the family {parent.name!r}, and not one of its members.")
    if not isinstance(found, kinds):
        names = [name for name, value in vars(stats).items() if isinstance(value, kinds)]
        nearest = difflib.get_close_matches(str(family), names, n=5, cutoff=0)
        raise unknown("SciPy family", family, [*nearest, "or any other in scipy.stats"])
    return found


class Family:
    """A point has a coordinate for each free parameter, on which a step of 1 is a large one."""

    def __init__(self, family: Any, fixed: Mapping[str, float]) -> None:
        self.scipy = scipy_family(family)
        self.name: str = self.scipy.name
        self.discrete = hasattr(self.scipy, "pmf")
        if self.name == "poisson_binom":
            raise InputError("poisson_binom takes a list, which a grid cannot search.")
        shapes = (self.scipy.shapes or "").replace(",", " ").split()
        placement = ["loc"] if self.discrete else ["loc", "scale"]
        for name in fixed.keys() - {*shapes, *placement}:
            raise unknown(f"parameter of {self.name} called", name, shapes + placement)
        self.fixed = dict(fixed)
        self.shapes = [name for name in shapes if name not in fixed]
        self.free = self.shapes + [n for n in placement if n not in fixed and not self.discrete]
        if len(self.shapes) not in _LADDER_SIZES or not self.free:
            raise InputError(
                f"A family needs a free parameter, and at most 3 free shapes; {self.name} has "
                f"{self.free}. Fix some, as in {{'gamma': {{'a': 2}}}}, or free some."
            )

    def parameters(self, points: Floats) -> dict[str, Any]:
        """Return SciPy's keywords for rows of points, as columns."""
        values: dict[str, Any] = dict(self.fixed)
        for name, column in zip(self.free, points.T[:, :, None], strict=True):
            if name == "loc":
                values[name] = self._middle + self._spread * column
            elif name == "scale":
                values[name] = self._spread * np.exp(column)
            else:  # by ratios far from 0, and through 0 to negative shapes
                values[name] = _LINEAR_BELOW * np.sinh(column)
        return values

    def cdf(self, points: Floats, edges: Floats) -> Floats:
        """Return a row for each point; NaN where the family has no such member."""
        return np.asarray(self.scipy.cdf(edges, **self.parameters(points)))

    def refine(self, quartiles: Floats, edges: Floats, shares: Floats, size: int) -> Floats:
        """Return the point nearest a histogram, and its neighbours within sampling error.

        Nearness is in Hellinger distance, which is about as efficient as likelihood on clean
        data and cannot be dragged far by outliers.
        """
        if len(shares) < len(self.free):
            raise InputError(
                f"The samples take too few different values to fit the {len(self.free)} "
                f"parameters of {self.name}. Try a discrete family, such as poisson."
            )
        self._middle, self._spread = quartiles[1], quartiles[2] - quartiles[0]
        roots = np.sqrt(shares)

        def misses(points: Floats) -> Floats:
            differences: Floats = np.sqrt(masses(self.cdf(points, edges))) - roots
            return np.where(np.isfinite(differences), differences, 1)

        def slopes(point: Floats) -> Floats:
            around = misses(point + _NUDGE * np.eye(len(point) + 1, len(point), -1))
            return np.asarray((around[1:] - around[0]).T.clip(-0.01, 0.01) / _NUDGE)

        coarse = self._coarse(quartiles)
        losses = np.square(misses(coarse)).sum(axis=1)
        if self.discrete or (self.fixed and losses.min() > 0.5):
            coarse = np.vstack([coarse[losses.argmin()], self._match(coarse, quartiles)])
            losses = np.square(misses(coarse)).sum(axis=1)
        if not (losses <= 2 + 1e-9).any():  # no two distributions are farther apart
            raise InputError(
                f"No member of {self.name} was found with {self.fixed or 'nothing'} fixed. Check "
                "those, and fix any that must be whole, as in {'binom': {'n': 10}}."
            )
        best, jacobian = _descend(
            misses, coarse[losses.argmin()], jac=slopes, method="lm", ftol=1e-3, max_nfev=20
        )
        _, steepness, axes = np.linalg.svd(jacobian, full_matrices=False)
        errors = np.minimum(_FINE_STEP / (2 * np.sqrt(size) * steepness), 0.3)
        stencil = np.array(list(itertools.product((0, -1, 1), repeat=len(axes))))
        return np.asarray(best + (stencil * errors) @ axes)

    def _coarse(self, quartiles: Floats) -> Floats:
        """Return a ladder of shapes, each placed and scaled to match the quartiles."""
        rungs = _LADDER_SIZES[len(self.shapes)]
        positive = np.linspace(0.5, 8, rungs)
        ladder = np.concatenate([positive, -positive[: rungs // 2]])
        shapes = np.array(list(itertools.product(ladder, repeat=len(self.shapes))))
        points = np.zeros((len(shapes), len(self.free)))
        points[:, : len(self.shapes)] = shapes
        if self.discrete:
            return points
        low, middle, high = self.scipy.ppf(_QUARTILES, **self.parameters(points)).reshape(-1, 3).T
        # Those are the quartiles at a scale of one spread, and located at the data's median.
        loc = self.fixed.get("loc", self._middle)
        stretch = np.ones(len(points))
        if "scale" in self.free:
            stretch = self._spread / (high - low)
            if "loc" in self.fixed and self.scipy.a == 0:
                stretch = (self._middle - loc) / (middle - loc)
            points[:, self.free.index("scale")] = np.log(stretch)
        if "loc" in self.free:
            points[:, self.free.index("loc")] = (loc - middle) * stretch / self._spread
        return np.where(np.isfinite(points), points, 0)  # NaN if the median equals a fixed loc

    def _match(self, points: Floats, quartiles: Floats) -> Floats:
        """Return a start that matches the quartiles, if location and scale cannot be set to."""

        def misses(rows: Floats) -> Floats:
            parameters = self.parameters(rows)
            if self.discrete:  # discrete quantiles have no slope, so use moments
                mean, variance = self.scipy.stats(moments="mv", **parameters)
                found = mean + np.sqrt(variance) * [-0.675, 0, 0.675]
            else:
                found = self.scipy.ppf(_QUARTILES, **parameters)
            gaps: Floats = np.arcsinh((found - quartiles) / self._spread)
            return np.where(np.isfinite(gaps), gaps, 1e3)

        start = points[np.square(misses(points)).sum(axis=1).argmin()]
        return _descend(misses, start)[0][None]

    def anchored(self, point: Floats, low: float, high: float) -> "Family | None":
        """Return this family with its support fixed to the data's, if its density peaks at an end.

        A search cannot settle the location of a density that is infinite there.
        """
        if self.scipy.a != 0 or "loc" not in self.free or "scale" not in self.free:
            return None
        fit, sliver = self.parameters(point[None]), 0.01 * self._spread
        inner = fit["loc"] + np.array([0, self.scipy.b]) * fit["scale"] + [sliver, -sliver]
        first, all_but_last = self.scipy.cdf(inner, **fit).ravel()
        if not max(first, 1 - all_but_last) > 0.0125:  # just above an exponential's 0.011
            return None
        ends = {"loc": 0.0 if 0 <= low < 0.05 * self._spread else float(low)}
        if self.scipy.b == 1 and self.shapes:
            ends["scale"] = float(high - ends["loc"])
        return Family(self.scipy, self.fixed | ends)


def _descend(
    misses: Callable[[Floats], Floats], start: Floats, **options: Any
) -> tuple[Floats, Floats]:
    """Return the nearby point with the least squared misses, and their slopes there."""
    from scipy.optimize import least_squares

    def at(point: Floats) -> Floats:
        return np.asarray(misses(point[None])[0])

    found = least_squares(at, start, **options)
    return found.x, np.asarray(found.jac)
