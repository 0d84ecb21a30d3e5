"""``sim verify``."""

from pathlib import Path
from typing import Annotated

import typer

import sim
from sim.cli import options
from sim.cli.output import print_result, write_files
from sim.files import check_writable


def verify(
    claims: Annotated[
        list[str] | None,
        typer.Argument(
            help="Claims or groups, such as thm-3.2, delay or patterns. By default all."
        ),
    ] = None,
    workers: options.Workers = None,
    seed: options.Seed = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write verify.csv here.")] = None,
    report: options.Report = False,
    json: options.Json = False,
) -> None:
    """Check the claims of the two papers by experiment. Exits 1 on an undocumented verdict."""
    if out is not None:
        check_writable(out)
    result = sim.verify(seed, workers, claims=claims or None)
    lines = (text if ok else typer.style(text, fg="red") for text, ok in result.lines())
    print_result(result.to_dict(), "\n".join(lines), json)
    if out is not None:
        write_files(result, out / "verify", csv=True)
    if report:
        shown = result.table[["name", "claim", "relation", "predicted", "measured", "low", "high"]]
        shown = shown.assign(verdict=result.table["verdict"], documented=result.table["expected"])
        tally = " ".join([*result.lines()][-1][0].split())
        write_files(sim.Findings(tally, shown), (out or options.PLOTS) / "verify", report=True)
    if not result.ok:
        raise typer.Exit(1)
