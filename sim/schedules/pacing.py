"""Keeps a policy near its budget when later time is busier or quieter than its history."""

from sim.wall_clock import WEEK

FEWEST_LABELS_TO_DOUBLE = 10


class Pacing:
    """Counts labels bought, against one for each ``gap`` of time since 0.

    A label's price doubles for each ``span`` (a week) that the buyer is ahead of its budget, and
    halves for each that it is behind. So a busy day is not starved to pay for itself.

    >>> pacing = Pacing(gap=1, span=20)
    >>> pacing.bought += 50
    >>> pacing.factor(now=30), pacing.factor(now=50), pacing.factor(now=70)
    (2.0, 1.0, 0.5)
    """

    def __init__(self, gap: float, span: float = WEEK) -> None:
        self.bought = 0
        self._gap = gap
        self._labels_to_double = max(span / gap, FEWEST_LABELS_TO_DOUBLE)

    def factor(self, now: float) -> float:
        """Return what to multiply the price that was fitted on the history by."""
        doublings = (self.bought - now / self._gap) / self._labels_to_double
        factor: float = 2.0**doublings
        return factor
