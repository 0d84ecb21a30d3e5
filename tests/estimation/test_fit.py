import json
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import sim
from sim.estimation.likelihood import Chain, Pairs
from sim.estimation.staleness import staleness
from sim.weekly_rates import WeeklyRates
from tests.estimation.reference import DAY, HOUR, chain, checks, drawn

NIGHT, BY_DAY = [[0, 0.02], [2, 0]], [[0, 0.6], [0.3, 0]]
RATES = np.array([NIGHT] * 4 + [BY_DAY] * 5 + [NIGHT] * 3) / HOUR
ORIGIN = datetime(2025, 3, 1, 15, 30, tzinfo=ZoneInfo("Europe/Paris"))
ROOM = sim.streams.DailyMarkov(["empty", "in use"], RATES, ORIGIN)


def thinned(stream, count, seed=0):
    return checks(stream, np.random.default_rng(seed).uniform(0, stream.horizon, count))


@pytest.fixture(scope="module")
def daily():
    return sim.fit(thinned(drawn(ROOM, 90 * DAY, np.random.default_rng(0)), 3000))


@pytest.fixture(scope="module")
def steady():
    return sim.fit(thinned(chain(np.random.default_rng(0)), 720))


@pytest.mark.parametrize(("slots", "cycle"), [(1, False), (1, True), (12, False), (12, True)])
def test_chances_and_derivatives_agree_with_matrix_exponentials(slots, cycle):
    rng = np.random.default_rng(slots)
    allowed = np.roll(np.eye(3, dtype=bool), 1, axis=1) if cycle else ~np.eye(3, dtype=bool)
    logs = rng.normal(-10, 1, slots * allowed.sum())
    wall, lengths = rng.uniform(0, 9 * DAY, 60), rng.lognormal(10, 2, 60)
    wall[:3], lengths[:3] = [0, 2 * HOUR, 5], [2 * HOUR, DAY, 2 * HOUR - 5]
    pairs = Pairs(wall, lengths, *rng.integers(3, size=(2, 60)))

    def expected(logs):
        matrices = WeeklyRates(Chain(logs, allowed).rates, DAY).transitions(wall, lengths)
        return matrices[np.arange(60), pairs.first, pairs.second]

    chances, slopes = Chain(logs, allowed).chances(pairs)
    nudge = 1e-5 * rng.normal(size=len(logs))
    assert chances == pytest.approx(expected(logs), abs=1e-7)
    assert slopes @ nudge == pytest.approx(
        (expected(logs + nudge) - expected(logs - nudge)) / 2, abs=1e-11
    )


def test_a_daily_stream_spends_its_time_as_its_rates_say():
    """The origin's zone moves its clocks within these days."""
    stream = drawn(ROOM, 4000 * DAY, np.random.default_rng(1))
    starts, slots = ROOM.rates.cut(sim.wall_clock.WallClock(ORIGIN), 0, stream.horizon)
    in_use = stream.y[stream.rows_at(starts)] == "in use"
    measured = np.bincount(slots, in_use) / np.bincount(slots)
    assert measured == pytest.approx(ROOM.rates.shares[:, 1], abs=0.025)
    assert stream.horizon / len(stream) == pytest.approx(ROOM.mean_length, rel=0.02)
    sim.check(ROOM)


def test_the_fit_finds_daily_rates_and_its_intervals_hold_them(daily, steady):
    assert (daily.model, steady.model) == ("daily", "steady")
    true = RATES[RATES > 0] * DAY
    assert ((daily.table["low"] < true) & (true < daily.table["high"])).mean() >= 0.85
    assert (steady.table["low"] < [2.4, 4.8]).all()
    assert (steady.table["high"] > [2.4, 4.8]).all()


def test_the_error_curve_and_its_deviation_match_the_closed_form(steady):
    def error(logs, gap):
        u, v = np.exp(logs)
        return 2 * u * v / (u + v) ** 2 * (1 + np.expm1(-(u + v) * gap) / ((u + v) * gap))

    curve, logs = staleness(steady), np.log(steady.rates[steady.rates > 0])
    assert curve.error_rates == pytest.approx(error(logs, curve.gaps), rel=0.006)
    slopes = [
        np.log(error(logs + d, curve.gaps[40]) / error(logs, curve.gaps[40])) / 1e-6
        for d in 1e-6 * np.eye(2)
    ]
    assert curve.deviations[40] == pytest.approx(
        np.sqrt(slopes @ steady.covariance @ slopes), rel=0.01
    )


@pytest.mark.parametrize("name", ["daily", "steady"])
def test_the_engine_confirms_a_plan_on_the_fitted_stream(name, request):
    fit = request.getfixturevalue(name)
    best, cautious = (fit.plan("5%", cautious=each, seed=1) for each in (False, True))
    assert best.error_rate == pytest.approx(0.05, rel=0.005)
    assert best.study.error_rate == pytest.approx(0.05, rel=0.05)
    assert cautious.every == best.cautious < best.every == cautious.best_guess
    assert not cautious.extrapolated
    assert "audit the model" in str(cautious)
    assert cautious.to_dict()["target"] == 0.05


