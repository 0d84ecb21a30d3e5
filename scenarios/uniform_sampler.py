"""Theorem 3.2: the Uniform Sampler is wrong for at most delta times the Littlestone dimension."""

import sim
from sim.experiments import Bounded, against_bounds, paper


def experiment(replicates=1000, seed=1):
    def case(stream, concepts):
        learner = sim.learners.UniformSampler(concepts, delta=1.0)
        return Bounded(sim.Scenario(stream, learner), at_most=concepts.littlestone())

    cases = {
        "two concepts, steady": case(paper.steady(), paper.PAIR),
        "two concepts, bursts": case(paper.bursts(), paper.PAIR),
        "thresholds, stairs": case(paper.stairs(), paper.STAIRS),
        "many labels": Bounded(paper.many_labels(), at_most=1),
    }
    summary = (
        "With delta = 1 the error levels off below the dimension. Bursts push it past half of "
        "that bound, and a class with many labels nearly reaches it."
    )
    caption = "A mistaken query ends the error. The dimension bounds how often one is needed."
    shown = list(cases)[:3]
    return against_bounds(summary, cases, replicates, seed, shown=shown, caption=caption)


if __name__ == "__main__":
    sim.main(experiment)
