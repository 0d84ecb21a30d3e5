"""How often a labeller can look, and what it would take to look more often."""

import dataclasses
import math
from collections.abc import Sized
from statistics import fmean

from sim.engine import Labeller, Scenario
from sim.engine.randomness import Seed
from sim.engine.setup import Setup
from sim.hours import Hours

DRAWS = 2000


def full_load_gap(scenario: Scenario, hours: str | None) -> float:
    """Return the mean gap, counted in ``hours``, below which the queue grows without end."""
    if (labeller := scenario.labeller) is None:
        return 0.0
    given, duration = labeller.duration, Setup(scenario).labelling.of(Seed(0, 0))
    count = len(given) if isinstance(given, Sized) and not isinstance(given, str) else DRAWS
    work = fmean(map(duration, range(count))) if count else 0.0
    asking, working = (Hours(each).share if each else 1.0 for each in (hours, labeller.hours))
    return len(scenario.sources) * work * asking / (labeller.workers * working)


def staffed_for(labeller: Labeller | None, load: float) -> Labeller | None:
    """Return the labeller with as many more workers as this load needs."""
    if labeller is None or load <= 1:
        return labeller
    return dataclasses.replace(labeller, workers=math.ceil(labeller.workers * load))
