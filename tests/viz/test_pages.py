"""What reports say, without a browser."""

import dataclasses
import html
from datetime import datetime

import numpy as np
import pytest

import sim
from sim.results.recipe import Recipe
from sim.viz.pages import page_of


def columns(result, title):
    return next(each.columns for each in page_of(result).tables if each.title.startswith(title))


def text_of(result, tmp_path, **options):
    return result.report(tmp_path / "report.html", **options).read_text("utf-8").split("<script")[0]


def test_a_column_has_one_unit(held):
    run = held([0, 600, 7230, 10_000], ["a", "b", "a", "b"], 86_400, 3600, unit="s")
    assert columns(run, "Worst")["wrong for (minutes)"] == ["50", "46.17"]
    assert columns(run, "Commonest")["time (minutes)"] == ["50", "46.17"]


def test_the_worst_stretches_of_measurements_are_periods_in_the_labels_unit(held):
    hours = np.arange(72)
    labels = np.where(hours == 40, 7.0, 1.0 + 0.5 * (hours > 0))
    origin = datetime(2024, 5, 6)
    run = held(3600 * hours, labels, 72 * 3600, 72 * 3600, origin=origin, loss="squared")
    worst = columns(run, "Worst")
    assert [cells[0] for cells in worst.values()] == ["2024-05-07 16:00", "60", "6", "7", "1"]
    assert worst["root mean squared error"][1:] == ["0.5"] * 9


def test_the_worst_stretches_leave_out_what_a_comparison_does_not_score(held):
    def run(latency):
        return held([0, 2, 6, 30], [1.0, 9.0, 1.0, 2.0], 40, 40, latency=latency, loss="absolute")

    assert columns(run(0), "Worst")["mean absolute loss"][0] == "8"
    both = sim.Comparison({"quick": run(0), "slow": run(8)})
    assert set(columns(both, "Worst stretches: quick")["mean absolute loss"]) == {"1"}


@pytest.mark.parametrize("replicates", [None, 3])
def test_the_headline_is_of_the_users_learner_and_warns_as_the_terminal_does(replicates, tmp_path):
    stream = sim.Stream([0, 1, 10], None, ["b", "a", None], 50)
    mine = sim.Scenario(stream, sim.learners.HoldLast(), sim.schedules.Periodic(5))
    result = sim.compare({"mine": mine} | sim.baselines(mine), replicates, seed=1)
    assert page_of(result).headline == (
        "mine was wrong 40% of the time; the best constant (a), 10%."
    )
    log = "Rows     3 from <a>.csv\nUnscored outage 40 s (80.0%)"
    header, _, rest = text_of(result, tmp_path, log=log).partition("</header>")
    assert "The labels buy nothing here" in header
    assert "not scored: outage 40 s (80.0%)" in header
    assert "80.0% of the time is not scored" in text_of(result, tmp_path)
    assert "3 from &lt;a&gt;.csv" in rest


def test_other_labels_are_not_called_the_same(room):
    assert not page_of(sim.compare({"seldom": room(8), "often": room(0.1)}, seed=1)).warnings


def test_a_sweep_lists_every_cell_and_its_settings(grid):
    totals = columns(grid, "Totals")
    assert list(zip(totals["every"], totals["latency"], strict=True)) == [
        (str(every), str(latency)) for every in (4, 1, 2) for latency in (0, 3)
    ]
    assert columns(grid, "Settings")["setting"].count("schedule") == 3


def test_no_heading_is_a_raw_name(simple, measured, paired, grid, plan):
    for result in simple, measured, paired, grid, plan:
        assert not [
            n for each in page_of(result).tables for n in each.columns if "_" in n and "$" not in n
        ]


def test_a_recipe_is_shown_as_text(simple, tmp_path):
    run = dataclasses.replace(simple)
    inputs = [{"name": "a.csv", "sha256": "f00d"}]
    vars(run)["recipe"] = Recipe("sim run '<b>.py' --seed 7", inputs, {}, {})
    page = text_of(run, tmp_path)
    assert "<pre>sim run &#39;&lt;b&gt;.py&#39; --seed 7\n" in page
    assert "a.csv: SHA-256 f00d" in page


def test_a_plans_page_has_its_sentences_and_no_cost_without_prices(plan, tmp_path):
    page = html.unescape(text_of(plan, tmp_path))
    assert all(text in page for lines in plan.sections.values() for text in lines.values())
    assert "cost per unit of time" in columns(plan, "Options")
    free = dataclasses.replace(
        plan, alternatives=[], goal=type(plan.goal)(0.1, None, None, in_seconds=False)
    )
    assert "cost" not in text_of(free, tmp_path).partition("Settings")[0]


def test_a_calendar_has_a_table_of_each_labels_week():
    hours = np.arange(14 * 24)
    history = sim.Stream(3600 * hours, None, hours % 24 // 12, "14d", origin=datetime(2025, 3, 3))
    calendar = sim.schedules.Calendar(history, every="6h").timetable
    week = columns(calendar, "Minutes until the next look, after seeing 1")
    rows = calendar.table.query("label == 1 and day == 'Tue'").set_index("time")
    assert list(map(float, week["Tue"])) == rows.wait_minutes[week["seen at"]].tolist()


def test_on_a_log_the_interval_is_the_one_over_days(tmp_path):
    rows = np.arange(20 * 24)
    labels = np.random.default_rng(1).random(len(rows)) < rows / len(rows) / 2
    times = np.datetime64("2025-03-03T00:00:00") + 3600 * rows
    lines = (f"{time},{label:d}\n" for time, label in zip(times, labels.tolist(), strict=True))
    (tmp_path / "log.csv").write_text("time,state\n" + "".join(lines))
    log = sim.read_stream(tmp_path / "log.csv", time="time", label="state")
    mine = sim.Scenario(log, sim.learners.HoldLast(), sim.schedules.Periodic("3h", "random"))
    result = sim.compare({"mine": mine} | sim.baselines(mine), 10, seed=1)
    _, low, high = result["mine"].over_days
    assert low < result["mine"].estimate("error_rate").low
    interval = f"{100 * low:.3g}% to {100 * high:.3g}%"
    assert interval in str(result)
    assert columns(result, "Totals")["95% interval"][0] == interval
    assert f"The 95% interval for mine is {interval}." in page_of(result).notes


def test_a_warning_names_the_arm_that_it_is_of():
    def arm(gap):
        fleet = sim.Fleet({name: sim.Stream([0], None, ["a"], 100) for name in "xy"})
        schedule = sim.schedules.Periodic(gap)
        return sim.Scenario(fleet, sim.learners.HoldLast(), schedule, labeller=sim.Labeller(2))

    page = page_of(sim.compare({"seldom": arm(20), "often": arm(1)}, seed=1))
    (said,) = [each for each in page.warnings + page.notes if "cannot keep up" in each]
    assert said.startswith("often: ")
