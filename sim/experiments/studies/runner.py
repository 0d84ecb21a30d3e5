"""Runs replicates of several scenarios on common random numbers, here or on workers."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sim.arrays import Floats, Mask
from sim.engine import Scenario
from sim.engine.settings import describe_fields
from sim.errors import InputError, SimError
from sim.experiments.studies.backends import on_cluster, on_cores, worker_count
from sim.experiments.studies.blocks import (
    COLUMNS,
    CURVE_POINTS,
    Block,
    Done,
    Failed,
    on_fixed_streams,
    run_block,
)
from sim.experiments.studies.fingerprint import fingerprint
from sim.experiments.studies.reruns import Reference, draws_nothing, follows_its_seed
from sim.experiments.studies.shipping import WorkerMismatchError, ship
from sim.experiments.studies.store import Store, StoredBlock
from sim.results.buffer import Columns
from sim.results.comparison import unscored_start
from sim.results.labelling import LABELLING
from sim.results.measures import Named, measure_scales
from sim.results.statistics import all_alike, estimate, mostly_alike, supported_estimate
from sim.results.study import Study
from sim.results.timeline import day_names
from sim.units import whole_number

MAX_REPLICATES = 20_000_000
BLOCK_SECONDS = 0.25
"""Long enough to be worth sending and storing, and short enough that a crash loses little."""
TRIAL_SECONDS = 0.2
WORTH_WORKERS_SECONDS = 2.0
"""Starting workers takes about half a second, so shorter jobs stay in this process."""


def check_count(count: int, cells: int = 1) -> int:
    count = whole_number(count, "The number of replicates", least=1)
    if count * cells > MAX_REPLICATES:
        raise InputError(
            f"That is {count * cells:,} runs, and the limit is {MAX_REPLICATES:,}. Ask for fewer "
            "replicates or settings."
        )
    return count


@dataclass
class Tally:
    """What is known so far of one scenario."""

    scenario: Scenario
    settings: dict[str, Any] = field(default_factory=dict)
    key: str = ""
    columns: Columns = field(default_factory=dict)
    done: Mask = field(default_factory=lambda: np.zeros(0, bool))
    curve_times: Floats = field(default_factory=lambda: np.zeros(0))
    curves: dict[int, Floats] = field(default_factory=dict)
    about: dict[str, Any] = field(default_factory=dict)
    measures: Named = ()
    seconds_a_run: float | None = None
    failure: Failed | None = None
    rebuild: Callable[[], Scenario] | None = None
    """For a scenario that is only right until another is built: makes it again before it runs."""

    @property
    def unscored_starts(self) -> Floats:
        starts: Floats = unscored_start(self.about["loss"], self.columns["cold_start"])
        return starts

    def grow(self, count: int) -> None:
        extra = (0, max(count - len(self.done), 0))
        self.done = np.pad(self.done, extra)
        self.columns = {name: np.pad(values, extra) for name, values in self.columns.items()}

    def fill(self, first: int, columns: Columns, about: dict[str, Any]) -> None:
        rows = slice(first, first + len(columns["error"]))
        size = len(self.done[rows])
        for name in self.columns.keys() - columns.keys():
            self.columns[name][rows] = np.nan  # the measure of a class that these runs did not meet
        for name, values in columns.items():
            if name not in self.columns:
                self.columns[name] = np.zeros(len(self.done), values.dtype)
                if name not in COLUMNS:
                    self.columns[name][:] = np.nan
            if values.any() or self.columns[name][rows].any():  # unwritten zeros take no memory
                self.columns[name][rows] = values[:size]
        self.done[rows], self.about = True, about

    def exact(self, seed: int) -> bool:
        """Whether the scenario has no randomness. Equal replicates alone do not show that."""
        if not all_alike(self.columns["error"]):
            return False
        scenario = self.rebuild() if self.rebuild else self.scenario
        return draws_nothing(scenario, seed, len(self.done))

    def study(self, seed: int, *, curve: bool = True) -> Study:
        exact, scales = self.exact(seed), measure_scales(self.measures, self.columns, self.about)
        scales |= LABELLING if self.scenario.labeller else {}
        return Study(
            columns={name: self.columns[name] for name in (*COLUMNS, *scales)},
            curve=self._curve(exact) if self.curves and curve else None,
            days=self._days(),
            measures=scales,
            seed=seed,
            exact=exact,
            fixed_stream=on_fixed_streams(self.scenario),
            settings=describe_fields(self.scenario),
            **self.about,
        )

    def _days(self) -> Columns | None:
        by_midnight = [self.curves[k][:, CURVE_POINTS:] for k in sorted(self.curves)]
        if not by_midnight or not by_midnight[0].size:
            return None
        error, scored = np.diff(np.mean(by_midnight, axis=0))
        days, kept = day_names(self.about["origin"], len(error)), scored > 1e-9 * scored.max()
        return {"day": days[kept], "error": error[kept].clip(0), "scored_time": scored[kept]}

    def _curve(self, exact: bool) -> Columns:
        curves = np.array([self.curves[k][:, :CURVE_POINTS] for k in sorted(self.curves)])
        errors, scored = np.moveaxis(curves, 0, 2).copy()
        rare = mostly_alike(errors[-1]) and not exact
        mean, low, high = np.array(list(map(supported_estimate if rare else estimate, errors))).T
        low, scored_time = np.maximum(low, 0.0), scored.mean(axis=1)
        return {
            "time": self.curve_times[:CURVE_POINTS],
            "mean": mean,
            "low": low,
            "high": high,
            "scored_time": scored_time,
        }


@dataclass
class Runner:
    """Results depend on the scenario, the seed and the replicate's number, and nothing else."""

    seed: int
    workers: int | None = 1
    """``None`` is one for each core."""
    cluster: Any = None
    curves: bool = False
    measures: Named = ()
    store: Store | None = None
    keep_going: bool = False
    """Whether a scenario that fails leaves the others running."""
    advance: Callable[[int], None] = lambda runs: None

    def __post_init__(self) -> None:
        self._processes = worker_count(self.workers)

    def extend_fairly(self, tallies: Sequence[Tally], count: int) -> None:
        """`extend`, scoring each replicate from the latest first deployment among the tallies."""
        self.extend(tallies, count)
        sound = [tally for tally in tallies if not tally.failure]
        # An arm that never deploys has no score, and must not delay the others' start.
        late = [t for t in sound if (t.columns["cold_start"] < t.columns["horizon"]).any()]
        if len(sound) > 1 and late:
            starts = np.max([tally.unscored_starts for tally in late], axis=0)
            for tally in sound:
                tally.done &= tally.columns["scored_from"] == starts
            self.extend(sound, count, starts)

    def extend(self, tallies: Sequence[Tally], count: int, starts: Floats | None = None) -> None:
        """Run whichever of the first ``count`` replicates each tally lacks."""
        count = check_count(count, len(tallies))
        for tally in tallies:
            tally.grow(count)
            tally.measures = self.measures
        if not any(tally.rebuild for tally in tallies):
            self._run_missing(tallies, starts)
            return
        for tally in tallies:
            if tally.rebuild and not tally.done.all():
                tally.scenario = tally.rebuild()
            self._run_missing([tally], starts)

    def _run_missing(self, tallies: Sequence[Tally], starts: Floats | None) -> None:
        suffix = "" if starts is None or not self.store else "-" + fingerprint(starts)
        for tally in tallies:
            for stored in self.store.read(tally.key + suffix, tally.scenario) if self.store else ():
                tally.fill(stored.first, stored.columns, stored.about)
        for result in self._results(tallies, starts):
            tally, first = tallies[result.block.cell], result.block.replicates.start
            if isinstance(result, Failed):
                self._fail(tally, result)
                continue
            tally.fill(first, result.columns, result.about)
            for replicate in tally.curves.keys() & result.block.replicates if tally.curves else ():
                del tally.curves[replicate]  # rescored from a later start, it may have none
            if result.curves:
                tally.curve_times = result.curve_times
                tally.curves |= result.curves
            tally.seconds_a_run = result.seconds / len(result.block.replicates)
            if self.store:
                block = StoredBlock(tally.settings, self.seed, first, result.columns, result.about)
                self.store.write(tally.key + suffix, block)
            self.advance(len(result.block.replicates))

    def _blocks(self, tallies: Sequence[Tally], starts: Floats | None) -> Iterator[Block]:
        """Yield the missing work lazily, each block sized by the latest pace."""
        for cell, tally in enumerate(tallies):
            edges = np.diff(tally.done, prepend=True, append=True).nonzero()[0].tolist()
            size = 0
            for first, stop in zip(edges[::2], edges[1::2], strict=True):
                while first < stop and not tally.failure:
                    pace = tally.seconds_a_run
                    size = max(1, int(BLOCK_SECONDS / pace) if pace else 2 * size)
                    last = min(first + size, stop)
                    some = None if starts is None else starts[first:last]
                    yield Block(
                        cell, range(first, last), self.seed, some, self.curves, self.measures
                    )
                    first = last

    def _results(self, tallies: Sequence[Tally], starts: Floats | None) -> Iterator[Done | Failed]:
        """Start in this process, whose results are what workers then have to reproduce."""
        scenarios, began = [tally.scenario for tally in tallies], time.perf_counter()
        for done, block in enumerate(self._blocks(tallies, starts), 1):
            yield (result := run_block(scenarios, block))
            # The first run pays for imports, so alone it says little unless it was very long.
            timed = time.perf_counter() - began > (
                TRIAL_SECONDS if done > 1 else WORTH_WORKERS_SECONDS
            )
            long = self._processes > 1 and timed and _seconds_left(tallies) > WORTH_WORKERS_SECONDS
            if isinstance(result, Done) and (long or self.cluster is not None):
                yield from self._from_workers(tallies, starts, Reference.of(result))
                return

    def _from_workers(
        self, tallies: Sequence[Tally], starts: Floats | None, reference: Reference | None
    ) -> Iterator[Done | Failed]:
        if all(tally.failure or tally.done.all() for tally in tallies):
            return
        scenarios, blocks = [tally.scenario for tally in tallies], self._blocks(tallies, starts)
        try:
            if self.cluster is None:
                yield from on_cores(ship(scenarios, reference), blocks, self._processes)
            else:
                yield from on_cluster(ship(scenarios, reference), blocks, self.cluster)
        except WorkerMismatchError as mismatch:
            if reference and not follows_its_seed(scenarios, reference.block):
                yield from self._from_workers(tallies, starts, None)
            elif self.cluster is None:
                warnings.warn(f"{mismatch} The rest runs in this process.", stacklevel=1)
                self._processes = 1
                yield from self._results(tallies, starts)
            else:
                mismatch.add_note("Make the workers the same as this process, or use no cluster.")
                raise

    def _fail(self, tally: Tally, failed: Failed) -> None:
        if not self.keep_going:
            if failed.replicate is not None:  # rerun it here, to raise with a traceback
                tally.scenario.run(self.seed, replicate=failed.replicate, record=False)
            raise SimError(failed.message)
        tally.failure = tally.failure or failed


def _seconds_left(tallies: Sequence[Tally]) -> float:
    usual = float(np.median([t.seconds_a_run for t in tallies if t.seconds_a_run] or [0]))
    return sum(
        (tally.seconds_a_run or usual) * (len(tally.done) - np.count_nonzero(tally.done))
        for tally in tallies
        if not tally.failure
    )
