import math
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from scipy.stats import binomtest

import sim
import sim.scripts
from sim.estimation.intervals import running_bound
from tests.estimation.reference import DAY, HOUR, at, chain, checks, held, stratified, time_wrong

TRUTH = chain(np.random.default_rng(0))
MODEL = held(TRUTH, 2 * HOUR)
TIMES = stratified(TRUTH, 400, seed=0)
CHECKS = checks(TRUTH, TIMES)


def filled(design, keep=slice(None), blank=slice(0)):
    times = design.times
    labels = at(TRUTH, times).astype(float)
    labels[blank] = np.nan
    designs = [str(design)] * len(times[keep])
    return sim.Snapshots(times[keep], labels[keep], origin=design.start, designs=designs)


def sheet(**options):
    given = {"start": TRUTH.origin, "end": datetime(2025, 3, 31), "every": "4h", "seed": 1}
    return sim.Design(**given | options)


def test_independent_checks_get_the_exact_binomial_interval():
    times = np.random.default_rng(0).uniform(0, TRUTH.horizon, 300)
    result = sim.audit(checks(TRUTH, times), MODEL, design="uniform")
    mistaken = np.count_nonzero(at(TRUTH, times) != at(MODEL, times))
    assert (result.mistaken, result.checks) == (mistaken, 300)
    assert result.interval == pytest.approx(binomtest(mistaken, 300).proportion_ci())
    assert result.warnings == []
    claimed = sim.audit(checks(TRUTH, times), MODEL, design="stratified")
    assert claimed.interval == result.interval
    assert "not one to a slot" in claimed.warnings[0]


def test_the_running_bound_is_where_the_martingale_reaches_20():
    for mistakes in 11, 100, 10**6:
        for end in running_bound(mistakes):
            log = 10 * math.log(10) + math.lgamma(10 + mistakes) - math.lgamma(10) + end
            assert log - (10 + mistakes) * math.log(10 + end) == pytest.approx(
                math.log(20), abs=1e-5
            )


def test_the_log_fixes_each_predictions_share_and_the_checks_split_it():
    log = sim.Stream([0, 30], None, ["a", "b"], 40)
    snapshots = sim.Snapshots([3, 8, 20, 32, 37], ["a", "a", "b", "b", "b"])
    result = sim.audit(snapshots, log, design="uniform")
    assert result.confusion.to_numpy() == pytest.approx(np.array([[0.5, 0], [0.25, 0.25]]))
    assert result.recall["recall"].tolist() == pytest.approx([1, 0.5])
    assert result.recall.loc["b", ["low", "high"]].tolist() == pytest.approx(
        binomtest(2, 3).proportion_ci()
    )


def test_a_log_that_starts_earlier_in_another_zone_is_lined_up():
    def audited(checks_origin, log_origin, lead):
        starts = np.append(0, MODEL.starts + lead)
        log = sim.Stream(
            starts, None, np.append(9, MODEL.y), MODEL.horizon + lead, origin=log_origin
        )
        return sim.audit(
            sim.Snapshots(TIMES, CHECKS.labels, origin=checks_origin), log, design="stratified"
        )

    paris = datetime(2025, 4, 2, tzinfo=ZoneInfo("Europe/Paris"))
    york = datetime(2025, 3, 1, tzinfo=ZoneInfo("America/New_York"))
    mistaken = np.count_nonzero(CHECKS.labels != at(MODEL, TIMES))
    assert audited(paris, york, 32 * DAY - 7 * HOUR).mistaken == mistaken
    with pytest.raises(sim.InputError, match="time zone in the checks, but none"):
        audited(paris, datetime(2025, 4, 2), 1)


def test_classes_match_however_each_source_writes_them():
    labels = ["Open", "shut"] * 3
    times = [0, 1, 3, 7, 8, 13]
    assert sim.audit(sim.Snapshots(times, labels, ["open"] * 6), design="poisson").mistaken == 3
    assert (
        sim.audit(sim.Snapshots(times, [1.0, 0] * 3, ["1", "0"] * 3), design="poisson").mistaken
        == 0
    )
    with pytest.raises(sim.InputError, match="same way"):
        sim.audit(sim.Snapshots(times, labels, [1, 0] * 3), design="poisson")


def test_periodic_checks_get_no_interval_and_cannot_pass_for_random():
    periodic = checks(TRUTH, np.arange(HOUR, TRUTH.horizon, 12 * HOUR))
    result = sim.audit(periodic, MODEL, design="periodic")
    assert result.interval is None
    assert result.recall["low"].isna().all()
    assert "95%" not in str(result)
    with pytest.raises(sim.InputError, match="not stratified"):
        sim.audit(periodic, MODEL, design="stratified")
    with pytest.raises(sim.InputError, match="how the times"):
        sim.audit(CHECKS, MODEL)


