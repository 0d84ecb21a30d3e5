"""One person labels twelve pumps in office hours. Asking for more than they can do backfires."""

from datetime import datetime

import sim

MONDAY = datetime(2025, 1, 6)


def scenario(pumps=12, label_takes="5min", every=("4h", "90min"), horizon="5d"):
    pump = sim.streams.Markov(["running", "blocked"], dwell=["30h", "10h"], origin=MONDAY)
    fleet = sim.Fleet({f"pump {number + 1}": pump for number in range(pumps)})
    person = sim.Labeller(label_takes, hours="Mon-Fri 09:00-17:00")

    def arm(schedule, labeller):
        learner = sim.learners.HoldLast(initial="running")
        return sim.Scenario(fleet, learner, schedule, labeller=labeller, horizon=horizon)

    arms = {f"every {gap}": arm(sim.schedules.Periodic(gap, "random"), person) for gap in every}
    return arms | {"no labels": arm(sim.schedules.At([]), None)}


if __name__ == "__main__":
    sim.main(scenario)
