"""What an update's work costs in simulated time."""

from typing import Protocol, runtime_checkable

from sim.calls import print_as_calls
from sim.units import Duration, duration

__all__ = ["CostModel", "Fixed", "Measured", "PerOperation"]


@runtime_checkable
class CostModel(Protocol):
    """Turns an update's work into simulated time, as a scenario's ``cost``.

    >>> class Quadratic:
    ...     def charge(self, operations, elapsed):
    ...         return 0.01 * operations**2
    >>> isinstance(Quadratic(), CostModel)
    True
    """

    def charge(self, operations: int, elapsed: float) -> float:
        """Return the simulated time for an update that really took ``elapsed`` seconds."""


class Fixed:
    """Every update takes the same time, however many snapshots it is given.

    Parameters
    ----------
    seconds
        A number in the clock's unit, or a duration.

    >>> Fixed("2min").charge(operations=500, elapsed=0.0)
    120.0
    """

    def __init__(self, seconds: Duration) -> None:
        self.seconds = duration(seconds, "A fixed cost")

    def charge(self, operations: int, elapsed: float) -> float:
        return self.seconds


class PerOperation:
    """Each operation that the learner reports takes this long.

    Parameters
    ----------
    seconds
        A number in the clock's unit, or a duration.

    >>> PerOperation("2ms").charge(operations=500, elapsed=0.0)
    1.0
    """

    def __init__(self, seconds: Duration) -> None:
        self.seconds = duration(seconds, "The cost per operation")

    def charge(self, operations: int, elapsed: float) -> float:
        return self.seconds * operations


class Measured:
    """An update is charged the time that it really takes, so no two runs are alike.

    Parameters
    ----------
    scale
        The simulated time for each real second.

    >>> Measured(scale=10).charge(operations=1, elapsed=0.5)
    5.0
    """

    def __init__(self, scale: float = 1.0) -> None:
        self.scale = duration(scale, "Measured's scale")

    def charge(self, operations: int, elapsed: float) -> float:
        return self.scale * elapsed


print_as_calls(Fixed, Measured, PerOperation)
