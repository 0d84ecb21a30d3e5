"""Concept classes, which are their own version spaces, and their dimensions."""

from sim.concepts.base import Concepts
from sim.concepts.reveal import Reveal
from sim.concepts.search import TimeLimitError
from sim.concepts.table import Table
from sim.concepts.thresholds import Thresholds

__all__ = ["Concepts", "Reveal", "Table", "Thresholds", "TimeLimitError"]
