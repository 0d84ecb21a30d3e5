"""Studies over a grid or list of a scenario's parameters."""

import dataclasses
import inspect
import itertools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from sim.engine import Scenario
from sim.engine.randomness import chosen_seed
from sim.errors import InputError, unknown
from sim.experiments.studies.blocks import describe_failure
from sim.experiments.studies.fingerprint import fingerprint
from sim.experiments.studies.progress import progress_bar
from sim.experiments.studies.replicating import named_arms
from sim.experiments.studies.runner import Runner, Tally, check_count
from sim.experiments.studies.store import Store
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
) -> Sweep:
    """Replicate ``scenario(**setting)`` for each setting. One that fails leaves the rest running.

    Parameters
    ----------
    settings
        A grid, ``{name: values}``, or a list of ``{name: value}``.
    store
        A folder that keeps finished work as it comes, and the result as ``sweep.sim``. The same
        call resumes from it; without a seed it takes the folder's.
    workers, cluster
        As for `replicate`.
    """
    points = _points(scenario, settings)
    replicates = check_count(replicates, len(points))
    kept = None if store is None else Store(store, seed)
    seed = kept.seed if kept else chosen_seed(seed)
    streams = _Streams()
    cells: list[tuple[Cell, Tally | None]] = []
    for point in points:
        try:
            built = scenario(**point)
            arms = {None: built} if isinstance(built, Scenario) else named_arms(built)
            for arm, each in arms.items():
                tally = _tally(each, streams, seed, stored=kept is not None)
                tally.settings = point | {"arm": arm}
                cells.append((Cell(point, arm), tally))
        except Exception as error:
            cells.append((Cell(point, None, failure=describe_failure(error)), None))

    tallies = [tally for _, tally in cells if tally]
    with progress_bar("Sweep", replicates * len(tallies)) as advance:
        runner = Runner(seed, workers, cluster, store=kept, keep_going=True, advance=advance)
        runner.extend_fairly(tallies, replicates)
    result = Sweep([_completed(cell, tally, seed) for cell, tally in cells], seed)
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


class _Streams:
    """Cells that each read the same log hold, and send to workers, one copy of it."""

    def __init__(self) -> None:
        self._by_key: dict[str, Stream] = {}
        self._keys: dict[int, str] = {}

    def shared(self, stream: Stream) -> tuple[str, Stream]:
        key = self._keys.get(id(stream)) or fingerprint(stream)
        kept = self._by_key.setdefault(key, stream)
        self._keys[id(kept)] = key
        return key, kept


def _tally(scenario: Scenario, streams: _Streams, seed: int, *, stored: bool) -> Tally:
    parts = {field.name: getattr(scenario, field.name) for field in dataclasses.fields(scenario)}
    if isinstance(scenario.stream, Stream):
        parts["stream"], stream = streams.shared(scenario.stream)
        scenario = dataclasses.replace(scenario, stream=stream)
    return Tally(scenario, key=fingerprint(parts, seed) if stored else "")


def _completed(cell: Cell, tally: Tally | None, seed: int) -> Cell:
    if tally is None:
        return cell
    if tally.failure:
        return dataclasses.replace(cell, failure=tally.failure.message)
    return dataclasses.replace(cell, study=tally.study(seed))
