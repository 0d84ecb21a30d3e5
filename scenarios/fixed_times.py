"""Query times that can be foreseen lose half the horizon or more; random ones do not."""

import sim
from sim.experiments import Bounded, against_bounds, dodging_stream, paper


def experiment(horizon=100.0, period=1.0, width=0.01, delta=1.0, replicates=1000, seed=1):
    learner = sim.learners.SOA(paper.PAIR)
    periodic = sim.schedules.Periodic(period, phase=period)
    stream = dodging_stream(learner, periodic, horizon=horizon, width=width)
    hidden_time = horizon * max(1 - width / period, 0)
    cases = {
        "periodic queries": Bounded(
            sim.Scenario(stream, learner, periodic), at_least=hidden_time / 2
        ),
        "uniform gaps, same stream": Bounded(
            sim.Scenario(stream, learner, sim.schedules.Uniform(delta)), at_most=delta
        ),
    }
    summary = (
        "The stream shows an easy instance around each periodic query and a hard one in between, "
        "so the periodic learner never sees a mistake of its own."
    )
    return against_bounds(summary, cases, replicates, seed)


if __name__ == "__main__":
    sim.main(experiment)