@pytest.mark.parametrize("lag", [0, 60])
def test_checks_that_update_the_model_must_be_poisson(lag):
    def fed(times, design, **options):
        log = sim.Stream(
            np.append(0, times + lag),
            None,
            np.append(0, at(TRUTH, times)),
            TRUTH.horizon + lag,
            origin=TRUTH.origin,
        )
        exact = time_wrong(TRUTH, log, TRUTH.horizon) / TRUTH.horizon
        return sim.audit(checks(TRUTH, times), log, design=design, **options), exact

    for times, design in (TIMES, "stratified"), (MODEL.starts, "periodic"):
        with pytest.raises(sim.InputError, match="must be at Poisson times"):
            fed(times, design)
    with pytest.raises(sim.InputError, match="must be at Poisson times"):
        sim.audit(CHECKS, MODEL, design="stratified", updates_model=True)
    result, exact = fed(np.sort(np.random.default_rng(0).uniform(0, TRUTH.horizon, 900)), "poisson")
    assert result.interval[0] < exact < result.interval[1]


def test_checks_without_times_are_not_set_beside_midnights_predictions():
    by_date = checks(TRUTH, DAY * np.array([0, 3, 4, 9, 11, 18]))
    assert sim.audit(by_date, held(TRUTH, DAY), design="uniform").mistaken == 0
    with pytest.raises(sim.InputError, match="dates without times"):
        sim.audit(by_date, MODEL, design="uniform")


def test_uneven_checks_are_warned_of():
    by_day = sheet(every="1h", hours="9-17").times
    assert "time of day" in sim.audit(checks(TRUTH, by_day), MODEL, design="uniform").warnings[0]
    times = np.random.default_rng(0).uniform(0, TRUTH.horizon, 600)
    times = times[(at(MODEL, times) == 1) | (np.arange(600) % 2 == 0)]
    assert (
        "some predictions" in sim.audit(checks(TRUTH, times), MODEL, design="uniform").warnings[0]
    )


def test_a_sheet_within_hours_speaks_for_those_hours_and_bounds_the_rest():
    design = sheet(every="2h", hours="Mon-Fri 09:00-17:00")
    result = sim.audit(filled(design), MODEL)
    assert (result.checks, result.scored_time, result.warnings) == (240, 480 * HOUR, [])
    low, high = result.interval
    assert result.whole_interval == pytest.approx([low * 40 / 168, (high * 40 + 128) / 168])
    assert sim.Design.parse(str(design)).times.tolist() == design.times.tolist()
    with pytest.raises(sim.InputError, match="sheet says"):
        sim.audit(filled(design), MODEL, design="poisson")


@pytest.mark.parametrize("kind", ["stratified", "poisson"])
def test_blank_and_deleted_checks_widen_the_interval_but_those_to_come_do_not(kind):
    design, gone = sheet(kind=kind), slice(10, 40)
    whole, blank = (sim.audit(filled(design, blank=each), MODEL) for each in (slice(0), gone))
    deleted = sim.audit(filled(design, np.delete(np.arange(len(design.times)), gone)), MODEL)
    assert (whole.blank, blank.blank, deleted.blank) == (0, 30, 30)
    for each in blank, deleted:
        assert each.interval[0] <= whole.interval[0]
        assert each.interval[1] > whole.interval[1] + 0.03
    early = sim.audit(filled(design, blank=slice(100, None)), MODEL, running=True)
    later = sim.audit(filled(design), MODEL, running=True)
    assert (early.checks, early.blank) == (100, 0)
    assert early.interval == pytest.approx(
        [later.history[end][99] for end in ("low", "high")], rel=1e-5
    )
    assert early.interval[1] * early.scored_time == pytest.approx(
        running_bound(early.mistaken)[1] * 4 * HOUR
    )


def test_the_checks_that_a_precision_needs_give_it():
    result = sim.audit(CHECKS, MODEL, design="uniform", precision="1%")
    count = result.checks_needed
    low, high = binomtest(round(count * result.error_rate), count).proportion_ci()
    assert (high - low) / 2 == pytest.approx(0.01, rel=0.03)


@pytest.mark.parametrize("running", [False, True])
def test_an_audit_is_saved_drawn_and_reported(running, tmp_path):
    result = sim.audit(filled(sheet()), MODEL, running=running)
    loaded = sim.load(result.save(tmp_path / "audit.sim"))
    assert (str(loaded), loaded.interval) == (str(result), result.interval)
    assert loaded.confusion.equals(result.confusion)
    assert len(loaded.plot(tmp_path / "audit.png")) == 2
    assert result.headline in loaded.report(tmp_path / "audit.html").read_text("utf-8")


def test_the_scenario_covers_the_engines_exact_error():
    table = sim.scripts.load_script("spot-audit")(span="20d").table
    assert table["covered"].sum() >= 18
    assert table["estimate"].mean() == pytest.approx(table["exact"][0], abs=0.03)
