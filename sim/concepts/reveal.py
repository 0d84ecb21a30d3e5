"""The instance that a self-revealing stream shows for a single instant."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Reveal:
    """Describes a stream from now until the next reveal.

    Parameters
    ----------
    pieces
        The start, instance and label of each segment.
    next
        The exact time of the next reveal.

    >>> Reveal(pieces=((0.0, 3, 1), (0.5, 1, 0)), next=1.25).next
    1.25
    """

    pieces: tuple[tuple[float, Any, Any], ...]
    next: float
