"""A progress bar on standard error, which appears once a job has taken a second."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

QUIET_SECONDS = 1.0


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
    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (console.is_terminal or console.is_jupyter),
    )
    task = stack.enter_context(bar).add_task(title, total=total)
    return lambda done: bar.update(task, completed=done)
