from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import sim
from sim.hours import Hours
from sim.results.timetable import DAYS
from sim.schedules import At, Calendar, Periodic, Within
from sim.schedules.best_waits import best_waits, slot_model

HOUR, DAY = 3600.0, 86400.0
MONDAY = datetime(2025, 1, 6)
OFFICE = "Mon-Fri 09:00-17:00"


def room(days, seed=0, origin=MONDAY):
    """Busy on weekdays from about 9 to about 17."""
    rng = np.random.default_rng(seed)
    working = [day for day in range(days) if (origin.weekday() + day) % 7 < 5]
    changes = np.add.outer(np.array(working) * 24.0, [9, 17]) + rng.normal(
        0, 0.4, (len(working), 2)
    )
    labels = ["empty", *["busy", "empty"] * len(working)]
    return sim.Stream([0, *changes.ravel() * HOUR], None, labels, days * DAY, origin=origin)


def looks(stream, schedule, **options):
    run = sim.Scenario(stream, sim.learners.HoldLast(), schedule, **options).run(1)
    return run.recording.queries["time"]


def error_by_formula(u, v, gaps):
    r, (g0, g1) = u + v, gaps
    h0, h1 = -np.expm1(-r * g0), -np.expm1(-r * g1)
    p0, p1 = v * h1, u * h0
    length = p0 * g0 + p1 * g1
    return (p0 * u * (g0 - h0 / r) + p1 * v * (g1 - h1 / r)) / (r * length), (p0 + p1) / length


@pytest.fixture(scope="module")
def calendar():
    return Calendar(room(28), every="4h")


class ByLabel:
    def __init__(self, gaps):
        self.gaps = gaps

    def next_query(self, last, rng):
        return sim.After(self.gaps[last.y] if last else 0.0)


@pytest.mark.parametrize(
    ("stays", "rate", "periodic", "best", "gaps"),
    [
        ((10, 10), 1, 0.046827, 0.046827, (1, 1)),
        ((9, 1), 2, 0.041896, 0.031410, (0.6197, 0.1559)),
        ((99, 1), 2, 0.004255, 0.002462, (0.5442, 0.0445)),
    ],
)
def test_gaps_by_label_give_the_closed_form(stays, rate, periodic, best, gaps):
    u, v = 1 / stays[0], 1 / stays[1]
    assert error_by_formula(u, v, (1 / rate,) * 2)[0] == pytest.approx(periodic, abs=1e-6)
    assert error_by_formula(u, v, gaps) == pytest.approx((best, rate), rel=1e-3)
    stream = sim.streams.Markov([0, 1], stays)
    run = sim.Scenario(stream, sim.learners.HoldLast(), ByLabel(gaps), horizon=40_000).run(1)
    assert run.error_rate == pytest.approx(best, rel=0.12)


@pytest.mark.parametrize(("step", "wanted"), [(0.05, (0.9, 0.2)), (0.01, (0.9, 0.2))])
def test_the_induction_finds_the_closed_forms_best_gaps(step, wanted):
    model = slot_model(np.array([[[0, 1 / 9], [1, 0]]]), step, whole_rows=False)
    waits = best_waits(*model, np.array([0.02]), np.array([True]), 1, int(3 / step), int(99 / step))
    assert waits[0, 0] * step == pytest.approx(wanted)
    grid = np.meshgrid(*[np.arange(1, 200) * step] * 2, indexing="ij")
    error, rate = error_by_formula(1 / 9, 1, grid)
    best = np.unravel_index((error + 0.02 * rate).argmin(), error.shape)
    assert [grid[0][best], grid[1][best]] == pytest.approx(wanted)


def test_a_price_on_a_long_steady_history_gives_those_gaps():
    changes = np.add.outer(np.arange(500) * 10.0, [0, 9]).ravel() * HOUR
    changes[1:] += np.random.default_rng(1).uniform(-0.4, 0.4, 999) * HOUR
    history = sim.Stream(changes * 1.00713, None, [0, 1] * 500, 5035.65 * HOUR)
    fitted = Calendar(history, price=0.02 * HOUR, step="3min", longest="3h")
    assert (fitted.timetable.week() / HOUR == [0.9, 0.2]).all()


def test_it_beats_periodic_looks_within_its_budget(calendar):
    later = room(56, seed=1)
    ours = sim.Scenario(later, sim.learners.HoldLast(), calendar).run(1)
    twice = sim.Scenario(later, sim.learners.HoldLast("empty"), Periodic("2h", "random"))
    assert ours.query_count == pytest.approx(56 * 6, rel=0.05)
    assert ours.error_rate < twice.replicate(16, seed=1).error_rate / 2


def test_pacing_holds_the_budget_when_later_time_is_unlike_the_history(calendar):
    stuck = sim.Stream([0], None, ["busy"], 140 * DAY, origin=MONDAY)
    unpaced = Calendar(room(28), price=calendar.timetable.price)
    assert len(looks(stuck, unpaced)) > 2 * 140 * 6
    assert len(looks(stuck, calendar)) < len(looks(stuck, unpaced)) / 2


