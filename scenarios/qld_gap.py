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


def on_worst_pattern(text, queries):
    """Play both learners on the pattern where BP-SOA makes the most mistakes."""
    patterns = sim.patterns.PatternClass(text.split())
    return paper.worst_pattern(
        {
            "BP-SOA": sim.learners.BPSOA(patterns, queries),
            "optimal learner": sim.learners.OptimalPatternLearner(patterns, queries),
        },
        patterns,
    )


def experiment(patterns="", queries=1):
    """``patterns`` adds a class of your own, such as ``"000 011 101"``, with ``queries``."""
    classes = CLASSES | ({patterns: queries} if patterns else {})
    table = pd.DataFrame([measure(text, q) for text, q in classes.items()])

    def draw(figure):
        ax = figure.add_subplot()
        # A row for each class: bars for the two bounds, and on each bar the learner that claims it.
        for shift, colour, bound, meaning, learner, played in (
            (-0.2, "C0", "M_Q", "$M_Q$, the true optimum", "optimal learner", "optimal"),
            (0.2, "C1", "QLD", "QLD, the paper's bound", "BP-SOA", "BP-SOA"),
        ):
            rows = table.index + shift
            ax.barh(rows, table[bound], 0.36, color=colour, alpha=0.4, label=meaning)
            ax.plot(table[played], rows, "o", color=colour, ms=7, label=f"{learner}, played")
        names = [f"{textwrap.fill(text, 20, max_lines=2)}\nQ = {q}" for text, q in classes.items()]
        ax.set_yticks(table.index, names, parse_math=False)
        ax.set(title="The QLD is not the optimum", xlabel="mistakes in the worst case")
        ax.locator_params("x", integer=True)
        ax.invert_yaxis()
        ax.grid(False, axis="y")
        figure.legend(loc="outside lower center", ncols=2)

    summary = (
        f"The QLD is below M_Q on {sum(table['QLD'] < table['M_Q'])} of these {len(table)} classes "
        f"and above it on {sum(table['QLD'] > table['M_Q'])}. Played on every pattern, BP-SOA "
        f"does worse than the optimal learner on {sum(table['BP-SOA'] > table['optimal'])}."
    )
    last = list(classes.items())[-1]
    caption = f"The pattern of the class {last[0]} on which BP-SOA does worst."
    return sim.Findings(summary, table, draw, lambda: on_worst_pattern(*last), caption)


if __name__ == "__main__":
    sim.main(experiment)
