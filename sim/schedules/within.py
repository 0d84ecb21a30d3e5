"""A fixed schedule that keeps to working hours."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError, name_of
from sim.hours import Hours
from sim.protocols import Schedule
from sim.wall_clock import DAY

_LATEST = 500 * 365 * DAY


class Within:
    """Runs a fixed schedule on a clock that stops outside the hours, so gaps are working time.

    Parameters
    ----------
    schedule
        One whose times are fixed in advance.
    hours
        Such as ``"Mon-Fri 09:00-17:00"``.

    >>> import numpy as np
    >>> from sim.schedules import Periodic
    >>> looks = Within(Periodic("3h"), "Mon-Fri 09:00-17:00").times(np.random.default_rng())
    >>> (next(looks)[:4] / 3600).tolist()
    [9.0, 12.0, 15.0, 34.0]
    """

    def __init__(self, schedule: Schedule, hours: str) -> None:
        if not hasattr(schedule, "times"):
            raise InputError(
                "Only a schedule whose times are fixed in advance can be moved into working "
                f"hours, and {name_of(schedule)} is not one. A calendar takes hours itself."
            )
        self.schedule, self.hours = schedule, Hours(hours)

    def set_origin(self, origin: datetime | None) -> None:
        self.hours = Hours(self.hours.text, origin)

    def times(self, rng: np.random.Generator) -> Iterator[Any]:
        for block in self.schedule.times(rng):
            worked: Floats = np.atleast_1d(np.asarray(block, float))
            yield self.hours.elapsed(worked[worked < _LATEST * self.hours.share])
