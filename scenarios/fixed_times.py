"""Query times that can be foreseen lose half the horizon or more; random ones do not."""

from dataclasses import replace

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

    def example():
        wide = dodging_stream(learner, periodic, horizon=6 * period, width=period / 8)
        arms = {name: replace(case.scenario, stream=wide) for name, case in cases.items()}
        return sim.compare(arms, seed=seed)

    caption = "The hard instance, 1, hides at each periodic query: here for long enough to see."
    found = against_bounds(summary, cases, replicates, seed)
    return replace(found, example=example, caption=caption)


if __name__ == "__main__":
    sim.main(experiment)
