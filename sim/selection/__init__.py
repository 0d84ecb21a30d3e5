"""Hypothesis selection: which of n known distributions is about as near the data as any?"""

from sim.selection.api import prepare, samples_needed, select
from sim.selection.family import scipy_family
from sim.selection.grids import DEFAULT_FAMILIES, Grid, grid
from sim.selection.instances import FAMILIES, Planted, instance, planted_table
from sim.selection.methods import METHODS
from sim.selection.result import Guarantee, Selection
from sim.selection.sampled import Sampled
from sim.selection.semi_distances import SemiDistances

__all__ = [
    "DEFAULT_FAMILIES",
    "FAMILIES",
    "METHODS",
    "Grid",
    "Guarantee",
    "Planted",
    "Sampled",
    "Selection",
    "SemiDistances",
    "grid",
    "instance",
    "planted_table",
    "prepare",
    "samples_needed",
    "scipy_family",
    "select",
]
