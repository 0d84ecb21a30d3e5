"""A River model as a learner."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.learners.models.adapter import Adapter, Rows, inherits, last_step, seeded, wrong_model
from sim.learners.models.retraining import LabelsOrDuration
from sim.learners.models.river.input import Reader, TwoLabels
from sim.learners.models.river.inspection import (
    has_no_answer,
    is_binary,
    is_trained,
    learnt_classes,
)
from sim.learners.models.river.live import LiveModel
from sim.protocols import Frozen, Predictor, Snapshot, Update

if TYPE_CHECKING:
    from sim.streams.stream import Stream


class River(Adapter):
    """A River classifier, regressor or pipeline. The object given is never changed.

    Parameters
    ----------
    model
        The first predictor, trained or not. It is given each row as ``{feature name or column
        number: value}``, without the missing values.
    window
        At each update, start again from the model as given and learn this many of the latest
        labels, or those taken within a duration such as ``"7d"``. By default each label is
        learnt once.
    retrain_every
        Collect this many labels for each update, or update at each multiple of a duration.
        ``"auto"`` updates less often as labels accumulate.
    retrain_when
        A River drift detector, which is given each answer's loss. An update waits for its alarm.
    history
        A stream whose labelled rows are learnt before time 0, at no cost.
    frozen
        Learn nothing after the history. Such a learner needs no schedule and buys no labels.

    >>> import sim
    >>> from river.neighbors import KNNClassifier
    >>> stream = sim.Stream.discrete([1, 9, 2, 8], ["low", "high", "low", "high"])
    >>> sim.Scenario(stream, River(KNNClassifier(1)), sim.schedules.Periodic(1)).run().error
    2.0
    """

    learns_in_place = False
    _live: LiveModel

    def __init__(
        self,
        model: Any,
        *,
        window: LabelsOrDuration | None = None,
        retrain_every: LabelsOrDuration = 1,
        retrain_when: Any = None,
        history: Stream | None = None,
        frozen: bool = False,
    ) -> None:
        if not is_river(model):
            needs = "a River classifier, regressor or pipeline, with learn_one and predict_one"
            raise wrong_model(model, "River", needs)
        regression = inherits(last_step(model), "Regressor")
        super().__init__(model, window, retrain_every, retrain_when, history, frozen, regression)
        sure = window is None and retrain_when is None and retrain_every != "auto"
        self.learns_in_place = sure and not frozen  # as every update deploys the one model

    def _begin(self, rng: np.random.Generator, history: Rows | None) -> Predictor | None:
        self._given = seeded(self.model, rng)
        self._reader = Reader(self._given, self._names, self._types or (), self._width)
        last = last_step(self._given)
        self._two_labels = TwoLabels(last) if is_binary(last) else None
        self._start_again()
        if history is not None:
            self._live.learn(history.x, history.y)
        self._has_model = not has_no_answer(last_step(self._live.model))
        return self._deployed() if self._has_model else None

    def _learn(self, snapshots: Sequence[Snapshot]) -> Update:
        rows = self._rows(snapshots)
        if self.window is not None:
            rows = self._slide(rows)
            self._start_again()
        elif not self.learns_in_place:
            self._live = copy.deepcopy(self._live)
        self._live.learn(rows.x, rows.y)
        self._has_model = self._has_model or self._live(rows.x[-1:])[0] is not None
        return Update(self._deployed() if self._has_model else None, len(rows.y))

    def _start_again(self) -> None:
        model = self._given if self.window is None else copy.deepcopy(self._given)
        self._live = LiveModel(model, self._reader, self._two_labels)

    def _deployed(self) -> Predictor:
        return self._live if self.learns_in_place else Frozen(self._live)

    def _is_trained(self) -> bool:
        return is_trained(self.model)

    def _learnt_classes(self) -> list[Any]:
        return learnt_classes(self.model)

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update | None:
        if self.learns_in_place and self.retrain_every == len(snapshots) == 1 and self._has_model:
            _, x, y, _ = snapshots[0]  # one plain row needs no arrays
            if not (self.regression and type(y) is str) and (row := self._reader.plain_row(x)):
                self._live.learn_one(row, y)
                return Update(self._live)
        return super().update(snapshots, now)


def is_river(model: Any) -> bool:
    methods = "learn_one", "predict_one"
    return not isinstance(model, type) and all(
        hasattr(last_step(model), method) for method in methods
    )
