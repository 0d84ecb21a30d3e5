"""The options that name a way of looking, which ``replay`` and ``plan`` share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import sim
from sim import scripts
from sim.cli.logs import LogOptions
from sim.cli.output import write_files
from sim.errors import unknown
from sim.experiments.planning.policies import RULES, SCHEDULES

SCHEDULE_HELP = f"{', '.join(SCHEDULES)}, a calendar's .sim file, or file.py:object."
Share = Annotated[
    str | None, Option(metavar="RULE", help=f"How a fleet divides its labels: {', '.join(RULES)}.")
]


def named_policies(schedules: list[str], share: str | None, log: LogOptions) -> dict[str, Any]:
    """Return each policy that is asked for, by the name to show for it."""
    fleet, policies = log.by not in (None, "none"), dict[str, Any]()
    for text in schedules:
        if text.endswith(".sim"):
            if not hasattr(saved := sim.load(text), "next_look"):
                raise sim.InputError(f"{text} holds a {type(saved).__name__}, not a calendar.")
            policies[text] = (sim.sharing if fleet else sim.schedules).Calendar(saved)
        elif ":" in text or text.endswith(".py"):
            policies[text] = scripts.load_object(text)
        else:
            policies[text.lower()] = text.lower()
    if share is not None:
        if share.lower() not in RULES:
            raise unknown("sharing rule", share, RULES)
        if not fleet:
            raise sim.InputError("--share divides labels among streams. Name their column in --by.")
        policies[share.lower()] = share.lower()
    return policies


def write_calendar(timetable: Any, stem: Path, **wanted: bool) -> None:
    if timetable is not None:
        write_files(timetable, stem.with_name(f"{stem.name}-calendar"), None, (), **wanted)
