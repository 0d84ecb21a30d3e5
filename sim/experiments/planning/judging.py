"""Decisions about options, each from as few runs as settle it."""

import math

import numpy as np

from sim.experiments.planning.trials import Option, Trials
from sim.results.plan import Goal
from sim.results.statistics import estimate

CLOSE_TO_TARGET = 0.01
"""An interval this narrow that still holds the target is not worth narrowing further."""
CLOSE_IN_COST = 0.003
CLOSE_ENOUGH_TO_SHOW = 0.03
RARE_EVENT_RUNS = 2048


def meets(trials: Trials, option: Option, goal: Goal, effort: int = 1) -> bool:
    """Whether the whole interval of the mean score is within the target. In doubt, it is not."""
    limit, count = goal.limit, trials.affordable(option, 0.04 * effort**3, 4, 32 * effort**3)
    most = trials.affordable(option, 2.0 * effort, 8 * effort, 512 * effort)
    while True:
        scores = trials.scores(option, 2 if trials.exact(option) else count)
        mean, low, high = trials.interval(option, scores)
        count, last = len(scores), most
        if not mean <= limit and not low <= limit:
            return False
        if math.isnan(high):  # nearly all runs are alike, so look for the rare one that is not
            last = trials.affordable(option, 2.0, most, RARE_EVENT_RUNS)
            if count >= last:
                return estimate(scores).high <= limit
        elif high <= limit:
            return True
        else:
            reach = high - mean
            # Even if the mean came out too high by chance, all the runs allowed would not do.
            hopeless = mean - effort * reach / 2 + reach * math.sqrt(count / most) > limit
            if hopeless or count >= most or reach < CLOSE_TO_TARGET * goal.room / effort:
                return False
        count = min(2 * count, last)


def beats(trials: Trials, challenger: Option, leader: Option) -> bool:
    """Whether the challenger's mean score is the lower, on the same random numbers."""
    pair = challenger, leader
    if trials.affordable(challenger, 0.5, 1, 2) == 1 and trials.mean(challenger) > trials.mean(
        leader
    ):
        return False  # where runs are dear, one bad one is enough
    count = min(trials.affordable(option, 0.05, 2, 16) for option in pair)
    most = min(trials.affordable(option, 0.5, 2, 256) for option in pair)
    while True:
        ours, theirs = (trials.scores(option, count)[:count] for option in pair)
        gains = (theirs - ours)[~np.isnan(theirs - ours)]
        if len(gains) < 2:
            return trials.mean(challenger) < trials.mean(leader)
        reach = 2 * gains.std(ddof=1) / math.sqrt(len(gains))
        at_stake = reach - abs(gains.mean())  # the most that a wrong decision is likely to lose
        if count >= most or at_stake <= CLOSE_IN_COST * abs(np.nanmean(theirs)):
            return bool(gains.mean() > 0)
        count = min(2 * count, most)


def settled_mean(trials: Trials, option: Option) -> float:
    """Return the mean score, from enough runs to show it beside others.

    A round gap keeps one phase against a log's rows for a whole run, so its runs differ widely.
    """
    count = trials.affordable(option, 0.05, 2, 32)
    most = trials.affordable(option, 0.75, 2, 256)
    while True:
        mean, _, high = estimate(scores := trials.scores(option, count))
        if len(scores) >= most or high - mean <= CLOSE_ENOUGH_TO_SHOW * abs(mean):
            return trials.mean(option)
        count = min(2 * len(scores), most)
