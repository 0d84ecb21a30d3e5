from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sim
from sim.experiments.planning.savings import Stretch

HOUR, DAY = 3600.0, 86400.0
BOTH = "--schedule periodic --schedule calendar"


def steady(seed, days, stays=("10h", "10h")):
    chunks = sim.streams.Markov([0, 1], stays, origin=datetime(2025, 1, 6)).chunks(
        np.random.default_rng(seed)
    )
    return next(chunks).followed_by([next(chunks)]).until(days * DAY)


def holding(stream, **options):
    return sim.Scenario(stream, sim.learners.HoldLast(), sim.schedules.At([]), **options)


@pytest.mark.parametrize("goal", ["--target 3%", "--label-price 1 --error-price 20", "--every 4h"])
def test_a_calendar_is_recommended_where_there_are_habits(command, rooms, goal):
    plan = command("plan", rooms(84), goal, BOTH, "--json --save --csv --workers 1").json
    held = plan["held_out"]
    assert held["interval"][0] < plan["saving"] == held["saving"] < held["interval"][1]
    assert (held["policy"], held["recommended"], held["days"]) == ("calendar", True, 42)
    assert plan["saving"] > 3
    assert sim.load("plots/rooms-plan.sim").headline == plan["headline"]
    assert plan["headline"].startswith("Use a calendar with a look every")
    assert len(pd.read_csv("plots/rooms-plan-calendar.csv")) >= 2 * 672


@pytest.mark.parametrize(("names", "goal"), [("a", f"--target 8% {BOTH}"), ("ab", "--every 4h")])
def test_nothing_fitted_or_chosen_depends_on_time_after_the_split(command, rooms, names, goal):
    early, found = rooms.visits(42, names), []
    for late in early, rooms.visits(42, names, seed=5, arrives=14).replace("free", "shut"):
        parts = early[early["time"] < "2025-01-27"], late[late["time"] >= "2025-01-27"]
        log = rooms(frame=pd.concat(parts))
        assert command("plan", log, "--split 2025-01-27 --save --workers 1", goal).code == 0
        found.append(sim.load("plots/rooms-plan.sim").held_out)
    one, other = found
    assert (one.policy, one.every, one.tried) == (other.policy, other.every, other.tried)
    assert one.timetable.labels == other.timetable.labels
    assert np.array_equal(one.timetable.waits, other.timetable.waits)
    assert one.error_rate != other.error_rate


def test_no_saving_is_claimed_on_streams_with_no_pattern():
    plans = [sim.plan(holding(steady(seed, 112)), every="2h", seed=1) for seed in range(5)]
    assert {(plan.saving, plan.choice, plan.every) for plan in plans} == {(None, "periodic", 7200)}
    assert np.mean([plan.held_out.saving for plan in plans]) == pytest.approx(1, abs=0.08)
    assert "No saving is claimed" in plans[0].headline


@pytest.mark.parametrize("seed", [5132, 5158, 5348])
def test_one_lucky_week_is_no_saving(seed):
    plan = sim.plan(holding(steady(seed, 14)), every="2h", seed=seed)
    assert plan.held_out.interval[0] > 1.1
    assert (plan.saving, plan.choice) == (None, "periodic")


def test_keeping_to_daily_rows_is_no_saving():
    labels = np.random.default_rng(1).random(700).round().cumsum() % 3
    frame = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=700), "sky": labels})
    log = sim.read_stream(frame, time="day", label="sky", rows="states")
    plan = sim.plan(holding(log), every="2d", seed=1)
    assert plan.saving is None
    assert plan.held_out.saving == pytest.approx(1, abs=0.15)


def test_no_saving_is_claimed_where_the_usual_label_wins():
    changes = np.add.outer(np.arange(40) * 24, [0, 9, 17]).ravel() * HOUR
    office = sim.Stream(changes, None, [0, 1, 0] * 40, 40 * DAY, origin=datetime(2025, 1, 6))
    plan = sim.plan(holding(office), every="6h", seed=1)
    assert (plan.verdict, plan.saving, plan.error_rate) == ("no labels", None, 0)
    assert plan.choice == "the usual label for the time"


def test_the_saving_is_the_closed_forms_for_a_known_stream():
    class Best:
        def next_query(self, last, rng):
            return sim.After((0.6197, 0.1559)[last.y] * HOUR if last else 0.0)

    stretch = Stretch(holding(steady(1, 220, ("9h", "1h"))), DAY, None, 1)
    saving = stretch.saving(stretch.play(Best()))
    assert saving.low < 1.401 < saving.high < saving.low + 0.25


def test_a_users_own_schedule_is_weighed(command, rooms):
    Path("own.py").write_text(
        "import sim\n"
        "hours = [d * 24 + h for d in range(28) for h in (8.5, 9, 9.5, 10, 16.5, 17, 17.5, 18)]\n"
        "rounds = sim.schedules.At([3600 * hour for hour in hours])"
    )
    asked = "--split 28d --target 4% --schedule own.py:rounds --json --workers 1"
    held = command("plan", rooms(56), asked).json["held_out"]
    assert (held["policy"], held["every"], held["labels"]) == ("own.py:rounds", None, 28 * 8)
    assert held["recommended"]


