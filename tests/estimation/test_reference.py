"""Coverage, widths and plan errors on real logs. FULL_SIZE=1 runs as many seeds as the manual."""

import os

import numpy as np
import pytest
from scipy.optimize import brentq

import sim
from sim.estimation.staleness import staleness
from tests.estimation import reference
from tests.estimation.reference import DAY, HOUR, checks, read, stratified, time_wrong

FULL = bool(os.environ.get("FULL_SIZE"))


def live_model(folder, name):
    if name in ("CO2", "light"):
        return read(folder, "office"), read(folder, name)
    truth = read(folder, name)
    return truth, reference.held(truth, 2 * HOUR) if name == "kitchen" else reference.lagged(
        truth, DAY
    )


def with_predictions(truth, model, times):
    return sim.Snapshots(times, reference.at(truth, times), reference.at(model, times))


@pytest.mark.parametrize(
    ("name", "count", "error", "width"),
    [
        ("CO2", 200, 23.29, 7.1),
        ("CO2", 800, 23.29, 2.2),
        ("light", 200, 0.69, 2.9),
        ("kitchen", 200, 9.77, 8.6),
        ("seattle", 200, 36.87, 13.6),
        ("bikes", 800, 17.92, 4.9),
    ],
)
def test_stratified_intervals(real_logs, name, count, error, width):
    truth, model = live_model(real_logs, name)
    exact = time_wrong(truth, model, truth.horizon) / truth.horizon
    drawn = (stratified(truth, count, seed) for seed in range(2000 if FULL else 100))
    audits = [sim.audit(with_predictions(truth, model, t), design="stratified") for t in drawn]
    low, high = np.transpose([each.interval for each in audits])
    plain = np.diff([each.binomial_interval for each in audits]).mean()
    covered = np.mean((low <= exact) & (exact <= high))
    print(f"{name} {count}: {exact:.2%}, {(high - low).mean():.2%}, {covered:.1%}, {plain:.2%}")
    assert 100 * exact == pytest.approx(error, abs=0.03)
    assert 100 * (high - low).mean() == pytest.approx(width, rel=0.03 if FULL else 0.05)
    assert covered >= (0.95 if FULL else 0.92)


@pytest.mark.parametrize(("name", "gap", "width"), [("kitchen", 3, 7.2), ("bikes", 12, 9.6)])
def test_the_running_bound_holds_at_every_check(real_logs, name, gap, width):
    truth, model = live_model(real_logs, name)
    missed, widths = [], []
    for seed in range(1000 if FULL else 60):
        times = np.random.default_rng(seed).exponential(gap * HOUR, 1000).cumsum()
        times = times[times < truth.horizon]
        snapshots = with_predictions(truth, model, times)
        history = sim.audit(snapshots, design="poisson", every=gap * HOUR, running=True).history
        wrong = time_wrong(truth, model, [times[0] - gap * HOUR / 2, *times])
        exact = (wrong[1:] - wrong[0]) / history["time"]
        missed.append(((exact < history["low"]) | (exact > history["high"])).any())
        widths.append(history["high"][-1] - history["low"][-1])
    print(f"{name}: ever missed {np.mean(missed):.1%}, width {np.mean(widths):.2%}")
    assert np.mean(missed) <= (0.05 if FULL else 0.1)
    assert 100 * np.mean(widths) == pytest.approx(width, rel=0.03)


def test_a_prediction_log_narrows_recall(real_logs):
    truth, model = live_model(real_logs, "seattle")
    rainy = truth.y == "rain"
    exact = (reference.at(model, truth.starts) == "rain")[rainy].mean()
    ends = []
    for seed in range(500 if FULL else 30):
        result = sim.audit(checks(truth, stratified(truth, 200, seed)), model, design="stratified")
        ends.append(result.recall.loc["rain", ["low", "high"]].tolist())
    low, high = np.transpose(ends)
    covered = np.mean((low <= exact) & (exact <= high))
    print(f"recall: width {(high - low).mean():.2%}, covered {covered:.1%}")
    assert (high - low).mean() <= 0.155
    assert covered >= (0.94 if FULL else 0.85)


def as_truth(snapshots, target):
    """The period that meets the target if each check held until the next."""
    times = snapshots.times - snapshots.times[0]
    thinned = sim.Stream(times, None, snapshots.labels, times[-1])
    return brentq(
        lambda gap: reference.hold_last_error(thinned, gap) - target, 1, times[-1] / 8, rtol=0.01
    )


def plans(folder, name, gap, target, seeds=3):
    """For each thinning: the real error of both plans, and what the fit said."""
    rows = []
    for seed in range(100 if FULL else seeds):
        rng = np.random.default_rng(seed)
        made_up = name in ("chain", "flicker")
        log = reference.chain(rng, name == "flicker") if made_up else read(folder, name)
        times = rng.uniform(0, log.horizon, int(log.horizon // (gap * HOUR)))
        fit = sim.fit(checks(log, times), "steady" if name == "seattle" else "auto")
        curve = staleness(fit)
        best, cautious = curve.gap_for(target), curve.gap_for(curve.cautious(target))
        errors = [reference.hold_last_error(log, each) for each in (best, cautious)]
        if name == "chain":
            decay = 0.3 * np.array([best, cautious]) / HOUR
            errors = 4 / 9 * (1 + np.expm1(-decay) / decay)
        naive = as_truth(checks(log, times), target) if FULL else best
        close = np.count_nonzero(fit.pairs["gap"] < best)
        rows.append([*errors, fit.model == "daily", close < 20, bool(fit.misfit(best))])
        rows[-1].append(reference.hold_last_error(log, naive))
    best, cautious, daily, extrapolated, warned, naive = np.array(rows, float).T
    medians = np.median([naive, best, cautious], axis=1).round(3)
    shares = np.mean([cautious <= target, daily, extrapolated, warned], axis=1)
    print(name, gap, "as truth, best, cautious:", medians, "met, daily, extra, warned:", shares)
    return best, cautious, daily, extrapolated, warned


@pytest.mark.parametrize(
    ("name", "gap", "target", "met"),
    [
        ("office", 1 / 3, 0.05, 1),
        ("office", 5 / 3, 0.05, 0.99),
        ("kitchen", 3, 0.05, 1),
        ("kitchen", 12, 0.05, 0.95),
        ("bathroom", 6, 0.05, 0.86),
        ("bikes", 20, 0.05, 0.57),
        ("seattle", 72, 0.1, 0.89),
        ("chain", 3, 0.05, 0.95),
    ],
)
def test_plans_from_thinned_logs(real_logs, name, gap, target, met):
    best, cautious, daily, *_ = plans(real_logs, name, gap, target)
    assert np.median(best) == pytest.approx(target, rel=0.25 if FULL else 0.4)
    assert np.median(cautious) < target * (1 if FULL else 1.15)
    if FULL:
        assert np.mean(cautious <= target) == pytest.approx(met, abs=0.1)
    if name in ("kitchen", "chain"):
        assert np.mean(daily == (name == "kitchen")) >= 0.95


def test_the_known_failures(real_logs):
    *_, extrapolated, _ = plans(real_logs, "seattle", 480, 0.1)
    assert extrapolated.mean() >= 0.95
    _, cautious, *_ = plans(real_logs, "room", 6, 0.03)
    assert np.median(cautious) == pytest.approx(0.03, rel=0.25)
    _, cautious, _, _, warned = plans(real_logs, "flicker", 3, 0.05, seeds=10)
    assert np.median(cautious) > 0.06
    assert warned.mean() >= (0.4 if FULL else 0.2)
