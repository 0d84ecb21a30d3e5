"""Logs run through the engine, against results that were worked out without it."""

import json

import pandas as pd
import pytest

import sim


def replay(log, period, latency=0):
    return sim.Scenario(
        stream=log,
        learner=sim.learners.HoldLast(),
        schedule=sim.schedules.Periodic(period),
        latency=latency,
        loss="zero-one",
    ).run()


@pytest.mark.parametrize("format_given", [True, False])
@pytest.mark.parametrize("number", range(7))
def test_reference_results(real_logs, number, format_given):
    entry = json.loads((real_logs / "reference.json").read_text())["logs"][number]
    for case in filter(None, [entry, entry.get("thresholded")]):
        log = sim.read_stream(
            real_logs / entry["file"],
            time=entry["time"]["columns"],
            time_format=entry["time"]["format"] if format_given else None,
            label=case["label"],
            at_least=case.get("at_least"),
            features=entry.get("features", ()),
            header=entry["read"]["header"],
            max_gap=None,
            by="none" if entry["file"] == "media.csv" else None,
        )
        assert (log.summary.rows, log.default_loss) == (entry["rows"], "zero-one")
        for result in case["results"]:
            run = replay(log, result["period_s"], result["latency_s"])
            assert (
                run.error,
                run.scored_time,
                run.horizon,
                run.query_count,
                run.empty_queries,
            ) == tuple(
                result[key]
                for key in ("error_s", "scored_s", "horizon_s", "queries", "empty_queries")
            )


def test_defaults_on_real_logs(real_logs):
    room = sim.read_stream(
        real_logs / "Occupancy_Estimation.csv", time=["Date", "Time"], label="Room_Occupancy_Count"
    )
    rows = pd.read_csv(real_logs / "Occupancy_Estimation.csv")
    gaps = pd.to_datetime(rows["Date"] + " " + rows["Time"]).diff().dt.total_seconds()
    assert room.summary.unscored == {"outage": (gaps - 5 * 31).clip(lower=0).sum()}
    assert room.summary.scored_time / room.horizon == pytest.approx(0.18, abs=0.005)
    kitchen = sim.read_stream(
        real_logs / "Kitchen_SetpointHistory.csv", time=0, label=1, header=False
    )
    assert kitchen.missing is None
    for label in ("Rented Bike Count", "Temperature(°C)"):
        bikes = sim.read_stream(real_logs / "SeoulBikeData.csv", time=["Date", "Hour"], label=label)
        assert bikes.default_loss == "absolute"


@pytest.mark.parametrize(
    ("rows", "period", "latency", "queries", "error"),
    [
        ("0,A 0.8,B 1,B", 0.1, 0, 10, 0),
        ("0,A 0.9,B 1.2,B", 0.3, 0, 4, 0),
        ("1700000000,A 1700000000.9,B 1700000001.2,B", 0.3, 0, 4, 0),
        ("0,A 10,B 20,B", 10, 0, 2, 0),
        ("0,A 10,B 20,B", 10, 3, 2, 6),
        ("0,A 1,B 2,B 3,B 4,A 100,A", 100, 0, 1, 3),
        ("0,A 10,B", 5, 0, 2, 0),
    ],
)
def test_small_logs(read, rows, period, latency, queries, error):
    run = replay(read("time,state\n" + rows.replace(" ", "\n")), period, latency)
    assert (run.query_count, run.error) == (queries, error)


def test_an_outage_is_not_scored(read):
    rows = "".join(f"2024-03-01 10:{minute},A\n" for minute in (18, 21, 23, 24, 29, 30))
    run = replay(read("time,state\n" + rows, max_gap="4min"), 60)
    assert (run.horizon, run.scored_time, run.empty_queries) == (12 * 60, 11 * 60, 1)
