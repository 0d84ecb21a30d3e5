"""Theorem 3.3: with no bound on the dimension, two queries per unit of time bound no error."""

import sim
from sim.experiments import Bounded, against_bounds


def experiment(sizes=(2, 4, 6, 8, 10), replicates=200, seed=1):
    schedules = {"periodic": sim.schedules.Periodic(0.5), "uniform": sim.schedules.Uniform(1.0)}
    cases = {}
    for name, schedule in schedules.items():
        for n in sizes:
            walk = sim.streams.TreeWalk(cells=16 * n, horizon=4 * n)
            scenario = sim.Scenario(walk, sim.learners.SOA(walk.concepts), schedule)
            bound = sim.streams.coin_cell_bound(walk.horizon, walk.cells, queries=8 * n)
            cases[f"{name}, n={n}"] = Bounded(scenario, at_least=bound)
    summary = (
        "For each n the adversary walks 16n levels down a mistake tree of thresholds in time 4n. "
        "Any learner with 8n queries is wrong for n or more, and periodic SOA meets that exactly."
    )
    shown = [f"{name}, n={min(sizes)}" for name in schedules]
    found = against_bounds(summary, cases, replicates, seed, shown=shown)
    table = found.table

    def draw(figure):
        ax = figure.add_subplot(
            xlabel="n, for a tree 16n levels deep", ylabel="time wrong in [0, 4n)"
        )
        for name in schedules:
            rows = table[table["case"].str.startswith(name)]
            spread = rows["error"] - rows["low"], rows["high"] - rows["error"]
            ax.errorbar(sizes, rows["error"], spread, marker="o", label=f"SOA, {name} queries")
        ax.plot(sizes, rows["at_least"], "k--", zorder=3, label="lower bound for any learner: n")
        ax.set(title="A deeper tree forces any error you name", xlim=0, ylim=0)
        ax.legend()

    caption = "Each cell has a new instance and a coin for its label, so learning never helps."
    return sim.Findings(summary, table, draw, found.example, caption)


if __name__ == "__main__":
    sim.main(experiment)
