"""A run's time on a SimPy environment: exact wake-ups, a fixed order, and faithful errors."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
import simpy
from simpy.events import NORMAL, EventPriority, ProcessGenerator

from sim.errors import InputError, blame

MAX_EVENTS_PER_INSTANT = 1_000_000


class Turn:
    """The order of the engine's events at one instant. Users' events, from 0 up, come last."""

    AT_ONCE = -9
    STREAM = -8
    CATCH_UP = -7
    SCORE = -6
    ANSWER = -5
    WORK = -4
    DEPLOYMENT = -3
    QUERY = -2
    TIMER = -1


# An event's priority is one negative integer. From its highest digits down: how its time was
# rounded (on a clock that starts late), its turn, and the order in which its run was attached.
_RANKS = 2**48
_BEFORE_USERS = 2**70 * _RANKS
_new_ring = object.__new__  # half the cost of SimPy's constructor
_next_rank = itertools.count().__next__


class Clock:
    """The time since a run was attached to an environment."""

    def __init__(self, env: simpy.Environment, end: float | None) -> None:
        self.env, self.start = env, float(env.now)
        self.end = math.inf if end is None else end
        self._rank = _next_rank() - _BEFORE_USERS
        """In one turn, runs on the same environment go in the order they were attached."""
        self.last_rung = 0.0

    @property
    def now(self) -> float:
        now, start = float(self.env.now), self.start
        if now <= start + self.last_rung:
            return self.last_rung
        if not start:
            return now
        # Many of the run's times round to this one of the environment's: 6.4 + 10 - 6.4 < 10.
        if start + (time := float(f"{now - start:.12g}")) != now:
            time = now - start + math.ulp(now) / 2
            while start + time > now:
                time = math.nextafter(time, 0.0)
        return time

    def process(self, story: ProcessGenerator) -> simpy.Process:
        return simpy.Process(self.env, self._raising_faithfully(story))

    def schedule(self, callback: Callable[[Any], None], moment: tuple[float, int]) -> None:
        """Call back at exactly this time and turn, with an event whose value they are."""
        env, (time, turn) = self.env, moment
        target, priority = self.start + time, turn * _RANKS + self._rank
        if self.start:  # times that round to one target still go in their own order
            rounding = (time - (target - self.start)) / math.ulp(target)
            priority += int(rounding * 2**60) * 16 * _RANKS
        if type(now := env.now) is not float:
            now = np.float64(now)  # a user's float32 wait makes SimPy's clock a float32
        gap = target - now if target > now else now - now
        if now + gap != target and gap:
            # Rounding would miss the time: stop just short, from where the gap is exact.
            final, gap = callback, type(gap)(math.nextafter(gap, 0.0))
            callback = partial(self._hop, final, moment)
        event = _new_ring(_Ring)
        event.env, event.callbacks, event._value = env, [callback], moment
        env.schedule(event, priority, gap)  # type: ignore[arg-type]

    def _hop(self, callback: Callable[[Any], None], moment: tuple[float, int], _: Any) -> None:
        self.schedule(callback, moment)

    def _raising_faithfully(self, story: ProcessGenerator) -> ProcessGenerator:
        """SimPy would raise a copy of the error, rebuilt from its ``args``, without its notes."""
        try:
            yield from story
        except (Exception, KeyboardInterrupt, SystemExit) as error:

            def fail(_: simpy.Event, error: BaseException = error) -> None:
                raise error

            self.schedule(fail, (self.now, Turn.AT_ONCE))


class _Ring(simpy.Event):
    """A `simpy.Timeout` that can be scheduled with any priority."""

    _ok = True


class Alarm(simpy.Event):
    """Wakes the process that yields it, with ``(time, turn)``, at each time that it is set for.

    Others may set it too while the process sleeps, so a process checks why it woke.
    """

    _ok = True

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock.env)
        self._clock = clock
        self._set_for: list[tuple[float, int]] = []

    def at(self, time: float, turn: int) -> "Alarm":
        moment = time, turn
        if moment not in self._set_for and time <= self._clock.end and time < math.inf:
            self._set_for.append(moment)
            self._clock.schedule(self._ring, moment)
        return self

    def _ring(self, event: simpy.Event) -> None:
        self._value = moment = event._value
        self._set_for.remove(moment)
        # Nothing happens from the horizon on, but for the closing of the run.
        if moment[0] >= self._clock.end and moment > (self._clock.end, Turn.SCORE):
            return
        self._clock.last_rung = moment[0]
        sleepers, self.callbacks = self.callbacks, []
        for wake in sleepers:
            wake(self)


class GuardedEnvironment(simpy.Environment):
    """An environment that catches the usual slips in the processes of a `Scenario`."""

    def __init__(self) -> None:
        super().__init__(0.0)
        self._ended: simpy.Event | None = None
        self._events_this_instant = 0

    def schedule(
        self, event: simpy.Event, priority: EventPriority = NORMAL, delay: float = 0
    ) -> None:
        if delay != delay:
            raise InputError(f"A process waited for NaN at time {self.now}.")
        super().schedule(event, priority, float(delay))  # never a float32

    def process(self, generator: ProcessGenerator) -> simpy.Process:
        process = simpy.Process(self, generator)
        process.callbacks.append(lambda ended: setattr(self, "_ended", ended))
        return process

    def step(self) -> None:
        """Raise a process's error as it was first raised, and refuse a loop that takes no time."""
        before = self.now
        try:
            super().step()
        finally:
            if isinstance(ended := self._ended, simpy.Process) and not (ended.ok or ended.defused):
                error = cast(BaseException, ended.value)
                blame(error, "process", ended.name, self.now)
                raise error from error.__cause__
        self._events_this_instant = 0 if self.now > before else self._events_this_instant + 1
        if self._events_this_instant > MAX_EVENTS_PER_INSTANT:
            raise InputError(f"A process loops at time {before} without letting time pass.")
