"""A meeting room, checked by a calendar learned from its history, and by periodic looks."""

from datetime import datetime

import numpy as np

import sim
from sim.units import duration


def room():
    """It fills at about nine, empties at about five, and is sometimes free in between."""
    fills, empties = np.full(24, 0.003), np.full(24, 3.0)  # rates an hour, for each hour of the day
    fills[8:16], empties[8:17] = [0.3, *[3] * 7], 0.03
    rates = [[[0, up], [down, 0]] for up, down in zip(fills / 3600, empties / 3600, strict=True)]
    return sim.streams.DailyMarkov(["free", "in use"], rates, origin=datetime(2025, 3, 3))


def scenario(every="3h", history="28d", horizon="4d", history_seed=1):
    chunks = room().chunks(np.random.default_rng(history_seed))
    past = next(chunks)
    while past.horizon < duration(history, "history"):
        past = past.followed_by([next(chunks)])
    past = past.until(duration(history, "history"))

    def watched(schedule, learner=None):
        learner = learner or sim.learners.HoldLast(initial="free")
        return sim.Scenario(room(), learner, schedule, horizon=horizon)

    usual = sim.learners.Usual(past)
    usual.set_origin(past.origin)
    return {
        "calendar": watched(sim.schedules.Calendar(past, every, initial="free")),
        "periodic": watched(sim.schedules.Periodic(every, phase="random")),
        "usual label": watched(sim.schedules.At([]), usual),
    }


if __name__ == "__main__":
    sim.main(scenario)
