"""People who answer queries in turn."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from heapq import heapreplace

import numpy as np

from sim.arrays import Floats, Ints
from sim.engine.randomness import Delay, constant_delay
from sim.hours import Hours
from sim.results.labelling import Labelling
from sim.units import whole_number


@dataclass(frozen=True)
class Labeller:
    """People who label the snapshots of every stream, first come first served.

    Parameters
    ----------
    duration
        The time that one label takes, in any form that a scenario's delays do.
    workers
        How many work at once.
    hours
        When they work, such as ``"Mon-Fri 09:00-17:00"``. A label that is unfinished at closing
        time goes on at the next opening. A clock with no date is in seconds from a Monday 00:00.

    >>> import sim
    >>> stream, learner = sim.Stream([0], None, ["on"], horizon=60), sim.learners.HoldLast()
    >>> fleet = sim.Fleet({"first": stream, "second": stream})
    >>> run = sim.Scenario(fleet, learner, sim.schedules.At([0]), labeller=Labeller(5)).run()
    >>> run.table.error.tolist(), run.labelling.mean_wait
    ([5.0, 10.0], 2.5)
    """

    duration: Delay
    workers: int = 1
    hours: str | None = None

    def __post_init__(self) -> None:
        constant_delay(self.duration, "The labeller's duration")
        whole_number(self.workers, "The number of workers", least=1)
        if self.hours is not None:
            Hours(self.hours)


class LabellingQueue:
    """One run's queue. Nobody overtakes in it, so a label's end is known when it is asked for."""

    def __init__(
        self, labeller: Labeller, duration: Callable[[int], float], origin: datetime | None
    ) -> None:
        self._duration = duration
        self._hours = None if labeller.hours is None else Hours(labeller.hours, origin)
        self._free_from = [0.0] * labeller.workers
        self._asked, self.starts, self.ends = array("d"), array("d"), array("d")
        """By place in the queue: when a label was asked for, and when its work starts and ends."""
        self._work = 0.0
        self._opening = 0.0, 0.0  # the open stretch of the last label, which most of the next share

    def join(self, now: float) -> int:
        """Return the place in the queue of a label that is asked for now."""
        place = len(self._asked)
        start, work = max(now, self._free_from[0]), self._duration(place)
        end, (opens, closes) = start + work, self._opening
        if self._hours and not opens <= start <= end < closes:
            start = float(self._hours.next_open(start))
            end, self._opening = float(self._hours.finish(start, work)), self._hours.opening(start)
        heapreplace(self._free_from, end)
        self._work += work
        self._asked.append(now)
        self.starts.append(start)
        self.ends.append(end)
        return place

    def book(self, times: Sequence[Floats]) -> list[Ints]:
        """`join` at all the query times of all the streams, and return each stream's places."""
        asked = np.concatenate(times)
        order = asked.argsort(kind="stable")  # ties go in the order of the streams
        places = np.empty_like(order)
        places[order] = np.fromiter(map(self.join, asked[order].data), int, len(order))
        return np.split(places, np.cumsum([len(each) for each in times[:-1]], dtype=int))

    def summary(self, horizon: float) -> Labelling:
        on_duty = horizon if self._hours is None else float(self._hours.worked(horizon))
        capacity = on_duty * len(self._free_from)
        return Labelling.of(self._asked, self.starts, self.ends, self._work, capacity, horizon)
