"""Query times that a watcher chooses, row by row, beside the deployed predictor."""

from typing import Any

import numpy as np

from sim.engine.predictor import PredictorActor
from sim.engine.query_times import QueryTimes
from sim.errors import InputError, blame, name_of
from sim.protocols import Constant, Row, Rule, Snapshot, Watching
from sim.streams.stream import Stream


class WatchedTimes(QueryTimes):
    def __init__(
        self, watcher: Watching, rng: np.random.Generator, predictor: PredictorActor
    ) -> None:
        self._watcher, self._rng, self._predictor = watcher, rng, predictor
        self.next_time = 0.0
        self._last: Snapshot | None = None
        self._asked: tuple[Rule | None, Stream | None] = None, None
        self._first = 0
        self._confidences: list[float] = []  # of the rule that was asked, from row `_first`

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
            return self._confidence(rule, chunk, row)
        if chunk.missing is not None and chunk.missing[row]:  # which the cursor does not predict
            return predictor.forecast.ask(rule, chunk.x[row : row + 1], now).item(0)
        return predictor.forecast.at(row)

    def _confidence(self, rule: Any, chunk: Stream, row: int) -> float:
        same = self._asked[0] is rule and self._asked[1] is chunk
        if not same or row >= self._first + len(self._confidences):
            if not hasattr(rule, "confidence"):
                raise InputError(
                    f"The watcher reads the confidence, but the predictor {name_of(rule)} has "
                    "none. Give it a method confidence(x), or use a classifier with probabilities."
                )
            reach = 2 * len(self._confidences) if same else max(row - self._first, 1)
            self._confidences = np.asarray(rule.confidence(chunk.x[row : row + reach])).tolist()
            self._asked, self._first = (rule, chunk), row
        return self._confidences[row - self._first]
