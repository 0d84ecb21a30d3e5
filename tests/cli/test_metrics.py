from pathlib import Path

import pytest

SCRIPT = """import sim

def scenario(every=3600):
    stream = sim.Stream([0, 3000, 5400], None, ["ok", "fault", "ok"], horizon="3h")
    return sim.Scenario(stream, sim.learners.HoldLast(), sim.schedules.Periodic(every), unit="s")
"""


def test_runs_studies_and_sweeps_give_measures(command):
    Path("fault.py").write_text(SCRIPT)
    asked = "fault.py --metric recall:fault --metric delay:fault --no-plot --workers 1"
    found = command("run", asked, "--json").json["measures"]
    assert found == {"HoldLast": {"recall:fault": 0.75, "delay:fault": 600}}
    for line in "run", "run --replicates 2", "sweep --replicates 2 --set every=3600":
        assert "75%" in command(line, asked).out


def test_a_replay_takes_a_tolerance(command):
    rows = (f"2025-01-06 0{hour}:00,{y}" for hour, y in enumerate([1.5, 1.7, 3.5, 1.6, 1.6]))
    Path("log.csv").write_text("\n".join(["time,y", *rows]))
    line = "replay log.csv --time time --label y --rows states --every 1d --tolerance 0.5 --json"
    found = command(line).json
    wrong = found["measures"]["hold-last"]["time-wrong"]
    assert wrong * found["scored_time"] == pytest.approx(3600)
