"""Figures, films and reports. Importing this loads Matplotlib."""

from sim.viz.film import animate
from sim.viz.plotting import plot
from sim.viz.timeline import timeline

__all__ = ["animate", "plot", "timeline"]
