"""Studies over a grid or list of a scenario's parameters."""

import dataclasses
import functools
import inspect
import itertools
import os
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from sim.calls import note_call
from sim.engine import Scenario
from sim.engine.randomness import chosen_seed
from sim.errors import InputError, unknown
from sim.experiments.studies.blocks import COLUMNS, Block, describe_failure, run_block
from sim.experiments.studies.fingerprint import cache_key, fingerprint, source_digest
from sim.experiments.studies.progress import progress_bar
from sim.experiments.studies.replicating import named_arms
from sim.experiments.studies.reruns import Reference, follows_its_seed
from sim.experiments.studies.runner import Runner, Tally, check_count
from sim.experiments.studies.store import Store
from sim.expressions import code_of
from sim.results.measures import Measures, Named, named_measures
from sim.results.sweep import Cell, Sweep
from sim.streams import Stream

MAX_SETTINGS = 100_000


def sweep(
    scenario: Callable[..., Scenario | Mapping[str, Scenario]],
    settings: Mapping[str, Any] | Sequence[Mapping[str, Any]],
    replicates: int = 100,
    seed: int | None = None,
    *,
    store: str | os.PathLike[str] | None = None,
    workers: int | None = 1,
    cluster: Any = None,
    measures: Measures = (),
) -> Sweep:
    """Replicate ``scenario(**setting)`` for each setting. One that fails leaves the rest running.

    Parameters
    ----------
    scenario
        A function that makes a `Scenario`, or a dict of them, from its parameters.
    settings
        A grid, ``{name: values}``, or a list of ``{name: value}``.
    replicates, seed
        The runs of each setting, and the seed that all settings share.
    store
        A folder that keeps finished work as it comes, and the result as ``sweep.sim``. The same
        call resumes from it; without a seed it takes the folder's.
    workers, cluster, measures
        As for `replicate`.

    >>> import sim
    >>> def scenario(gap=2, dwell=5):
    ...     door, looks = sim.streams.Markov([0, 1], dwell), sim.schedules.Periodic(gap)
    ...     return sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> sweep(scenario, {"gap": [1, 2]}, 5, seed=1).table.query_count.tolist()
    [20.0, 10.0]
    """
    given = dict(locals())
    points = _points(scenario, settings)
    replicates = check_count(replicates, len(points))
    kept = None if store is None else Store(store, seed)
    seed = kept.seed if kept else chosen_seed(seed)
    named = named_measures(measures, COLUMNS)
    cells = _Builder(scenario, seed, named).cells(points)
    tallies = [tally for _, tally in cells if tally]
    with progress_bar("Sweep", replicates * len(tallies)) as advance:
        runner = Runner(
            seed, workers, cluster, measures=named, store=kept, keep_going=True, advance=advance
        )
        runner.extend_fairly(tallies, replicates)
    result = Sweep([_completed(cell, tally, seed) for cell, tally in cells], seed)
    read = (file for tally in tallies for file in code_of(tally.scenario.stream).files)
    note_call(result, sweep, given, read)
    if kept:
        result.save(kept.folder / "sweep.sim")
    return result


def check_parameters(function: Callable[..., Any], names: Iterable[str]) -> None:
    parameters = inspect.signature(function).parameters
    if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        for name in names:
            if name not in parameters:
                raise unknown("parameter", name, parameters)


def _points(scenario: Callable[..., Any], settings: Any) -> list[dict[str, Any]]:
    if not callable(scenario):
        raise InputError("A sweep needs a function that makes a Scenario from its parameters.")
    rows = settings
    if isinstance(settings, Mapping):
        axes = [
            [values]
            if isinstance(values, str) or not isinstance(values, Iterable)
            else itertools.islice(values, MAX_SETTINGS + 1)  # product reads each to its end
            for values in settings.values()
        ]
        rows = (zip(settings, row, strict=True) for row in itertools.product(*axes))
    points = [dict(row) for row in itertools.islice(rows, MAX_SETTINGS + 1)]
    if not 0 < len(points) <= MAX_SETTINGS:
        raise InputError(f"A sweep needs from 1 to {MAX_SETTINGS:,} settings. Change its values.")
    check_parameters(scenario, {name for point in points for name in point})
    return points


class _Builder:
    """Calls the user's function for each setting, and sees whether the calls affect each other."""

    def __init__(self, function: Callable[..., Any], seed: int, measures: Named) -> None:
        self._function, self._seed, self._measures = function, seed, measures
        self._sources = functools.cache(source_digest)
        # Cells that each read the same log hold, and send to workers, one copy of it.
        self._streams: dict[str, Stream] = {}
        self._stream_keys: dict[int, str] = {}

    def cells(self, points: Sequence[dict[str, Any]]) -> list[tuple[Cell, Tally | None]]:
        cells: list[tuple[Cell, Tally | None]] = []
        first: list[Scenario] = []
        reference = None
        for point in points:
            try:
                arms = self._build(point)
                if not first:
                    first = list(arms.values())
                    block = Block(0, range(1), self._seed, None, curves=False)
                    reference = Reference.of(run_block(first, block))
                for arm, each in arms.items():
                    tally = Tally(each, point | {"arm": arm}, self._key(each))
                    cells.append((Cell(point, arm), tally))
            except Exception as error:
                cells.append((Cell(point, None, failure=describe_failure(error)), None))

        # A later call may have changed what an earlier scenario uses, such as a global.
        built = [(cell, tally) for cell, tally in cells if tally]
        changed = any(tally.key != self._key(tally.scenario) for _, tally in built)
        if built and (changed or (reference and not reference.holds(first))):
            for cell, tally in built:
                tally.rebuild = functools.partial(self._rebuild, cell)
            self._check_rebuilding(built[0][0], reference)
        return cells

    def _build(self, point: dict[str, Any]) -> dict[Any, Scenario]:
        built = self._function(**point)
        arms = {None: built} if isinstance(built, Scenario) else named_arms(built)
        return {arm: self._with_shared_stream(each) for arm, each in arms.items()}

    def _rebuild(self, cell: Cell) -> Scenario:
        return self._build(cell.settings)[cell.arm]

    def _check_rebuilding(self, cell: Cell, reference: Reference | None) -> None:
        again = [self._rebuild(cell)]
        if reference and not reference.holds(again) and follows_its_seed(again, reference.block):
            raise InputError(
                f"The scenario for {cell} gives another result once the others have been built. "
                "The function must not keep anything, such as a global, from one call to the "
                "next: pass each value to the part that uses it, and seed whatever is random."
            )

    def _with_shared_stream(self, scenario: Scenario) -> Scenario:
        if not isinstance(stream := scenario.stream, Stream):
            return scenario
        key = self._stream_keys.get(id(stream)) or fingerprint(stream)
        kept = self._streams.setdefault(key, stream)
        self._stream_keys[id(kept)] = key
        return dataclasses.replace(scenario, stream=kept)

    def _key(self, scenario: Scenario) -> str:
        parts = {f.name: getattr(scenario, f.name) for f in dataclasses.fields(scenario)}
        parts["stream"] = self._stream_keys.get(id(scenario.stream), scenario.stream)
        try:
            return cache_key((parts, self._seed, self._measures), self._sources)
        except Exception:  # too deeply nested to pickle, say: it then matches nothing
            return uuid.uuid4().hex


def _completed(cell: Cell, tally: Tally | None, seed: int) -> Cell:
    if tally is None:
        return cell
    if tally.failure:
        return dataclasses.replace(cell, failure=tally.failure.message)
    return dataclasses.replace(cell, study=tally.study(seed))
