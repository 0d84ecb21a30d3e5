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
_ABSENT = ("NAType", "NaTType", "MaskedConstant")


def column(values: Any) -> Array:
    """Return an array with one entry, or one row, for each value. An array is not copied."""
    if type(values) is not list:
        if isinstance(values, np.ndarray):
            if not hasattr(values, "mask"):
                return values
            values = values.tolist()  # with None for what is masked
        elif hasattr(values, "isna"):
            return _from_pandas(values)
        else:  # iterating over an Arrow array would give wrappers, even for its nulls
            values = values.to_pylist() if hasattr(values, "to_pylist") else list(values)
    kinds = set(map(type, values))
    if kinds in ({float}, {int}):  # twice as fast when NumPy need not find the type
        with suppress(OverflowError):
            return np.fromiter(values, type(values[0]), len(values))
    if all(issubclass(kind, _NUMBERS) for kind in kinds):
        numbers = np.array(values)
        mixed = numbers.dtype.kind == "f" and any(issubclass(k, int | np.integer) for k in kinds)
        return objects(values) if mixed and _may_be_rounded(numbers) else numbers
    if kinds <= {str, np.str_}:
        return np.array(values)
    if kinds <= {list, tuple, np.ndarray} and len(set(map(len, values))) == 1:
        if kinds == {np.ndarray}:
            return np.array(values)
        return flat_column([cell for row in values for cell in row]).reshape(len(values), -1)
    if absent := {kind for kind in kinds if kind.__name__ in _ABSENT}:
        values = [None if type(value) in absent else value for value in values]
    return objects(values)


def _from_pandas(values: Any) -> Array:
    plain: Array = values.to_numpy()
    if plain.dtype.kind == "f":  # which integers become beside a gap or a column of floats
        types = values.dtypes if plain.ndim == 2 else [values.dtype]
        if all(each.kind == "f" for each in types) or not _may_be_rounded(plain):
            return plain
    elif plain.dtype != object:
        return plain
    return np.where(values.isna(), np.array(None), values.astype(object))


def _may_be_rounded(numbers: Array) -> bool:
    """Whether floats are too large to tell neighbouring integers apart."""
    return bool((abs(numbers) >= 2 ** (np.finfo(numbers.dtype).nmant + 1)).any())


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
    """Concatenate columns, as Python objects if one type would change some of their values."""
    if len({part.shape[1:] for part in parts}) > 1:
        return np.concatenate([objects(part) for part in parts])
    kinds = {part.dtype.kind for part in parts}
    if len(kinds) <= 1:
        return np.concatenate(parts) if parts else np.empty(0)
    if kinds <= set("biuf"):
        numbers = np.concatenate(parts)
        if numbers.dtype.kind != "f" or not _may_be_rounded(numbers):
            return numbers
    return np.concatenate(parts, dtype=object)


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
