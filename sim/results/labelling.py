"""How a labeller coped."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sim.results.storage import Storable
from sim.units import format_duration

LABELLING = {"labeller load": "ratio", "labeller wait": "duration"}
"""The measures that a study with a labeller always has, and their scales."""


@dataclass(frozen=True)
class Labelling(Storable):
    load: float
    """The work asked for, as a share of the working time of all the workers."""
    mean_wait: float
    """From a query until work on it starts, closed hours included, even if after the horizon."""
    longest_wait: float
    unanswered: int
    """Labels that were not finished by the horizon."""

    @classmethod
    def of(
        cls,
        asked: Sequence[float],
        starts: Sequence[float],
        ends: Sequence[float],
        work: float,
        capacity: float,
        horizon: float,
    ) -> "Labelling":
        waits = np.subtract(starts, asked) if asked else np.zeros(1)
        load = work / capacity if capacity else math.inf if work else 0.0
        late = int(np.count_nonzero(np.greater_equal(ends, horizon)))
        return cls(load, float(waits.mean()), float(waits.max()), late)

    def describe(self, unit: str | None) -> str:
        mean, longest = (format_duration(w, unit) for w in (self.mean_wait, self.longest_wait))
        return (
            f"load {self.load:.0%}, mean wait {mean}, longest {longest}, "
            f"{self.unanswered:,} unanswered at the end"
        )


def overload(loads: Mapping[str, float]) -> str:
    """Say so if any arm's queue grows without end, and name those arms unless it is all of them."""
    if not (over := [arm for arm, load in loads.items() if load > 1]):
        return ""
    whose = f"{', '.join(over)}: " * (len(over) < len(loads))
    return whose + _advice_at(max(loads[arm] for arm in over))


def _advice_at(load: float) -> str:
    if load < 1.05:  # as it is whenever the schedule waits for a labeller who is never idle
        return (
            "The labeller is busy all the time. So the queue grows without end, or else a schedule "
            "that waits for its answers makes fewer looks than it was given. Look less often, or "
            "add workers or hours."
        )
    return (
        f"The labeller cannot keep up: the queries need {load:.3g} times the working time, so the "
        "queue grows without end, and a longer run would be wrong for more of its time. Look less "
        "often, or add workers or hours."
    )
