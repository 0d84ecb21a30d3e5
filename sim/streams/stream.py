"""A piecewise-constant stream of instances and labels."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import BLOCK, Array, Floats, Ints, Mask, column, find_missing, flat_column
from sim.calls import remembered
from sim.errors import InputError
from sim.protocols import Immutable
from sim.units import Duration, duration, sorted_times


class Adversary(Protocol):
    """Makes a stream without sight of the learner. Copied for each run.

    One that never ends should say so with ``endless = True``.

    >>> import sim
    >>> class Coin:
    ...     def chunks(self, rng):
    ...         yield sim.Stream.discrete(None, rng.integers(2, size=10))
    >>> sim.Scenario(Coin(), sim.learners.HoldLast(), sim.schedules.Periodic(1)).run().horizon
    10.0
    """

    def chunks(self, rng: np.random.Generator) -> Iterator[Stream]:
        """Yield streams from time 0, each starting at the horizon of the one before."""


class Stream(Immutable):
    """Segment ``i`` shows ``(x[i], y[i])`` on ``[starts[i], starts[i + 1])``.

    Segments that hold for no time are dropped: of equal starts the last wins. The arrays are
    copied and read-only.

    Parameters
    ----------
    starts
        Sorted times. A run's first is 0.
    x
        An instance for each segment: a value, or a row of features. ``None`` if there are none.
    y
        A label for each segment. Time with ``None`` or NaN is not scored.
    horizon
        Where the last segment ends.
    atoms
        ``{time: (x, y)}``: instants that only a query at exactly that time sees.
    origin
        The date and time of 0, for display. The clock is then in seconds.
    feature_names
        A name for each column of ``x``. A data frame brings its own.
    feature_types
        A pandas type for each column of ``x``, in which models are given it. A data frame brings
        its own.

    >>> Stream([0, 2, 2, 5], None, ["a", "b", "c", "a"], horizon=8)
    <Stream of 3 segments on [0, 8)>
    """

    def __init__(
        self,
        starts: ArrayLike,
        x: Any,
        y: Any,
        horizon: Duration,
        *,
        atoms: Mapping[float, tuple[Any, Any]] | None = None,
        origin: datetime | None = None,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[Any] | None = None,
    ) -> None:
        if hasattr(x, "to_pandas") and hasattr(x, "columns"):  # a table of polars or Arrow
            x = x.to_pandas()
        times = sorted_times(starts, "A stream's starts")
        self.horizon = duration(horizon, "A stream's horizon", positive=True)
        instances = np.zeros(len(times), np.int8) if x is None else _as_column(x, "x")
        labels = _as_column(y, "y")
        _check_shapes(times, instances, labels, self.horizon)
        holds = np.empty(len(times), bool)
        np.less(times[:-1], times[1:], holds[:-1])
        holds[-1] = times.item(-1) < self.horizon
        everything = np.count_nonzero(holds) == len(holds)
        self.starts: Floats = _read_only(times.copy() if everything else times[holds])
        self.x: Array = _read_only(instances.copy() if everything else instances[holds])
        self.y: Array = _read_only(labels.copy() if everything else labels[holds])
        self.missing: Mask | None = find_missing(self.y)
        self.atoms = _checked_atoms(atoms, times[0], self.horizon) if atoms else {}
        self.origin = origin
        self.in_rounds = False
        self.regular_rows = False
        """Whether each segment is one row of a log of samples, or of evenly spaced rows."""
        if hasattr(x, "columns"):
            feature_names = x.columns if feature_names is None else feature_names
            feature_types = x.dtypes if feature_types is None else feature_types
        self.feature_names = _for_each_feature(feature_names, "name", self.x)
        self.feature_types = _for_each_feature(feature_types, "type", self.x)

    @classmethod
    @remembered
    def discrete(cls, x: Any, y: Any, *, feature_names: Sequence[str] | None = None) -> Stream:
        """Put round ``k`` on ``[k, k + 1)``, so that the error integral counts mistakes."""
        labels = _as_column(y, "y")
        rounds = len(labels)
        stream = cls(np.arange(rounds), x, labels, max(rounds, 1), feature_names=feature_names)
        stream.in_rounds = True
        return stream

    def __len__(self) -> int:
        return len(self.starts)

    def __repr__(self) -> str:
        return f"<Stream of {len(self):,} segments on [{self.starts[0]:.10g}, {self.horizon:.10g})>"

    def check_question(self, learner: object, schedule: object) -> None:
        """Let a learner refuse, before any run, labels that it could never get right."""
        if hasattr(learner, "check_labels"):
            learner.check_labels(self.y)

    def rows_at(self, times: Floats) -> Ints:
        """Return the number of the segment that holds at each time."""
        return self.starts[1:].searchsorted(times, "right")

    def until(self, horizon: float) -> Stream:
        """Return the part before ``horizon``, which shares this stream's memory."""
        if horizon >= self.horizon:
            return self
        return self._part(0, int(self.starts.searchsorted(horizon)), horizon)

    def chunks(
        self, rng: np.random.Generator | None = None, size: int = 2 * BLOCK
    ) -> Iterator[Stream]:
        """Yield the stream in parts of ``size`` segments: a stream is its own adversary."""
        if len(self) <= size:
            yield self
            return
        for first in range(0, len(self), size):
            stop = first + size
            end = float(self.starts[stop]) if stop < len(self) else self.horizon
            yield self._part(first, stop, end)

    def followed_by(self, later: Sequence[Stream]) -> Stream:
        """Join on streams with the same types of column, each starting where the last ends."""
        whole, parts = self._twin(), [self, *later]
        whole.starts = _read_only(np.concatenate([part.starts for part in parts]))
        whole.x = _read_only(np.concatenate([part.x for part in parts]))
        whole.y = _read_only(np.concatenate([part.y for part in parts]))
        whole.horizon, whole.missing = later[-1].horizon, find_missing(whole.y)
        whole.atoms = {time: pair for part in parts for time, pair in part.atoms.items()}
        return whole

    @property
    def column_types(self) -> tuple[Any, ...]:
        return self.x.dtype, self.x.shape[1:], self.y.dtype

    def _twin(self) -> Stream:
        twin = object.__new__(type(self))  # a fifth of the time of copy.copy
        vars(twin).update(vars(self))
        return twin

    def _part(self, first: int, stop: int, horizon: float) -> Stream:
        part, rows = self._twin(), slice(first, stop)
        part.starts, part.x, part.y = self.starts[rows], self.x[rows], self.y[rows]
        part.horizon = horizon
        if self.missing is not None:
            part.missing = self.missing[rows] if self.missing[rows].any() else None
        begin = self.starts.item(first)
        part.atoms = {time: pair for time, pair in self.atoms.items() if begin <= time < horizon}
        return part


