"""Hypothesis selection: which of n known distributions is about as near the data as any?"""

from sim.selection.api import select
from sim.selection.methods import METHODS
from sim.selection.result import Guarantee, Selection

__all__ = ["METHODS", "Guarantee", "Selection", "select"]
