"""Theorem 1.3 equates the optimum M_Q with the QLD: small classes where it misses either way."""

import textwrap

import pandas as pd

import sim
from sim.experiments import paper

CLASSES = paper.QLD_TOO_LOW | paper.QLD_TOO_HIGH | paper.BP_SOA_LOSES


def measure(text, queries):
    patterns = sim.patterns.PatternClass(text.split())
    return {
        "class": text,
        "queries": queries,
        "optimal": paper.worst_case(
            sim.learners.OptimalPatternLearner(patterns, queries), patterns
        ),
        "BP-SOA": paper.worst_case(sim.learners.BPSOA(patterns, queries), patterns),
        "M_Q": patterns.optimal_mistakes(queries),
        "QLD": patterns.qld(queries),
    }


def experiment(patterns="", queries=1):
    """``patterns`` adds a class of your own, such as ``"000 011 101"``, with ``queries``."""
    classes = CLASSES | ({patterns: queries} if patterns else {})
    table = pd.DataFrame([measure(text, q) for text, q in classes.items()])

    def draw(figure):
        ax = figure.add_subplot()
        upper, lower = table.index - 0.15, table.index + 0.15
        ax.plot(table["M_Q"], upper, "C0|", ms=16, mew=2, label="$M_Q$, the true optimum")
        ax.plot(table["optimal"], upper, "C0o", ms=7, label="optimal learner, played")
        ax.plot(table["QLD"], lower, "C1|", ms=16, mew=2, label="QLD, the paper's bound")
        ax.plot(table["BP-SOA"], lower, "C1x", ms=7, mew=2, label="BP-SOA, played")
        names = [f"{textwrap.fill(text, 20, max_lines=2)}\nQ = {q}" for text, q in classes.items()]
        ax.set_yticks(table.index, names, parse_math=False)
        ax.set(title="The QLD is not the optimum", xlabel="mistakes in the worst case")
        ax.locator_params("x", integer=True)
        ax.invert_yaxis()
        figure.legend(loc="outside lower center", ncols=2)

    summary = (
        f"The QLD is below M_Q on {sum(table['QLD'] < table['M_Q'])} of these {len(table)} classes "
        f"and above it on {sum(table['QLD'] > table['M_Q'])}. Played on every pattern, BP-SOA "
        f"does worse than the optimal learner on {sum(table['BP-SOA'] > table['optimal'])}."
    )
    return sim.Findings(summary, table, draw)


if __name__ == "__main__":
    sim.main(experiment)
