"""The instances that a concept class is defined on, each with a position from 0."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sim.arrays import Array, Mask, column, objects
from sim.errors import InputError

_INT64 = np.dtype(np.int64)


def brief(value: Any) -> str:
    """Write a value for a message, where an integer may have thousands of digits."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, int) and value.bit_length() > 64:
        return f"about {'-' * (value < 0)}2**{value.bit_length() - 1}"
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


class Integers:
    """The instances 0, 1, ..., ``size - 1``, which are their own positions."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._stop = min(size, 2**63)
        self.instances: Sequence[Any] = range(size)

    def position(self, x: Any) -> int:
        """Return the position of one instance, or raise `InputError`."""
        if type(x) is int and 0 <= x < self.size:
            return x
        value = plain(x)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if isinstance(value, int) and 0 <= value < self.size:
            return int(value)
        raise InputError(
            f"The instance {brief(x)} is outside the concept class's domain, the whole numbers "
            f"from 0 to {brief(self.size - 1)}. Give the stream one such number as x, or use a "
            "class that covers it."
        )

    def positions(self, x: Array) -> Array:
        """Return the position of each entry or row, or raise `InputError`."""
        if x.ndim == 2 and x.shape[1] == 1:
            x = x[:, 0]
        if x.ndim == 1 and x.dtype.kind in "biuf" and len(x):
            numbers = x if x.dtype is _INT64 else _rounded(x)
            unsigned = numbers.view(np.uint64)  # negatives become huge: one test checks both ends
            if unsigned.item(unsigned.argmax()) < self._stop:
                return numbers
        found = [self.position(value) for value in x.tolist()]
        return np.array(found, np.int64) if self.size <= 2**63 else objects(found)

    def at_least(self, x: Array, position: Any) -> Mask:
        reached: Mask = self.positions(x) >= position
        return reached


class Named(Integers):
    """Any hashable instances, in the order given. A row of features is a tuple."""

    def __init__(self, instances: Iterable[Any]) -> None:
        given = tuple(map(plain, instances))
        super().__init__(len(given))
        self.instances = given
        self._positions = {x: position for position, x in enumerate(given)}
        if len(self._positions) < self.size:
            twice = next(x for at, x in enumerate(self.instances) if self._positions[x] != at)
            raise InputError(f"The instance {brief(twice)} is listed twice. List each one once.")

    def position(self, x: Any) -> int:
        try:
            return self._positions[plain(x)]
        except (KeyError, TypeError):
            raise InputError(
                f"The instance {brief(x)} is outside the concept class's domain, "
                f"{brief(self.instances)}. Add it to the class's instances."
            ) from None

    def positions(self, x: Array) -> Array:
        values = column(x).tolist()
        try:
            return np.fromiter(map(self._positions.__getitem__, values), np.int64, len(values))
        except (KeyError, TypeError):
            return np.fromiter(map(self.position, values), np.int64, len(values))


def plain(x: Any) -> Any:
    """Return a Python value, with a row as a tuple and a row of one feature as that feature."""
    if isinstance(x, np.generic | np.ndarray):
        x = x.tolist()
    if isinstance(x, list | tuple):
        return plain(x[0]) if len(x) == 1 else tuple(x)
    return x


def _rounded(x: Array) -> Array:
    """Return 64-bit integers, with -1 for values that are not such integers."""
    if x.dtype.kind != "f":
        return x.astype(np.int64)
    with np.errstate(invalid="ignore"):
        numbers = x.astype(np.int64)
    return np.where((numbers == x) & (numbers < 2**63 - 1), numbers, -1)
