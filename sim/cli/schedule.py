"""``sim schedule``."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import numpy as np
import typer

import sim
from sim.cli import options, recipes
from sim.cli.output import print_result, write_files
from sim.units import parse_duration


def schedule(
    end: Annotated[str, typer.Option(help="Up to this date or time, or for this long, as in 4w.")],
    every: Annotated[str, typer.Option(help="The mean gap, counted in working hours if given.")],
    start: Annotated[str | None, typer.Option(help="As in 2025-03-01. By default, now.")] = None,
    hours: Annotated[str | None, typer.Option(help='As in "Mon-Fri 09:00-17:00".')] = None,
    timezone: Annotated[str | None, typer.Option(help="As in Europe/Paris.")] = None,
    design: Annotated[
        str, typer.Option(help="stratified, or poisson if the checks update the model.")
    ] = "stratified",
    seed: options.Seed = None,
    out: Annotated[Path, typer.Option(help="The CSV file, or its folder.")] = Path("checks.csv"),
    report: options.Report = False,
    json: options.Json = False,
) -> None:
    """Write random times at which to check a model, as a sheet to fill in."""
    from sim.engine.randomness import chosen_seed
    from sim.estimation.intervals import clopper_pearson
    from sim.results.export import write_csv

    try:
        zone = ZoneInfo(timezone) if timezone else None
    except (KeyError, ValueError, OSError):
        raise sim.InputError(
            f"There is no time zone {timezone!r}. Try Europe/Paris, say."
        ) from None
    now = datetime.now(zone).replace(second=0, microsecond=0)
    first = _moment(start, "--start", zone) if start else now
    recipes.current.settle(start=first.isoformat(" ", "minutes"))
    if end.strip()[-1:].isalpha() and ":" not in end:
        last = first + timedelta(seconds=parse_duration(end, "--end, if not a date,"))
    else:
        last = _moment(end, "--end", zone)
    gap = parse_duration(every, "--every")
    plan = sim.Design(first, last, every, chosen_seed(seed), design.lower(), hours)
    if not (count := len(plan.times)):
        raise sim.InputError("No check fell in that time. Shorten --every.")

    path = out if out.suffix.lower() == ".csv" else out / "checks.csv"
    if path.exists():
        raise sim.InputError(f"{path} exists, and may hold your labels. Name a new file in --out.")
    write_csv(plan.sheet(), path)
    reach = [50 * float(np.ptp(clopper_pearson(share * count, count))) for share in (0.1, 0.5)]
    text = (
        f"{count:,} {plan.kind} checks from {first} to {last}, seed {plan.seed}.\n"
        f"They measure a 10% error to about ±{reach[0]:.2g} points, and any to ±{reach[1]:.2g}.\n"
        "At each time, fill in the true label. Leave a missed check blank, and keep the design "
        f"column. Then run: sim audit {path}"
    )
    data = {"path": path, "checks": count, "design": plan.kind, "every": gap, "seed": plan.seed}
    print_result(data | {"start": first, "end": last, "hours": hours}, text, json)
    typer.echo(f"Wrote {path}", err=True)
    if report:
        sheet = plan.sheet().drop(columns="design")
        write_files(sim.Findings(text, sheet), path.with_suffix(""), report=True)


def _moment(text: str, option: str, zone: ZoneInfo | None) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise sim.InputError(
            f'Write {option} as in 2025-03-01 or "2025-03-01 09:00", not {text!r}.'
        ) from None
    if zone is None:
        return moment
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
