"""Runs and studies: plain data."""

# Importing a kind of result registers it, which `load` needs before it opens any file.
from sim.results import audit, comparison, fit, fleet, plan, run, study, sweep, timetable

__all__ = ["audit", "comparison", "fit", "fleet", "plan", "run", "study", "sweep", "timetable"]
