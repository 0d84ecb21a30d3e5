"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sim.errors import InputError

PLOTS = Path("plots")

Script = Annotated[str, Argument(help="A bundled scenario's name, or a Python file.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Set a parameter. Repeatable.")
]
Seed = Annotated[int | None, Option(help="By default one is drawn and reported.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for files.")]
Json = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
Plot = Annotated[bool, Option("--plot/--no-plot", help="Write a picture.")]
Animate = Annotated[bool, Option("--animate", help="Write a GIF of the timeline.")]
Report = Annotated[bool, Option("--report", help="Write an interactive HTML report.")]
Save = Annotated[bool, Option("--save", help="Write the result, for `sim show` or sim.load.")]
Csv = Annotated[bool, Option("--csv", help="Write the result's table as CSV.")]
Replicates = Annotated[int | None, Option(help="Run this many times and give intervals.")]
Precision = Annotated[
    str | None, Option(help="Replicate until the interval is within this of the mean, as in 2%.")
]
Workers = Annotated[int | None, Option(help="Processes for a long job. By default, one a core.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]


def pairs(texts: list[str] | None, option: str) -> list[tuple[str, str]]:
    """Split each ``key=value``."""
    split = [text.partition("=") for text in texts or ()]
    for key, equals, value in split:
        if not key.strip() or not equals:
            raise InputError(f"{option} takes key=value; got {key + equals + value!r}.")
    return [(key.strip(), value) for key, _, value in split]


def assignments(texts: list[str] | None) -> dict[str, str]:
    """Return the ``--set`` options by parameter name."""
    named = [(key.replace("-", "_"), value) for key, value in pairs(texts, "--set")]
    if len(dict(named)) < len(named):
        raise InputError("--set names a parameter twice. Give each once.")
    return dict(named)
