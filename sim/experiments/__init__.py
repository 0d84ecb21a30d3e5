"""Replicates, comparisons, sweeps and plans."""

from sim.experiments.baselines import baselines
from sim.experiments.planning import plan
from sim.experiments.studies import compare, each_schedule, replicate
from sim.experiments.sweeps import sweep

__all__ = ["baselines", "compare", "each_schedule", "plan", "replicate", "sweep"]
