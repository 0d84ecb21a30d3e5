"""A few outliers drag maximum likelihood far; they move selection by about their share.

The data are normal, but for a share that lies far to the right. Every hypothesis is normal.
"""

import numpy as np
import pandas as pd

import sim
from sim.selection import instance, select


def experiment(
    methods=("auto", "abs3", "abs4", "scheffe", "max-likelihood"),
    outliers=(0.0, 0.01, 0.02, 0.05, 0.1, 0.2),
    library=400,
    samples=5000,
    replicates=20,
    seed=1,
):
    rng, rows = np.random.default_rng(seed), []
    for _ in range(replicates):
        clean = instance("gaussian", library, samples, rng)
        distances = clean.distances()
        for share in outliers:
            source = (1 - share) * clean.truth
            source[-5] += share
            counts = rng.multinomial(samples, source)
            for method in methods:
                chosen = select(clean.hypotheses, counts=counts, method=method, seed=rng)
                rows.append((share, method, distances[chosen.index]))
            to_sample = np.abs(clean.hypotheses - counts / samples).sum(axis=1)
            rows.append((share, "nearest to the sample", distances[to_sample.argmin()]))
            rows.append((share, "nearest hypothesis", distances.min()))
    runs = pd.DataFrame(rows, columns=["outliers", "method", "distance"])
    table = runs.pivot_table("distance", "outliers", "method", "median", sort=False)

    def draw(figure):
        ax = figure.add_subplot()
        for number, method in enumerate(methods):
            ax.plot(100 * table.index, table[method], marker="osD^v"[number % 5], label=method)
        ax.plot(
            100 * table.index, table["nearest to the sample"], "k--", label="nearest to the sample"
        )
        ax.plot(100 * table.index, table["nearest hypothesis"], "k:", label="nearest hypothesis")
        ax.set(
            title="How far outliers drag the choice",
            xlabel="outliers (% of the samples)",
            ylabel="distance from the clean source (median)",
            ylim=0,
        )
        ax.legend()

    worst = table.loc[max(outliers)]
    reached = ", ".join(f"{method} {worst[method]:.2g}" for method in table.columns)
    summary = f"Median distance from the clean source with {max(outliers):.0%} outliers: {reached}."
    return sim.Findings(summary, table.reset_index(), draw)


if __name__ == "__main__":
    sim.main(experiment)
