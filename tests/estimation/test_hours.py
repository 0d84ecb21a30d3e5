import pickle
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import sim
from sim.hours import Hours
from sim.wall_clock import DAY, HOUR, WEEK, WallClock

QUARTERS = np.arange(0, WEEK, 900)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("mon\u2013fri 9\u201317", "Mon-Fri 09:00-17:00"),
        ("Monday to Friday, 9am to 5 p.m.", "Mon-Fri 09:00-17:00"),
        ("9.00 - 17.00 on weekdays", "Mon-Fri 09:00-17:00"),
        ("Mo-Fr: 0900-1700", "Mon-Fri 09:00-17:00"),
        ("M-F 9-5pm", "Mon-Fri 09:00-17:00"),
        ("Tues, Weds & Thurs 1-5pm", "Tue-Thu 13:00-17:00"),
        ("Sat-Mon 8h30-noon", "Mon 08:30-12:00; weekends 08:30-12:00"),
        ("Sun 22:00-06:00", "Sun 22-24, Mon 0-6"),
        ("6pm-midnight", "daily 18:00-24:00"),
        ("Mon 9-12, 11-14", "Mon 09:00-14:00"),
        ("24/7", "Mon-Sun"),
    ],
)
def test_hours_as_people_type_them(typed, meant):
    assert (Hours(typed).is_open(QUARTERS) == Hours(meant).is_open(QUARTERS)).all()
    assert Hours(typed).share == Hours(meant).is_open(QUARTERS).mean()


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("Mon-Fri 9-5", "morning or evening"),
        ("Mon-Fri 9:00-5:30", "morning or evening"),
        ("Mon-Fry 9-17", "'fry'"),
        ("T 9-17", "'t'"),
        ("Mon 9-25", "no time"),
        ("Mon 9:75-12", "no time"),
        ("Mon 9", "'9'"),
        ("Mon 9-17 Sat", "needs its times"),
        ("", "needs its times"),
        (9, "text"),
    ],
)
def test_unclear_hours_are_refused(typed, cause):
    with pytest.raises(sim.InputError, match=cause):
        Hours(typed)


@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Paris", "Australia/Lord_Howe"])
def test_hours_agree_with_datetime_through_a_year_of_clock_changes(zone):
    origin = datetime(2024, 2, 7, 13, 15, tzinfo=zone and ZoneInfo(zone))
    times = np.arange(0, 300 * DAY, 900)
    start = origin.astimezone(UTC) if zone else origin
    shown = [start + timedelta(seconds=time) for time in times]
    shown = [each.astimezone(origin.tzinfo) for each in shown] if zone else shown
    expected = np.array(
        [
            9 <= t.hour < 17
            if t.weekday() < 5
            else t.weekday() == 6 and (t.hour, t.minute) < (2, 30)
            for t in shown
        ]
    )
    hours = Hours("Mon-Fri 09:00-17:00; Sun 00:00-02:30", origin)
    worked = 900 * (expected.cumsum() - expected)
    assert (hours.is_open(times) == expected).all()
    assert (hours.worked(times) == worked).all()
    assert (Hours(hours.text, origin).elapsed(worked[expected]) == times[expected]).all()
    assert (hours.next_open(times) == hours.elapsed(worked)).all()
    in_week = [t.weekday() * DAY + t.hour * HOUR + t.minute * 60 for t in shown]
    assert (WallClock(origin).wall(times) % WEEK == in_week).all()
    assert pickle.dumps(hours) == pickle.dumps(Hours(hours.text, origin))


def test_work_pauses_while_closed():
    hours = Hours("Mon-Fri 09:00-17:00")
    starts, work = np.array([[0, 16, 16, 17, 112], [1, 1, 1.5, 0, 2]]) * HOUR
    assert (hours.finish(starts, work) / HOUR).tolist() == [10, 17, 33.5, 33, 178]
    assert hours.finish(0.0, 400 * HOUR) == 9 * WEEK + 4 * DAY + 17 * HOUR
    with pytest.raises(sim.InputError, match="years"):
        hours.next_open(1e18)
