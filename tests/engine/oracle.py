"""The time semantics by brute force: every quarter of a time unit in turn, in exact fractions.

It shares no code with the engine. All times in a case are multiples of a quarter, so that the
engine's floats are exact too.
"""

import copy
import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

import sim

STEP = Fraction(1, 4)


@dataclass
class Case:
    starts: list
    x: list
    y: list
    horizon: float
    learner: Any
    queries: list | None
    """Fixed times; or else the waits of an adaptive schedule, after a right and a wrong answer."""
    waits: tuple = (1, 1)
    budget: float = math.inf
    atoms: dict = field(default_factory=dict)
    label_delay: Any = 0
    cost: Any = 0
    latency: Any = 0
    when_busy: str = "batch"
    loss: str = "zero-one"
    in_rounds: bool = False
    actions: dict = field(default_factory=dict)
    """A user's process looks at each of these times, and may then pause, resume or query."""
    jobs: list | None = None
    """Another user of the processor: (idle time, then length of job) pairs."""


def of_query(delay, number):
    return Fraction(delay[number] if isinstance(delay, list) else delay)


class BruteForce:
    def __init__(self, case):
        self.case, self.learner = case, copy.deepcopy(case.learner)
        self.every = getattr(self.learner, "every", None)
        self.fixed = None if case.queries is None else [self.whole(t) for t in case.queries]
        self.asked_for = Fraction(0)
        self.travelling, self.inbox, self.posted, self.queries, self.looks = [], [], [], [], []
        self.job, self.wants_processor, self.tick_owed, self.paused = None, False, False, False
        self.newest_query = self.dropped = 0
        self.line = []  # who holds the processor, then who waits for it
        self.other_jobs, self.other_ends = list(case.jobs or []), None
        self.other_asks = self.other_jobs[0][0] if self.other_jobs else None
        self.error = self.scored = self.cold = self.computing = Fraction(0)
        self.curve = []
        if (first := self.learner.start(np.random.default_rng(0))) is not None:
            self.posted.append((0, first))
        self.requested = []

    def play(self):
        for tick in range(int(self.case.horizon / STEP)):
            self.instant(tick * STEP)
        return self

    def whole(self, time):
        return Fraction(math.ceil(time) if self.case.in_rounds else time)

    def truth(self, now):
        row = max(i for i, start in enumerate(self.case.starts) if start <= now)
        return self.case.x[row], self.case.y[row]

    def live(self, now):
        due = [predictor for time, predictor in self.posted if time <= now]
        if not due or not isinstance(due[-1], sim.Timeline):
            return due[-1] if due else None
        begun = [i for i, start in enumerate(due[-1].starts) if self.whole(start) <= now]
        return due[-1].pieces[max(begun, default=0)]

    def loss(self, now):
        (x, y), predictor = self.truth(now), self.live(now)
        if y is None or (predictor is None and self.case.loss != "zero-one"):
            return None
        if predictor is None:
            return 1
        guess = int(np.asarray(predictor(np.array([x])))[0])
        return int(guess != y) if self.case.loss == "zero-one" else abs(guess - y)

    def instant(self, now):
        tick = bool(self.every and now and now % Fraction(self.every) == 0)
        self.engine(now, tick)
        if now in self.case.actions:
            self.looks.append((self.error, len(self.queries)))
            self.paused = {"pause": True, "resume": False}.get(self.case.actions[now], self.paused)
            self.requested += [self.whole(now)] * (self.case.actions[now] == "query")
            self.engine(now)
        self.other_user(now)
        self.score(now)

    def score(self, now):
        self.curve.append(self.error)
        if (loss := self.loss(now)) is not None:
            self.error += loss * STEP
            self.scored += STEP
        self.cold += STEP * (self.live(now) is None)
        self.computing += STEP * (self.job is not None)

    def engine(self, now, tick=False):
        for sweep in range(1000):
            arriving = sorted(answer for answer in self.travelling if answer[0] == now)
            for answer in arriving:
                self.travelling.remove(answer)
                self.arrive(now, *answer[1:])
            self.compute(now, timer_may_start=not tick)
            queried = self.query(now)
            if tick:
                self.tick_owed, tick = True, False
                self.compute(now)
            if sweep and not arriving and not queried:
                return
        raise AssertionError("the case never leaves this instant")

    def query(self, now):
        if len(self.queries) >= self.case.budget:
            return False
        if self.fixed and self.fixed[0] == now:
            self.fixed.pop(0)
            if self.paused:
                return True
        elif self.fixed is None and self.may_ask(now):
            self.asked_for = None
        elif now in self.requested:
            self.requested.remove(now)
        else:
            return False
        (x, y), loss = self.truth(now), self.loss(now)
        if now in self.case.atoms:
            (x, y), loss = self.case.atoms[now], 0
        snapshot = sim.Snapshot(float(now), x, y, math.nan if loss is None else float(loss))
        number = len(self.queries)
        self.queries.append(snapshot)
        arrives = self.labelled(now) + of_query(self.case.label_delay, number)
        self.travelling.append((arrives, number, snapshot))
        return True

    def labelled(self, now):
        return now

    def may_ask(self, now):
        due = self.asked_for is not None and self.asked_for <= now
        return due and not self.paused and now == self.whole(now)

    def arrive(self, now, number, snapshot):
        self.asked_for = self.whole(now + Fraction(self.case.waits[snapshot.loss > 0]))
        busy = self.job is not None or self.wants_processor
        if snapshot.y is None:
            return
        if busy and self.case.when_busy == "drop" and not self.every:
            self.dropped += 1
            return
        self.inbox.append((number, snapshot))
        if not busy and not self.every:
            self.compute(now)

    def compute(self, now, timer_may_start=True):
        while self.job is None or self.job[0] == now:
            if self.job is not None:
                _, number, cause, predictor = self.job
                due = now + of_query(self.case.latency, number)
                if self.case.in_rounds:
                    due = max(math.ceil(due), math.floor(cause) + 1)
                if predictor is not None:
                    self.posted.append((due, predictor))
                self.job = None
                self.leave(now)
            if not self.wants_processor:
                if not ((self.tick_owed and timer_may_start) if self.every else self.inbox):
                    return
                self.wants_processor = True
                self.line.append("learner")
            if self.line[0] != "learner":
                return
            self.wants_processor = self.tick_owed = False
            count = 1 if self.case.when_busy == "queue" and not self.every else len(self.inbox)
            taken, self.inbox = self.inbox[:count], self.inbox[count:]
            self.newest_query = max((number for number, _ in taken), default=self.newest_query)
            cause = now if self.every else max(snapshot.time for _, snapshot in taken)
            update = self.learner.update([snapshot for _, snapshot in taken], float(now))
            ends = now + (0 if update is None else of_query(self.case.cost, self.newest_query))
            self.job = (ends, self.newest_query, cause, update and update.predictor)

    def leave(self, now):
        self.line.pop(0)
        if self.line and self.line[0] == "other":
            self.other_ends = now + Fraction(self.other_jobs.pop(0)[1])

    def other_user(self, now):
        if self.other_ends == now:
            self.other_ends = None
            self.leave(now)
            self.other_asks = now + Fraction(self.other_jobs[0][0]) if self.other_jobs else None
            self.engine(now)
        if self.other_asks == now:
            self.other_asks = None
            self.line.append("other")
            if len(self.line) == 1:
                self.other_ends = now + Fraction(self.other_jobs.pop(0)[1])
