"""Theorem 1.3 equates the optimum M_Q with the QLD: small classes where it misses either way."""

import textwrap

import pandas as pd

import sim

CLASSES = {
    "a/0 b/1": 1,
    "00000 01011 10101": 1,
    "aaaa/0000 abaa/0010 baba/0100 baaa/0101": 2,
    "00111 01000 01010 10100 11011": 1,
    "00100 01011 10011": 1,
}


def measure(text, queries):
    patterns = sim.patterns.PatternClass(text.split())
    streams = [sim.Stream.discrete(*zip(*pattern, strict=True)) for pattern in patterns.patterns]
    row = {"class": text, "queries": queries}
    for name, kind in (
        ("optimal", sim.learners.OptimalPatternLearner),
        ("BP-SOA", sim.learners.BPSOA),
    ):
        runs = (sim.Scenario(s, kind(patterns, queries), setting="blind").run() for s in streams)
        row[name] = int(max(run.error for run in runs))
    return row | {"M_Q": patterns.optimal_mistakes(queries), "QLD": patterns.qld(queries)}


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
