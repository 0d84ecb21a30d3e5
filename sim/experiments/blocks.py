"""The unit of work in every study: some replicates of one scenario."""

import math
import time
import traceback
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.columns import Floats
from sim.engine import Scenario
from sim.results.comparison import scored_from, unscored_start
from sim.results.tape import Columns

TOTALS = "horizon", "query_count", "mistaken_queries", "compute_time", "cold_start"
COLUMNS = "error", "scored_time", *TOTALS, "scored_from", "unscored_start"
ABOUT = "repeatable", "learner", "loss", "unit", "origin", "bound"
CURVE_POINTS = 101
CURVE_REPLICATES = 1000


class Block(NamedTuple):
    cell: int
    """Which of the scenarios to run."""
    replicates: range
    seed: int
    starts: Floats | None
    """When scoring starts in each replicate, if not at 0."""
    curves: bool


class Done(NamedTuple):
    block: Block
    columns: Columns
    about: dict[str, Any]
    curves: dict[int, Floats]
    """Times, cumulative error and cumulative scored time, for each replicate that has them."""
    seconds: float


class Failed(NamedTuple):
    block: Block
    message: str
    replicate: int | None = None
    """Unknown if the worker died."""


def describe_failure(error: BaseException) -> str:
    return " ".join(line.strip() for line in traceback.format_exception_only(error))


def run_block(scenarios: Sequence[Scenario], block: Block) -> Done | Failed:
    scenario, began = scenarios[block.cell], time.perf_counter()
    rows, curves, times = [], {}, None
    replicate = block.replicates.start
    try:
        for place, replicate in enumerate(block.replicates):
            start = 0.0 if block.starts is None else block.starts.item(place)
            with_curve = block.curves and replicate < CURVE_REPLICATES
            run = scenario.run(block.seed, replicate=replicate, record=with_curve or start > 0)
            totals = [getattr(run, name) for name in TOTALS]
            rows.append((*scored_from(run, start), *totals, start, unscored_start(run)))
            if with_curve and not math.isnan(rows[-1][0]):
                if times is None:
                    end = scenario.end or scenario.run(block.seed, record=False).horizon
                    times = np.linspace(0, end, CURVE_POINTS)
                later = np.maximum(times, start)
                error, scored = run.cumulative_error(later), run.cumulative_scored_time(later)
                curves[replicate] = np.array([times, error - error[0], scored - scored[0]])
    except Exception as error:
        return Failed(block, f"{describe_failure(error)} (replicate {replicate})", replicate)
    columns = dict(zip(COLUMNS, map(np.array, zip(*rows, strict=True)), strict=True))
    about = {name: getattr(run, name) for name in ABOUT}
    return Done(block, columns, about, curves, time.perf_counter() - began)
