import numpy as np
import pytest

import sim
from sim.schedules.neediest import FittedNeed, LearnedNeed
from sim.sharing import optimal_gaps
from sim.wall_clock import WallClock

HOUR, DAY = 3600.0, 86400.0
CHANGES = np.arange(1.0, 6)
RULES = [getattr(sim.sharing, name) for name in sim.sharing.__all__]


def freshness(rates):
    return np.mean([f and f / c * -np.expm1(-c / f) for f, c in zip(rates, CHANGES, strict=True)])


def fleet(seed, days=28):
    """Eight devices that are on for an hour now and then, some ten times as often as others."""
    rng = np.random.default_rng(seed)
    chains = (sim.streams.Markov(["off", "on"], [off * HOUR, HOUR]) for off in [4, 40] * 4)
    chunks = (chain.chunks(rng) for chain in chains)
    streams = (next(each).followed_by([next(each)]).until(days * DAY) for each in chunks)
    return sim.Fleet(dict(zip("abcdefgh", streams, strict=True)))


def make(rule, history, every, **options):
    return rule(every, **options) if rule is sim.sharing.Equal else rule(history, every, **options)


def test_the_published_rates_for_five_pages():
    best = 1 / optimal_gaps(np.ones(5), CHANGES, 1)
    assert best == pytest.approx([1.1499, 1.3584, 1.3538, 1.1379, 0], abs=1e-4)
    assert freshness(best) == pytest.approx(0.373889, abs=1e-6)
    pages = {
        c: sim.Stream(np.arange(c * 999 + 1), None, np.arange(c * 999 + 1) % 2, 9e3)
        for c in CHANGES
    }
    for rule, wanted in (sim.sharing.Equal, 0.365053), (sim.sharing.Proportional, 0.316738):
        gaps = make(rule, sim.Fleet(pages), 1).gaps(list(pages))
        assert freshness(1 / gaps) == pytest.approx(wanted, abs=1e-4)


def test_neediest_given_the_rates_is_as_fresh_as_the_best_periodic_looks():
    rates = CHANGES.repeat(100)

    class Known(LearnedNeed):
        def rates(self, now):
            return rates, 0 * rates

    class Told(sim.sharing.Neediest):
        def _model(self, names):
            return Known(len(names), 1)

    pages = sim.Fleet(dict.fromkeys(range(500), sim.Stream([0], None, ["a"], 30)))
    run = sim.Scenario(pages, sim.learners.HoldLast(), Told(1)).run(1)
    fresh = 0
    for rate, page in zip(rates, run.runs.values(), strict=True):
        seen = page.recording.queries["time"]
        ages = np.array([seen, np.append(seen[1:], 30)]).clip(10) - seen
        fresh += -np.diff(np.exp(-rate * ages.clip(0)), axis=0).sum() / rate
    assert fresh / 500 / 20 == pytest.approx(0.3738, abs=0.002)


@pytest.mark.parametrize("hours", [None, "Mon-Fri 08:00-20:00"])
def test_every_rule_keeps_its_budget_and_hours_and_the_informed_ones_win(hours):
    history, later, errors = fleet(1), fleet(2, 21), {}
    opening = sim.hours.Hours(hours or "24/7")
    for rule in RULES:
        schedule = make(rule, history, "1h", hours=hours)
        run = sim.Scenario(later, sim.learners.HoldLast("off"), schedule).run(1)
        assert run.query_count == pytest.approx(8 * opening.worked(21 * DAY) / HOUR, rel=0.06)
        assert opening.is_open(run.queries["time"].to_numpy()).all()
        errors[rule.__name__] = run.error_rate
    if not hours:
        assert max(errors["Calendar"], errors["Neediest"]) < errors["Optimal"] < errors["Equal"]


@pytest.mark.parametrize("rule", RULES)
def test_a_stream_with_no_history_is_still_looked_at(rule):
    history = dict(fleet(1, 14)) | {"a": sim.Stream([0], None, [None], 14 * DAY)}
    del history["b"]
    schedule = make(rule, sim.Fleet(history), "2h")
    runs = sim.Scenario(fleet(2, 7), sim.learners.HoldLast(), schedule).run(1).runs
    assert min(runs["a"].query_count, runs["b"].query_count) > 7 * 12 / 2


def test_neediest_takes_turns_at_first_and_passes_over_those_that_wait():
    still = sim.Fleet({name: sim.Stream([0], None, ["x"], 12) for name in "abc"})
    rule = sim.sharing.Neediest(every=3)
    run = sim.Scenario(still, sim.learners.HoldLast(), rule, label_delay=5).run(1)
    assert run.queries["time"].tolist() == [0.5, 1.5, 2.5, 5.5, 6.5, 7.5, 10.5, 11.5]
    assert "".join(run.queries["stream"]) == "abcabcab"


def test_a_fleets_calendar_has_a_table_for_each_stream_unless_pooled():
    own, pooled = (sim.sharing.Calendar(fleet(1), "1h", pooled=each) for each in (None, True))
    busy, quiet = (own.next_look("off", "2025-01-06", name) for name in "ab")
    assert busy < pooled.next_look("off", "2025-01-06", "a") < quiet
    assert len(own.table) == 8 * len(pooled.table) == 8 * 2 * 672


def test_neediest_returns_to_a_brief_label_that_is_long_out_of_date():
    rates = np.array([[[[0, 0.01], [1, 0]]]]) / HOUR  # label 1 lasts an hour, and 0 a hundred
    need = FittedNeed([0, 1], rates.repeat(672, axis=1), np.zeros(1, int), WallClock(None))
    need.seen(0, 0.0, 1)
    # Label 0 would have been right for all but the first hour and a hundredth of the rest.
    assert need.at(100 * HOUR) / HOUR == pytest.approx([97], abs=0.3)
