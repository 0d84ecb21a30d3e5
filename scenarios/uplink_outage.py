"""A remote valve whose uplink fails for a while: no labels, so the model goes stale."""

import sim
from sim.units import duration


def scenario(every="10min", fails_at="18h", down_for="12h", horizon="2d"):
    def outage(env, view):
        yield env.timeout(duration(fails_at, "fails_at"))
        view.pause()
        yield env.timeout(duration(down_for, "down_for"))
        view.resume()

    def valve(processes):
        return sim.Scenario(
            stream=sim.streams.Markov(["shut", "open"], dwell=["3h", "2h"]),
            learner=sim.learners.HoldLast(initial="shut"),
            schedule=sim.schedules.Periodic(every),
            label_delay="20s",
            processes=processes,
            horizon=horizon,
            unit="s",
        )

    return {"reliable uplink": valve([]), "with an outage": valve([outage])}


if __name__ == "__main__":
    sim.main(scenario)