def test_a_small_target_is_confirmed_too(steady):
    plan = steady.plan("0.1%", cautious=False, seed=1)
    assert plan.study.error_rate == pytest.approx(0.001, rel=0.08)


def test_delays_shorten_the_gap_and_are_called_untested(steady):
    delayed = steady.plan("20%", latency="1h", seed=1)
    assert delayed.every < 0.75 * steady.plan("20%").every
    assert "measured only for periodic" in str(delayed)


def test_a_plan_far_below_the_checks_gaps_asks_for_closer_ones():
    stream = chain(np.random.default_rng(0))
    plan = sim.fit(checks(stream, np.arange(0, stream.horizon, 7 * HOUR))).plan("5%")
    assert (plan.extrapolated, plan.close_pairs) == (True, 0)
    assert plan.headline.startswith("Extrapolated")
    assert "20 closer pairs" in str(plan)


def test_a_loose_target_needs_no_labels(steady):
    plan = steady.plan("60%", seed=1)
    assert (plan.verdict, plan.every) == ("no labels", None)
    assert plan.error_rate == pytest.approx(steady.shares.min(), rel=0.05)


def test_units_are_pooled_and_never_paired_with_one_another():
    labels = [0, 0, 0, 1] * 10
    result = sim.fit(
        sim.Snapshots([0, 1, 2, 3] * 10, labels, units=np.arange(40) // 4),
        allowed=[(0, 1)],
        prior=False,
    )
    assert result.table["rate"].item() == pytest.approx(np.log(3 / 2), rel=1e-4)
    assert (result.units, result.changes) == (10, 10)
    run = sim.Scenario(result.stream, sim.learners.Constant(1), sim.schedules.At([]), horizon=99)
    assert run.replicate(400, seed=1).mean == pytest.approx(1 / np.log(3 / 2), rel=0.15)
    with pytest.raises(sim.InputError, match="never comes back"):
        result.plan("5%")


def test_dates_without_times_get_steady_rates():
    stream = drawn(ROOM, 300 * DAY, np.random.default_rng(1))
    by_date = checks(stream, DAY * np.arange(300))
    assert list(sim.fit(by_date).log_evidence) == ["steady"]
    with pytest.raises(sim.InputError, match="time of day"):
        sim.fit(by_date, "daily")


def test_checks_by_day_alone_are_said_to_miss_the_night():
    stream = chain(np.random.default_rng(0))
    times = sim.Design(stream.origin, datetime(2025, 3, 1), "1h", 1, hours="9-17").times
    assert "from 17:00 to 09:00" in str(sim.fit(checks(stream, times)).plan("5%"))


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (np.linspace(0, 1, 40), {}, "measurements"),
        ([0] * 20 + [1] * 20, {}, "changes 1 times"),
        ([None] * 40, {}, "blank"),
        ([0, 1] * 20, {"allowed": [(0, 1)]}, "from 1 to 0"),
        ([0, 1] * 20, {"allowed": [(0, 2)]}, "no label 2"),
        ([0, 1] * 20, {"model": "weekly"}, "no model"),
        ([f"c{k}" for k in range(40)], {}, "Merge"),
    ],
)
def test_refusals(labels, options, cause):
    with pytest.raises(sim.InputError, match=cause):
        sim.fit(sim.Snapshots(range(40), labels), **options)


def test_labels_that_change_at_every_check_put_no_ceiling_on_the_rates():
    snapshots = sim.Snapshots(range(40), [0, 1] * 20)
    assert sim.fit(snapshots).plan("5%").extrapolated
    with pytest.raises(sim.InputError, match="too uncertain"):
        sim.fit(snapshots, prior=False).plan("5%")


@pytest.mark.parametrize("name", ["daily", "steady"])
def test_a_fit_and_its_plan_are_saved_drawn_and_reported(name, request, tmp_path):
    fit = request.getfixturevalue(name)
    for result in fit, fit.plan("5%", seed=1):
        loaded = sim.load(result.save(tmp_path / "saved.sim"))
        assert str(loaded) == str(result)
        assert loaded.table.equals(result.table)
        assert json.dumps(loaded.to_dict(), default=str)
    loaded = sim.load(fit.save(tmp_path / "fit.sim"))
    assert str(loaded.plan("5%", seed=1)) == str(result)
    assert "rate a day" in {(ax := loaded.plot(tmp_path / "fit.png")).get_xlabel(), ax.get_ylabel()}
    assert fit.headline in loaded.report(tmp_path / "fit.html").read_text("utf-8")
