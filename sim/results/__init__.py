"""Runs and studies: plain data."""

# Importing a kind of result registers it, which `load` needs before it opens any file.
from sim.results import comparison, plan, run, study, sweep

__all__ = ["comparison", "plan", "run", "study", "sweep"]
