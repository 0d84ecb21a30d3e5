"""Concept classes, which are their own version spaces, and their dimensions."""

from sim.calls import print_as_calls
from sim.concepts.base import Concepts
from sim.concepts.intervals import Intervals
from sim.concepts.reveal import Reveal
from sim.concepts.search import TimeLimitError
from sim.concepts.sparse import Singletons, SparseSets
from sim.concepts.table import Table
from sim.concepts.thresholds import Thresholds
from sim.concepts.tree import MistakeTree

__all__ = [
    "Concepts",
    "Intervals",
    "MistakeTree",
    "Reveal",
    "Singletons",
    "SparseSets",
    "Table",
    "Thresholds",
    "TimeLimitError",
]

print_as_calls(Intervals, Singletons, SparseSets, Table, Thresholds, keep_repr=True)