@pytest.mark.parametrize("zone", [None, ZoneInfo("Europe/Berlin")])
def test_next_look_is_what_a_run_does_even_as_the_clocks_change(zone):
    fitted = Calendar(room(28, origin=MONDAY.replace(tzinfo=zone)), price="2min")
    later = room(14, 1, datetime(2025, 3, 26, 0, 7, tzinfo=zone))
    times = looks(later, fitted)
    dates = [(pd.Timestamp(later.origin) + pd.Timedelta(seconds=t)).to_pydatetime() for t in times]
    seen = later.y[later.rows_at(times)].tolist()
    assert [*map(fitted.next_look, seen, dates)][:-1] == dates[1:]
    assert {date.minute % 15 for date in dates[1:]} == {0}


def test_the_table_says_what_next_look_does(calendar):
    for row in calendar.table.sample(30, random_state=1).itertuples():
        day = MONDAY + timedelta(days=DAYS.index(row.day))
        due = calendar.next_look(row.label, f"{day:%F} {row.time}")
        assert f"{due:%a %H:%M}" == f"{row.next_day} {row.next_time}"


def test_it_saves_loads_prints_and_draws(calendar, tmp_path):
    loaded = sim.load(calendar.save(tmp_path / "calendar.sim"))
    assert str(loaded) == str(calendar)
    assert "Mon" in str(loaded)
    later = room(21, 2)
    assert looks(later, Calendar(loaded)).tolist() == looks(later, calendar).tolist()
    assert [ax.get_title("left") for ax in loaded.plot(tmp_path / "calendar.png")] == [
        "After seeing empty",
        "After seeing busy",
    ]


def test_looks_keep_to_working_hours_and_gaps_are_counted_in_them():
    hours = "Mon-Fri 07:10-19:00"
    later = room(70, 1, datetime(2025, 2, 5))
    opening = Hours(hours, later.origin)
    for schedule in Calendar(room(28), "1h", hours=hours), Within(Periodic("1h"), hours):
        times = looks(later, schedule)
        assert opening.is_open(times).all()
        assert len(times) == pytest.approx(opening.worked(later.horizon) / HOUR, rel=0.25)


def test_late_empty_and_unknown_answers(calendar):
    assert np.diff(looks(room(7), calendar, label_delay="5h")).min() == 5 * HOUR
    blank = sim.Stream([0, HOUR], None, ["empty", None], 7 * DAY, origin=MONDAY)
    empty = sim.Stream([0], None, ["empty"], 7 * DAY, origin=MONDAY)
    assert looks(blank, calendar)[1] == looks(empty, calendar)[1]
    never = sim.Stream([0], None, [None], 7 * DAY, origin=MONDAY)
    for silent in blank, never:
        assert np.diff(looks(silent, calendar))[8:].min() >= calendar.timetable.every
    assert len(looks(sim.Stream([0, 6 * DAY], None, ["new", "empty"], 7 * DAY), calendar)) > 7
    with pytest.raises(sim.InputError, match="only others, such as new"):
        looks(sim.Stream([0], None, ["new"], 7 * DAY), calendar)
    assert looks(empty, Calendar(calendar, initial="empty"))[0] > 7 * HOUR


@pytest.mark.parametrize(
    ("history", "options", "message"),
    [
        (sim.Stream([0], None, ["on"], DAY), {}, "always 'on'"),
        (sim.Stream([0], None, [None], DAY), {}, "no labelled time"),
        (sim.Stream(range(50), None, np.arange(50) / 7, 50), {}, "at-least"),
        (sim.streams.Markov([0, 1], 5), {}, "must be a sim.Stream"),
        (room(7), {"step": "7h"}, "divide a day"),
        (room(7), {"every": "5d", "longest": "1d"}, "at least the mean gap"),
        (room(7), {"every": "5min", "step": "1h"}, "cannot look every"),
        (room(7), {"every": "1h", "price": "1min"}, "either"),
        (room(7), {"every": "2d", "step": "1d", "hours": OFFICE}, "shorter step"),
    ],
)
def test_what_cannot_be_fitted_is_refused(history, options, message):
    with pytest.raises(sim.InputError, match=message):
        Calendar(history, **options)


def test_usual_follows_the_week_and_fills_in_days_that_it_never_saw():
    history, later = sim.streams.split(room(400), "2.5d")
    run = sim.Scenario(later, sim.learners.Usual(history.until(2.5 * DAY)), At([])).run(1)
    weekends = 2 / 7 * 8 / 24  # which are taken to be like the days that it saw
    assert run.error_rate == pytest.approx(weekends + 0.025, abs=0.01)
    history, later = sim.streams.split(room(400), "30.3d")
    assert sim.Scenario(later, sim.learners.Usual(history), At([])).run(1).error_rate < 0.03
