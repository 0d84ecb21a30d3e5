"""Checking what users pass as samples, counts and settings."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Array, Ints, Mask
from sim.errors import InputError
from sim.units import whole_number

Seed: TypeAlias = int | np.random.Generator | None


def numbers(values: Any, name: str) -> Array:
    """Return an array of real numbers, without copying one that is so already."""
    try:
        array = np.asarray(values)
        if hasattr(values, "compressed") and np.ma.is_masked(values):
            array = np.where(values.mask, np.nan, array)
        if array.dtype.kind == "O":
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers, in rows of equal length: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be numbers; got {array.ravel()[:3].tolist()}.")
    return array


def require(good: Mask, values: Array, rule: str) -> None:
    """Raise an error that states the rule and names the first entry to break it."""
    if not good.all():
        at = np.unravel_index(np.argmin(good), good.shape)
        raise InputError(f"{rule}; entry {at[0]} is {values[at]}.")


def observed(
    samples: ArrayLike | None, counts: ArrayLike | None, *, flat: bool = True
) -> tuple[Array, Ints]:
    """Return finite values, and how often each was seen.

    Counts without samples are those of 0, 1, 2 and so on.
    """
    if samples is None and counts is None:
        raise InputError("There are no samples: give samples, counts, or both.")
    if isinstance(counts, Mapping) or (samples is None and not _in_order(counts)):
        raise InputError(
            "These counts are labelled. Pass their labels too, as in "
            "samples=list(counts.keys()), counts=list(dict(counts).values())."
        )
    times = np.empty(0) if counts is None else numbers(counts, "Counts")
    values = np.arange(times.size) if samples is None else numbers(samples, "Samples")
    if flat and values.shape[1:] == (1,):  # a table of one column
        values = values[:, 0]
    if values.ndim == 0 or (flat and values.ndim > 1):
        raise InputError(f"Samples must be a flat list of values, not of shape {values.shape}.")
    if values.dtype.kind == "f":
        require(np.isfinite(values), values, "Samples must be finite, not NaN or infinite")
    if counts is None:
        times = np.ones(len(values), dtype=np.int64)
    else:
        if times.shape != (len(values),):
            raise InputError(
                f"Counts must be a flat list with one for each of the {len(values)} values, "
                f"not of shape {times.shape}."
            )
        whole = (times >= 0) & (times == np.floor(times))
        require(whole, times, "Counts must be whole numbers, not negative or NaN")
        if (total := times.sum(dtype=float)) > 2**53:
            raise InputError(f"Counts must add up to at most 2**53; got {total:g}.")
        times = times.astype(np.int64)
    if not times.any():
        raise InputError("There are no samples: selection needs at least one.")
    return values, times


def _in_order(counts: Any) -> bool:
    """Say whether any labels are 0, 1, 2 and so on. pandas sorts its counts by size."""
    return not hasattr(counts, "keys") or list(counts.keys()) == list(range(len(counts)))


def tally(cells: Array, times: Ints | None, size: int) -> Ints:
    """Return how often each cell was seen."""
    return np.bincount(cells.astype(np.intp, copy=False), times, size).astype(np.int64, copy=False)


def checked_seed(seed: Seed) -> Seed:
    return seed if isinstance(seed, np.random.Generator | None) else whole_number(seed, "A seed")


def between(value: float, name: str, low: float, high: float) -> float:
    """Return a setting that lies strictly between two limits."""
    if not isinstance(value, float | Real) or not low < value < high:
        raise InputError(f"{name} must be more than {low:g} and less than {high:g}; got {value!r}.")
    return float(value)
