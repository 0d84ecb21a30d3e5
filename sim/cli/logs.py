"""The options that turn a log into a scenario, which ``replay`` and ``plan`` share."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import sim
from sim import scripts
from sim.cli.options import pairs
from sim.experiments.starts import by_name, labelled_streams, started
from sim.protocols import Learner
from sim.streams import Log
from sim.streams.logs.history import Read
from sim.units import format_duration, parse_duration

Text = str | None
Texts = list[str] | None


def _option(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help)


@dataclasses.dataclass(frozen=True)
class LogOptions:
    time: Annotated[Texts, _option("COL", "The time. Repeat for a date and an hour.")] = None
    label: Annotated[Text, _option("COL", "The truth.")] = None
    feature: Annotated[Texts, _option("COL", "Repeatable; also time-of-day and weekday.")] = None
    time_format: Annotated[Text, _option("FORMAT", "A strptime pattern, or a unit: s, ms.")] = None
    day_first: Annotated[bool | None, Option("--day-first/--month-first", help="Date order.")] = (
        None
    )
    timezone: Annotated[Text, _option("ZONE", "Of local times, as in Europe/Berlin.")] = None
    end: Annotated[Texts, _option("COL", "Where each row's interval ends.")] = None
    duration: Annotated[Text, _option("COL", "How long each row's interval lasts.")] = None
    uncovered: Annotated[Text, _option("LABEL", "The label of time in no interval.")] = None
    at_least: Annotated[Text, _option("NUMBER", "Make the label 1 from this value up.")] = None
    missing: Annotated[Texts, _option("CODE", "A code for no value. Repeatable.")] = None
    where: Annotated[Texts, _option("COL=VALUE", "Keep these rows only. Repeatable.")] = None
    by: Annotated[Text, _option("COL|none", "A stream for each value; none takes all as one.")] = (
        None
    )
    rows: Annotated[str, _option("auto|states|checks", "Whether rows hold until the next.")] = (
        "auto"
    )
    comment: Annotated[Text, _option("CHAR", "Pass over lines that start with this.")] = None
    max_gap: Annotated[str, _option("auto|none|DURATION", "The longest a row holds.")] = "auto"
    no_header: Annotated[bool, Option("--no-header", help="Columns are numbered from 0.")] = False
    categorical: Annotated[Texts, _option("COL", "Keep as written. Repeatable.")] = None
    sheet: Annotated[Text, _option("NAME", "The sheet of a workbook.")] = None
    decimal: Annotated[Text, _option("MARK", "The decimal mark, if it is ambiguous.")] = None
    encoding: Annotated[Text, _option("NAME", "The encoding, if it is ambiguous.")] = None
    learner: Annotated[
        str, _option("NAME", f"{', '.join(sim.learners.NAMES)}, or file.py:object.")
    ] = "hold-last"
    history: Annotated[Path | None, _option("LOG", "An earlier log to start from.")] = None
    split: Annotated[Text, _option("DATE", "Start from what is earlier, and score the rest.")] = (
        None
    )
    retrain_every: Annotated[Text, _option("SIZE", "Update after so many labels, or so long.")] = (
        None
    )
    window: Annotated[Text, _option("SIZE", "Refit on this many labels, or this long.")] = None
    loss: Annotated[Text, _option("NAME", "zero-one, absolute, squared or file.py:object.")] = None
    label_delay: Annotated[str, _option("DURATION", "How long an answer travels.")] = "0"
    label_time: Annotated[Text, _option("DURATION", "How long a label takes a labeller.")] = None
    labellers: Annotated[int | None, _option("COUNT", "How many label at once.")] = None
    hours: Annotated[Text, _option("HOURS", 'When they work, as in "Mon-Fri 09:00-17:00".')] = None
    cost: Annotated[str, _option("DURATION", "How long an update takes, or measured.")] = "0"
    per_operation: Annotated[Text, _option("DURATION", "Charge for each operation instead.")] = None
    latency: Annotated[str, _option("DURATION", "How long a new predictor travels.")] = "0"
    when_busy: Annotated[str, _option("batch|queue|drop", "For answers during an update.")] = (
        "batch"
    )

    def scenario(self, path: str, schedule: Any) -> tuple[Read, sim.Scenario]:
        log, history = self.scored_and_history(path)
        return log, self.scenario_on(log, history, schedule)

    def scored_and_history(self, path: str) -> tuple[Read, Read | None]:
        """Return what `logs` does or, with ``--split``, the later part and the earlier."""
        log, history = self.logs(path)
        if self.split is not None:
            history, log = sim.streams.split(log, self.split)
            scored = format_duration(log.horizon or 0)
            log.summary.notes.append(f"the last {scored} are scored, and the rest is the history")
        return log, history

    def logs(self, path: str) -> tuple[Read, Read | None]:
        """Return the whole log, which is a fleet with ``--by COLUMN``, and any ``--history``."""
        if not self.time or self.label is None:
            raise sim.InputError("Name the log's columns with --time and --label.")
        if self.history is None:
            read = sim.read_stream if self.by in (None, "none") else sim.read_fleet
            return read(path, **self.reading()), None
        if self.split is not None:
            raise sim.InputError("--split takes the history from the log. Leave out --history.")
        return sim.streams.read_with_history(path, self.history, **self.reading())

    def scenario_on(self, log: Read, history: Read | None, schedule: Any) -> sim.Scenario:
        loss: Any = self.loss
        if loss and (":" in loss or loss.endswith(".py")):
            loss = scripts.load_object(loss)
            loss = loss if callable(loss) else sim.losses.CostMatrix(loss)
        learner = self._started(log, history, loss)
        return sim.Scenario(
            log, learner, schedule, loss=loss, labeller=self.labeller(), unit="s", **self.delays()
        )

    def labeller(self) -> sim.Labeller | None:
        if self.label_time is None and self.labellers is not None:
            raise sim.InputError("With --labellers, say how long a label takes, in --label-time.")
        if self.label_time is None and self.hours is None:
            return None
        time = parse_duration(self.label_time or "0", "--label-time")
        return sim.Labeller(time, 1 if self.labellers is None else self.labellers, self.hours)

    def delays(self) -> dict[str, Any]:
        """Return the stages of an update, as options of a `sim.Scenario`."""
        return {
            "label_delay": parse_duration(self.label_delay, "--label-delay"),
            "cost": self._cost(),
            "latency": parse_duration(self.latency, "--latency"),
            "when_busy": self.when_busy,
        }

    def _started(self, log: Read, history: Read | None, loss: Any) -> Learner:
        if history is None:
            return self._learner(log, None, loss)
        pasts = labelled_streams(history)
        if new := [name for name in by_name(log) if name not in pasts]:
            if len(new) == len(by_name(log)):
                raise sim.InputError("The history has no label for any stream that is scored.")
            log.summary.notes.append(
                f"streams that start with no history: {len(new):,}, such as {new[0]!r}"
            )
        if isinstance(history, Log) and (self.split is None or self.learner == "selecting"):
            return self._learner(log, history, loss)
        if self.learner == "selecting":
            raise sim.InputError("The selecting learner is for one stream. Pick it with --where.")
        learner = self._learner(log, None, loss)
        return started(learner, history, log, at_split=self.split is not None)

    def _learner(self, log: Read, history: Log | None, loss: Any) -> Learner:
        given = {"retrain_every": self.retrain_every, "window": self.window}
        options: dict[str, Any] = {name: v for name, v in given.items() if v is not None}
        if self.learner != "selecting":  # whose window is always a duration
            options |= {name: int(v) for name, v in options.items() if re.fullmatch(r"\d{1,18}", v)}
        if ":" in self.learner or self.learner.endswith(".py"):
            learner = sim.learners.adapt(scripts.load_object(self.learner), history, **options)
            if hasattr(learner, "model") and not self.feature:
                log.summary.notes.append("no --feature is named, so the model sees only labels")
            return learner
        regression = log.default_loss != "zero-one"
        if isinstance(loss, str | sim.losses.CostMatrix):
            regression = loss in ("absolute", "squared")
        learner = sim.learners.named(
            self.learner, regression=regression, history=history, **options
        )
        if hasattr(learner, "model") and not self.feature:
            raise sim.InputError(
                f"The {self.learner} learner predicts from features. Name a column with --feature."
            )
        return learner

    def _cost(self) -> float | sim.costs.CostModel:
        if self.per_operation is not None:
            if self.cost != "0":
                raise sim.InputError("Give --cost or --per-operation, not both.")
            return sim.costs.PerOperation(parse_duration(self.per_operation, "--per-operation"))
        if self.cost == "measured":
            return sim.costs.Measured()
        return parse_duration(self.cost, "--cost")

    def reading(self) -> dict[str, Any]:
        """Return the options of `sim.read_stream`."""
        where: dict[str, list[str]] = {}
        for name, value in pairs(self.where, "--where"):
            where.setdefault(name, []).append(value)
        same = "time label time_format day_first end uncovered at_least missing categorical"
        same += " max_gap sheet decimal encoding duration timezone comment by rows"
        options = {name: getattr(self, name) for name in same.split()}
        return options | {"features": self.feature, "where": where, "header": not self.no_header}


def takes_log_options(
    command: Callable[..., None], only: Collection[str] = ()
) -> Callable[..., None]:
    """Show Typer the fields of `LogOptions`, or some, in place of the second parameter."""
    source, _, *others = inspect.signature(command).parameters.values()
    every = inspect.signature(LogOptions).parameters
    fields = {name: every[name] for name in only or every}

    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        log = LogOptions(**{name: values.pop(name) for name in fields})
        command(values.pop(source.name), log, **values)

    signature = inspect.Signature([source, *fields.values(), *others])
    vars(gathered)["__signature__"] = signature
    gathered.__annotations__ = {name: p.annotation for name, p in signature.parameters.items()}
    return gathered
