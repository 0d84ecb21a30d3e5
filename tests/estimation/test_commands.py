"""From an empty sheet to a plan, on the command line and with files as people save them."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sim
from tests.cli.conftest import command  # noqa: F401
from tests.estimation.reference import HOUR, at, chain, held

TRUTH = chain(np.random.default_rng(0))
MODEL = held(TRUTH, 2 * HOUR)
NAMES = np.array(["empty", "in use"])
SCHEDULE = "schedule --start 2025-01-07 --end 60d --every 3h --seed 1"


@pytest.fixture
def run(request):
    return request.getfixturevalue("command")


@pytest.fixture
def sheet(run):
    """The sheet filled in, beside the model's log, and how many checks are mistaken."""
    assert run(SCHEDULE).code == 0
    rows = pd.read_csv("checks.csv", parse_dates=["time"])
    times = (rows["time"] - TRUTH.origin).dt.total_seconds().to_numpy()
    rows["label"], rows["said"] = NAMES[at(TRUTH, times)], NAMES[at(MODEL, times)]
    rows.to_csv("checks.csv", index=False)
    stamps = TRUTH.origin + pd.to_timedelta(MODEL.starts, "s")
    pd.DataFrame({"time": stamps, "prediction": NAMES[MODEL.y]}).to_csv("log.csv", index=False)
    return rows, int((rows["label"] != rows["said"]).sum())


def test_a_sheet_is_audited_with_nothing_named(run, sheet):
    found = run("audit checks.csv --predictions log.csv --json --save").json
    assert (found["design"], found["checks"], found["mistaken"]) == ("stratified", 480, sheet[1])
    assert found["scored_time"] == 60 * 24 * HOUR
    assert run("audit checks.csv --prediction said --json").json["interval"] == found["interval"]
    assert found["headline"] in run("show plots/checks-audit.sim").out
    assert "Poisson" in run("audit checks.csv --predictions log.csv --updates-model").err


def test_a_sheet_survives_a_spreadsheet(run, sheet):
    rows, mistaken = sheet
    rows = rows.assign(prediction=rows["said"].str.upper()).drop(columns="said")
    extra = pd.DataFrame({"time": rows["time"][:3] + pd.Timedelta("1min"), "label": "empty"})
    rows = pd.concat([rows, extra]).sort_values("label")
    rows.to_csv("saved.csv", sep=";", date_format="%d.%m.%Y %H:%M", index=False)
    rows.to_excel("saved.xlsx", index=False)
    for name in "saved.csv", "saved.xlsx":
        found = run("audit --json", name).json
        assert (found["checks"], found["mistaken"], found["blank"]) == (480, mistaken, 0)
        assert found["warnings"] == []
        assert any("3 rows" in note for note in found["notes"])


def test_a_filled_sheet_is_never_replaced(run, sheet):
    before = Path("checks.csv").read_bytes()
    assert "exists" in run(SCHEDULE).err
    assert Path("checks.csv").read_bytes() == before


def test_a_sheet_keeps_to_its_hours_through_a_clock_change(run):
    line = "schedule --start 2025-03-24 --end 2w --every 1h --timezone Europe/Paris --hours"
    assert run(line, Path("Mon-Fri 9am-5pm")).code == 0
    rows = pd.read_csv("checks.csv")
    local = pd.to_datetime(rows["time"], utc=True).dt.tz_convert("Europe/Paris")
    assert local.dt.hour.tolist() == list(range(9, 17)) * 10
    rows.assign(label=[0, 1] * 40, prediction=0).to_csv("checks.csv", index=False)
    found = run("audit checks.csv --json").json
    assert (found["error"], found["blank"], found["warnings"]) == (40 * HOUR, 0, [])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--start 2025-02-01 --end 2025-01-01 --every 1h", "after the start"),
        ("--start 01/02/2025 --end 1w --every 1h", "2025-03-01"),
        ("--end 1w --every 2w", "change the gap"),
        ("--end 100w --every 1s", "change the gap"),
        ("--end 1w --every 1h --timezone Paris", "no time zone"),
        ("--end 1w --every 1h --design periodic", "stratified, poisson"),
    ],
)
def test_bad_schedules_are_refused(run, options, cause):
    assert cause in run("schedule", options).err
    assert not Path("checks.csv").exists()


def test_files_without_dates_share_the_clock_that_is_written_in_them(run):
    Path("checks.csv").write_text("time,label\n103,a\n111,a\n118,b\n125,b\n")
    Path("log.csv").write_text("t,guess\n50,a\n110,b\n130,b\n")
    line = "audit checks.csv --design uniform --predictions log.csv --json"
    found = run(line, "--prediction guess --predictions-option time=t").json
    assert (found["checks"], found["mistaken"]) == (4, 1)
    assert "log.csv: There is no column" in run(line).err