def test_a_plan_keeps_to_the_hours(command, rooms):
    asked = f"--target 8% --hours 07:00-19:00 --save --workers 1 {BOTH}"
    assert command("plan", rooms(56), asked).code == 0
    plan = sim.load("plots/rooms-plan.sim")
    assert plan.labels_per_day == pytest.approx(12 * HOUR / plan.every, rel=0.01)
    assert plan.held_out.timetable.table["next_time"].between("07:00", "18:59").all()


def test_a_short_log_a_small_budget_and_a_late_stream_get_clear_answers(command, rooms):
    assert "need 5 days" in command("plan", rooms(8), "--target 5% --workers 1").out
    frame = rooms.visits(28, "abc")
    log = rooms(frame=frame[(frame["room"] != "c") | (frame["time"] > "2025-01-22")])
    assert "no history, taken to be like the rest: 1" in command("plan", log, "--every 4h").out
    assert "too small" in command("plan", log, "--every 15d").err


def test_weighing_stops_with_the_plans_steps_and_can_be_repeated():
    scenario = holding(steady(1, 28))
    whole = sim.plan(scenario, "5%", seed=1, time_limit=None)
    cut = sim.plan(scenario, "5%", seed=1, steps=5)
    assert (whole.steps, whole.held_out.policy) == (None, "calendar")
    assert cut.held_out is None
    assert "not weighed. The time limit" in str(cut)


@pytest.mark.parametrize("schedule", ["calendar", "periodic"])
def test_a_budget_that_overloads_the_labeller_is_told(command, rooms, schedule):
    said = command("plan", rooms(20), "--every 2h --label-time 1d --schedule", schedule).err
    assert "with gaps under 24 h, the queue grows without end" in said


@pytest.mark.parametrize(
    ("labeller", "hours", "gap"),
    [
        (sim.Labeller("1h"), None, 3 * HOUR),
        (sim.Labeller(lambda rng: rng.uniform(0, 4 * HOUR), 2), None, 3 * HOUR),
        (sim.Labeller("1h", hours="08:00-20:00"), None, 6 * HOUR),
        (sim.Labeller("1h", hours="08:00-20:00"), "08:00-20:00", 3 * HOUR),
    ],
)
def test_a_plan_tries_no_gap_that_overloads_the_labeller_and_says_so(labeller, hours, gap):
    scenario = holding(sim.Fleet({k: steady(k, 20) for k in range(3)}), labeller=labeller)
    plan = sim.plan(scenario, "1%", schedule="periodic", hours=hours, seed=1)
    assert plan.verdict == "unreachable"
    assert plan.curve["every"].min() == pytest.approx(gap, rel=0.03)
    assert "The labeller cannot keep up with gaps under" in str(plan)


def test_a_labellers_limit_does_not_inflate_a_saving(command, rooms):
    asked = "plan", rooms(42), "--every 4h --schedule calendar --json"
    queued = command(*asked, "--label-time 80min").json["held_out"]
    staffed = command(*asked, "--label-time 80min --labellers 99").json["held_out"]
    assert queued["saving"] == staffed["saving"] > 240 / 80


def test_a_calendar_can_pay_where_no_fixed_schedule_does(command, rooms):
    plan = command("plan", rooms(84), "--label-price 2 --error-price 2 --json --workers 1").json
    held = plan["held_out"]
    assert (plan["verdict"], held["policy"], held["recommended"]) == ("no labels", "calendar", True)
    assert held["costs"]["labels"] == pytest.approx(2 * held["labels"] / 42)
    assert sum(held["costs"].values()) < plan["cost_per_day"]


@pytest.mark.parametrize("goal", ["--target 20%", "--label-price 4 --error-price 2"])
def test_the_usual_label_is_the_answer_where_it_suffices(command, rooms, goal):
    plan = command("plan", rooms(84), goal, "--json --workers 1").json
    assert plan["headline"].startswith(
        "Buy no labels. Use the usual label for the time: wrong 16.8%"
    )
    assert not plan["held_out"]["recommended"]


def test_a_busy_labeller_gives_no_saving_where_there_is_no_pattern():
    fleet = sim.Fleet({k: steady(k, 28) for k in range(10)})
    plan = sim.plan(holding(fleet, labeller=sim.Labeller("12min")), every="2h", seed=1)
    assert plan.saving is None
    assert plan.held_out.saving == pytest.approx(1, abs=0.2)


def test_a_plan_for_a_budget_names_the_class_that_it_never_catches():
    stream = sim.Stream([0, 15 * DAY, 15 * DAY + 1], None, ["ok", "fault", "ok"], 20 * DAY)
    plan = sim.plan(holding(stream, unit="s"), every="12h", seed=1)
    assert 'It never catches the label "fault".' in plan.headline
