"""Two learners retrain on one processor, inside a SimPy model of a workshop that needs it too."""

import numpy as np
import simpy

import sim
from sim.units import duration


def experiment(seed=1, every="20min", retraining="8min", job="25min", horizon="1d"):
    """Both watch one press. The first may interrupt the second, and the workshop either."""
    mean_job, end = duration(job, "job"), duration(horizon, "horizon")
    env, rng = simpy.Environment(), np.random.default_rng(seed)
    processor = simpy.PreemptiveResource(env)
    press = sim.Scenario(
        stream=sim.streams.Markov(["idle", "running"], dwell=["2h", "3h"]),
        learner=sim.learners.HoldLast(initial="idle"),
        schedule=sim.schedules.Periodic(every),
        cost=retraining,
        horizon=horizon,
        unit="s",
    )

    def workshop():
        while env.now < end:
            yield env.timeout(rng.exponential(3 * mean_job))
            with processor.request(priority=0) as turn:
                yield turn
                yield env.timeout(rng.exponential(mean_job))

    first = press.attach(env, seed, processor=processor, priority=1)
    second = press.attach(env, seed, processor=processor, priority=2)
    env.process(workshop())
    env.run()
    runs = {"second in line": second.result(), "first in line": first.result()}
    return sim.Comparison(runs | {"own processor": press.run(seed)})


if __name__ == "__main__":
    sim.main(experiment)
