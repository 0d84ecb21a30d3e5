"""Query times that a watcher chooses, row by row, beside the deployed predictor."""

from typing import Any

import numpy as np

from sim.engine.predictor import PredictorActor
from sim.engine.query_times import QueryTimes
from sim.errors import blame
from sim.protocols import Constant, Row, Snapshot, Watching


class WatchedTimes(QueryTimes):
    def __init__(
        self, watcher: Watching, rng: np.random.Generator, predictor: PredictorActor
    ) -> None:
        self._watcher, self._rng, self._predictor = watcher, rng, predictor
        self.next_time = 0.0
        self._last: Snapshot | None = None

    def declines(self, now: float, waiting: int) -> bool:
        predictor = self._predictor
        predictor.advance(now)
        self.next_time = predictor.row_ends
        row = Row(now, predictor.instance(predictor.row), self._last, waiting, self._say)
        try:
            return not self._watcher.watch(row, self._rng)
        except Exception as error:
            blame(error, "watcher", self._watcher, now)
            raise

    def advance(self) -> None:
        """`declines` has moved on to the next row."""

    def answered(self, snapshot: Snapshot, now: float) -> None:
        if snapshot.y is not None and (self._last is None or snapshot.time >= self._last.time):
            self._last = snapshot

    def _say(self, confidence: bool, now: float) -> Any:
        predictor = self._predictor
        rule, chunk, row = predictor.rule, predictor.chunk, predictor.row
        if rule is None:
            return 0.0 if confidence else None
        if isinstance(rule, Constant):
            return 1.0 if confidence else rule.label
        if confidence:
            return predictor.forecast.confidence(row)
        if chunk.missing is not None and chunk.missing[row]:  # which the cursor does not predict
            return predictor.forecast.ask(rule, chunk.x[row : row + 1], now).item(0)
        return predictor.forecast.at(row)
