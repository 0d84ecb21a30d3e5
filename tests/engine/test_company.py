"""Streams that share a clock, a processor, a labeller or a learner, against brute force."""

import dataclasses
import math
import random
from fractions import Fraction

import pytest
import simpy

import sim
from tests.engine.oracle import STEP, BruteForce, of_query
from tests.engine.test_against_oracle import assert_run_agrees, draw_case, scenario_of


class Member(BruteForce):
    """One stream. `Company` decides when each of its steps is taken."""

    def __init__(self, case, company, priority=0, abandons=False):
        super().__init__(case)
        self.company, self.priority, self.abandons = company, priority, abandons
        self.trainer, self.served, self.left = self, [self], None

    def labelled(self, now):
        return self.company.label(now)

    def take_answer(self, now):
        arriving = sorted(answer for answer in self.travelling if answer[0] == now)
        for answer in arriving[:1]:
            self.travelling.remove(answer)
            _, number, snapshot = answer
            self.asked_for = self.whole(now + Fraction(self.case.waits[snapshot.loss > 0]))
            if snapshot.y is not None:
                self.trainer.hear(now, number, snapshot)
        return bool(arriving)

    def hear(self, now, number, snapshot):
        if self.wants_processor and self.case.when_busy == "drop":
            self.dropped += 1
            return
        self.inbox.append((number, snapshot))
        self.seek_work(now)

    def seek_work(self, now):
        if self.inbox and not self.wants_processor:
            self.wants_processor = True
            self.company.request(self, now)

    def begin(self, now):
        if self.left is not None:
            self.job, self.left = (now + self.left[0], *self.left[1:]), None
            return
        count = 1 if self.case.when_busy == "queue" else len(self.inbox)
        taken, self.inbox = self.inbox[:count], self.inbox[count:]
        cause, number = max((snapshot.time, number) for number, snapshot in taken)
        update = self.learner.update([snapshot for _, snapshot in taken], float(now))
        cost = 0 if update is None else of_query(self.case.cost, number)
        self.job = now + cost, number, cause, update and update.predictor
        self.end_work(now)

    def end_work(self, now):
        if self.job is None or self.job[0] != now:
            return False
        _, number, cause, predictor = self.job
        due = now + of_query(self.case.latency, number)
        if self.case.in_rounds:
            due = max(math.ceil(due), math.floor(cause) + 1)
        for member in self.served * (predictor is not None):
            member.posted.append((due, predictor))
        self.rest(now)
        return True

    def rest(self, now):
        self.job, self.wants_processor = None, False
        self.company.release(self)
        self.seek_work(now)

    def notice_preemption(self, now):
        if self.job is None or self.company.processor is None or self.company.holder is self:
            return False
        if self.abandons:
            self.rest(now)
        else:
            self.left, self.job = (self.job[0] - now, *self.job[1:]), None
            self.company.request(self, now)
        return True

    def take_grant(self, now):
        if self.company.holder is not self or self.job is not None:
            return False
        self.begin(now)
        return True


class Company:
    def __init__(self, processor, label_time=None, workers=1):
        self.processor, self.holder, self.line = processor, None, []
        self.label_time, self.free_from = label_time, [0] * workers
        self.members = []

    def label(self, now):
        if self.label_time is None:
            return now
        self.free_from.sort()
        self.free_from[0] = max(now, self.free_from[0]) + Fraction(self.label_time)
        return self.free_from[0]

    def request(self, member, now):
        if self.processor is not None:
            self.line = sorted([*self.line, member], key=lambda each: each.priority)
            self.grant(now)
        if self.processor is None or self.holder is member:
            member.begin(now)

    def grant(self, now):
        if not self.line:
            return False
        ousts = self.processor is simpy.PreemptiveResource
        if self.holder and not (ousts and self.line[0].priority < self.holder.priority):
            return False
        ousted, self.holder = self.holder, self.line.pop(0)
        if ousted and ousted.job is None:  # before it could start
            self.ousted.append(ousted)
        return True

    def release(self, member):
        if self.holder is member:
            self.holder = None

    def ask_again(self, now):
        for member in self.ousted[:1]:
            self.request(self.ousted.pop(0), now)
            return member
        return False

    def play(self, horizon):
        kinds = "take_answer", "end_work", "query", "notice_preemption"
        steps = [getattr(member, kind) for kind in kinds for member in self.members]
        steps += [self.ask_again, *(member.take_grant for member in self.members), self.grant]
        self.ousted = []
        for tick in range(int(horizon / STEP)):
            while any(step(tick * STEP) for step in steps):
                pass
            for member in self.members:
                member.score(tick * STEP)


def draw_cases(seed, count):
    """Cases that end together, with no timer and no process of a user's."""
    cases = (draw_case(1000 * seed + k) for k in range(1000))
    plain = (case for case in cases if not getattr(case.learner, "every", None))
    usable = (case for case in plain if case.horizon == 9 and not case.in_rounds)
    return [dataclasses.replace(next(usable), actions={}, jobs=None) for _ in range(count)]


@pytest.mark.parametrize("seed", range(240))
def test_attached_scenarios_that_share_a_processor(seed):
    draw, kind = random.Random(seed), [simpy.Resource, simpy.PreemptiveResource][seed % 4 > 0]
    env, company, views = simpy.Environment(draw.choice([0, 7, 100.25])), Company(kind), []
    processor = kind(env)
    for case in draw_cases(seed, 3):
        priority = 0 if kind is simpy.Resource else draw.randrange(3)
        policy = draw.choice(["resume", "abandon"])
        company.members.append(Member(case, company, priority, policy == "abandon"))
        options = {"priority": priority, "when_preempted": policy, "stepwise": seed % 5 == 0}
        views.append(scenario_of(case, 3, []).attach(env, 0, processor=processor, **options))
    start = env.now
    env.run()
    company.play(9)
    assert env.now >= start + 9
    assert not processor.users
    for view, member in zip(views, company.members, strict=True):
        assert_run_agrees(view.result(), member)


@pytest.mark.parametrize("seed", range(240))
def test_fleets_that_share_a_labeller_a_processor_or_a_learner(seed):
    draw, (first, *others) = random.Random(seed), draw_cases(seed, 3)
    own = "starts", "x", "y", "atoms"
    cases = [
        dataclasses.replace(first, **{n: getattr(c, n) for n in own}) for c in (first, *others)
    ]
    processor, shared = draw.choice([None, simpy.Resource]), draw.random() < 0.4
    label_time, workers = draw.choice([None, 0, 0.25, 1]), draw.choice([1, 2])
    company = Company(processor, label_time, workers)
    company.members = members = [Member(case, company) for case in cases]
    if shared:
        members[0].served = members
        for member in members:
            member.trainer = members[0]
    company.play(9)
    run = dataclasses.replace(
        scenario_of(first, 3, []),
        stream=sim.Fleet({k: scenario_of(case, 3, []).stream for k, case in enumerate(cases)}),
        horizon=9,
        processor=processor,
        shared_learner=shared,
        labeller=None if label_time is None else sim.Labeller(label_time, workers),
    ).run(0, stepwise=seed % 5 == 0)
    assert run.error == sum(member.error for member in members)
    assert run.compute_time == sum(member.computing for member in members)
    for each, member in zip(run.runs.values(), members, strict=True):
        member.computing, member.dropped = member.trainer.computing, member.trainer.dropped
        assert_run_agrees(each, member)
