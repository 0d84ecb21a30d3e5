"""Selection inside a live system: time wrong against library size, processor speed and window.

In each regime, every cue has a usual label. A larger library holds a nearer match for a regime but
takes longer to search. A longer window chooses better but follows a change of regime later.
"""

import numpy as np
import pandas as pd

import sim
from sim.learners import HoldLast, Selecting
from sim.learners.majority import Majority

CUES, LABELS, HOUR = 4, 3, 3600


def regimes(count, rng):
    """Return joint distributions in which each cue shows its usual label 90% of the time."""
    usual = np.eye(LABELS)[rng.integers(LABELS, size=(count, CUES))]
    return np.where(usual, 0.9, 0.1 / (LABELS - 1)) / CUES


def drifting(hours, rng):
    """Return a stream with a sighting every 5 minutes and a new regime about every 12 hours."""
    regime = np.cumsum(rng.random(12 * hours) < 1 / 144)
    joint = regimes(regime[-1] + 1, rng).reshape(-1, CUES * LABELS)
    x, y = np.divmod(rng.multinomial(1, joint[regime]).argmax(axis=1), LABELS)
    return sim.Stream(300 * np.arange(len(x)), x, y, horizon=hours * HOUR)


def play(stream, seed, learner, speed):
    schedule, cost = sim.schedules.Poisson(1 / 600), sim.costs.PerOperation(1 / speed)
    return sim.Scenario(stream, learner, schedule, cost=cost, unit="s").run(seed)


def best_in_hindsight(stream, candidates):
    """Return the hours wrong of the one candidate that would have done best throughout."""
    right = candidates.argmax(axis=2)[:, stream.x] == stream.y
    return (1 - right.mean(axis=1).max()) * stream.horizon / HOUR


def experiment(
    methods=("auto", "abs3", "abs4", "mde", "scheffe", "min-loss-weight", "max-likelihood"),
    libraries=(4, 16, 64, 256),
    speeds=(1, 10, 100, 1000),
    windows=(0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0),
    library=128,
    speed=10,
    window=4.0,
    hours=72,
    replicates=3,
    seed=1,
):
    """Speeds are in operations a second, and windows in hours."""
    rng, rows = np.random.default_rng(seed), []
    usual = {"library": library, "speed": speed, "window": window}
    varied = {"library": libraries, "speed": speeds, "window": windows}
    settings = [(name, value) for name in varied for value in varied[name]]
    for _ in range(replicates):
        stream, pool = drifting(hours, rng), regimes(max(library, *libraries), rng)
        queries = int(rng.integers(2**32))  # every learner is given the same snapshots
        for name, value in settings:
            size, rate, length = (usual | {name: value}).values()
            learners = {
                method: Selecting(pool[:size], length * HOUR, "1h", method, initial=0)
                for method in (methods[:1] if name == "window" else methods)
            } | {"majority": Majority(length * HOUR), "hold-last": HoldLast(initial=0)}
            wrong = {
                arm: play(stream, queries, learners[arm], rate).error / HOUR for arm in learners
            }
            wrong["best in hindsight"] = best_in_hindsight(stream, pool[:size])
            rows.append({"varied": name, "value": value, **wrong})
    table = pd.DataFrame(rows).groupby(["varied", "value"], sort=False).mean()

    def draw(figure):
        figure.set_size_inches(10.5, 4.4)
        titles = "candidates in the library", "operations a second", "window (hours)"
        axes = figure.subplots(1, 3, sharey=True)
        for ax, name, title in zip(axes, varied, titles, strict=True):
            part = table.loc[name]
            for number, method in enumerate(methods):
                ax.semilogx(part[method], marker="osD^v<>"[number % 7], label=method)
            ax.plot(part["majority"], "k:", label="each cue's majority in the window")
            ax.plot(part["hold-last"], "k-.", label="hold-last")
            ax.plot(part["best in hindsight"], "k--", label="best single candidate in hindsight")
            ax.set_xticks(part.index, [f"{value:g}" for value in part.index])
            ax.set(xlabel=title)
            ax.minorticks_off()
        axes[0].set(ylabel=f"hours wrong out of {hours} (mean of {replicates})", ylim=0)
        figure.suptitle("What selection costs in time spent wrong")
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)

    by_window, majority = table.loc["window"][methods[0]], table.loc["window"]["majority"]
    summary = (
        f"Mean hours wrong out of {hours}. Unless varied: {library} candidates, {speed:g} "
        f"operations a second, a window of {window:g} h."
        f"\nOf the windows tried, the best for {methods[0]} is {by_window.idxmin():g} h, with "
        f"{by_window.min():.3g} h wrong; for majority, which needs no library, it is "
        f"{majority.idxmin():g} h, with {majority.min():.3g} h."
    )

    def example():
        arms = {
            m: Selecting(pool[:library], window * HOUR, "1h", m, initial=0) for m in methods[::3]
        }
        arms["majority"] = Majority(window * HOUR)
        return sim.Comparison({name: play(stream, queries, arms[name], speed) for name in arms})

    caption = "While a selection computes, the old choice stays live."
    return sim.Findings(summary, table.reset_index(), draw, example, caption)


if __name__ == "__main__":
    sim.main(experiment)
