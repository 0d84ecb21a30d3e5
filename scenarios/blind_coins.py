"""Theorem 4.1: without the instance, even a class of one concept cannot be learned."""

import math

import sim
from sim.experiments import Bounded, against_bounds


def experiment(horizon=20, rate=2.0, replicates=200, seed=1):
    stream = sim.streams.CoinCells(budget=lambda n: rate * n)
    schedule = sim.schedules.Uniform(delta=2 / rate)
    hold, soa = sim.learners.HoldLast(initial=0), sim.learners.SOA(sim.concepts.Table([[0, 1]]))
    blind = sim.Scenario(stream, hold, schedule, horizon=horizon, setting="blind")
    zero, never = sim.learners.Constant(0), sim.schedules.At([])
    guessing = sim.Scenario(stream, zero, never, horizon=horizon, setting="blind")
    sighted = sim.Scenario(stream, soa, schedule, horizon=horizon)
    cases = {
        "blind, always guessing 0": Bounded(guessing, at_least=math.floor(horizon) / 4),
        "blind, holding the last label": Bounded(blind, at_least=math.floor(horizon) / 4),
        "update-and-deploy, SOA": Bounded(sighted, at_most=0),
    }
    summary = (
        "Each cell shows (0, 0) or (1, 1) by a coin, and cells outnumber queries two to one. A "
        "blind learner loses a quarter of the time or more; one that is fed the instance, none."
    )
    caption = "The instance gives the label away, but a blind predictor is not shown it."
    return against_bounds(summary, cases, replicates, seed, until=6, caption=caption)


if __name__ == "__main__":
    sim.main(experiment)