def _as_column(values: Any, name: str) -> Array:
    if type(values) is np.ndarray:
        return values
    if isinstance(values, str) or not hasattr(values, "__iter__"):
        raise InputError(f"A stream's {name} needs one entry for each segment; got {values!r}.")
    labels_in_a_list = name == "y" and isinstance(values, list | tuple)
    return flat_column(values) if labels_in_a_list else column(values)


def _for_each_feature(values: Sequence[Any] | None, what: str, x: Array) -> tuple[Any, ...] | None:
    if values is None:
        return None
    each = tuple(values)
    if (len(each),) != x.shape[1:]:
        raise InputError(
            f"There are {len(each)} feature {what}s, but x has shape {x.shape}. "
            f"Give x one column for each {what}."
        )
    return each


def _read_only(array: Array) -> Array:
    array.setflags(write=False)
    return array


def _check_shapes(starts: Floats, x: Array, y: Array, horizon: float) -> None:
    if not len(starts) == len(x) == len(y):
        raise InputError(
            "A stream's starts, x and y must have the same length, one entry for each segment; "
            f"their lengths are {len(starts)}, {len(x)} and {len(y)}."
        )
    if not len(starts):
        raise InputError("The stream is empty: it needs at least one segment.")
    if y.ndim != 1:
        raise InputError(f"A stream's y needs one label for each segment, not shape {y.shape}.")
    if starts.item(-1) > horizon or starts.item(0) == horizon:
        raise InputError(
            f"The stream's horizon, {horizon}, must come after its first start and not before "
            f"its last, {starts[-1]}. To stop a run early, give the Scenario a horizon."
        )


def _checked_atoms(
    atoms: Mapping[float, tuple[Any, Any]], begin: float, horizon: float
) -> dict[float, tuple[Any, Any]]:
    for time, pair in atoms.items():
        if not (math.isfinite(time) and begin <= time <= horizon):
            raise InputError(f"The atom at {time} lies outside the stream, [{begin}, {horizon}).")
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"The atom at {time} must be a pair (x, y), not {pair!r}.")
    return {float(time): atoms[time] for time in sorted(atoms) if time < horizon}
