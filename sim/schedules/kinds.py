"""The schedules that a name and a mean gap describe."""

from collections.abc import Callable

from sim.errors import unknown
from sim.protocols import Schedule
from sim.schedules.periodic import Periodic
from sim.schedules.random_gaps import Poisson, Uniform
from sim.units import Duration, duration

KINDS: dict[str, Callable[[float], Schedule]] = {
    "periodic": lambda gap: Periodic(gap, phase="random"),
    "uniform": lambda gap: Uniform(2 * gap),
    "poisson": lambda gap: Poisson(1 / gap),
}


def with_mean_gap(kind: str, every: Duration) -> Schedule:
    """Return a schedule of a named kind.

    Parameters
    ----------
    kind
        "periodic", "uniform" or "poisson". The first has a random phase, so that it gains nothing
        from the stream's own rhythm.
    every
        The mean gap.

    >>> with_mean_gap("uniform", 30)
    Uniform(60.0)
    """
    if kind not in KINDS:
        raise unknown("schedule", kind, KINDS)
    return KINDS[kind](duration(every, "The mean gap", positive=True))
