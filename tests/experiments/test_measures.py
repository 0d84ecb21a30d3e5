"""Each measure against a count of every second, and the interval over days against a known rate."""

import itertools
import math
import os
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import sim
from sim.learners import HoldLast
from sim.schedules import At, Periodic

DAY = 86400
EVENING = datetime(2025, 1, 14, 20)


def seconds_and_run(seed, labels, **options):
    """Return the truth and hold-last's prediction in each second (NaN for none), and the run."""
    rng, horizon = np.random.default_rng(seed), 2 * DAY
    starts = np.unique(np.append(0, rng.integers(horizon, size=40)))
    y = rng.choice([*labels, *labels, math.nan], len(starts))
    queries = np.unique(rng.integers(horizon, size=30))
    truth, held = y.repeat(np.diff(starts, append=horizon)), np.full(horizon, math.nan)
    for time in queries[~np.isnan(truth[queries])]:
        held[time:] = truth[time]
    stream = sim.Stream(starts, None, y, horizon, origin=EVENING)
    return truth, held, sim.Scenario(stream, HoldLast(), At(queries), **options).run()


def blocks(values):
    """Yield each run of equal values as (value, first, stop)."""
    first = 0
    for value, group in itertools.groupby(values.tolist()):
        yield value, first, (first := first + len(list(group)))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("tolerance", [None, 1])
def test_each_measure_equals_a_count_of_every_second(seed, tolerance):
    loss = "absolute" if tolerance else "zero-one"
    truth, held, run = seconds_and_run(seed, [0.0, 1.0, 2.0], loss=loss)
    scored = ~np.isnan(truth) & ~(np.isnan(held) & bool(tolerance))
    right = abs(truth - held) <= (tolerance or 0)
    wrong = scored & ~right
    stays = [stay for stay in blocks(np.where(scored, truth, -1)) if stay[0] >= 0]
    changes = [(y, right[a:b]) for y, a, b in stays if a and scored[a - 1]]
    stretches = [(a, b) for is_wrong, a, b in blocks(wrong) if is_wrong]
    days = list(itertools.pairwise([0, 4 * 3600, 28 * 3600, 2 * DAY]))
    days = [(a, b) for a, b in days if scored[a:b].any()]
    daily = [wrong[a:b].sum() / scored[a:b].sum() for a, b in days]
    longest = [max([0] + [j - i for i, j in stretches if i < b and j > a]) for a, b in days]
    counted = {
        "time-wrong": wrong.sum() / scored.sum(),
        "recall:1": right[scored & (truth == 1)].mean(),
        "recall": min(right[scored & (truth == y)].mean() for y in range(3)),
        "precision:2": right[scored & (held == 2)].mean(),
        "caught:2": np.mean([right[a:b].any() for y, a, b in stays if y == 2]),
        "delay": np.mean([np.append(seen, True).argmax() for _, seen in changes]),
        "delay:0 within 20min": np.mean([seen[:1201].any() for y, seen in changes if y == 0]),
        "wrong-stretch": np.mean([b - a for a, b in stretches]),
        "wrong-stretch within 1h": np.mean([b - a <= 3600 for a, b in stretches]),
        "longest-wrong": max(longest),
        "longest-wrong within 2h": np.mean(np.array(longest) <= 7200),
        "daily-error": max(daily),
        "daily-error within 30%": np.mean(np.array(daily) <= 0.3),
    }
    assert {name: run.measure(name, tolerance) for name in counted} == pytest.approx(counted)
    by_day = run.by_day(tolerance)
    assert by_day.index[-1] == "2025-01-16"
    assert by_day["error_rate"].tolist() == pytest.approx(daily)
    assert by_day["longest_wrong"].tolist() == longest
    assert run.by_class(tolerance).loc[1, "recall"] == pytest.approx(counted["recall:1"])
    assert len(run.episodes(tolerance)) == len(stays)


def test_days_follow_the_clocks_change():
    origin = datetime(2025, 3, 29, tzinfo=ZoneInfo("Europe/Berlin"))
    stream = sim.Stream([0], None, ["a"], 71 * 3600, origin=origin)
    days = sim.Scenario(stream, HoldLast(), At([])).run().by_day()
    assert (days["scored_time"] / 3600).to_dict() == {
        "2025-03-29": 24,
        "2025-03-30": 23,
        "2025-03-31": 24,
    }


