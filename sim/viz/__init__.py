"""Figures, films and reports. Importing this loads Matplotlib."""

from sim.viz.film import animate
from sim.viz.plotting import plot
from sim.viz.reporting import report
from sim.viz.selection import selection
from sim.viz.studies import (
    against_bound,
    against_parameter,
    against_rate,
    cost_curve,
    differences,
    error_curve,
    error_spread,
    heat_map,
)
from sim.viz.timeline import timeline

__all__ = [
    "against_bound",
    "against_parameter",
    "against_rate",
    "animate",
    "cost_curve",
    "differences",
    "error_curve",
    "error_spread",
    "heat_map",
    "plot",
    "report",
    "selection",
    "timeline",
]
