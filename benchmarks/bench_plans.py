"""Plans on real logs: against the time that they may take, and against a sweep over a grid."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import sim
from benchmarks.timing import Row, best_of
from sim.learners import HoldLast
from sim.schedules import At, Periodic

REAL_LOGS = Path(__file__).parents[2] / "shared" / "data"
"""As for the tests: the logs keep their own licences and are not in the repository."""
PRICES = {"label_price": 1, "error_price": 10, "retrain_price": 50}


def within(seconds: float, job: str, stream: sim.Stream, learner, target) -> Row:
    scenario = sim.Scenario(stream, learner, At([]), unit="s")
    ours = best_of(lambda: sim.plan(scenario, target, time_limit=None, seed=1), repeats=1)
    return Row(job, "the time allowed", seconds, ours.seconds, 1, ours.result.headline)


def against_grid(bikes: sim.Stream) -> Row:
    """The grid doubles both settings, with two runs a cell. Fresh runs then price both answers."""
    from lightgbm import LGBMClassifier

    def scenario(hours: float = 1, days: float = 1) -> sim.Scenario:
        model = sim.learners.Sklearn(LGBMClassifier(n_jobs=1, verbose=-1), retrain_every=f"{days}d")
        return sim.Scenario(bikes, model, Periodic(3600 * hours, "random"))

    def cost(study: sim.Study) -> float:
        means = study.summary()
        amounts = means["query_count"], means["error"] / 3600, means["retrains"]
        return float(np.dot(list(PRICES.values()), amounts)) / 365

    # Gaps that divide a day show the model only some hours, and their best costs a fifth more.
    grid = {"hours": [1.25, 2.5, 5, 10, 20, 40], "days": [1, 2, 4, 8, 16, 32]}
    theirs = best_of(lambda: sim.sweep(scenario, grid, 2, seed=1), repeats=1)
    ours = best_of(lambda: sim.plan(scenario(), **PRICES, time_limit=None, seed=1), repeats=1)
    cell = min(theirs.result.cells, key=lambda cell: cost(cell.study)).settings
    answers = (
        scenario(ours.result.every / 3600, ours.result.retrain_every / 86400),
        scenario(**cell),
    )
    note = "a day costs {:.1f} by the plan and {:.1f} by the grid".format(
        *(cost(answer.replicate(6, seed=9)) for answer in answers)
    )
    job = "labels and retraining for LightGBM on a year of bike rentals"
    return Row(job, "a sweep of 6 by 6", theirs.seconds, ours.seconds, 5, note)


def measure() -> Iterator[Row]:
    changes = np.random.default_rng(0).random(10**6) < 0.005
    million = sim.Stream(np.arange(10**6) * 10, None, changes.cumsum() % 2, 10**7)
    yield within(5, "hold-last on a million rows", million, HoldLast(), "5%")
    if not REAL_LOGS.is_dir():
        return
    sensors = ["Temperature", "Humidity", "Light", "CO2"]
    office = sim.read_stream(
        REAL_LOGS / "datatest2.txt", time="date", label="Occupancy", features=sensors
    )
    tree = sim.learners.named("tree", regression=False)
    yield within(30, "a tree on a week in an office", office, tree, "5%")
    bikes = sim.read_stream(
        REAL_LOGS / "SeoulBikeData.csv",
        time=["Date", "Hour"],
        label="Rented Bike Count",
        at_least=500,
        rows="states",
        features=["Hour", "Temperature(°C)", "Humidity(%)", "Rainfall(mm)"],
    )
    yield within(5, "hold-last on a year of bike rentals", bikes, HoldLast(), "5%")
    yield against_grid(bikes)
