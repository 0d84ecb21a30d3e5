"""Spot checks: labels that tell of their own instant alone."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Array, Floats, Ints, Mask, find_missing, flat_column
from sim.errors import InputError


class Snapshots:
    """The label found at each of some instants, for `sim.audit` and `sim.fit`.

    `sim.read_snapshots` reads them from a file. They are kept in order of unit, then of time.

    Parameters
    ----------
    times
        When each check was made, in any order.
    labels
        What it found. ``None`` or NaN marks a check that was left blank.
    predictions
        What the live model said just before it.
    units
        Which device, room or patient it was of.
    origin
        The date and time of 0. The times are then in seconds.
    unit
        The unit of times that have no origin, for display: "s" is shown as hours or days.
    designs
        For each row, the design that ``sim schedule`` wrote beside it.

    >>> Snapshots([0, 7, 3], ["dry", None, "wet"])
    <3 snapshots, 1 blank>
    """

    def __init__(
        self,
        times: ArrayLike,
        labels: Any,
        predictions: Any = None,
        *,
        units: Any = None,
        origin: datetime | None = None,
        unit: str | None = None,
        designs: Sequence[str | None] | Array | None = None,
    ) -> None:
        given = np.asarray(times)
        if given.ndim != 1 or given.dtype.kind not in "iuf" or not np.isfinite(given).all():
            raise InputError(
                "The times of snapshots must be a flat list of finite numbers. "
                "For dates, use sim.read_snapshots."
            )
        if not len(given):
            raise InputError("There are no snapshots.")

        def per_check(values: Any, name: str) -> Array:
            array = values if isinstance(values, np.ndarray) else flat_column(list(values))
            if array.shape != given.shape:
                raise InputError(f"There are {len(given):,} times, but {len(array):,} {name}.")
            return array

        numbers: dict[Any, int] = {}
        names = [0] * len(given) if units is None else per_check(units, "units").tolist()
        codes = np.array([numbers.setdefault(name, len(numbers)) for name in names])
        order = np.lexsort((given, codes))
        self.times: Floats = given[order].astype(float)
        self.units: Ints = codes[order]
        """Numbered from 0."""
        self.labels = per_check(labels, "labels")[order]
        self.predictions, self.designs = (
            None if values is None else per_check(values, name)[order]
            for name, values in (("predictions", predictions), ("designs", designs))
        )
        self.origin, self.unit = origin, unit if origin is None else "s"
        self.per = ("a day", 86400.0) if self.unit == "s" else ("per unit of time", 1.0)
        """The words for the time by which a fit shows rates, and its length."""
        self.notes: list[str] = []
        """What the reader decided about the file."""

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        units = f" of {self.units[-1] + 1:,} units" if self.units[-1] else ""
        blank = f", {self.blank.sum():,} blank" if self.blank.any() else ""
        return f"<{len(self):,} snapshots{units}{blank}>"

    @property
    def blank(self) -> Mask:
        missing = find_missing(self.labels)
        return np.zeros(len(self), bool) if missing is None else missing

    @property
    def dates_only(self) -> bool:
        """Whether all share one time of day."""
        return self.origin is not None and whole_days(self.times - self.times[0])


def whole_days(seconds: Floats) -> bool:
    """Whether all are whole days, give or take the hour of summer time."""
    return bool(np.isin((seconds + 3600) % 86400, (0, 3600, 7200)).all())
