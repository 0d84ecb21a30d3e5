"""Two learners retrain on one processor, inside a SimPy model of a workshop that needs it too."""

import numpy as np
import simpy

import sim
from sim.units import duration


def experiment(seed=1, every="20min", retraining="8min", job="25min", horizon="1d"):
    """The press may interrupt the oven's retraining, and the workshop's jobs interrupt both."""
    mean_job, end = duration(job, "job"), duration(horizon, "horizon")
    env, rng = simpy.Environment(), np.random.default_rng(seed)
    processor = simpy.PreemptiveResource(env)

    def machine(dwell):
        return sim.Scenario(
            stream=sim.streams.Markov(["idle", "running"], dwell=dwell),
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

    machines = {"press": machine(["2h", "3h"]), "oven": machine(["3h", "2h"])}
    views = {
        name: scenario.attach(env, seed, replicate=rank, processor=processor, priority=rank)
        for rank, (name, scenario) in enumerate(machines.items(), start=1)
    }
    env.process(workshop())
    env.run()

    runs = {}
    for rank, (name, view) in enumerate(views.items(), start=1):
        runs[f"{name}, shared processor"] = view.result()
        runs[f"{name}, own processor"] = machines[name].run(seed, replicate=rank)
    return sim.Comparison(runs)


if __name__ == "__main__":
    sim.main(experiment)
