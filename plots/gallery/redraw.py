"""Redraw the gallery: ``python plots/gallery/redraw.py [folder]``."""

import sys
from datetime import datetime
from pathlib import Path

import numpy as np

import sim
from sim import viz
from sim.scripts import load_script
from sim.viz import style

SEED = 1


def camera_trap(folder):
    arms = load_script("camera-trap")(methods=("auto", "mde", "hold-last"))
    names = "fast selection (auto)", "slow selection (mde)", "holding the last label"
    comparison = sim.compare(dict(zip(names, arms.values(), strict=True)), seed=SEED)
    title = "Time wrong: {:.0%} with fast selection, {:.0%} with slow, {:.0%} with the last label"
    title = title.format(*(run.error_rate for run in comparison.values()))
    comparison.plot(folder / "camera-trap.png", title=title)
    comparison.animate(folder / "camera-trap.gif", title=title)


def thresholds(delta=1.0):
    """The instances close in on the threshold, 300, so each one is news."""
    x = np.array([512, 256, 384, 320, 288, 304, 296, 300, 298, 299])
    stream = sim.Stream(2 * np.arange(10), x, x >= 300, horizon=20)
    learner = sim.learners.SOA(sim.concepts.Thresholds(1024))
    return sim.Scenario(stream, learner, sim.schedules.Uniform(delta), bound=10 * delta)


def room(every="30min", latency="5min", schedule="periodic"):
    stream = sim.streams.Markov(["empty", "occupied"], dwell=["5h", "3h"])
    looks = sim.schedules.with_mean_gap(schedule, every)
    learner = sim.learners.HoldLast()
    return sim.Scenario(stream, learner, looks, latency=latency, horizon="7d", unit="s")


def thermometer():
    """A made-up log of temperatures, with a gap."""
    rng = np.random.default_rng(SEED)
    times = np.arange(0, 3 * 86400, 300)
    degrees = 12 - 6 * np.cos(2 * np.pi * times / 86400) + rng.normal(0, 0.15, len(times)).cumsum()
    degrees[400:450] = np.nan
    stream = sim.Stream(times, None, degrees, "3d", origin=datetime(2024, 5, 6))
    learner, looks = sim.learners.HoldLast(), sim.schedules.Periodic("3h")
    return sim.Scenario(stream, learner, looks, cost="40min", latency="30min", loss="absolute")


def main(folder):
    camera_trap(folder)
    thresholds().run(SEED).animate(folder / "version-space.gif", seconds=6)
    load_script("fixed-times")(replicates=2).animate(folder / "fixed-times.gif", seconds=4)
    pumps = load_script("one-labeller")(pumps=6, label_takes="10min")
    sim.compare(dict(list(pumps.items())[:2]), seed=SEED).plot(folder / "fleet.png", dpi=110)
    thermometer().run(SEED).plot(folder / "regression.png")

    kinds = ["periodic", "uniform", "poisson"]
    paired = sim.compare({kind: room(schedule=kind) for kind in kinds}, 60, SEED)
    paired.plot(folder / "paired-study.png")
    gaps = ["5min", "15min", "30min", "1h", "2h"]
    delays = sim.sweep(room, {"every": gaps, "latency": ["0", "10min", "30min", "1h"]}, 20, SEED)
    delays.plot(folder / "heat-map.png")
    plan = sim.plan(room(), label_price=0.05, error_price=2, schedule=kinds[::2], seed=SEED)
    plan.plot(folder / "plan.png")

    figure = style.new_figure(shown=False)
    with style.styled():
        ax = figure.add_subplot()
    viz.against_bound(sim.sweep(thresholds, {"delta": [0.25, 0.5, 1, 2]}, 100, SEED), ax)
    style.save(figure, folder / "bound.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
