"""The deployed predictor: one cursor that walks the stream and the deployments together."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import simpy
from simpy.events import ProcessGenerator

from sim.arrays import BLOCK, Array, Floats, Ints, flat_column, join
from sim.engine.adversary import AdversaryActor
from sim.engine.clock import Alarm, Clock, Turn
from sim.engine.forecast import Forecast
from sim.engine.meter import Meter
from sim.engine.setup import Setup
from sim.losses import zero_one
from sim.protocols import Constant, Frozen, Rule
from sim.streams.stream import Stream

COLD = object()
"""The label while there is no predictor."""


class Lesson(NamedTuple):
    """A deployment whose model learns only when it falls due, so that it needs no copy."""

    learn: Callable[[], Frozen | None]


_CODE = frozenset({Frozen, Lesson})
_NO_LABEL = object()


class PredictorActor:
    """A deployment is a `Frozen` function, a `Lesson`, or a constant predictor's bare label."""

    def __init__(self, clock: Clock, adversary: AdversaryActor, meter: Meter, setup: Setup) -> None:
        self._clock, self._alarm, self._adversary = clock, Alarm(clock), adversary
        self.meter, self._learner_name, self._stepwise = meter, setup.name, setup.stepwise
        self.punctual = setup.stepwise or setup.takes_time
        """Whether it wakes for each deployment, even with nobody waiting for one."""
        self.deployed: simpy.Event | None = None
        self.over = False
        self._arriving: deque[tuple[float, Any, bool]] = deque()
        self._label: Any = COLD
        self._function: Rule | None = None
        self._enter(adversary.chunk)

    def _enter(self, chunk: Stream) -> None:
        self.chunk, self._starts, self._rows = chunk, chunk.starts.data, len(chunk.starts)
        self.instance = chunk.x.item if chunk.x.ndim == 1 else chunk.x.__getitem__
        self.row, self.atoms = -1, chunk.atoms
        self.seen_until = self.row_ends = chunk.starts.item(0)
        self.forecast = Forecast(chunk, self.meter, self._learner_name)
        if self._function is not None:
            self.forecast.begin(self._function, self.row_ends, 0)
        self.meter.note_chunk(chunk)

    def live(
        self, learner_catch_up: Callable[[float, int], None], on_end: Callable[[], None]
    ) -> ProcessGenerator:
        """Go live with each deployment as it falls due, and integrate the loss."""
        while True:
            end = self.chunk.horizon
            self._alarm.at(end, Turn.SCORE)
            while True:
                self.wake_for_deployment()
                if self._stepwise:
                    self._alarm.at(self.row_ends, Turn.SCORE)
                now, turn = yield self._alarm
                if now >= end:
                    break
                learner_catch_up(now, turn)
                self.advance(now)
            self.score_until(end)
            if self.chunk is self._adversary.chunk:  # so the adversary has no more
                break
            self._enter(self._adversary.chunk)
        self.meter.finish()
        self.over = True
        self._arriving.clear()
        on_end()

    def wake_for_deployment(self) -> None:
        if self._arriving and (self.punctual or self.deployed):
            self._alarm.at(self._arriving[0][0], Turn.DEPLOYMENT)

    def receive(self, due: float, deployment: Any, is_new: bool = True) -> None:
        """Take what goes live at ``due``. The later pieces of a `Timeline` are not new."""
        arriving = self._arriving
        while arriving and arriving[-1][0] > due:  # an older predictor never replaces a newer one
            arriving.pop()
        arriving.append((due, deployment, is_new))
        if due < self.seen_until:
            self.seen_until = due
        if (self.punctual or self.deployed) and len(arriving) == 1:
            self._alarm.at(due, Turn.DEPLOYMENT)

    def look(self, now: float) -> tuple[Any, Any, float]:
        """Return the instance, the label and the live loss, which hold until `seen_until`."""
        self.advance(now)
        chunk, row, arriving = self.chunk, self.row, self._arriving
        ends = self.row_ends
        self.seen_until = arriving[0][0] if arriving and arriving[0][0] < ends else ends
        x = self.instance(row)
        if chunk.missing is not None and chunk.missing[row]:
            return x, None, math.nan
        y = chunk.y.item(row)
        prediction = self._label if self._function is None else self.forecast.at(row)
        if prediction is COLD:
            return x, y, self.meter.cold_loss
        if self.meter.loss is zero_one:
            return x, y, 1.0 if prediction != y else 0.0
        loss, _ = self.meter.losses(chunk.y[row : row + 1], None, 0, flat_column([prediction]), now)
        return x, y, loss.item()

    def advance(self, now: float) -> None:
        """Move the cursor to ``now``, having made every prediction up to then."""
        arriving = self._arriving
        while arriving and arriving[0][0] <= now:
            due, deployment, is_new = arriving.popleft()
            if self._function is not None or type(deployment) in _CODE:
                deployment = self._change_function(due, deployment)
            if deployment is not _NO_LABEL:
                self._label, times = deployment, self.meter.times
                times.append(due)
                self.meter.labels.append(deployment)
                if len(times) > BLOCK:
                    self.meter.score_until(self.chunk, due)
                if due < self.meter.cold_until:
                    self.meter.cold_until = due
            if self.deployed and is_new:
                event, self.deployed = self.deployed, None
                event.succeed()
        if now >= self.row_ends:
            starts, row, rows = self._starts, self.row + 1, self._rows
            near = row + 4  # the next row is seldom far, and a long search is slow
            row = bisect_right(
                starts, now, row, near if near < rows and now < starts[near] else rows
            )
            self.row, self.row_ends = row - 1, starts[row] if row < rows else self.chunk.horizon
        if self._function is not None and self.row >= self.forecast.stop:
            self.forecast.extend(self.row, arriving[0][0] if arriving else math.inf)

    def score_until(self, now: float) -> None:
        self.advance(math.nextafter(now, 0.0))
        if self._function is not None:
            self.forecast.hand_in(now)
        self.meter.score_until(self.chunk, now)

    @property
    def rule(self) -> Rule | None:
        """The live predictor."""
        if self._function is not None:
            return self._function
        return None if self._label is COLD else Constant(self._label)

    @property
    def next_due(self) -> float:
        return self._arriving[0][0] if self._arriving else math.inf

    def deploys_only_labels(self, until: float) -> bool:
        for due, deployment, _ in self._arriving:
            if due > until or isinstance(deployment, Frozen | Lesson):
                return due > until and self._function is None
        return self._function is None

    def receive_labels(
        self, due: Floats, labels: Array, queries: Floats, sent_before: Ints
    ) -> tuple[Array, int]:
        """`receive` constants and `look` at ``queries``, all at once.

        Query i comes after ``sent_before[i]`` of the labels were sent. Return the prediction that
        each query met, and how many came before the first predictor.
        """
        arriving, now = self._arriving, queries.item(-1)
        while arriving and arriving[-1][0] > due.item(0):
            arriving.pop()
        earlier = [] if self._label is COLD else [(queries.item(0), self._label)]
        while arriving and arriving[0][0] <= now:
            earlier.append(arriving.popleft()[:2])
        if earlier:
            times, held = zip(*earlier, strict=True)
            due, labels = np.concatenate((times, due)), join([flat_column(held), labels])
        met = np.minimum(due.searchsorted(queries, "right"), sent_before + len(earlier))
        live = int(due.searchsorted(now, "right"))
        if live:
            self.meter.cold_until = min(self.meter.cold_until, due.item(0))
            self.meter.extend(due[:live], labels[:live])
            self._label = labels.item(live - 1)
        later = zip(due[live:].tolist(), labels[live:].tolist(), strict=True)
        arriving.extend((time, label, True) for time, label in later)
        self.seen_until = now
        if live > BLOCK // 2:
            self.score_until(now)
        return labels[met - 1], int(met.searchsorted(1))

    def _change_function(self, due: float, deployment: Any) -> Any:
        """Retire the live function, or make one live, or both. Return a constant's label."""
        forecast, meter, had_one = self.forecast, self.meter, self._function is not None
        if had_one:
            forecast.hand_in(due)
        if type(deployment) is Lesson and (deployment := deployment.learn()) is None:
            return _NO_LABEL
        if type(deployment) is not Frozen:
            self._function = None
            return deployment
        if len(meter.times) > BLOCK:
            meter.score_until(self.chunk, due)
        if due < meter.cold_until:
            meter.cold_until = due
        self._function = deployment.rule
        row = forecast.first if had_one else bisect_right(self._starts, due) - 1
        forecast.begin(deployment.rule, due, row)
        return _NO_LABEL
