"""Learners that ignore the instance."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sim import protocols
from sim.arrays import Array, Floats, Mask
from sim.protocols import Snapshot, Update


class HoldLast:
    """Predicts the label of the snapshot taken last.

    Parameters
    ----------
    initial
        What it predicts before the first, if anything.
    waits_for_next_row
        On a log of regular rows, a label goes live no earlier than the next row, as what a model
        learns does. That makes it a fair baseline for one.

    >>> import sim
    >>> door = sim.Stream([0, 4], None, ["shut", "open"], horizon=9)
    >>> sim.Scenario(door, HoldLast("shut"), sim.schedules.At([6])).run().error
    2.0
    """

    def __init__(self, initial: Any = None, *, waits_for_next_row: bool = False) -> None:
        self.initial, self.waits_for_next_row = initial, waits_for_next_row
        self._newest = -np.inf

    def start(self, rng: np.random.Generator) -> protocols.Constant | None:
        return None if self.initial is None else protocols.Constant(self.initial)

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update:
        predictor = None
        for snapshot in snapshots:
            if snapshot.time >= self._newest:  # answers can overtake one another
                self._newest, predictor = snapshot.time, protocols.Constant(snapshot.y)
        return Update(predictor)

    def update_block(self, times: Floats, x: Array, y: Array) -> Array:
        self._newest = times.item(-1)
        return y


class Constant:
    """Predicts one label and learns nothing.

    Parameters
    ----------
    label
        What it predicts.

    >>> import sim
    >>> door = sim.Stream([0, 4], None, ["shut", "open"], horizon=9)
    >>> sim.Scenario(door, Constant("shut"), sim.schedules.At([])).run().error
    5.0
    """

    def __init__(self, label: Any) -> None:
        self.label = label

    def start(self, rng: np.random.Generator) -> protocols.Constant:
        return protocols.Constant(self.label)

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update:
        return Update(operations=0)

    def informative(self, x: Array, y: Array) -> Mask:
        return np.zeros(len(y), bool)
