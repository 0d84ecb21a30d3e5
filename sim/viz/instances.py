"""What the predictor is shown, as up to a few lanes."""

from __future__ import annotations

from contextlib import suppress
from numbers import Real
from typing import NamedTuple

import numpy as np

from sim.arrays import Array, Floats, objects
from sim.results.run import Run
from sim.viz.palette import Palette, as_keys
from sim.viz.style import brief

MAX_KINDS = 6
"""Numbers with more values than this are drawn as a line."""


class Feature(NamedTuple):
    name: str
    starts: Floats
    values: Array
    palette: Palette | None
    """``None`` for a line."""
    in_key: bool = True

    @property
    def limits(self) -> tuple[float, float]:
        return float(np.nanmin(self.values)), float(np.nanmax(self.values))

    @property
    def key(self) -> list[tuple[str, str]]:
        """The name and colour of each value, if they are few."""
        if not (self.palette and self.in_key) or len(self.palette.names) > MAX_KINDS:
            return []
        names = (f"{brief(self.name, 12)} {name}" for name in self.palette.names)
        return list(zip(names, self.palette.colours, strict=True))


def features(run: Run, *, in_key: bool) -> list[Feature]:
    """Return the recorded features that vary."""
    starts, x = run.recording.instances["start"], run.recording.instances["x"]
    if x.ndim == 1:
        columns = {"instance": x}
    else:
        names = run.feature_names or [f"x{number}" for number in range(x.shape[1])]
        columns = dict(zip(names, x.T, strict=False))  # only the first features are recorded
    found = []
    for name, values in columns.items():
        if (amounts := _amounts(values)) is not None:
            found.append(Feature(name, starts, amounts, None))
        elif (values != values[:1]).any():
            keys = [key if key == key else None for key in as_keys(values)]  # NaN is not a kind
            palette = Palette(keys, grey=True)
            found += [Feature(name, starts, objects(keys), palette, in_key)] * (
                len(palette.names) > 1
            )
    return found


def _amounts(values: Array) -> Floats | None:
    """Return the values as floats, if they are numbers with too many values to name."""
    kinds = set(map(type, values)) if values.dtype.hasobject else {values.dtype.type}
    if all(issubclass(kind, Real | None) for kind in kinds):
        with suppress(OverflowError):  # a mistake tree's instances can have thousands of bits
            amounts = values.astype(float)
            finite = np.isfinite(amounts)
            if len(np.unique(amounts[finite])) > MAX_KINDS:
                return np.where(finite, amounts, np.nan)
    return None
