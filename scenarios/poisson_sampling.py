"""Beyond the paper: Poisson queries halve the Uniform Sampler's bound, and coins cut it again."""

import sim
from sim.experiments import Bounded, against_bounds, paper


def experiment(rate=2.0, replicates=1000, seed=1):
    uniform, poisson = sim.schedules.Uniform(2 / rate), sim.schedules.Poisson(rate)
    problems = {"bursts": (paper.bursts(), paper.PAIR), "stairs": (paper.stairs(), paper.STAIRS)}
    cases = {}
    for name, (stream, concepts) in problems.items():
        soa, randomized = sim.learners.SOA(concepts), sim.learners.RandomizedSOA(concepts)
        dimension = concepts.littlestone()
        for arm, learner, schedule, bound in [
            ("uniform, SOA", soa, uniform, uniform.delta * dimension),
            ("Poisson, SOA", soa, poisson, dimension / rate),
            ("Poisson, randomised", randomized, poisson, concepts.randomized_littlestone() / rate),
        ]:
            scenario = sim.Scenario(stream, learner, schedule)
            cases[f"{name}: {arm}"] = Bounded(scenario, at_most=bound)
    summary = (
        "Every arm makes the same mean number of queries. Poisson queries have the better worst "
        "case, and these streams reach it; on a given stream, uniform gaps can still do better."
    )
    caption = "Each new instance is predicted wrongly until the next query lands on it."
    shown = list(cases)[3:]
    return against_bounds(summary, cases, replicates, seed, shown=shown, caption=caption)


if __name__ == "__main__":
    sim.main(experiment)
