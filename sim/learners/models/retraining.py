"""When a model learns from the labels that it has collected."""

import copy
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sim.errors import InputError, name_of
from sim.protocols import Snapshot
from sim.units import duration, whole_number

LabelsOrDuration = int | str | timedelta
"""A number of labels, or a duration with its unit."""

AUTO_ROWS_PER_LABEL = 10
"""With "auto", all updates together learn about this many rows for each label, a history aside."""


def labels_or_seconds(size: LabelsOrDuration, name: str) -> tuple[int | None, float | None]:
    if isinstance(size, str | timedelta):
        return None, duration(size, name, positive=True)
    return whole_number(size, f'{name}, if not a duration such as "7d",', least=1), None


class Retraining:
    """Collects labels, and hands them over when ``every`` and ``detector`` both allow."""

    def __init__(self, every: LabelsOrDuration, detector: Any, untrained: bool = False) -> None:
        self._untrained = untrained
        self._auto = every == "auto"
        count, self.seconds = labels_or_seconds(1 if self._auto else every, "retrain_every")
        self._count = count or 1
        usable = hasattr(detector, "drift_detected") and not isinstance(detector, type)
        if detector is not None and not usable:
            raise InputError(
                "retrain_when must be a River drift detector, such as river.drift.ADWIN(); "
                f"got {name_of(detector)}."
            )
        self._new_detector, self._detector = detector, copy.deepcopy(detector)
        self.takes_mistakes = any(
            k.__name__ == "BinaryDriftDetector" for k in type(detector).__mro__
        )
        self._waiting: list[Snapshot] = []
        self._learnt = self._size = self._spent = 0
        self._drifted = self._mistaken = False

    @property
    def answers_needed(self) -> int:
        return max(self._count - len(self._waiting), 1)

    def collect(self, snapshots: Sequence[Snapshot], has_model: bool) -> Sequence[Snapshot]:
        """Return the labels to learn now, if any. The first model does not wait for a drift."""
        self._waiting += snapshots
        for *_, loss in snapshots:
            self._mistaken |= loss != 0
            if self._detector is not None and has_model and not self._drifted and loss == loss:
                self._detector.update(loss > 0 if self.takes_mistakes else loss)
                self._drifted = self._detector.drift_detected
        # A model of one or two labels is steadily wrong, which no detector would call a drift.
        growing = not has_model or (self._untrained and len(self._waiting) >= self._learnt)
        if (
            len(self._waiting) < self._count
            or (self._detector is not None and not (self._drifted or growing))
            or (self._auto and not self._is_worth_it())
        ):
            return ()
        due, self._waiting = self._waiting, []
        self._learnt += len(due)
        self._drifted = self._mistaken = False
        if self._detector is not None:
            self._detector = copy.deepcopy(self._new_detector)
        return due

    def note_fit(self, rows: int) -> None:
        self._size = min(self._learnt, rows)
        self._spent += self._size

    def _is_worth_it(self) -> bool:
        """Quiet stretches save up an allowance, so that a change is learnt at once."""
        allowance = AUTO_ROWS_PER_LABEL * (self._learnt + len(self._waiting)) - self._spent
        return allowance >= self._size and (self._mistaken or len(self._waiting) >= self._size)
