"""What the exponential searches share: a time limit, progress and the bounds proved so far."""

from __future__ import annotations

import math
import sys
from collections.abc import Generator
from time import monotonic
from typing import Any, TypeAlias, TypeVar

from sim.errors import SimError
from sim.units import Duration, duration

PROGRESS_SECONDS = 2.0
"""A search that ends sooner prints nothing."""

T = TypeVar("T")
Recursion: TypeAlias = Generator[Any, Any, T]


class TimeLimitError(SimError):
    """A search ran out of time. It has proved that ``lower <= answer <= upper``.

    >>> import sim
    >>> try:
    ...     sim.patterns.PatternClass.random(200, 60, 1, 1).optimal_mistakes(5, time_limit=0.01)
    ... except TimeLimitError as error:
    ...     print(error.lower <= error.upper)
    True
    """

    def __init__(self, goal: str, lower: float, upper: float) -> None:
        super().__init__(goal, lower, upper)
        self.goal, self.lower, self.upper = goal, lower, upper

    def __str__(self) -> str:
        return (
            f"The time limit ran out with {self.goal} proved to lie between {self.lower} and "
            f"{self.upper}, both included. Raise time_limit for the exact value."
        )


class Search:
    """One search's time limit, and the bounds `lower` and `upper` that it has proved so far.

    ``time_limit`` is in seconds of wall time, and ``None`` sets no limit.

    >>> search = Search("the answer", time_limit=0, lower=3, upper=9)
    >>> try:
    ...     search.tick()
    ... except TimeLimitError as stopped:
    ...     stopped.lower, stopped.upper
    (3, 9)
    """

    def __init__(
        self, goal: str, time_limit: Duration | None, lower: float = 0, upper: float = math.inf
    ) -> None:
        self.goal, self.lower, self.upper = goal, lower, upper
        limit = math.inf if time_limit is None else duration(time_limit, "time_limit")
        self._began = monotonic()
        self._deadline = self._began + limit
        self._next_report = self._began + PROGRESS_SECONDS

    def tick(self) -> None:
        """Call at each step: stops the search at its limit, and shows progress if it is slow."""
        now = monotonic()
        if now >= self._deadline:
            raise TimeLimitError(self.goal, self.lower, self.upper)
        if now >= self._next_report:
            spent = now - self._began
            self._next_report = now + max(PROGRESS_SECONDS, spent / 4)
            print(
                f"Searching for {self.goal}: between {self.lower:.10g} and {self.upper:.10g} "
                f"after {spent:.0f} s",
                file=sys.stderr,
                flush=True,
            )


def unwind(call: Recursion[T]) -> T:
    """Run a generator that yields its recursive calls, free of Python's recursion limit."""
    stack: list[Recursion[Any]] = [call]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value
    answer: T = result
    return answer
