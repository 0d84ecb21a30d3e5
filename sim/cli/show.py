"""``sim show``."""

from pathlib import Path
from typing import Annotated

import typer

import sim
from sim.cli import options, recipes
from sim.cli.output import print_result, write_files


def show(
    file: Annotated[Path, typer.Argument(help="A saved result (.sim).")],
    out: options.Out = options.PLOTS,
    plot: options.Plot = False,
    animate: options.Animate = False,
    report: options.Report = False,
    csv: options.Csv = False,
    json: options.Json = False,
) -> None:
    """Print or draw a saved result, without simulating."""
    result = sim.load(file)
    recipes.current.recipe = result.recipe or recipes.current.recipe
    print_result(result.to_dict(), result, json)
    write_files(result, out / file.stem, plot=plot, animate=animate, report=report, csv=csv)
