"""Queries when the features have moved in the way that they do when the label changes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.errors import InputError
from sim.protocols import Row, Snapshot
from sim.schedules.doubt_fitting import LARGE_MOVE, PLAIN_DOUBT, SMALL_MOVE, fit
from sim.schedules.pacing import Pacing
from sim.units import Duration, duration
from sim.wall_clock import WEEK

if TYPE_CHECKING:
    from sim.streams import Stream


class Doubt:
    """Looks once the held label has probably been wrong for long enough.

    It learns the chance that the label differs from the last one seen, given how long ago that was
    and how each feature has moved since. It adds up that chance over time, and looks when the sum
    reaches `threshold`. It reads the numeric features alone, and waits for each answer.

    Parameters
    ----------
    history
        A stream or fleet to learn from, with the same features.
    every
        The mean gap to aim for.
    seed
        Draws the rows to learn from.

    >>> import sim
    >>> lit = [row // 50 % 2 for row in range(1000)]
    >>> history, later = sim.streams.split(sim.Stream.discrete(lit, lit))
    >>> sim.Scenario(later, sim.learners.HoldLast(), Doubt(history, 25)).run(1).error_rate < 0.1
    True
    """

    def __init__(
        self, history: Stream | Mapping[Any, Stream], every: Duration = "2h", *, seed: int = 0
    ) -> None:
        self.mean_gap = duration(every, "Doubt's mean gap", positive=True)
        streams = list(history.values()) if isinstance(history, Mapping) else [history]
        if not all(hasattr(stream, "starts") for stream in streams):
            raise InputError("Doubt's history must be a sim.Stream or a fleet of them.")
        self._names, self._shape = streams[0].feature_names, streams[0].x.shape[1:]
        fitted = fit(streams, self.mean_gap, np.random.default_rng(seed))
        self._columns, self.threshold = fitted.columns, fitted.threshold
        """The expected time wrong that is worth a look, before pacing."""
        self._weights = {label: each.tolist() for label, each in fitted.weights.items()}
        self._scale: list[float] = fitted.scale.tolist()
        self._pacing = Pacing(self.mean_gap, WEEK if streams[0].origin else streams[0].horizon / 4)
        self._values: list[float] = fitted.mean.tolist()
        self._last: Snapshot | None = None
        self._terms: list[tuple[float, float, float, float]] = []
        self._previous = self._sum = 0.0

    def name_features(self, names: Sequence[str]) -> None:
        if self._names is not None and tuple(names) != self._names:
            raise InputError(
                f"Doubt's history has the features {list(self._names)}, but the stream has "
                f"{list(names)}. Give both the same ones, in the same order."
            )

    def watch(self, row: Row, rng: np.random.Generator) -> bool:
        now, last = row.time, row.last
        if last is not self._last and last is not None:
            self._hold(last)
        self._values = self._read(row.x)
        if row.waiting:
            return False
        if now > self._previous:
            self._sum += self._doubt(now) * (now - self._previous)
        self._previous = now
        first = last is None and not self._pacing.bought
        if not first and self._sum < self.threshold * self._pacing.factor(now):
            return False
        self._pacing.bought += 1
        self._sum = 0.0
        return True

    def _read(self, x: Any) -> list[float]:
        """Return a row's numbers, with the last known value for any that is missing."""
        if getattr(x, "shape", ()) != self._shape:
            raise InputError(
                f"Doubt's history has {math.prod(self._shape)} features, but the stream's row is "
                f"{x!r}. Give both the same features."
            )
        cells = x.tolist() if self._shape else [x]
        return [
            cell if (cell := cells[column]) is not None and math.isfinite(cell) else known
            for column, known in zip(self._columns, self._values, strict=True)
        ]

    def _hold(self, last: Snapshot) -> None:
        self._last, self._terms = last, []
        if weights := self._weights.get(last.y):
            self._bias, self._lag_weight = weights[:2]
            sizes, directions = weights[2::2], weights[3::2]
            self._terms = list(zip(self._read(last.x), self._scale, sizes, directions, strict=True))

    def _doubt(self, now: float) -> float:
        """Apply the fitted regression to one row, on which NumPy would be several times slower."""
        if self._last is None or not self._terms or now <= self._last.time:
            return PLAIN_DOUBT
        score = self._bias + self._lag_weight * math.log((now - self._last.time) / self.mean_gap)
        for value, (seen, scale, size, direction) in zip(self._values, self._terms, strict=True):
            move = (value - seen) / scale
            far = move if move > 0 else -move
            score += size * math.log(far + SMALL_MOVE)
            score += direction * (move if far < LARGE_MOVE else math.copysign(LARGE_MOVE, move))
        return 0.5 + 0.5 * math.tanh(score / 2)
