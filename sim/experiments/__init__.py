"""Replicates, comparisons, sweeps and plans."""

from sim.experiments import paper
from sim.experiments.baselines import baselines
from sim.experiments.bounds import Bounded, against_bounds
from sim.experiments.checks import check
from sim.experiments.dodging import dodging_stream
from sim.experiments.planning import plan
from sim.experiments.studies import compare, each_schedule, replicate
from sim.experiments.sweeps import sweep
from sim.experiments.verification import verify
from sim.experiments.worst import WorstStream, worst_stream

__all__ = [
    "Bounded",
    "WorstStream",
    "against_bounds",
    "baselines",
    "check",
    "compare",
    "dodging_stream",
    "each_schedule",
    "paper",
    "plan",
    "replicate",
    "sweep",
    "verify",
    "worst_stream",
]
