"""Hypothesis selection against NumPy, fitter and distfit."""

import statistics
import subprocess
import sys

import numpy as np
from scipy import stats

import sim
from benchmarks.timing import Row, best_of
from sim.selection import grid, instance, select

FAMILIES = ["norm", "expon", "gamma", "lognorm", "weibull_min"]


def all_pairs(rows, counts):
    """The minimum-distance estimate in NumPy: each pair once, a row at a time."""
    excess, scores = rows - counts / counts.sum(), np.zeros(len(rows))
    for i in range(len(rows) - 1):
        sides, later = np.sign(rows[i] - rows[i + 1 :]), slice(i + 1, None)
        scores[i] = max(scores[i], np.abs(sides @ excess[i]).max())
        theirs = np.abs(np.einsum("jx,jx->j", sides, excess[later]))
        np.maximum(scores[later], theirs, out=scores[later])
    return int(scores.argmin())


def clean(n, width, dtype=np.float64):
    rng = np.random.default_rng(n)
    rows = rng.dirichlet(np.ones(width), n)
    return rows.astype(dtype, copy=False), rng.choice(width, 20_000, p=rows[n // 3])


def time_large_matrix(dtype, calls):
    """Return the seconds of one pass over the matrix, and of the best of the next selections."""
    rows, samples = clean(100_000, 256, dtype)
    ours = best_of(lambda: select(rows, samples), calls)
    assert ours.result.index == len(rows) // 3
    return best_of(lambda: rows.sum(axis=1), 5).seconds, ours.seconds


def time_first_call():
    code = f"from {__name__} import time_large_matrix; print(*time_large_matrix('float64', 1))"
    runs = [subprocess.check_output([sys.executable, "-c", code]).split() for _ in range(3)]
    return np.array(runs, dtype=float).min(axis=0)


def in_passes(job, allowed, one_pass, ours):
    note, passes = f"{ours / one_pass:.1f} passes", f"{allowed:g} passes of `matrix.sum(axis=1)`"
    return Row(f"auto, {job}, checks included", passes, allowed * one_pass, ours, 1, note)


def half_uniform(name, supports, allowed):
    """So few samples leave many rows in contention. The time is the mean over six samples."""
    rng, rows = np.random.default_rng(1), supports / supports.sum(axis=1, keepdims=True)
    samples = [rng.choice(500, 30, p=rows[truth]) for truth in range(1000, 7000, 1000)]
    ours = best_of(lambda: [select(rows, each) for each in samples])
    assert all(chosen.exact for chosen in ours.result)
    one_pass = best_of(lambda: rows.sum(axis=1), 9).seconds
    job = f"8,192 x 500, uniform on {name}, 30 samples"
    return in_passes(job, allowed, one_pass, ours.seconds / len(samples))


def against_all_pairs(name, rows, counts, method, target):
    theirs = best_of(lambda: all_pairs(rows, counts), 1)
    ours = best_of(lambda: select(rows, counts=counts, method=method), 5 if method == "auto" else 1)
    assert ours.result.index == theirs.result
    job = f"{method}, {name} {len(rows):,} x {rows.shape[1]}"
    return Row(job, "NumPy all-pairs", theirs.seconds, ours.seconds, target)


def small_calls(n, updates=2000):
    """The alternative gets each window as counts; the learner has to tally it."""
    rows, samples = clean(n, 12)
    windows = np.resize(samples, (updates, 50))
    batches = [
        [sim.Snapshot(k + 0.5, 0, y, 0.0) for y in ys] for k, ys in enumerate(windows.tolist())
    ]
    counts = [np.bincount(window, minlength=12) for window in windows]

    def learn():
        learner = sim.learners.Selecting(rows, window=1)
        return [learner.update(batch, k + 1).note["index"] for k, batch in enumerate(batches)]

    ours, theirs = best_of(learn), best_of(lambda: [all_pairs(rows, seen) for seen in counts])
    # The learner stops within a standard error of the lowest score, so it may choose another.
    same = np.mean(np.equal(ours.result, theirs.result))
    job = f"{updates:,} `Selecting` updates, {n} x 12"
    note = f"{ours.seconds / updates * 1e6:.0f} µs an update; {same:.0%} the same choice"
    return Row(job, "NumPy all-pairs", theirs.seconds, ours.seconds, 2, note)


def by_grid(x):
    candidates = grid(x, FAMILIES)
    return select(candidates, candidates.held_out).hypothesis


def by_fitter(x):
    from fitter import Fitter

    fitter = Fitter(x, distributions=FAMILIES, verbose=False)
    fitter.fit(max_workers=1)  # in this process, where its time can be seen
    ((name, parameters),) = fitter.get_best().items()
    return getattr(stats, name)(**parameters)


def by_distfit(x):
    from distfit import distfit

    fitter = distfit(distr=FAMILIES, verbose="silent")
    fitter.fit_transform(x)
    return fitter.model["model"]


def apart(one, other):
    levels = np.linspace(0, 1, 2001)[1:-1]
    edges = np.union1d(one.ppf(levels), other.ppf(levels))
    return np.abs(np.diff(one.cdf(edges) - other.cdf(edges), prepend=0, append=0)).sum() / 2


def fitting(outliers, limit):
    truth, samples = stats.gamma(3, scale=2), []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        far = rng.uniform(60, 100, outliers)
        samples.append(np.append(truth.rvs(5000 - outliers, random_state=rng), far))

    def medians(fit):
        runs = [best_of(lambda x=x: fit(x), 1) for x in samples]
        distances = [apart(truth, run.result) for run in runs]
        return statistics.median(run.seconds for run in runs), statistics.median(distances)

    ours, distance = medians(by_grid)
    assert distance <= limit
    job = f"fit 5 families to 5,000 gamma draws, {outliers / 5000:.0%} outliers"
    for name, fit in {"fitter": by_fitter, "distfit": by_distfit}.items():
        theirs, their_distance = medians(fit)
        note = f"distance from the truth {distance:.3f}; theirs {their_distance:.3f}"
        yield Row(job, name, theirs, ours, 2, note)


def measure():
    yield in_passes("clean 100,000 x 256 float64, a process's first call", 4, *time_first_call())
    for dtype, allowed in {"float64": 4, "float32": 6}.items():
        yield in_passes(f"clean 100,000 x 256 {dtype}", allowed, *time_large_matrix(dtype, 5))
    coins = np.random.default_rng(0).random((8192, 500))
    yield half_uniform("exactly half", coins < np.median(coins, axis=1, keepdims=True), 3)
    yield half_uniform("about half", coins < 0.5, 8)
    rows, samples = clean(4096, 256)
    counts = np.bincount(samples, minlength=256)
    yield against_all_pairs("clean", rows, counts, "auto", 500)
    yield against_all_pairs("clean", rows, counts, "mde", 2)
    yield against_all_pairs("clean", rows[:400], counts, "mde", 2)
    rows, _, counts = instance("dirichlet-off", 4096)
    yield against_all_pairs("nothing fits,", rows, counts, "auto", 2)
    rows, _, counts = instance("contaminated", 4096)
    yield against_all_pairs("contaminated", rows, counts, "auto", 2)
    yield small_calls(8)
    yield small_calls(64)
    yield from fitting(0, limit=0.015)
    yield from fitting(500, limit=0.10)
