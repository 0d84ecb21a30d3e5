"""A live translator learns a client's jargon from paid, slow requests. How often should it ask?"""

import itertools

import pandas as pd

import sim

# Each term has two French renderings, and the client always wants the second.
TERMS = {
    "bank": ("banque", "rive"),
    "bar": ("bar", "barre"),
    "field": ("champ", "domaine"),
    "file": ("fichier", "lime"),
    "plant": ("plante", "usine"),
    "spring": ("printemps", "ressort"),
}
GLOSSARIES = sim.concepts.Table(itertools.product(*TERMS.values()), instances=TERMS)


def scenario(every=30.0, round_trip=20.0, meeting=3600.0):
    """Times are in seconds. The talk moves to another term about every five."""
    wanted = [second for _, second in TERMS.values()]
    return sim.Scenario(
        sim.streams.Markov(wanted, dwell=5, instances=list(TERMS)),
        sim.learners.SOA(GLOSSARIES),
        sim.schedules.Poisson(1 / every),
        label_delay=round_trip,
        horizon=meeting,
        unit="s",
    )


def experiment(
    gaps=(5.0, 10.0, 20.0, 40.0, 80.0, 160.0),
    request_price=0.05,
    wrong_minute_price=2.0,
    round_trip=20.0,
    meeting=3600.0,
    replicates=100,
    seed=1,
):
    studies = [scenario(gap, round_trip, meeting).replicate(replicates, seed) for gap in gaps]
    table = pd.DataFrame({"seconds_between_requests": gaps})
    table["requests"] = [study.estimate("query_count").mean for study in studies]
    table[["seconds_wrong", "low", "high"]] = [study.estimate("error") for study in studies]
    table["at_most"] = [GLOSSARIES.littlestone() * (gap + round_trip) for gap in gaps]
    fees = request_price * table["requests"]
    table["cost"] = fees + wrong_minute_price * table["seconds_wrong"] / 60
    best = table.loc[table["cost"].idxmin()]

    never = wrong_minute_price * meeting / 60  # every first rendering is the wrong one

    def draw(figure):
        figure.set_size_inches(9, 4)
        wrong, cost = figure.subplots(1, 2, sharex=True)
        wrong.plot(gaps, table["at_most"], "k--", label="dimension x (gap + round trip)")
        wrong.plot(gaps, table["seconds_wrong"], "o-", label="measured")
        wrong.set(title="Bounded, however long the meeting", ylabel="seconds mistranslated")
        cost.plot(gaps, table["cost"], "o-", label="total")
        cost.plot(gaps, fees, ":", label="requests alone")
        cost.axhline(never, color="grey", linestyle="-.", label="never asking")
        cost.set(title="The meeting's cost", ylabel="cost")
        for ax in wrong, cost:
            ax.set(xlabel="mean seconds between requests", xscale="log", ylim=0)
            ax.set_xticks(gaps, [f"{gap:g}" for gap in gaps])
            ax.legend()

    summary = (
        f"The cheapest of these is a request every {best['seconds_between_requests']:g} s, at "
        f"{best['cost']:.3g} against {never:.3g} for never asking. The "
        "translator hears every word, so once it has the glossary it is never wrong again."
    )

    def example():
        gap = best["seconds_between_requests"]
        learning = len(TERMS) * (2 * gap + round_trip)  # well past the mean time to learn them all
        return scenario(gap, round_trip, min(meeting, learning)).run(seed)

    caption = "An answer settles its term for good, one round trip after the request."
    return sim.Findings(summary, table, draw, example, caption)


if __name__ == "__main__":
    sim.main(experiment)
