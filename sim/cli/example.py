"""``sim example``: made-up logs, the same on every machine."""

from __future__ import annotations

import shlex
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
import typer

import sim
from sim.arrays import Floats
from sim.cli import options
from sim.cli.output import print_result
from sim.errors import unknown
from sim.files import replacing

if TYPE_CHECKING:
    import pandas as pd

_MONDAY = datetime(2025, 1, 13)
_MEETINGS_A_DAY = {"hall": 5, "studio": 3, "library": 1.5, "annex": 0.6, "attic": 0.3, "vault": 0.1}


def office() -> pd.DataFrame:
    """Four weeks of one room, with a row every five minutes."""
    import pandas as pd

    rng = np.random.RandomState(1)  # unlike a Generator's, its numbers never change
    date = pd.date_range(_MONDAY, periods=28 * 288 + 1, freq="5min")
    day, hour = np.arange(len(date)) // 288, np.arange(len(date)) % 288 / 12
    arrives, lunch, leaves = rng.normal([9, 12.5, 17.5], [0.7, 0.4, 1], (29, 3))[day].T
    at_lunch = (lunch <= hour) & (hour < lunch + 1)
    used = ((day % 7 < 5) & (arrives <= hour) & (hour < leaves) & ~at_lunch).astype(int)
    sun = np.maximum(np.sin((hour - 7) * np.pi / 11), 0) * rng.uniform(50, 350, 29)[day]
    light = np.maximum(rng.normal(20 + sun + 300 * used, 25), 0)
    breath = pd.Series(used).ewm(halflife=8).mean().to_numpy()
    co2 = rng.normal(430 + 600 * breath, 25)
    readings = {"Light": light.astype(int), "CO2": co2.astype(int)}
    return pd.DataFrame({"date": date, **readings, "Occupancy": used})


def rooms() -> pd.DataFrame:
    """Twelve weeks of twelve meeting rooms, some busy and some not, with a row for each change."""
    import pandas as pd

    rng = np.random.RandomState(2)
    rows = []
    for floor in 1, 2:
        for name, rate in _MEETINGS_A_DAY.items():
            hours = np.concatenate([[0], *(_meetings(rng, day, rate) for day in range(84))])
            states = np.resize(["free", "in use"], len(hours))
            rows += [(*row, f"{name} {floor}") for row in zip(hours, states, strict=True)]
            rows.append((84 * 24, "free", f"{name} {floor}"))
    log = pd.DataFrame(sorted(rows), columns=["time", "state", "room"])
    log["time"] = _MONDAY + pd.to_timedelta((log["time"] * 60).round(), "min")
    return log[["time", "room", "state"]]


def _meetings(rng: np.random.RandomState, day: int, rate: float) -> Floats:
    """Return the hours at which one day's meetings start and end, in turn."""
    times, hour = [], 8.0
    while day % 7 < 5 and (hour := hour + 0.1 + rng.exponential(8 / rate)) < 18:
        times += [hour, hour := hour + rng.uniform(0.75, 2.5)]
    return np.array([24 * day + each for each in times])


def checks() -> pd.DataFrame:
    """Spot checks of the office, and of a model that says "in use" from 700 ppm of CO2 up."""
    log = office()
    sheet = sim.Design(_MONDAY, log["date"].iloc[-1].to_pydatetime(), "90min", seed=1).sheet()
    seen = log.iloc[log["date"].searchsorted(sheet["time"].astype("M8[s]"), "right") - 1]
    sheet["label"] = np.where(seen["Occupancy"], "in use", "empty")
    sheet["prediction"] = np.where(seen["CO2"] >= 700, "in use", "empty")
    return sheet


EXAMPLES = {
    "office": (office, "replay {} --time date --label Occupancy --every 1h"),
    "rooms": (rooms, "replay {} --time time --label state --by room --every 4h"),
    "checks": (checks, "audit {}"),
}


def example(
    name: Annotated[str | None, typer.Argument(help=f"{', '.join(EXAMPLES)}.")] = None,
    out: Annotated[Path, typer.Option(help="The CSV file, or its folder.")] = Path(),
    json: options.Json = False,
) -> None:
    """Write a small made-up log to try the commands on. With no name, list them."""
    if name is None:
        listed = {name: make.__doc__ for name, (make, _) in EXAMPLES.items()}
        return print_result(listed, "\n".join(f"{k:<8}{text}" for k, text in listed.items()), json)
    if (name := name.lower().removesuffix(".csv")) not in EXAMPLES:
        raise unknown("example", name, EXAMPLES)
    make, suggestion = EXAMPLES[name]
    table, path = make(), out if out.suffix.lower() == ".csv" else out / f"{name}.csv"
    data = table.to_csv(index=False, lineterminator="\n").encode()
    if path.exists() and path.read_bytes() != data:
        raise sim.InputError(f"{path} exists, and holds other data. Name a new file in --out.")
    with replacing(path) as scratch:
        scratch.write_bytes(data)
    attempt = "sim " + suggestion.format(shlex.quote(str(path)))
    about = {"path": path, "rows": len(table), "columns": list(table), "try": attempt}
    print_result(about, f"{make.__doc__}\nTry: {attempt}", json)
    typer.echo(f"Wrote {path}", err=True)
