"""The unit of work in every study: some replicates of one scenario."""

import math
import time
import traceback
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.engine import Scenario
from sim.engine.garbage import with_room_for
from sim.engine.randomness import Seed
from sim.engine.setup import Setup
from sim.engine.simulation import Simulation
from sim.errors import SimError
from sim.results.buffer import Columns
from sim.results.comparison import fair_score
from sim.results.labelling import LABELLING
from sim.results.measures import Named, measured
from sim.results.timeline import day_edges
from sim.streams import Stream
from sim.wall_clock import DAY

_KEPT = "horizon", "query_count", "mistaken_queries", "compute_time", "cold_start", "retrains"
COLUMNS = "error", "scored_time", *_KEPT, "scored_from"
CURVE_POINTS = 101
CURVE_REPLICATES = 1000
MOST_DAYS = 5000


class Block(NamedTuple):
    cell: int
    """Which of the scenarios to run."""
    replicates: range
    seed: int
    starts: Floats | None
    """When scoring starts in each replicate, if not at 0."""
    curves: bool
    measures: Named = ()


class Done(NamedTuple):
    block: Block
    columns: Columns
    about: dict[str, Any]
    curve_times: Floats
    curves: dict[int, Floats]
    """Cumulative error and cumulative scored time, for each replicate that has them: at
    `CURVE_POINTS` even times and then, on a log, at the edges of its days."""
    seconds: float


class Failed(NamedTuple):
    block: Block
    message: str
    replicate: int | None = None
    """Unknown if the worker died."""


def describe_failure(error: BaseException) -> str:
    text = " ".join(line.strip() for line in traceback.format_exception_only(error))
    return text.partition(": ")[2] if isinstance(error, SimError) else text


def on_fixed_streams(scenario: Scenario) -> bool:
    return all(isinstance(each, Stream) for each in scenario.sources.values())


def _day_edges(scenario: Scenario, end: float) -> Floats:
    origin = getattr(scenario.stream, "origin", None)
    in_seconds = scenario.unit == "s" or (origin and not scenario.unit)
    if in_seconds and on_fixed_streams(scenario) and end <= MOST_DAYS * DAY:
        return day_edges(origin, end)
    return np.zeros(0)


def run_block(scenarios: Sequence[Scenario], block: Block) -> Done | Failed:
    began, scenario = time.perf_counter(), scenarios[block.cell]
    starts = np.zeros(len(block.replicates)) if block.starts is None else block.starts
    rows, curves, times, replicate = [], {}, np.zeros(1), block.replicates.start
    extras: list[dict[str, float]] = []
    try:
        setup = Setup(scenario)
        if block.curves and replicate < CURVE_REPLICATES:
            end = scenario.end or scenario.run(block.seed, record=False).horizon
            times = np.append(np.linspace(0, end, CURVE_POINTS), _day_edges(scenario, end))
        for replicate, start in zip(block.replicates, starts.tolist(), strict=True):
            with_curve = block.curves and replicate < CURVE_REPLICATES
            marks = np.maximum(times, start) if start else times if with_curve else None
            seed = Seed(block.seed, replicate)
            play = partial(Simulation.played, setup, seed, bool(block.measures), marks)
            played = with_room_for(len(setup.sources), play)
            row, by_mark = played.totals(), played.by_mark
            before = by_mark[:, 0] if start else (0.0, 0.0)
            row["error"], row["scored_time"] = fair_score(row, setup.loss_name, start, before)
            rows.append(row)
            extra = measured(block.measures, played.result(), start) if block.measures else {}
            if labelling := played.labelling:
                extra |= zip(LABELLING, (labelling.load, labelling.mean_wait), strict=True)
            extras.append(extra)
            if with_curve and not math.isnan(row["error"]):
                curves[replicate] = by_mark - by_mark[:, :1]
    except Exception as error:
        return Failed(block, f"{describe_failure(error)} (replicate {replicate})", replicate)
    columns = {name: np.array([row[name] for row in rows]) for name in COLUMNS[:-1]}
    for name in {name for extra in extras for name in extra}:
        columns[name] = np.array([extra.get(name, math.nan) for extra in extras])
    about = played.about()
    return Done(
        block, columns | {"scored_from": starts}, about, times, curves, time.perf_counter() - began
    )
