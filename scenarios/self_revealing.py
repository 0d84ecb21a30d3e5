"""Lemmas 4.3 and 4.5: a class that the Adaptive Sampler learns and random queries cannot."""

import sim
from sim.experiments import Bounded, against_bounds


def experiment(horizon=40, cells_per_unit=4, delta=1.0, setting="blind", replicates=200, seed=1):
    stream = sim.streams.SelfRevealing(cells_per_unit)

    def scenario(learner, schedule=None):
        return sim.Scenario(stream, learner, schedule, horizon=horizon, setting=setting)

    sampled = scenario(sim.learners.HoldLast(initial=0), sim.schedules.Uniform(delta))
    floor = sim.streams.coin_cell_bound(horizon, horizon * cells_per_unit, 2 * horizon / delta)
    cases = {
        "Adaptive Sampler": Bounded(scenario(sim.learners.AdaptiveSampler()), at_most=0),
        "uniform gaps": Bounded(sampled, at_least=floor),
    }
    summary = (
        "At single instants the stream describes its own future, up to the next such instant. "
        "The Adaptive Sampler goes from one to the next; random queries miss them all."
    )
    caption = (
        "Each diamond tells the future up to the next. Only one learner queries right on them."
    )
    return against_bounds(summary, cases, replicates, seed, until=8, caption=caption)


if __name__ == "__main__":
    sim.main(experiment)
