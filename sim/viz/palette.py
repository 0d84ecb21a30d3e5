"""A colour for each label."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb

from sim.arrays import Array, Ints
from sim.results.frames import as_key, numbered
from sim.viz.style import INK, LABELS, brief, briefs

MISSING = -1
BANDS = 10


class Palette:
    """A few labels get a colour each. Many are sorted, and neighbours share one."""

    def __init__(self, labels: Iterable[Any], *, grey: bool = False) -> None:
        ordered = sorted(set(labels) - {None}, key=_order)
        if any(type(label) is int for label in ordered):  # or a key could read "False, 1"
            ordered = [int(label) if isinstance(label, bool) else label for label in ordered]
        count = len(ordered) if len(ordered) <= len(LABELS) else BANDS
        if grey:
            self.colours = [to_hex(c) for c in colormaps["Greys"](np.linspace(0.22, 0.85, count))]
        elif len(ordered) <= len(LABELS):
            self.colours = list(LABELS[:count])
        else:
            self.colours = [to_hex(c) for c in colormaps["viridis"](np.linspace(0, 0.95, count))]
        self._bands = {
            label: rank * len(self.colours) // len(ordered) for rank, label in enumerate(ordered)
        }
        self._spellings = {label: label for label in ordered}
        groups: list[list[Any]] = [[] for _ in self.colours]
        for label, band in self._bands.items():
            groups[band].append(label)
        if len(groups) == len(ordered):
            self.names = briefs(ordered, 28)
            self._spellings = dict(zip(ordered, self.names, strict=True))
        else:
            ends = [dict.fromkeys((group[0], group[-1])) for group in groups]
            names = iter(briefs(itertools.chain(*ends), 14))
            self.names = [" to ".join(next(names) for _ in pair) for pair in ends]

    def band(self, label: Any) -> int:
        """Return the number of a label's colour, or `MISSING`."""
        return self._bands.get(label, MISSING)

    def name(self, label: Any) -> str:
        """Write equal labels, such as 1 and True, the way that they were first given."""
        return brief(self._spellings[label], 32)

    def bands(self, labels: Array) -> Ints:
        found = map(self._bands.get, as_keys(labels), itertools.repeat(MISSING))
        return np.fromiter(found, np.int64).reshape(labels.shape)


def ink_on(colour: str) -> str:
    """Return a colour for text that can be read on this one."""
    return INK if np.dot(to_rgb(colour), (0.3, 0.59, 0.11)) > 0.5 else "white"


def as_keys(labels: Array) -> list[Any]:
    """Return labels as a flat list, with text in place of any that cannot be a dict's key."""
    flat: list[Any] = labels.ravel().tolist()
    try:
        set(flat)
    except TypeError:
        codes, distinct = numbered(labels.ravel())
        keys = [*map(as_key, distinct), None]
        return [keys[code] for code in codes.tolist()]
    return flat


def _order(label: Any) -> tuple[bool, Any]:
    """Numbers come first, then text, in which "zone 9" is before "zone 10"."""
    if isinstance(label, Real):
        return False, label
    return True, (re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(label)), repr(label))
