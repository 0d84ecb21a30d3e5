"""Measures of a run other than its error, by name, for studies to average and plans to meet."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from sim.arrays import Array, Floats, join
from sim.errors import InputError, name_of, unknown
from sim.results.frames import as_key, numbered, records
from sim.results.timeline import Timeline
from sim.units import Duration, duration, format_duration, parse_duration, share

if TYPE_CHECKING:
    import pandas as pd

    from sim.results.run import Run

Scale: TypeAlias = Literal["share", "duration", "number"]
MOST_CLASSES = 100


class _Cases(NamedTuple):
    """What a measure is taken over: pieces, changes, stretches or days."""

    values: Array
    weights: Floats | float = 1.0
    keys: Array | None = None
    """Each one's class or day."""


def _precision(line: Timeline) -> _Cases:
    some = line.predicted
    return _Cases(line.right[some], line.length[some], line.prediction[some])


def _delays(line: Timeline, missed: float = 0.0) -> _Cases:
    episodes, changes = line.episodes, line.episodes["change"]
    delays = episodes["delay"] + np.where(episodes["caught"], 0.0, missed)
    return _Cases(delays[changes], keys=episodes["label"][changes])


_CASES: dict[str, Callable[[Timeline], _Cases]] = {
    "time-wrong": lambda line: _Cases(line.loss > 0, line.length),
    "recall": lambda line: _Cases(line.right, line.length, line.truth),
    "precision": _precision,
    "caught": lambda line: _Cases(line.episodes["caught"], keys=line.episodes["label"]),
    "delay": _delays,
    "wrong-stretch": lambda line: _Cases(line.stretches[1] - line.stretches[0]),
    "longest-wrong": lambda line: _Cases(line.stretches[1] - line.stretches[0]),
    "daily-error": lambda line: _Cases(
        *(line.days[n] for n in ("error_rate", "scored_time", "day"))
    ),
}
_CASES_WITHIN = _CASES | {
    "delay": lambda line: _delays(line, missed=math.inf),
    "longest-wrong": lambda line: _Cases(line.days["longest_wrong"]),
    "daily-error": lambda line: _Cases(line.days["error_rate"]),
}
_BY_CLASS = "recall", "precision", "caught"
_DURATIONS = "delay", "wrong-stretch", "longest-wrong"


@dataclass(frozen=True)
class Measure:
    """A way to judge a run, besides its error.

    Parameters
    ----------
    name
        ``KIND[:CLASS][ within LIMIT]``, such as ``"delay:fault within 10min"``. With a limit, it is
        the share of changes, stretches or days that keep to it.
    tolerance
        A measurement counts as wrong only when it is further than this from the truth.

    >>> import sim
    >>> stream = sim.Stream([0, 8], None, ["ok", "fault"], horizon=16)
    >>> run = sim.Scenario(stream, sim.learners.HoldLast(), sim.schedules.Periodic(10)).run()
    >>> Measure("recall:fault")(run), Measure("delay")(run)
    (0.75, 2.0)
    """

    name: str
    tolerance: float | None = None

    def __post_init__(self) -> None:
        kind, label, limit = self._parts
        if kind not in _CASES:
            raise unknown("measure", kind, _CASES)
        if label and kind not in (*_BY_CLASS, "delay"):
            raise InputError(f"{kind} is not taken for one class. Leave out :{label}.")
        if limit and kind not in (*_DURATIONS, "daily-error"):
            raise InputError(f"{kind} is a share already. Leave out 'within {limit}'.")

    @property
    def _parts(self) -> tuple[str, str, str]:
        rest, _, limit = self.name.partition(" within ")
        kind, _, label = rest.partition(":")
        return kind.strip().lower().replace("_", "-"), label.strip(), limit.strip()

    @property
    def label(self) -> str:
        """The class that it names, if any."""
        return self._parts[1]

    @property
    def more_is_better(self) -> bool:
        return self._parts[0] in _BY_CLASS or bool(self._parts[2])

    def scale(self, loss: str) -> Scale:
        kind, _, limit = self._parts
        if kind in _DURATIONS and not limit:
            return "duration"
        in_units = kind == "daily-error" and loss != "zero-one" and self.tolerance is None
        return "number" if in_units and not limit else "share"

    def __call__(self, run: Run) -> float:
        """Return the value for a run or a fleet. With no class named, recall is the worst one's."""
        return self.columns(run)[self.name]

    def columns(self, run: Run, since: float = 0.0) -> dict[str, float]:
        """Return the value by name and, if it is the worst of the classes or days, each of them."""
        kind, label, limit = self._parts
        if kind in (*_BY_CLASS, "daily-error") and not label and not limit:
            each = {f"{self.name}:{key}": value for key, value in self.each(run, since).items()}
            worst = min if self.more_is_better else max
            return {self.name: worst(each.values(), default=math.nan)} | each
        values, weights, keys = self._cases(run, since)
        if label:
            codes, labels = numbered(keys)
            mine = np.isin(codes, [n for n, each in enumerate(labels) if _is_named(each, label)])
            values, weights = values[mine], weights[mine]
        if limit:
            most = read_time(limit, None if kind == "daily-error" else run.unit, "The limit")
            values = values <= most * (1 + 1e-9)
        if not len(values):  # never being wrong is a perfect score, while an absent class has none
            perfect = kind in ("wrong-stretch", "longest-wrong") and run.scored_time
            return {self.name: float(bool(limit)) if perfect else math.nan}
        if kind == "longest-wrong" and not limit:
            return {self.name: float(values.max())}
        return {self.name: float(np.average(values, weights=weights))}

    def each(self, run: Run, since: float = 0.0) -> dict[Any, float]:
        """Return the mean for each class, or each day."""
        kind, (values, weights, keys) = self._parts[0], self._cases(run, since)
        codes, labels = numbered(keys)
        if kind in _BY_CLASS and len(labels) > MOST_CLASSES:
            raise InputError(
                f"{kind} is for classes, and there are {len(labels):,} labels. Name one, as in "
                f"{kind}:{labels[0]}, or for measurements use time-wrong with a tolerance."
            )
        means = np.bincount(codes, values * weights) / np.bincount(codes, weights)
        return dict(zip(map(as_key, labels.tolist()), means.tolist(), strict=True))

    def _cases(self, run: Run, since: float) -> tuple[Array, Array, Array]:
        kind, _, limit = self._parts
        find = (_CASES_WITHIN if limit else _CASES)[kind]
        found = [find(Timeline(each, self.tolerance, since)) for each in run.parts]
        return (
            join([cases.values for cases in found]),
            join([np.broadcast_to(cases.weights, len(cases.values)) for cases in found]),
            join([cases.values if cases.keys is None else cases.keys for cases in found]),
        )


