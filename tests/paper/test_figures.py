"""Expected errors on the paper's streams. FULL_SIZE=1 runs each at the size of its tolerance."""

import math
import os

import pytest

from sim import Scenario
from sim.experiments import paper
from sim.experiments.paper import PAIR
from sim.experiments.paper.known_errors import (
    FIGURES,
    POISSON,
    UNIFORM,
    WHOLE_TIMES,
    dodged,
    hold,
    long_delay,
)
from sim.learners import SOA
from sim.streams import CoinCells

SHARE = 1 if os.environ.get("FULL_SIZE") else 0.025

# The mean error of so many runs lies within the tolerance, which is four standard errors or more.
TOLERANCES = {
    "steady": (0.01, 20000),
    "bursts, uniform": (0.02, 20000),
    "bursts, Poisson": (0.015, 20000),
    "bursts, randomised": (0.013, 20000),
    "stairs, uniform": (0.02, 20000),
    "stairs, Poisson": (0.03, 20000),
    "stairs, randomised": (0.025, 20000),
    "stairs, Poisson, delay": (0.03, 20000),
    "stairs, uniform, delay": (0.02, 20000),
    "many labels": (0.03, 20000),
    "dodged, uniform": (0.01, 20000),
    "walk, periodic": (0.08, 4000),
    "walk, uniform": (0.1, 4000),
    "coins by budget": (0.05, 2000),
    "coins, periodic": (0.08, 4000),
    "coins, uniform": (0.1, 4000),
    "coins, Poisson": (0.1, 4000),
    "reveals, uniform": (0.2, 1000),
}


@pytest.mark.parametrize("name", FIGURES)
def test_mean_error(name):
    (expected, scenario), (tolerance, runs) = FIGURES[name], TOLERANCES[name]
    study = scenario().replicate(round(runs * SHARE), seed=1)
    queries = study.estimate("query_count").mean
    print(f"{name}: {study.mean:.4f} for {expected} ± {tolerance}; {queries:.2f} queries")
    assert study.mean == pytest.approx(expected, abs=tolerance / math.sqrt(SHARE))
    if name == "steady":
        assert queries == pytest.approx(80 - 1 / 3, abs=0.15 / math.sqrt(SHARE))
    if name == "stairs, uniform":
        assert (study.columns["mistaken_queries"] == 4).all()


def test_periodic_queries_never_see_their_mistakes():
    run = Scenario(dodged(), SOA(PAIR), WHOLE_TIMES).run()
    assert (run.error, run.mistaken_queries) == (pytest.approx(99.005), 0)


def test_pausing_breaks_the_delay_bound_in_every_run():
    going_on, pausing = long_delay(UNIFORM), long_delay(paper.Pausing(1, 10))
    assert going_on.replicate(50, seed=1).errors == pytest.approx(9)
    assert pausing.replicate(50, seed=1).errors == pytest.approx(45)


@pytest.mark.parametrize("width", [0.1, 0.6])
def test_holding_on_coin_cells_has_its_closed_form(width):
    for schedule, rate in [
        (UNIFORM, paper.hold_rate(width, delta=1)),
        (POISSON, paper.hold_rate(width, rate=2)),
    ]:
        run = hold(CoinCells(width), schedule, horizon=50_000).run(seed=1, record=False)
        assert run.error_rate == pytest.approx(rate, abs=0.006)
