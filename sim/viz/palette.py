"""A colour for each label."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb

from sim.columns import Array, Ints
from sim.viz.style import INK, LABELS, brief

MISSING = -1
BANDS = 10


class Palette:
    """A few labels get a colour each. Many are sorted, and neighbours share one."""

    def __init__(self, labels: Iterable[Any]) -> None:
        ordered = sorted(set(labels) - {None}, key=_order)
        if len(ordered) <= len(LABELS):
            self.colours = list(LABELS[: len(ordered)])
        else:
            count = len(ordered) if len(ordered) <= 12 else BANDS
            self.colours = [to_hex(c) for c in colormaps["viridis"](np.linspace(0, 0.95, count))]
        self._bands = {
            label: rank * len(self.colours) // len(ordered) for rank, label in enumerate(ordered)
        }
        self._spellings = {label: label for label in ordered}
        groups: list[list[Any]] = [[] for _ in self.colours]
        for label, band in self._bands.items():
            groups[band].append(label)
        self.names = [
            f"{brief(first, 14)} to {brief(rest[-1], 14)}" if rest else brief(first)
            for first, *rest in groups
        ]

    def band(self, label: Any) -> int:
        """Return the number of a label's colour, or `MISSING`."""
        return self._bands.get(label, MISSING)

    def name(self, label: Any) -> str:
        """Write equal labels, such as 1 and True, the way that they were first given."""
        return brief(self._spellings[label])

    def bands(self, labels: Array) -> Ints:
        found = map(self._bands.get, as_keys(labels), itertools.repeat(MISSING))
        return np.fromiter(found, np.int64).reshape(labels.shape)


def ink_on(colour: str) -> str:
    """Return a colour for text that can be read on this one."""
    return INK if np.dot(to_rgb(colour), (0.3, 0.59, 0.11)) > 0.5 else "white"


def as_keys(labels: Array) -> list[Any]:
    """Return labels as a flat list, with text in place of any that cannot be a dict's key."""
    flat: list[Any] = labels.ravel().tolist()
    if labels.dtype != object or all(kind.__hash__ for kind in set(map(type, flat))):
        return flat
    return [label if label.__hash__ else str(label) for label in flat]


def _order(label: Any) -> tuple[bool, Any]:
    return (False, label) if isinstance(label, Real) else (True, str(label))
