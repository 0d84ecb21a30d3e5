"""Discrete patterns: the mistakes that each query saves, for the optimal learner and BP-SOA."""

import pandas as pd

import sim
from sim.experiments.paper import worst_case, worst_pattern
from sim.patterns import PatternClass


def experiment(size=12, rounds=20, instances=1, queries=5, time_limit=60.0, seed=1):
    patterns = PatternClass.random(size, rounds, instances, seed)
    learners = {"optimal learner": sim.learners.OptimalPatternLearner, "BP-SOA": sim.learners.BPSOA}
    budgets = range(queries + 1)
    table = pd.DataFrame({"queries": budgets})
    for name, learner in learners.items():
        table[name] = [worst_case(learner(patterns, q, time_limit), patterns) for q in budgets]
    table["M_Q"] = [patterns.optimal_mistakes(q) for q in budgets]
    table["QLD"] = [patterns.qld(q) for q in budgets]

    def draw(figure):
        ax = figure.add_subplot()
        ax.plot(budgets, table["M_Q"], "C0-", label="$M_Q$, the true optimum")
        ax.plot(budgets, table["optimal learner"], "C0o", ms=8, label="optimal learner, played")
        ax.plot(budgets, table["QLD"], "C1--", label="QLD, the paper's bound")
        ax.plot(budgets, table["BP-SOA"], "C1x", ms=8, mew=2, label="BP-SOA, played")
        ax.set_title(f"Worst case over {len(patterns)} random patterns of {rounds} rounds")
        ax.set(xlabel="queries allowed", ylabel="mistakes", ylim=(0, None))
        ax.locator_params(integer=True)
        figure.legend(loc="outside lower center", ncols=2)

    summary = (
        "Each learner played every pattern, and its worst count is shown. Of "
        f"{len(table)} budgets, the optimal learner meets M_Q on "
        f"{sum(table['optimal learner'] == table['M_Q'])}, and BP-SOA stays within the QLD on "
        f"{sum(table['BP-SOA'] <= table['QLD'])}. With no query, both bounds are the blind "
        "dimension (Lemma B.2)."
    )

    def example():
        played = {name: learner(patterns, 1, time_limit) for name, learner in learners.items()}
        return worst_pattern(played, patterns)

    caption = "With one query: the pattern on which the optimal learner does worst."
    return sim.Findings(summary, table, draw, example, caption)


if __name__ == "__main__":
    sim.main(experiment)
