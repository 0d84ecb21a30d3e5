"""Run benchmarks: ``python -m benchmarks [topic ...] [--write]``."""

import argparse
import importlib
import os
import platform
import re
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from benchmarks.timing import Row

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
TOPICS = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
LIBRARIES = "numpy scipy simpy salabim pandas river scikit-learn matplotlib fitter distfit"
HEADER = (
    "| Job | Alternative | Theirs | Ours | Ratio | Target | Note |\n|---|---|--:|--:|--:|--:|---|"
)
LEADING = (
    "W1:",
    "W2:",
    "W3:",
    "W3 with a user's learner",
    "1,000 unrelated sensors",
    "hold-last, 100,000 segments, a busy learner",
    "1,000 streams of",
    "10,000 replicates of 20 segments and Poisson queries, halving",
    "scikit-learn tree",
    "River scaler and logistic regression: 5,000 rows",
    "labels and retraining for LightGBM",
    "Read a log of 5,000,000 rows",
)
"""How the rows that lead the page begin."""


def line(row: Row) -> str:
    ratio = row.theirs / row.ours
    target = ""
    if row.target is not None:
        target = f"{row.target:.3g}x" + ("" if ratio >= row.target else ", **missed**")
    times = (
        *(f"{each:.3g} {row.unit}" for each in (row.theirs, row.ours)),
        f"{ratio:,.{2 if ratio < 10 else 0}f}x",
    )
    return "| " + " | ".join([row.job, row.alternative, *times, target, row.note]) + " |"


def table(topics: list[str]) -> Iterator[str]:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES.split())
    yield (
        f"Measured on {os.cpu_count()} cores of {model[1] if model else platform.processor()}, "
        f"{platform.system()}, Python {platform.python_version()}; {libraries}.\n"
    )
    yield HEADER
    for topic in topics:
        yield f"| **{topic}** | | | | | | |"
        yield from map(line, importlib.import_module(f"benchmarks.bench_{topic}").measure())


def main() -> None:
    parser = argparse.ArgumentParser(description="Time snapshot-sim beside the alternatives.")
    parser.add_argument("topics", nargs="*", help=f"of {', '.join(TOPICS)}; by default, all")
    parser.add_argument("--write", action="store_true", help=f"run all, and update {PAGE.name}")
    arguments = parser.parse_args()
    lines = []
    for text in table(TOPICS if arguments.write else arguments.topics or TOPICS):
        print(text, flush=True)
        lines.append(text)
    if arguments.write:
        leading = [text for start in LEADING for text in lines if text.startswith(f"| {start}")]
        rest = [text for text in lines if text not in leading]
        page = PAGE.read_text("utf-8")
        for name, rows in {"leading rows": [HEADER, *leading], "table": rest}.items():
            before, _, after = re.split(rf"<!-- (?:end of )?{name} -->", page)
            page = "\n".join([f"{before}<!-- {name} -->", *rows, f"<!-- end of {name} -->{after}"])
        PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main()
