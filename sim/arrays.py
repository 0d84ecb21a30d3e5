"""Arrays of labels and instances that keep every value as it was given.

``numpy.asarray`` would turn ``["a", 1]`` into two strings and ``["a", nan]`` into ``"nan"``.
"""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]

BLOCK = 32_768
"""Rows enough to spread NumPy's overhead, and few enough to stay in the processor's cache."""

FIRST_BLOCK = 128

_NUMBERS = (bool, int, float, np.bool_, np.number)


def column(values: Any) -> Array:
    """Return an array with one entry, or one row, for each value. An array is not copied."""
    if isinstance(values, np.ndarray):
        return values
    if hasattr(values, "isna"):  # pandas has missing values of its own
        plain: Array = values.to_numpy()
        return values.to_numpy(object, na_value=None) if plain.dtype == object else plain
    if not isinstance(values, list):
        values = list(values)
    kinds = set(map(type, values))
    if kinds in ({float}, {int}):  # twice as fast when NumPy need not find the type
        with suppress(OverflowError):
            return np.fromiter(values, type(values[0]), len(values))
    if all(issubclass(kind, _NUMBERS) for kind in kinds):
        numbers = np.array(values)
        mixed = numbers.dtype.kind == "f" and any(issubclass(k, int | np.integer) for k in kinds)
        rounded = mixed and (abs(numbers) >= 2**53).any()
        return objects(values) if rounded else numbers
    if kinds <= {str, np.str_}:
        return np.array(values)
    if kinds <= {list, tuple, np.ndarray} and len(set(map(len, values))) == 1:
        if kinds == {np.ndarray}:
            return np.array(values)
        return flat_column([cell for row in values for cell in row]).reshape(len(values), -1)
    if absent := {kind for kind in kinds if kind.__name__ in ("NAType", "NaTType")}:
        values = [None if type(value) in absent else value for value in values]
    return objects(values)


def flat_column(values: Sequence[Any]) -> Array:
    """Return one entry for each value, even where the values are tuples or arrays."""
    array = column(values)
    return array if array.ndim == 1 else objects(values)


def objects(values: Sequence[Any] | Array) -> Array:
    """Return a flat array of Python objects, one for each entry or row."""
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return values.astype(object)
    return np.fromiter(values, dtype=object, count=len(values))


def join(parts: Sequence[Array]) -> Array:
    """Concatenate columns, as Python objects if they hold different kinds of value."""
    kinds = {(part.dtype.kind in "biuf" or part.dtype.kind, part.shape[1:]) for part in parts}
    if len(kinds) > 1:
        parts = [objects(part) for part in parts]
    return np.concatenate(parts) if parts else np.empty(0)


def is_none(values: Array) -> Mask:
    if values.dtype != object:
        return np.zeros(values.shape, bool)
    mask: Mask = np.equal(values, np.array(None))
    return mask


def find_missing(labels: Array) -> Mask | None:
    """Return where labels are ``None`` or NaN, or ``None`` if they are nowhere."""
    if labels.dtype.kind not in "fO":
        return None
    missing: Mask = labels != labels
    if labels.dtype.kind == "O":
        missing |= is_none(labels)
    return missing if missing.any() else None


def block_sizes(first: int = FIRST_BLOCK) -> Iterator[int]:
    """Yield how many values to draw next: few at first, so that a short run wastes little."""
    return itertools.chain((first, 1024, 8192), itertools.repeat(BLOCK))
