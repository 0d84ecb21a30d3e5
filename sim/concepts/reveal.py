"""The instance that a self-revealing stream shows for a single instant."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Reveal:
    """Describes a stream from now until the next reveal."""

    pieces: tuple[tuple[float, Any, Any], ...]
    """The start, instance and label of each segment."""
    next: float
    """The exact time of the next reveal."""