Measurer: TypeAlias = str | Callable[[Any], float]
Measures: TypeAlias = Measurer | Iterable[Measurer] | Mapping[str, Measurer]
Named: TypeAlias = tuple[tuple[str, Callable[[Any], float]], ...]


def named_measures(measures: Measures, taken: Iterable[str]) -> Named:
    """Return each measure with the name of its column, which may not be one of ``taken``."""
    given: Any = [measures] if isinstance(measures, str) or callable(measures) else measures
    names = list(given) if isinstance(given, Mapping) else []
    each = list(given.values() if names else given)
    functions = [Measure(one) if isinstance(one, str) else one for one in each]
    if not all(map(callable, functions)):
        raise InputError(f"A measure is a name or a function of a run; got {measures!r}.")
    names = names or [f.name if isinstance(f, Measure) else name_of(f) for f in functions]
    if len({*names} - {*taken, "error_rate"}) < len(names):
        raise InputError(f"The measures {names} need names of their own. Give them in a dict.")
    return tuple(zip(map(str, names), functions, strict=True))


def measured(measures: Named, run: Run, since: float) -> dict[str, float]:
    row: dict[str, float] = {}
    for name, measure in measures:
        if isinstance(measure, Measure):
            columns = measure.columns(run, since).items()
            row |= {name + key.removeprefix(measure.name): value for key, value in columns}
        elif isinstance(value := measure(run), int | float | np.number | np.bool_):
            row[name] = float(value)
        else:
            raise InputError(f"The measure {name} must return one number, not {name_of(value)}.")
    return row


def measure_scales(measures: Named, columns: Iterable[str], about: Any) -> dict[str, str]:
    """Return the columns that `measured` gave, in order, each with its scale."""
    return {
        column: measure.scale(about["loss"]) if isinstance(measure, Measure) else "number"
        for name, measure in measures
        for column in sorted(columns, key=lambda column: (len(column), column))
        if column == name or column.startswith(f"{name}:")
    }


def by_class(run: Run, tolerance: float | None) -> pd.DataFrame:
    rows: dict[Any, dict[str, Any]] = {}
    for kind in _BY_CLASS:
        for label, value in Measure(kind, tolerance).each(run).items():
            rows.setdefault(label, {"label": label})[kind] = value
    return records(list(rows.values())).reindex(columns=["label", *_BY_CLASS]).set_index("label")


def read_time(value: Duration, unit: str | None, name: str) -> float:
    """Read a length of time. Text needs a unit if the clock is in seconds, and none otherwise."""
    if not isinstance(value, str):
        return duration(value, name)
    return parse_duration(value, name) if unit == "s" else share(value, name)


def format_measure(scale: str, unit: str | None, value: float) -> str:
    if math.isnan(value):
        return "undefined"
    if scale == "duration":
        return format_duration(value, unit)
    return f"{100 * value:.3g}%" if scale in ("share", "ratio") else f"{value:.4g}"


def _is_named(label: Any, text: str) -> bool:
    return text in (str(label), str(label).removesuffix(".0"))