def test_a_plan_on_checks_is_the_fits(run, sheet):
    plan = sim.fit(sim.read_snapshots("checks.csv")).plan("5%", seed=1)
    line = "plan checks.csv --rows checks --target 5% --seed 1"
    assert run(line, "--json").json["every"] == plan.cautious
    assert run(line, "--json --best-guess").json["every"] == plan.best_guess
    assert "no features" in run(line, "--learner tree --feature said").err


def test_the_fit_of_cav_is_msms(run, real_logs):
    """R's msm 1.8.2 gives these figures."""
    line = "fit --time years --label state --json --no-prior"
    assert "--by" in run(line, real_logs / "cav.csv").err
    allowed = [f"--allowed {each}" for each in ["1>2", "1->4", "2:1", "2>3", "2>4", "3>2", "3>4"]]
    found = run(line, real_logs / "cav.csv", "--by PTNUM", *allowed).json
    rates = [0.12607, 0.04864, 0.23789, 0.30506, 0.07589, 0.15064, 0.33439]
    errors = [0.00896, 0.00480, 0.03527, 0.03441, 0.02210, 0.03773, 0.04603]
    assert -2 * found["log_likelihood"] == pytest.approx(3986.0871, abs=0.001)
    assert found["rates"]["rate"] == pytest.approx(rates, abs=1e-4)
    assert found["rates"]["standard_error"] == pytest.approx(errors, abs=1e-4)
    assert (found["rates_are"], found["units"]) == ("a year", 622)


@pytest.fixture
def filled(sheet):
    return sheet[0].assign(prediction=sheet[0]["said"]).drop(columns="said")


def audited(rows, **options):
    return sim.audit(sim.read_snapshots(rows, **options))


def test_marks_for_missed_checks_are_no_class(filled):
    missed = filled.index % 10 == 0
    right = audited(filled.assign(label=filled["label"].mask(missed))).interval
    assert audited(filled.assign(label=filled["label"].mask(missed, "?"))).interval == right
    dashed = filled.assign(label=filled["label"].mask(missed, "-"))
    with pytest.raises(sim.InputError, match="missed check"):
        audited(dashed)
    assert audited(dashed, missing="-").interval == right


def test_one_class_under_two_names_is_matched_or_refused(filled, sheet):
    said = filled["prediction"]
    assert audited(filled.assign(prediction=said.replace("in use", "IN_USE"))).mistaken == sheet[1]
    stopped = filled["label"].mask(filled.index == 3, filled["label"] + ".")
    assert audited(filled.assign(label=stopped)).mistaken == sheet[1]
    with pytest.raises(sim.InputError, match="'in use' the model says 'busy'"):
        audited(filled.assign(prediction=said.replace("in use", "busy")))
    typed = audited(filled.assign(label=filled["label"].mask(filled.index == 3, "emtpy")))
    assert "'emtpy'" in typed.warnings[0]


def test_a_threshold_cuts_the_predictions_too_and_scores_are_refused(filled, sheet):
    truth, said = (filled[name] == "in use" for name in ("label", "prediction"))
    heads = filled.assign(label=2 * truth, prediction=said * (1 + filled.index % 3))
    assert audited(heads, at_least=1).mistaken == sheet[1]
    with pytest.raises(sim.InputError, match="scores"):
        audited(filled.assign(label=1 * truth, prediction=said.map({True: 1, False: 0.2})))


def test_rows_pasted_twice_into_a_partly_filled_sheet_are_refused(filled):
    with pytest.raises(sim.InputError, match="repeated rows"):
        audited(pd.concat([filled[:200], filled[100:200]]))


@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_terminal_asks_whether_the_checks_update_the_model(run, sheet, monkeypatch, answer):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{answer}\n"))
    for stream in "stdin", "stdout":
        monkeypatch.setattr(f"sys.{stream}.isatty", lambda: True)
    code, out, err = run("audit checks.csv --prediction said")
    assert "Does the model learn from these checks?" in err
    assert (code == 0) == (f"{sheet[1]} mistaken" in out) == (answer == "n")
    assert ("Poisson" in out + err) == (answer == "y")


def test_times_that_are_said_to_be_random_must_not_follow_mistakes_or_skip_weeks(filled):
    rows = filled.drop(columns="design")
    wrong = rows.query("label != prediction")
    again = [wrong.assign(time=wrong["time"] + pd.Timedelta(minutes=wait)) for wait in (1, 3)]
    with pytest.raises(sim.InputError, match="sooner after a mistake"):
        sim.audit(sim.read_snapshots(pd.concat([rows, *again])), design="uniform")
    holiday = sim.audit(sim.read_snapshots(rows.drop(range(120, 360))), design="uniform")
    assert "50% of the time" in holiday.warnings[0]


def test_a_log_of_changes_is_not_fitted_as_checks(filled):
    with pytest.raises(sim.InputError, match="log of changes"):
        sim.fit(sim.read_snapshots(filled[filled["label"] != filled["label"].shift()]))
