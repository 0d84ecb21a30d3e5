"""Numbering instances and labels, so that a distribution over them is an array."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sim.arrays import Array, Floats, Ints
from sim.errors import InputError
from sim.units import whole_number

UNKNOWN = -1
"""The number of a value that has none."""


def in_order(values: Iterable[Any]) -> list[Any]:
    """Sort values, by their kind first if they cannot all be compared."""
    listed = list(values)
    try:
        return sorted(listed)
    except TypeError:
        return sorted(listed, key=lambda value: (type(value).__name__, str(value)))


class Categories:
    """Numbers the given values in turn. NaN counts as ``None``."""

    def __init__(self, values: Iterable[Any]) -> None:
        distinct = dict.fromkeys(value if value == value else None for value in values)
        self._numbers = {value: number for number, value in enumerate(distinct)}
        self.size = len(distinct)

    def __call__(self, values: Array) -> Ints:
        find = self._numbers.get
        found = [find(value if value == value else None, UNKNOWN) for value in values.tolist()]
        return np.array(found, dtype=np.int64)


class Numbered:
    """Takes values that are numbers from 0 already."""

    def __init__(self, size: int) -> None:
        self.size = size

    def __call__(self, values: Array) -> Ints:
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        if values.ndim != 1:
            raise InputError(
                f"These candidates need one instance number, not rows of shape {values.shape[1:]}. "
                "Candidates.from_history makes candidates for rows of features."
            )
        if values.dtype.kind not in "biuf":
            return Categories(range(self.size))(values)
        known = (values >= 0) & (values < self.size) & (values == np.floor(values))
        return np.where(known, values, np.int64(UNKNOWN)).astype(np.int64)


class Quantiles:
    """Cuts numbers into bins that held for about equal times, and one more for NaN."""

    def __init__(self, values: Floats, weights: Floats, bins: int) -> None:
        present = ~np.isnan(values)
        tops = np.unique(values[present])
        if len(tops) > bins:
            shares = np.arange(1, bins + 1) / bins
            tops = np.unique(
                np.quantile(
                    values[present], shares, weights=weights[present], method="inverted_cdf"
                )
            )
        self._tops = np.append(tops[:-1], np.inf)  # NaN sorts after infinity
        self.size = len(self._tops) + 1

    def __call__(self, values: Array) -> Ints:
        try:
            numbers = values.astype(float, copy=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"A feature was numeric in the history, but now: {error}") from None
        return self._tops.searchsorted(numbers)


class Binning:
    """Numbers the combinations of binned features that a history showed."""

    def __init__(self, x: Array, weights: Floats, bins: int | Sequence[int | None] | None) -> None:
        columns = x.reshape(len(x), -1).T
        each = list(bins) if isinstance(bins, Iterable) else [bins] * len(columns)
        if len(each) != len(columns):
            raise InputError(
                "bins must be a positive whole number, None for categories, or a list with one "
                f"of those for each of the {len(columns)} features; got {bins!r}."
            )
        self._features = [
            _feature(values, weights, count) for values, count in zip(columns, each, strict=True)
        ]
        # Renumbering after each feature keeps the codes small, however many features there are.
        self._seen: list[Ints] = []
        cells = np.zeros(len(x), dtype=np.int64)
        for feature, values in zip(self._features, columns, strict=True):
            seen, cells = np.unique(_codes(cells, feature, values), return_inverse=True)
            self._seen.append(np.append(seen, np.iinfo(np.int64).max))
        self.size = int(cells.max()) + 1

    def __call__(self, x: Array) -> Ints:
        columns = x.reshape(len(x), math.prod(x.shape[1:])).T
        if len(columns) != len(self._features):
            raise InputError(
                f"The candidates' history had {len(self._features)} features, but this stream "
                f"has {len(columns)}. Give both the same ones."
            )
        cells = np.zeros(len(x), dtype=np.int64)
        for feature, seen, values in zip(self._features, self._seen, columns, strict=True):
            codes = _codes(cells, feature, values)
            cells = seen.searchsorted(codes)
            cells[seen[cells] != codes] = UNKNOWN
        return cells


def _codes(cells: Ints, feature: Categories | Quantiles, values: Array) -> Ints:
    """Combine cells with one more feature. If either is unknown, no history has the code."""
    return cells * (feature.size + 1) + feature(values)


def _feature(values: Array, weights: Floats, bins: int | None) -> Categories | Quantiles:
    numeric = values.dtype.kind in "biuf" or all(
        value is None or isinstance(value, int | float | np.number) for value in values.tolist()
    )
    count = None if bins is None else whole_number(bins, "bins", 1)
    if numeric and count:
        return Quantiles(values.astype(float), weights, count)
    return Categories(values.tolist())
