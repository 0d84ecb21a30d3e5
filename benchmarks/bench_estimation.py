"""Fitting a Markov chain to spot checks, against R's msm if ``Rscript`` has it, and SciPy."""

import io
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.linalg import expm
from scipy.optimize import minimize

import sim
from benchmarks.timing import Row, best_of

ALLOWED = [(1, 2), (1, 4), (2, 1), (2, 3), (2, 4), (3, 2), (3, 4)]
MSM = """
library(msm)
Q <- rbind(c(0, .25, 0, .25), c(.166, 0, .166, .166), c(0, .25, 0, .25), 0)
job <- function() msm(state ~ years, subject = PTNUM, data = cav, qmatrix = Q)
seconds <- min(replicate(3, sum(system.time(job())[1:2])))
cat(seconds, t(qmatrix.msm(job())$estimates)[t(Q) > 0], "\\n")
write.csv(cav[c("PTNUM", "years", "state")])
"""


def against_msm() -> Iterator[Row]:
    ran = shutil.which("Rscript") and subprocess.run(["Rscript", "-e", MSM], capture_output=True)
    if not ran or ran.returncode:
        return
    first, table = ran.stdout.decode().split("\n", 1)
    (seconds, *rates), cav = map(float, first.split()), pd.read_csv(io.StringIO(table))
    checks = sim.Snapshots(cav["years"], cav["state"], units=cav["PTNUM"])
    ours = best_of(partial(sim.fit, checks, allowed=ALLOWED, prior=False), 10)
    np.testing.assert_allclose(ours.result.table["rate"], rates, atol=1e-4)
    job = "Fit 7 rates with standard errors to `cav`, 2,846 checks"
    yield Row(job, "R's msm", seconds, ours.seconds, 10, "msm is given starting values")


def with_scipy(times: np.ndarray, labels: np.ndarray) -> np.ndarray:
    gaps, pairs = (
        np.diff(times)[:, None, None],
        (np.arange(len(times) - 1), labels[:-1], labels[1:]),
    )

    def cost(logs: np.ndarray) -> float:
        up, down = np.exp(logs)
        return -np.log(expm(gaps * [[-up, up], [down, -down]])[pairs]).sum()

    return np.exp(minimize(cost, [-2, -2], method="L-BFGS-B").x)


def measure() -> Iterator[Row]:
    yield from against_msm()
    for count in 700, 7000:
        rng = np.random.default_rng(1)
        times = np.sort(rng.uniform(0, 3 * count, count))
        labels = rng.exponential([10, 5], (count, 2)).cumsum().searchsorted(times) % 2
        theirs = best_of(partial(with_scipy, times, labels), 2)
        ours = best_of(partial(sim.fit, sim.Snapshots(times, labels), prior=False), 5)
        np.testing.assert_allclose(ours.result.table["rate"], theirs.result, rtol=1e-3)
        daily = best_of(partial(sim.fit, sim.Snapshots(3600 * times, labels), "daily"))
        yield Row(
            f"Fit 2 steady rates to {count:,} checks",
            "SciPy's `expm` and `minimize`",
            theirs.seconds,
            ours.seconds,
            2,
            f"steady and daily rates together take us {daily.seconds:.2g} s",
        )
