"""Printing results and writing their files."""

import dataclasses
import json
import math
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import typer

from sim.cli import recipes
from sim.errors import InputError
from sim.files import inputs
from sim.results.export import write_csv

SUFFIXES = {
    "save": ".sim",
    "csv": ".csv",
    "plot": ".png",
    "timeline": "-timeline.png",
    "report": ".html",
    "animate": ".gif",
}


@contextmanager
def users_prints_to_stderr(as_json: bool) -> Iterator[None]:
    """Keep what a script or model prints out of the JSON."""
    with ExitStack() as stack:
        if as_json:
            stack.enter_context(redirect_stdout(sys.stderr))
            # Worker processes and compiled libraries write to the descriptor itself.
            stack.callback(os.close, kept := os.dup(1))
            stack.callback(os.dup2, kept, 1)
            os.dup2(2, 1)
        yield


def print_result(data: dict[str, Any], text: object, as_json: bool) -> None:
    if recipes.current.settings:
        recipes.current.note_result(data)
        if as_json:
            data = data | {"recipe": dataclasses.asdict(recipes.current.recipe)}
    typer.echo(json.dumps(_plain(data), indent=1, default=str) if as_json else str(text))


def write_files(
    result: Any, stem: Path, log: object = None, warnings: Sequence[str] = (), **wanted: bool
) -> None:
    """Write each kind of file that is wanted, and say where. One refusal does not stop the rest.

    ``log`` is the summary of the log that the result is of. It and ``warnings`` go in the report.
    """
    if wanted.get("save") or wanted.get("report"):
        vars(result)["recipe"] = recipes.current.recipe
    refusals = []
    for kind in filter(wanted.get, SUFFIXES):
        path = stem.with_name(stem.name + SUFFIXES[kind])
        try:
            if path in inputs:
                raise InputError("It is an input of this command. Name another folder with --out.")
            if kind == "csv":
                write_csv(result.table, path)
            elif kind == "report":
                result.report(path, log=log, warnings=warnings)
            elif hasattr(result, kind):
                getattr(result, kind)(path)
            else:
                raise InputError(f"--{kind} does not apply to a {type(result).__name__}.")
        except InputError as refusal:
            refusals.append(f"{path} was not written. {refusal}")
        else:
            typer.echo(f"Wrote {path}", err=True)
    if refusals:
        raise InputError("\n".join(refusals))


def _plain(value: Any) -> Any:
    """Turn NumPy values into Python's, and NaN or infinity, which JSON lacks, into ``None``."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
