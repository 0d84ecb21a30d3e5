"""Printing results and writing their files."""

import json
import math
import sys
from contextlib import AbstractContextManager, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import typer

from sim.errors import InputError
from sim.results.export import write_csv


def users_prints_to_stderr(as_json: bool) -> AbstractContextManager[Any]:
    """Keep what a script or model prints out of the JSON."""
    return redirect_stdout(sys.stderr if as_json else sys.stdout)


def print_result(data: dict[str, Any], text: object, as_json: bool) -> None:
    typer.echo(json.dumps(_plain(data), indent=1, default=str) if as_json else str(text))


def write_files(result: Any, stem: Path, **wanted: bool) -> None:
    """Write ``plot``, ``animate``, ``report``, ``save`` or ``csv``, and say where."""
    for method, suffix in _SUFFIXES.items():
        if wanted.get(method):
            path = stem.with_name(stem.name + suffix)
            if method == "csv":
                write_csv(result.table, path)
            elif hasattr(result, method):
                getattr(result, method)(path)
            else:
                raise InputError(f"--{method} does not apply to a {type(result).__name__}.")
            typer.echo(f"Wrote {path}", err=True)


_SUFFIXES = {"save": ".sim", "csv": ".csv", "plot": ".png", "report": ".html", "animate": ".gif"}


def _plain(value: Any) -> Any:
    """JSON has no NaN, and knows nothing of NumPy."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
