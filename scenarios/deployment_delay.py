"""Beyond the paper: a delay adds its length to each mistake, so long as sampling goes on."""

import sim
from sim.experiments import Bounded, against_bounds, paper


def experiment(latency=2.0, pause=10, replicates=1000, seed=1):
    def case(stream, concepts, schedule, wait, delay):
        scenario = sim.Scenario(stream, sim.learners.SOA(concepts), schedule, latency=delay)
        return Bounded(scenario, at_most=concepts.littlestone() * (wait + delay))

    uniform, poisson = sim.schedules.Uniform(1.0), sim.schedules.Poisson(2.0)
    stairs, gaps = paper.stairs(), paper.between_pauses(pause)
    cases = {
        "stairs, Poisson": case(stairs, paper.STAIRS, poisson, 1 / poisson.rate, latency),
        "stairs, uniform": case(stairs, paper.STAIRS, uniform, uniform.delta, latency),
        "long delay, sampling goes on": case(gaps, paper.PAIR, uniform, 1, pause),
        "long delay, sampling pauses": case(gaps, paper.PAIR, paper.Pausing(1, pause), 1, pause),
    }
    summary = (
        "The bound is the dimension times (wait + delay). It does not cover a learner that stops "
        "sampling during each delay: the adversary hides in the pauses."
    )
    caption = "The hard instance, 1, shows only while the pausing learner cannot query."
    shown = list(cases)[2:]
    return against_bounds(summary, cases, replicates, seed, shown=shown, caption=caption)


if __name__ == "__main__":
    sim.main(experiment)
