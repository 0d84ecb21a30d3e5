"""What a live function predicts on the rows around the cursor, asked many rows at a time."""

from bisect import bisect_left
from contextlib import suppress
from typing import Any

import numpy as np

from sim.arrays import Array, Ints, flat_column
from sim.engine.meter import Meter
from sim.errors import InputError, blame, name_of
from sim.protocols import RowByRow, Rule
from sim.streams.stream import Stream

FEW_ROWS = 16
"""A predictor with a form for one row is asked by that until it has lived this long."""
MANY_ROWS = 512
"""So many predictions of one function are scored on the spot, and fewer with later ones."""


class Forecast:
    """Holds the predictions on rows ``[first, stop)``. The meter has those before ``since``."""

    def __init__(self, chunk: Stream, meter: Meter, learner_name: str) -> None:
        self._chunk, self._starts, self._rows = chunk, chunk.starts.data, len(chunk.starts)
        self._meter, self._learner_name = meter, learner_name
        self._first_live_row = self._previous_life = self.first = self.stop = 0
        self._since = 0.0
        self._predictions: Any = []
        self._rule: Rule
        self._confidences: list[float] = []
        self._confident_from = 0

    def begin(self, rule: Rule, time: float, row: int) -> None:
        """Start on a function that goes live at this time, in this row."""
        self._previous_life = self.first - self._first_live_row
        self._rule, self._since, self._predictions = rule, time, []
        self._first_live_row = self.first = self.stop = row
        self._confidences = []

    def at(self, row: int) -> Any:
        predictions, place = self._predictions, row - self.first
        return predictions[place] if type(predictions) is list else predictions.item(place)

    def confidence(self, row: int) -> float:
        """Return the live function's confidence on a row, which only a watcher asks for."""
        known, place = self._confidences, row - self._confident_from
        if not 0 <= place < len(known):
            if not hasattr(self._rule, "confidence"):
                raise InputError(
                    f"The watcher reads the confidence, but the predictor {name_of(self._rule)} "
                    "has none. Give it a method confidence(x), or use a classifier with "
                    "probabilities."
                )
            x = self._chunk.x[row : row + (2 * len(known) or max(place, 1))]
            self._confidences = np.asarray(self._rule.confidence(x)).tolist()
            self._confident_from, place = row, 0
        return self._confidences[place]

    def extend(self, row: int, replaced_at: float) -> None:
        """Predict up to this row, and on later ones that the function is likely to meet."""
        if self.first < self.stop:
            self.hand_in(self._starts[self.stop])
        rule, chunk, first, stop = self._rule, self._chunk, self.first, row + 1
        life = stop - self._first_live_row
        young = life <= FEW_ROWS and self._previous_life < FEW_ROWS
        labelled = chunk.missing is None or not chunk.missing[first:stop].any()
        if isinstance(rule, RowByRow) and young and labelled:
            instance = chunk.x.item if chunk.x.ndim == 1 else chunk.x.__getitem__
            try:
                self._predictions = list(map(rule.one, map(instance, range(first, stop))))
            except Exception as error:
                blame(error, f"predictor of {self._learner_name},", rule, self._since)
                raise
            self.stop = stop
            return
        # A call costs more than a row, and the function may well live as long again.
        so_far, likely = (
            self.stop - self._first_live_row,
            self._first_live_row + self._previous_life,
        )
        reach = min(max(stop + so_far, likely + 2, first + 2 * FEW_ROWS), self._rows)
        if (reach := bisect_left(self._starts, replaced_at, stop, max(reach, stop))) > stop:
            with suppress(Exception):  # on a row that it may never meet
                self._predictions = self.on_rows(rule, slice(first, reach), self._since)
                self.stop = reach
                return
        self._predictions, self.stop = self.on_rows(rule, slice(first, stop), self._since), stop

    def hand_in(self, until: float) -> None:
        """Give the meter the predictions before ``until``."""
        if until <= self._since:
            return
        starts, meter, stop = self._starts, self._meter, self.first + 1
        if stop < self._rows and starts[stop] < until:
            stop = bisect_left(starts, until, stop)
        if stop > self.stop:
            self.extend(stop - 1, until)
        first, predictions, since = self.first, self._predictions, self._since
        self.first = stop if stop < self._rows and starts[stop] == until else stop - 1
        self._since = until
        if predictions is None:  # none of the rows has a label
            return
        self._predictions, past = predictions[self.first - first :], predictions[: stop - first]
        if len(past) >= MANY_ROWS:
            meter.score_rows(self._chunk, since, slice(first, stop), past, until)
        else:
            meter.times.append(since)
            meter.times += starts[first + 1 : stop]
            meter.labels += past if type(past) is list else past.tolist()

    def on_rows(self, rule: Rule, rows: slice | Ints, time: float) -> Array | None:
        """Ask about the labelled ones of some rows. The others repeat a neighbour's answer."""
        x, missing = self._chunk.x[rows], self._chunk.missing
        if missing is None or (known := ~missing[rows]).all():
            return self.ask(rule, x, time)
        return self.ask(rule, x[known], time)[known.cumsum() - 1] if known.any() else None

    def ask(self, rule: Rule, x: Array, time: float) -> Array:
        try:
            answer = rule(x)
        except Exception as error:
            blame(error, f"predictor of {self._learner_name},", rule, time)
            if isinstance(error, TypeError | ValueError):
                error.add_note("Predictors get arrays. Lift a one-row function with sim.rowwise.")
            raise
        labels = flat_column(answer) if isinstance(answer, list) else np.array(answer)
        if labels.shape != (len(x),):
            raise InputError(
                f"The predictor of {self._learner_name}, {name_of(rule)}, returned shape "
                f"{labels.shape} for {len(x)} instances at time {time:.12g}. It must return one "
                "label for each: lift a one-row function with sim.rowwise, or use sim.Constant."
            )
        return labels
