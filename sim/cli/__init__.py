"""The ``sim`` command: parsing and printing."""

import functools
import inspect
import os
import sys
from collections.abc import Callable
from typing import Any

import typer

from sim.cli import (
    example,
    plan,
    recipes,
    replay,
    run,
    schedule,
    select,
    show,
    spot_checks,
    sweep,
    verify,
)
from sim.cli.failures import explain
from sim.cli.options import PLOTS
from sim.cli.output import SUFFIXES
from sim.errors import SimError
from sim.files import check_writable, inputs

app = typer.Typer(
    help="For how long is a live model wrong, and how often should you look?",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Try the output folder before the work starts, and keep what its recipe needs."""

    @functools.wraps(command)
    def guarded(**given: Any) -> None:
        if any(given.get(kind) for kind in SUFFIXES):
            check_writable(given["out"] or PLOTS)
        inputs.watch()
        recipes.current.note_options(given)
        try:
            command(**given)
        except EOFError as error:  # Typer would take it for a closed prompt, and hide it
            raise SimError(explain(error)) from error

    return guarded


app.command("list")(run.list_scenarios)
_COMMANDS: list[Callable[..., None]] = [
    example.example,
    replay.replay,
    plan.plan,
    schedule.schedule,
]
_COMMANDS += [*spot_checks.COMMANDS, run.run, sweep.sweep, select.select, show.show, verify.verify]
for each in _COMMANDS:
    app.command()(_guarded(each))


def main(arguments: list[str] | None = None, function: Callable[..., Any] | None = None) -> None:
    recipes.current = recipes.Invocation(sys.argv[1:] if arguments is None else arguments)
    try:
        app(arguments, prog_name="sim", obj=function)
    except Exception as error:
        typer.echo(f"Error: {explain(error)}", err=True)
        sys.exit(1)


def run_function(function: Callable[..., Any]) -> None:
    """Do ``sim run`` on a script that Python has already loaded."""
    main(["run", os.path.relpath(inspect.getfile(function)), *sys.argv[1:]], function)
