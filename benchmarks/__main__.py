"""Run the benchmarks and print a Markdown table: ``python -m benchmarks [topic ...]``."""

import importlib
import sys
from pathlib import Path

from benchmarks.timing import Row


def line(row: Row) -> str:
    ratio = row.theirs / row.ours
    target = ""
    if row.target is not None:
        target = f"{row.target:g}x" + ("" if ratio >= row.target else " **missed**")
    cells = [row.job, row.alternative, f"{row.theirs:.3g} s", f"{row.ours:.3g} s"]
    return (
        "| "
        + " | ".join([*cells, f"{ratio:,.{2 if ratio < 20 else 0}f}x", target, row.note])
        + " |"
    )


def main() -> None:
    found = sorted(path.stem[6:] for path in Path(__file__).parent.glob("bench_*.py"))
    print("| Job | Alternative | Theirs | Ours | Ratio | Target | Note |")
    print("|---|---|--:|--:|--:|--:|---|")
    for topic in sys.argv[1:] or found:
        for row in importlib.import_module(f"benchmarks.bench_{topic}").measure():
            print(line(row), flush=True)


if __name__ == "__main__":
    main()
