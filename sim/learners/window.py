"""The latest rows that a learner has been given."""

from decimal import Context, Decimal

import numpy as np

from sim.arrays import Array, Floats, join

_EXACTLY = Context(prec=700)  # so that a window of 0.3 that ends at 0.9 starts at 0.6


class Window:
    """Columns of rows, in the order they were taken. With no limit, every row stays.

    It holds at most ``count`` rows, or those taken in ``[end - length, end]``.

    >>> window = Window(length=3)
    >>> window.add(np.array([1.0, 5.0, 2.0]), np.array(["a", "c", "b"]))
    >>> window.slide()
    >>> window.times.tolist(), window.columns[0].tolist(), window.full
    ([2.0, 5.0], ['b', 'c'], True)
    """

    def __init__(self, *, length: float | None = None, count: int | None = None) -> None:
        self._length = None if length is None else Decimal(str(length))
        self._count = count
        self._added: list[tuple[Array, ...]] = []
        self.times: Floats = np.empty(0)
        self.columns: list[Array] = []
        self.full = False
        """Whether the rows have ever reached the limit."""

    def add(self, times: Floats, *columns: Array) -> None:
        """Take in rows, which show after the next `slide`."""
        self._added.append((times, *columns))

    def slide(self, end: float | None = None) -> None:
        """Drop the rows past the limit.

        ``end`` is by default when the newest row was taken, so that late answers still count.
        """
        times, columns = self.times, self.columns
        if self._added:
            parts = [(times, *columns), *self._added] if len(times) else self._added
            times, *columns = map(join, zip(*parts, strict=True))
            self._added = []
            if (times[1:] < times[:-1]).any():  # answers can overtake one another
                order = times.argsort(kind="stable")
                times, columns = times[order], [each[order] for each in columns]
        first = 0
        if self._count is not None:
            first = max(len(times) - self._count, 0)
            self.full = len(times) >= self._count
        elif self._length is not None and len(times):
            last = Decimal(str(times.item(-1) if end is None else end))
            oldest = float(_EXACTLY.subtract(last, self._length))
            first = int(times.searchsorted(oldest))
            self.full = self.full or times.item(0) <= oldest
        self.times, self.columns = times[first:], [each[first:] for each in columns]
