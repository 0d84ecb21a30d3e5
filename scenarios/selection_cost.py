"""What hypothesis selection costs: how each method grows, and where it overtakes all pairs.

The first problems are distributions. The planted ones are built to be hard: a hypothesis's high
score shows only to 3 witnesses, or to the square root of n. There the paper's constants are those
of epsilon = delta = 0.9, or its sampling tests would not start below half a million hypotheses.
The whole experiment takes most of a minute.
"""

import itertools
import math
from contextlib import suppress

import numpy as np
import pandas as pd

import sim
from sim.selection import METHODS, Planted, instance, samples_needed, select

PAPER = {
    "paper: Algorithms 1, 2": {"method": "abs3", "constants": "paper", "test": "simple"},
    "paper: Algorithms 1, 3": {"method": "abs3", "constants": "paper", "test": "amortised"},
    "paper: Algorithms 4 to 6": {"method": "abs4", "constants": "paper"},
}
VARIANTS = {name: {"method": name} for name in METHODS} | PAPER
FIXED_COST = ("mde", "scheffe", "min-loss-weight", "elimination")  # the same on every problem
WITNESSES = {"planted-3": lambda n: 3, "planted-sqrt": math.isqrt}


def on_distributions(family, sizes, paper_up_to, replicates, aims):
    """Yield each run's method and size, its operations, and those of comparing all pairs."""
    for n, replicate in itertools.product(sizes, range(replicates)):
        samples = samples_needed(n, aims["epsilon"], aims["delta"], "abs4")
        rows, _, counts = instance(family, n, samples, aims["seed"])
        for name in VARIANTS if n <= paper_up_to else METHODS:
            if replicate and name in FIXED_COST:
                continue
            chosen = select(rows, counts=counts, **aims, **VARIANTS[name])
            # Every method tallies the same sample, which would hide the differences.
            yield name, n, chosen.operations - samples, math.comb(n, 2) * rows.shape[1]


def on_planted(family, sizes, most_queries, aims):
    """The same, with each method going on to larger sizes until one run passes the limit."""
    problems = [Planted(n, WITNESSES[family](n), aims["seed"]) for n in sizes]
    for name in ("auto", "abs3", "abs4", *PAPER):
        loose = {"epsilon": 0.9, "delta": 0.9} if name in PAPER else {}
        with suppress(sim.InputError):  # refused as too large to finish
            for n, problem in zip(sizes, problems, strict=True):
                queries = select(problem, **aims | loose, **VARIANTS[name]).pair_queries
                yield name, n, queries, math.comb(n, 2)
                if queries > most_queries:
                    break


def growth(line, all_pairs):
    """Fit a power of n to the last three sizes, and find the size from which all pairs lose."""
    line = line.dropna()
    last, dearer = line.iloc[-3:], line.index[line >= all_pairs[line.index]]
    cheaper = line.index[line.index > max(dearer, default=0)]
    power = np.polyfit(np.log(last.index), np.log(last), 1)[0] if len(last) > 1 else np.nan
    return round(power, 2), f"{cheaper[0]:,}" if len(cheaper) else "not reached"


def draw_family(ax, costs, all_pairs):
    for name, line in costs.iterrows():
        number = list(VARIANTS).index(name)
        dashes = "--" if name in PAPER else "-" if number < 4 else ":"
        marker = "osD^v<>x+osD"[number]
        ax.loglog(line.dropna(), f"C{number}{marker}{dashes}", label=name)
    n, bottom = all_pairs.index.to_numpy(), costs.iloc[:, 0].min() / 3
    guides = [
        ("all pairs", all_pairs.to_numpy(), (-45, 8)),
        ("slope 1", bottom * n / n[0], (8, -8)),
    ]
    for text, guide, offset in guides:
        ax.plot(n, guide, color="grey", linewidth=0.8, zorder=0)
        ax.annotate(text, (n[-2:][0], guide[-2:][0]), offset, textcoords="offset points", c="grey")
    ax.set(xlabel="hypotheses", ylabel="operations after the tally")
    ax.minorticks_off()


def experiment(
    families=("dirichlet-off", "half-uniform-flat", *WITNESSES),
    sizes=(32, 128, 512, 2048),
    paper_up_to=512,
    epsilon=0.1,
    delta=0.1,
    replicates=3,
    seed=1,
    planted_sizes=tuple(4**k for k in range(4, 11)),
    most_queries=3e7,
):
    """A planted problem is run once at each size, and the others give a median."""
    aims, rows = {"epsilon": epsilon, "delta": delta, "seed": np.random.default_rng(seed)}, []
    for family in families:
        if family in WITNESSES:
            runs = on_planted(family, planted_sizes, most_queries, aims)
        else:
            runs = on_distributions(family, sizes, paper_up_to, replicates, aims)
        rows += [(family, *run) for run in runs]
    runs = pd.DataFrame(rows, columns=["family", "method", "n", "operations", "all_pairs"])
    costs = runs.pivot_table("operations", ["family", "method"], "n", "median", sort=False)
    costs, all_pairs = costs.sort_index(axis=1), runs.groupby(["family", "n"])["all_pairs"].first()

    def draw(figure):
        height = math.ceil(len(families) / 2)
        figure.set_size_inches(11, 4 * height)
        legend = {}
        for place, family in enumerate(families, start=1):
            ax = figure.add_subplot(height, min(2, len(families)), place, title=family)
            draw_family(ax, costs.loc[family].dropna(axis=1, how="all"), all_pairs[family])
            legend |= {
                name: line for line, name in zip(*ax.get_legend_handles_labels(), strict=True)
            }
        figure.legend(legend.values(), legend, loc="outside right center", handlelength=4)

    table = costs.index.to_frame(index=False)
    table[["power", "under all pairs from"]] = [
        growth(line, all_pairs[family]) for (family, _), line in costs.iterrows()
    ]
    table["largest n"] = [line.last_valid_index() for _, line in costs.iterrows()]
    table["operations there"] = [round(line.dropna().iloc[-1]) for _, line in costs.iterrows()]
    summary = (
        "A power of 1 is linear growth, and all pairs have 2. The numbered algorithms use the "
        "paper's constants; abs3 and abs4 take shortcuts, and mostly stop on a certificate.\n"
        "Knockout and maximum likelihood are cheap but promise no constant factor. Elimination "
        "is not charged for sorting all pairs, which needs no sample."
    )
    return sim.Findings(summary, table, draw)


if __name__ == "__main__":
    sim.main(experiment)
