"""What hypothesis selection costs: operations against the number of hypotheses, by method."""

import numpy as np
import pandas as pd

import sim
from sim.selection import METHODS, instance, samples_needed, select

PAPER = {
    "paper: Algorithms 1, 2": {"method": "abs3", "constants": "paper", "test": "simple"},
    "paper: Algorithms 1, 3": {"method": "abs3", "constants": "paper", "test": "amortised"},
    "paper: Algorithms 4 to 6": {"method": "abs4", "constants": "paper"},
}


def experiment(
    families=("dirichlet-off", "half-uniform-flat"),
    sizes=(32, 128, 512, 2048),
    paper_up_to=512,
    epsilon=0.1,
    delta=0.1,
    replicates=3,
    seed=1,
):
    rng, rows = np.random.default_rng(seed), []
    for family in families:
        for n in sizes:
            variants = {name: {"method": name} for name in METHODS} | (
                PAPER if n <= paper_up_to else {}
            )
            for _ in range(replicates):
                problem = instance(family, n, samples_needed(n, epsilon, delta, "abs4"), rng)
                aims = {"counts": problem.counts, "epsilon": epsilon, "delta": delta, "seed": rng}
                for name, settings in variants.items():
                    chosen = select(problem.hypotheses, **aims, **settings)
                    # Every method tallies the same sample, which would hide the differences.
                    rows.append((family, name, n, chosen.operations - chosen.sample_size))
    runs = pd.DataFrame(rows, columns=["family", "method", "n", "operations"])
    costs = runs.pivot_table("operations", ["family", "method"], "n", "median", sort=False)

    def draw(figure):
        figure.set_size_inches(3 + 3.6 * len(families), 4.8)
        axes = figure.subplots(1, len(families), sharey=True, squeeze=False)[0]
        for ax, family in zip(axes, families, strict=True):
            for number, (name, line) in enumerate(costs.loc[family].iterrows()):
                dashes = "--" if name in PAPER else "-" if number < 4 else ":"
                ax.loglog(line, linestyle=dashes, marker="osD^v<>x+osD"[number], label=name)
            ax.set(title=family, xlabel="hypotheses")
            ax.set_xticks(sizes, [f"{n:,}" for n in sizes])
            ax.minorticks_off()
        axes[0].set_ylabel("operations after the tally (median)")
        legend = axes[0].get_legend_handles_labels()
        figure.legend(*legend, loc="outside right center", handlelength=4)

    n = max((size for size in sizes if size <= paper_up_to), default=max(sizes))
    ratios = costs[n].unstack("method")
    ratios = ratios.div(ratios["mde"], axis=0).map(lambda r: f"{float(f'{r:.3g}'):,g}")
    lines = [
        f"  {name.removeprefix('paper: ')}: {' and '.join(ratios.loc[list(families), name])}."
        for name in ("auto", "abs3", "abs4", *PAPER)
        if name in ratios
    ]
    summary = "\n".join(
        [
            f"Cost at n = {n:,} as a multiple of comparing all pairs, on {' and '.join(families)}:",
            *lines,
            "The numbered algorithms use the paper's constants. auto seeks the exact "
            "minimum-distance estimate, while abs3 and abs4 stop once they are within epsilon.",
            "Knockout and maximum likelihood are cheap but promise no constant factor. Elimination "
            "is not charged for sorting all pairs, which needs no sample.",
        ]
    )
    table = costs.round().astype("Int64").rename(columns=lambda n: f"n={n}")
    return sim.Findings(summary, table.reset_index(), draw)


if __name__ == "__main__":
    sim.main(experiment)
