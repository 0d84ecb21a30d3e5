"""A blind irrigation system pays for each satellite look at the soil. How often should it look?"""

import numpy as np
import pandas as pd

import sim


def scenario(every=3.0, spell=12.0, processing=0.5, season=180.0):
    """Times are in days. Dry and moist spells last ``spell`` on average."""
    return sim.Scenario(
        sim.streams.Markov(["dry", "moist"], dwell=spell),
        sim.learners.HoldLast(initial="dry"),
        sim.schedules.Periodic(every),
        label_delay=processing,
        horizon=season,
        setting="blind",
        unit="days",
    )


def experiment(
    gaps=(0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 20.0),
    look_price=150.0,
    wrong_day_price=1000.0,
    spell=12.0,
    processing=0.5,
    season=180.0,
    replicates=300,
    seed=1,
):
    studies = [scenario(gap, spell, processing, season).replicate(replicates, seed) for gap in gaps]
    table = pd.DataFrame({"days_between_looks": gaps})
    table["looks"] = [study.estimate("query_count").mean for study in studies]
    table[["days_wrong", "low", "high"]] = [study.estimate("error") for study in studies]
    table["cost"] = look_price * table["looks"] + wrong_day_price * table["days_wrong"]
    best = table.loc[table["cost"].idxmin()]

    never = wrong_day_price * season / 2  # the soil is dry half of the time

    def draw(figure):
        figure.set_size_inches(9, 4)
        wrong, cost = figure.subplots(1, 2, sharex=True)
        # A label of age a is wrong with probability (1 - exp(-2a / spell)) / 2.
        gap = np.geomspace(min(gaps), max(gaps))
        fresh = np.exp(-2 * processing / spell) * -np.expm1(-2 * gap / spell) * spell / (2 * gap)
        wrong.plot(gap, season * (1 - fresh) / 2, "k--", label="long-run theory")
        wrong.plot(gaps, table["days_wrong"], "o", label="measured")
        wrong.set(title="The price of looking seldom", ylabel="days watered wrongly in a season")
        cost.plot(gaps, table["cost"], "o-", label="total")
        cost.plot(gaps, look_price * table["looks"], ":", label="looks alone")
        cost.axhline(never, color="grey", linestyle="-.", label="never looking")
        cost.set(title="The season's cost", ylabel="cost")
        for ax in wrong, cost:
            ax.set(xlabel="days between looks", xscale="log", ylim=0)
            ax.set_xticks(gaps, [f"{gap:g}" for gap in gaps])
            ax.legend(loc="upper left" if ax is wrong else "lower left")

    summary = (
        f"The cheapest of these is a look every {best['days_between_looks']:g} days, at "
        f"{best['cost']:,.0f} against {never:,.0f} for never looking. The system "
        "never sees the soil in between, so each further season costs as much again."
    )

    def example():
        chosen = dict.fromkeys((best["days_between_looks"], max(gaps)))
        arms = {f"every {g:g} days": scenario(g, spell, processing, season) for g in chosen}
        return sim.compare(arms, seed=seed)

    caption = "After each change of the soil, the system is wrong until the next look is processed."
    return sim.Findings(summary, table, draw, example, caption)


if __name__ == "__main__":
    sim.main(experiment)
