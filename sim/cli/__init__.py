"""The ``sim`` command: parsing and printing."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

import typer

from sim.cli import plan, replay, run, select, show, sweep, verify
from sim.cli.failures import explain

app = typer.Typer(
    help="For how long is a live model wrong, and how often should you look?",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("list")(run.list_scenarios)
app.command()(run.run)
app.command()(replay.replay)
app.command()(plan.plan)
app.command()(sweep.sweep)
app.command()(select.select)
app.command()(show.show)
app.command()(verify.verify)


def main(arguments: list[str] | None = None, function: Callable[..., Any] | None = None) -> None:
    try:
        app(arguments, prog_name="sim", obj=function)
    except Exception as error:
        typer.echo(f"Error: {explain(error)}", err=True)
        sys.exit(1)


def run_function(function: Callable[..., Any]) -> None:
    """Do ``sim run`` on a script that Python has already loaded."""
    main(["run", inspect.getfile(function), *sys.argv[1:]], function)