def faults(every=10.0):
    stream = sim.Stream([0, 40, 60], None, ["ok", "fault", "ok"], 100)
    return sim.Scenario(stream, HoldLast("ok"), Periodic(every, "random"))


def test_a_fleet_pools_its_streams():
    quiet = sim.Stream([0, 5], None, ["ok", "fault"], 100)
    fleet = sim.Fleet({"a": faults().stream, "b": quiet})
    run = sim.Scenario(fleet, HoldLast("ok"), Periodic(50)).run()
    assert run.measure("recall:fault") == pytest.approx((10 + 50) / (20 + 95))
    assert run.episodes()["stream"].tolist() == ["a"] * 3 + ["b"] * 2


def test_studies_and_sweeps_take_measures_and_a_users_function(tmp_path):
    measures = {"recall": "recall", "late": "delay", "spare": lambda run: -run.query_count}
    study = faults().replicate(200, seed=1, measures=measures)
    assert study.estimate("recall:fault").mean == pytest.approx(0.75, abs=0.03)
    assert study.columns["late"][7] == faults().run(1, replicate=7).measure("delay")
    assert study.estimate("spare").mean == -10
    assert "recall:fault" in str(sim.load(study.save(tmp_path / "study.sim")))
    sim.sweep(faults, {"every": [4, 10]}, 200, seed=1, store=tmp_path)
    swept = sim.sweep(faults, {"every": [4, 10]}, 200, seed=1, store=tmp_path, measures="delay")
    assert swept.table["delay"].tolist() == pytest.approx([2, 5], rel=0.1)


def test_a_class_that_some_runs_never_meet_is_averaged_over_the_others():
    stream = sim.streams.Markov(["a", "b"], dwell=100)
    scenario = sim.Scenario(stream, sim.learners.Constant("b"), At([]), horizon=10)
    recalls = scenario.replicate(40, seed=1, measures="recall").columns["recall:b"]
    assert np.isnan(recalls).any()
    assert np.nanmin(recalls) == 1


@pytest.mark.parametrize(
    ("measures", "message"),
    [
        ("recal", "Did you mean 'recall'"),
        ("recall within 5min", "share already"),
        ("daily-error", "clock in seconds"),
        ({"error": "delay"}, "names of their own"),
        (lambda run: "fine", "one number"),
    ],
)
def test_bad_measures_are_refused(measures, message):
    with pytest.raises(sim.SimError, match=message):
        faults().replicate(2, measures=measures)


def simulated_log(seed, days, dwell):
    lengths = np.random.default_rng(seed).exponential(dwell, int(3 * days * DAY / dwell) + 50)
    starts = np.append(0, lengths.cumsum())
    starts = starts[starts < days * DAY]
    return sim.Stream(starts, None, np.arange(len(starts)) % 2, days * DAY, origin=EVENING)


@pytest.mark.parametrize(
    ("days", "hours"),
    [(14, 10), *[(7, 3), (7, 10), (30, 48), (90, 10)] * bool(os.getenv("FULL_SIZE"))],
)
def test_the_interval_over_days_covers_the_true_rate(days, hours):
    # A symmetric chain differs from its state t ago with a chance of (1 - exp(-2t / dwell)) / 2.
    x = 2 / hours
    true = (1 - (1 - math.exp(-x)) / x) / 2
    covered, plain = [], []
    for seed in range(200):
        log = simulated_log(seed, days, hours * 3600)
        study = sim.Scenario(log, HoldLast(0), Periodic("1h", "random")).replicate(8, seed)
        _, low, high = study.over_days
        covered += [] if math.isnan(low) else [low <= true <= high]
        plain.append(study.estimate("error_rate").low <= true <= study.estimate("error_rate").high)
    print(days, hours, np.mean(covered), len(covered), np.mean(plain))
    assert len(covered) >= 190
    assert np.mean(covered) >= 0.9 > np.mean(plain)


def test_a_study_on_a_log_leads_with_its_days_or_says_that_they_are_too_few():
    def study(days):
        log = simulated_log(0, days, 36000)
        return sim.Scenario(log, HoldLast(0), Periodic("1h", "random")).replicate(20, 1)

    long = study(14)
    assert f"{100 * long.over_days.high:.3g}%" in str(long).splitlines()[0]
    assert long.by_day["error"].sum() == pytest.approx(long.mean)
    assert "too short for an interval over days" in str(study(3))
