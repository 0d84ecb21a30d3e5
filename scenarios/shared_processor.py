"""Retraining queues for a processor that other jobs use too."""

import simpy

import sim
from sim.units import duration


def scenario(load=0.7, job="20min", retraining="2min", every="10min", horizon="2d"):
    """``load`` is the share of the processor's time that the other jobs ask for."""
    mean_job = duration(job, "job")

    def other_job(env, processor, length):
        with processor.request() as turn:
            yield turn
            yield env.timeout(length)

    def arrivals(env, view):
        while load:
            yield env.timeout(view.rng.exponential(mean_job / load))
            env.process(other_job(env, view.processor, view.rng.exponential(mean_job)))

    def line(processes):
        return sim.Scenario(
            stream=sim.streams.Markov(["idle", "running", "jammed"], dwell=["2h", "3h", "1h"]),
            learner=sim.learners.HoldLast(initial="idle"),
            schedule=sim.schedules.Periodic(every),
            cost=retraining,
            processor=simpy.Resource,
            processes=processes,
            horizon=horizon,
            unit="s",
        )

    return {"own processor": line([]), "shared processor": line([arrivals])}


if __name__ == "__main__":
    sim.main(scenario)
