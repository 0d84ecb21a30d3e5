"""The unit of work in every study: some replicates of one scenario."""

import math
import time
import traceback
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.engine import Scenario
from sim.engine.ledger import TOTALS
from sim.engine.simulation import Simulation
from sim.errors import SimError
from sim.results.buffer import Columns
from sim.results.comparison import unscored_start

_KEPT = "horizon", "query_count", "mistaken_queries", "compute_time", "cold_start"
COLUMNS = "error", "scored_time", *_KEPT, "scored_from"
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
    curve_times: Floats
    curves: dict[int, Floats]
    """Cumulative error and cumulative scored time, for each replicate that has them."""
    seconds: float


class Failed(NamedTuple):
    block: Block
    message: str
    replicate: int | None = None
    """Unknown if the worker died."""


def describe_failure(error: BaseException) -> str:
    text = " ".join(line.strip() for line in traceback.format_exception_only(error))
    return text.partition(": ")[2] if isinstance(error, SimError) else text


def run_block(scenarios: Sequence[Scenario], block: Block) -> Done | Failed:
    try:
        return _run(scenarios[block.cell], block)
    except Exception as error:
        message, first = describe_failure(error), block.replicates.start
    if len(block.replicates) == 1:
        return Failed(block, f"{message} (replicate {first})", first)
    for place in range(len(block.replicates)):  # they were scored together, so find the culprit
        starts = None if block.starts is None else block.starts[place : place + 1]
        one = block._replace(replicates=block.replicates[place : place + 1], starts=starts)
        if isinstance(alone := run_block(scenarios, one), Failed):
            return alone._replace(block=block)
    return Failed(block, message)


def _run(scenario: Scenario, block: Block) -> Done:
    began, simulation, count = time.perf_counter(), Simulation(scenario), len(block.replicates)
    starts = np.zeros(count) if block.starts is None else block.starts
    with_curves = block.replicates[: max(CURVE_REPLICATES - block.replicates.start, 0)]
    with_curves, times = with_curves[: count * block.curves], np.zeros(1)
    marks: list[Floats | None] = [None] * count
    if with_curves:
        end = scenario.end or scenario.run(block.seed, record=False).horizon
        times = np.linspace(0, end, CURVE_POINTS)
        marks[: len(with_curves)] = [times] * len(with_curves)
    late = starts.nonzero()[0].tolist()
    for place in late:
        marks[place] = np.maximum([*times, math.inf], starts[place])

    rows, by_mark = [], []
    for ledger in simulation.replicate(block.seed, block.replicates, marks):
        rows.append(ledger.totals())
        by_mark.append(ledger.by_mark)
    columns = dict(zip(TOTALS, map(np.array, zip(*rows, strict=True)), strict=True))
    about = simulation.setup.about(simulation.first_chunk)
    error, scored = columns["error"], columns["scored_time"]
    unscored = unscored_start(about["loss"], columns["cold_start"])
    for place in late:
        if starts[place] != unscored[place]:
            error[place], scored[place] = by_mark[place][:, -1] - by_mark[place][:, 0]
    no_score = np.maximum(starts, unscored) >= columns["horizon"]
    error[no_score], scored[no_score] = math.nan, 0.0

    curves = {}
    for replicate, totals, lacking in zip(with_curves, by_mark, no_score.tolist(), strict=False):
        if not lacking:
            curves[replicate] = totals[:, :CURVE_POINTS] - totals[:, :1]
    columns["scored_from"] = starts
    columns = {name: columns[name] for name in COLUMNS}
    return Done(block, columns, about, times, curves, time.perf_counter() - began)
