"""SimPy's environment, with exact wake-ups, a fixed order of actors, and faithful errors."""

import math
from enum import IntEnum
from typing import cast

import simpy
from simpy.events import NORMAL, EventPriority, ProcessGenerator

from sim.errors import InputError, blame

MAX_EVENTS_PER_INSTANT = 1_000_000


class Turn(IntEnum):
    """Who goes first at one instant. The priorities of users' events start at 0."""

    ADVERSARY = -3
    PREDICTOR = -2
    LEARNER = -1


class _Alarm(simpy.Event):
    """A `simpy.Timeout` that can be scheduled with any priority."""

    _ok, _value = True, None


class Clock(simpy.Environment):
    def __init__(self) -> None:
        super().__init__(0.0)
        self._ended: simpy.Event | None = None

    def wake_at(self, time: float, turn: Turn, alarm: simpy.Event | None = None) -> simpy.Event:
        """Return an event that fires in an actor's turn, when the clock equals ``time`` exactly."""
        alarm = alarm or _Alarm(self)
        gap = time - self.now
        if self.now + gap == time:
            self.schedule(alarm, EventPriority(turn), gap)
        else:  # rounding would miss the time: stop just short, from where the gap is exact
            hop = _Alarm(self)
            hop.callbacks.append(lambda _: self.wake_at(time, turn, alarm))  # type: ignore[arg-type]
            self.schedule(hop, EventPriority(turn), math.nextafter(gap, 0.0))
        return alarm

    def schedule(
        self, event: simpy.Event, priority: EventPriority = NORMAL, delay: float = 0
    ) -> None:
        super().schedule(event, priority, float(delay))  # a float32 would make the clock one

    def process(self, generator: ProcessGenerator) -> simpy.Process:
        """Start a user's process, and keep track of how it ends."""
        process = simpy.Process(self, generator)
        process.callbacks.append(self._note_end)
        return process

    def play(self, *actors: simpy.Process, until: simpy.Process) -> None:
        """Step until one process ends. Raise any failure as it was first raised."""
        instant, events = self.now, 0
        try:
            while until.is_alive:
                self.step()
                if self.now > instant:
                    instant, events = self.now, 0
                elif self.now != instant:
                    raise InputError(f"A process waited for NaN, at or before time {instant}.")
                elif (events := events + 1) > MAX_EVENTS_PER_INSTANT:
                    raise InputError(
                        f"A process loops at time {instant} without letting time pass."
                    )
        finally:
            # SimPy raises a rebuilt copy of a process's error, which can lose or garble it.
            for process in (*actors, until, self._ended):
                if process and process.triggered and not (process.ok or process.defused):
                    error = cast(BaseException, process.value)
                    if process is self._ended:
                        blame(error, "process", cast(simpy.Process, process).name, self.now)
                    raise error from error.__cause__

    def _note_end(self, process: simpy.Event) -> None:
        self._ended = process
