"""Progress on standard error once a job has taken a second: a bar, or lines if it is a file."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

QUIET_SECONDS = 1.0
FIRST_LINE_SECONDS = 4.0


@contextmanager
def progress_bar(title: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each amount of work done."""
    began, done = time.monotonic(), 0
    show: Callable[[int], None] | None = None

    def advance(amount: int) -> None:
        nonlocal done, show
        done += amount
        if show is None and time.monotonic() - began > QUIET_SECONDS:
            show = _start(stack, title, total)
        if show:
            show(done)

    with ExitStack() as stack:
        yield advance


def _start(stack: ExitStack, title: str, total: int | None) -> Callable[[int], None]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        return _lines(title, total)
    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    task = stack.enter_context(bar).add_task(title, total=total)
    return lambda done: bar.update(task, completed=done)


def _lines(title: str, total: int | None) -> Callable[[int], None]:
    began, due = time.monotonic() - QUIET_SECONDS, FIRST_LINE_SECONDS

    def show(done: int) -> None:
        nonlocal due
        if (elapsed := time.monotonic() - began) >= due:
            due = 1.5 * elapsed  # so that a job of hours writes only a few dozen lines
            whole = f" of {total:,}" if total else ""
            print(
                f"{title}: {done:,}{whole} done after {elapsed:.0f} s", file=sys.stderr, flush=True
            )

    return show
