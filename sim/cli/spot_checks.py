"""``sim audit`` and ``sim fit``, and ``sim plan --rows checks``."""

import dataclasses
import inspect
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import sim
from sim.cli import options, recipes
from sim.cli.logs import LogOptions, takes_log_options
from sim.cli.output import print_result, write_files
from sim.errors import unknown
from sim.units import parse_duration

_READ_BY = inspect.signature(sim.read_snapshots).parameters
_READING = [
    field.name
    for field in dataclasses.fields(LogOptions)
    if field.name.removeprefix("no_") in _READ_BY
]
_SWITCH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}

Checks = Annotated[str, typer.Argument(metavar="CHECKS", help="A CSV, Parquet or Excel file.")]


def audit(
    file: Checks,
    log_options: LogOptions,
    predictions: Annotated[
        str | None, typer.Option(metavar="LOG", help="The log of the model's predictions.")
    ] = None,
    prediction: Annotated[
        str | None, typer.Option(metavar="COL", help="Their column, in that log or in the checks.")
    ] = None,
    predictions_option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="How to read that log, as in time=stamp."),
    ] = None,
    design: Annotated[
        str | None, typer.Option(help="stratified, poisson, uniform, periodic or hand-picked.")
    ] = None,
    every: Annotated[str | None, typer.Option(help="The planned mean gap.")] = None,
    running: Annotated[
        bool, typer.Option("--running", help="A bound that you may read every day.")
    ] = False,
    updates_model: Annotated[
        bool | None,
        typer.Option("--updates-model/--no-updates-model", help="Does it learn from the checks?"),
    ] = None,
    precision: Annotated[
        str | None, typer.Option(help="Count the checks for this precision, as in 2%.")
    ] = None,
    out: options.Out = options.PLOTS,
    plot: options.Plot = False,
    report: options.Report = False,
    save: options.Save = False,
    csv: options.Csv = False,
    json: options.Json = False,
) -> None:
    """Estimate from spot checks for how long a live model was wrong."""
    snapshots = _read(file, log_options, prediction=None if predictions else prediction)
    log = None
    if predictions:
        log = _read_predictions(predictions, prediction, predictions_option, log_options)
        snapshots.notes += [f"In {log.summary.source}, {note}." for note in log.summary.notes]
    elif predictions_option:
        raise sim.InputError("--predictions-option is for the log in --predictions.")
    gap = None if every is None else parse_duration(every, "--every")
    asked = {"design": design, "every": gap, "running": running, "precision": precision}
    result = sim.audit(snapshots, log, updates_model=updates_model, **asked)  # type: ignore[arg-type]
    at_risk = updates_model is None and result.design in ("stratified", "uniform")
    if at_risk and sys.stdin.isatty() and sys.stdout.isatty() and not json:
        learns = typer.confirm("Does the model learn from these checks?", err=True)
        recipes.current.settle(updates_model=learns)
        result = sim.audit(snapshots, log, updates_model=learns, **asked)  # type: ignore[arg-type]
    print_result(result.to_dict(), result, json)
    stem = out / f"{Path(file).stem}-audit"
    write_files(result, stem, plot=plot, report=report, save=save, csv=csv)


def fit(
    file: Checks,
    log_options: LogOptions,
    model: Annotated[str, typer.Option(help="auto, steady or daily.")] = "auto",
    allowed: Annotated[
        list[str] | None,
        typer.Option(metavar="FROM>TO", help="A change that can happen directly. Repeatable."),
    ] = None,
    prior: Annotated[bool, typer.Option(help="Without it, maximum likelihood.")] = True,
    out: options.Out = options.PLOTS,
    plot: options.Plot = False,
    report: options.Report = False,
    save: options.Save = False,
    csv: options.Csv = False,
    json: options.Json = False,
) -> None:
    """Estimate from spot checks how often the labels change."""
    changes = [_change(text) for text in allowed] if allowed else None
    result = sim.fit(_read(file, log_options), model.lower(), changes, prior)
    print_result(result.to_dict(), result, json)
    stem = out / f"{Path(file).stem}-fit"
    write_files(result, stem, plot=plot, report=report, save=save, csv=csv)


COMMANDS = [takes_log_options(each, _READING) for each in (audit, fit)]


def plan_on_checks(
    file: str, log_options: LogOptions, target: Any, **asked: Any
) -> tuple[str, Any]:
    """Return a line on the fit, and the plan."""
    usual = LogOptions(rows="checks", loss=log_options.loss and "zero-one")
    taken = [*_READING, *log_options.delays(), "per_operation"]
    for field in dataclasses.fields(log_options):
        name = field.name
        if name not in taken and getattr(log_options, name) != getattr(usual, name):
            raise sim.InputError(
                f"--{name.replace('_', '-')} does not go with --rows checks. Checks tell of single "
                "instants and hold no features, so the plan is for hold-last under zero-one loss."
            )
    fitted = sim.fit(_read(file, log_options))
    heading = "\n".join([fitted.headline, *fitted.notes])
    return f"{heading}\n\n", fitted.plan(target, **log_options.delays(), **asked)


def _read(file: str, log_options: LogOptions, **more: Any) -> "sim.Snapshots":
    given = {k: v for k, v in log_options.reading().items() if k in _READ_BY and v is not None}
    return sim.read_snapshots(file, **given, **more)


def _read_predictions(
    file: str, column: str | None, settings: list[str] | None, checks: LogOptions
) -> "sim.streams.Log":
    """The log shares the checks' name for the time and their zone, unless told otherwise."""
    given: dict[str, Any] = {"time": checks.time or "time", "timezone": checks.timezone}
    given["rows"] = "states"
    known = list(inspect.signature(sim.read_stream).parameters)[1:]
    typed: dict[str, list[str]] = {}
    for name, value in options.pairs(settings, "--predictions-option"):
        typed.setdefault(name.lstrip("-").replace("-", "_"), []).append(value)
    for name, values in typed.items():
        if name not in known:
            raise unknown("option of a log", name, known)
        if name == "where":
            given[name] = dict(options.pairs(values, "where"))
        elif name in ("header", "day_first"):
            if (word := values[-1].lower()) not in _SWITCH:
                raise unknown(f"value of {name}", word, _SWITCH)
            given[name] = _SWITCH[word]
        else:
            given[name] = values if len(values) > 1 else values[0]
    named = given.pop("label", column)
    try:
        return sim.read_stream(file, label=named or "prediction", **given)
    except sim.InputError as error:
        if not str(error).startswith("There is no column"):
            error.add_note("To say how --predictions is read, use --predictions-option NAME=VALUE.")
            raise
        raise sim.InputError(
            f"{file}: {error} Name its columns with --prediction COL and --predictions-option "
            "time=COL."
        ) from None


def _change(text: str) -> tuple[str, str]:
    if not (found := re.fullmatch(r"(.+?)\s*(?:-?>|→)\s*(.+)|([^:,]+)[:,]([^:,]+)", text.strip())):
        raise sim.InputError(f"Write an allowed change as in --allowed 'dry>wet'; got {text!r}.")
    first, second = filter(None, found.groups())
    return first, second
