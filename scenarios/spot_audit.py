"""Audit a simulated model by spot checks, beside the engine's exact time wrong."""

from datetime import datetime

import numpy as np
import pandas as pd

import sim
from sim.units import duration

NIGHT, DAY = [[0, 0.02], [2, 0]], [[0, 0.6], [0.3, 0]]
RATES = np.array([NIGHT] * 4 + [DAY] * 5 + [NIGHT] * 3) / 3600


def scenario(look_every="4h", span="60d"):
    """A room is in use mostly by day, and its model holds the last label that it was given."""
    return sim.Scenario(
        sim.streams.DailyMarkov(["empty", "in use"], RATES, origin=datetime(2025, 1, 6)),
        sim.learners.HoldLast(initial="empty"),
        sim.schedules.Periodic(look_every),
        horizon=span,
    )


def spot_checks(run, gap, rng):
    """Look up the truth and the prediction at stratified times, which the model never sees."""
    blocks = sim.schedules.Stratified(gap).times(rng, int(run.horizon / gap) + 1)
    times = next(blocks)
    times = times[times < run.horizon]
    pieces = run.pieces.iloc[run.pieces["start"].searchsorted(times, "right") - 1]
    return sim.Snapshots(times, pieces["truth"], pieces["prediction"], origin=run.origin)


def experiment(check_every="6h", look_every="4h", span="60d", audits=20, seed=1):
    run = scenario(look_every, span).run(seed)
    gap, rng = duration(check_every, "check_every", positive=True), np.random.default_rng(seed)
    checks = [spot_checks(run, gap, rng) for _ in range(max(audits, 1))]
    once = [sim.audit(each, design="stratified") for each in checks]
    history = sim.audit(checks[0], design="stratified", every=gap, running=True).history
    table = pd.DataFrame([(a.checks, a.error_rate, *a.interval) for a in once])
    table.columns = "checks", "estimate", "low", "high"
    table["exact"] = run.error_rate
    table["covered"] = (table["low"] <= table["exact"]) & (table["exact"] <= table["high"])

    def draw(figure):
        figure.set_size_inches(9, 4)
        first, all_of_them = figure.subplots(1, 2, sharey=True)
        days = history["time"] / 86400
        exact = run.cumulative_error(history["time"]) / history["time"]
        band = 100 * history["low"], 100 * history["high"]
        first.fill_between(days, *band, alpha=0.2, lw=0, label="running bound")
        first.plot(days, 100 * history["error_rate"], label="checks mistaken")
        first.plot(days, 100 * exact, "k--", label="exact")
        first.set(title="One audit, read all the time", xlabel="days", ylabel="time wrong (%)")
        first.set_ylim(0, min(100, 200 * table["high"].max()))
        all_of_them.vlines(table.index + 1, 100 * table["low"], 100 * table["high"])
        all_of_them.plot(table.index + 1, 100 * table["estimate"], "o", label="95% interval")
        all_of_them.axhline(100 * run.error_rate, color="k", ls="--", label="exact")
        all_of_them.set(title="Separate audits, read at the end", xlabel="audit")
        all_of_them.locator_params("x", integer=True)
        first.legend()
        all_of_them.legend()

    summary = (
        f"The model was wrong {run.error_rate:.1%} of the time. Of {len(table)} audits with "
        f"{once[0].checks} checks, {table['covered'].sum()} have that in their interval."
    )
    caption = "The first week of the model that is audited. The audit's own checks are not drawn."
    return sim.Findings(summary, table, draw, lambda: scenario(look_every, "7d").run(seed), caption)


if __name__ == "__main__":
    sim.main(experiment)
