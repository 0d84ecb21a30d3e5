"""Times as they were read, and the clock that starts at the first of them."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.arrays import Floats, Ints
from sim.errors import InputError
from sim.streams.logs.names import NO_HEADER, option
from sim.streams.logs.raw_table import Cells, RawTable


class TimeColumn(NamedTuple):
    """The cells that hold times: every row's start and then, in an interval log, every end."""

    cells: Cells
    table: RawTable

    def refuse(self, at: int, problem: str) -> InputError:
        value = self.cells[at].as_py()
        value = "" if value is None else str(value)[:80]
        return self.table.refuse(at % len(self.table), f"the time {value!r} {problem}")

    def unreadable(self, at: int, pattern: str | None = None) -> InputError:
        problem = f"does not fit {pattern!r}" if pattern else "cannot be read"
        hint = (
            f"Correct or remove the row, or say how times are written in {option('time_format')}."
        )
        if self.cells[at].as_py() and not str(self.cells[at].as_py())[0].isalnum():
            hint += f" To pass over lines that start so, set {option('comment')}."
        if at == 0 and self.table.titles.get("0") == "0":
            hint += f" If this line is a header, leave out {NO_HEADER}."
        return self.refuse(at, f"{problem}. {hint}")


@dataclass
class Times:
    """Time ``i`` is ``ticks[i] * stretch / per_second`` seconds, since 1970 if they are dated."""

    ticks: Ints
    per_second: int
    reading: str
    dated: bool = False
    zone: Ints | int | str | None = None
    """Seconds ahead of UTC, for each time or for all, or a zone's name. ``None``: as written."""
    stretch: int = 1
    unit: str | None = None
    """The unit of times that were written as numbers."""

    @property
    def zero(self) -> float:
        """The first time in seconds, if it is a plain number. With dates, `origin` says it."""
        return 0.0 if self.dated else int(self.ticks.min()) * self.stretch / self.per_second

    def elapsed(self) -> tuple[Floats, int]:
        """Return ticks since the first time, and how many make a second.

        They are whole numbers wherever a float can hold them, so that sums are exact and the
        division into seconds is the only rounding.
        """
        ticks, per_second = (self.ticks - self.ticks.min()).view(np.uint64), self.per_second
        if int(ticks.max()) * self.stretch > 2**53:
            common = math.gcd(int(np.gcd.reduce(ticks)), per_second)
            ticks, per_second = ticks // common, per_second // common
        finer = math.lcm(per_second, 10**6) // per_second  # leaves room for a decimal gap limit
        if int(ticks.max()) * self.stretch * finer > 2**53:
            finer = 1
        return ticks * float(self.stretch * finer), per_second * finer

    def origin(self) -> datetime | None:
        """Return the first time, in its own zone."""
        if not self.dated:
            return None
        at = int(self.ticks.argmin())
        micros = int(self.ticks[at]) * 10**6 // self.per_second
        moment = datetime(1970, 1, 1) + timedelta(microseconds=micros)
        if self.zone is None:
            return moment
        moment = moment.replace(tzinfo=UTC)
        if isinstance(self.zone, str):
            return pd.Timestamp(moment).tz_convert(self.zone).to_pydatetime()
        ahead = self.zone if isinstance(self.zone, int) else int(self.zone[at])
        return moment.astimezone(timezone(timedelta(seconds=ahead)))
