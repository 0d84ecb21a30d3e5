"""Replicates, comparisons, sweeps and plans."""

from sim.experiments import paper
from sim.experiments.paper.bounds import Bounded, against_bounds
from sim.experiments.paper.dodging import dodging_stream
from sim.experiments.paper.verification import verify
from sim.experiments.paper.worst import WorstStream, worst_stream
from sim.experiments.planning.planner import plan
from sim.experiments.studies.baselines import baselines
from sim.experiments.studies.replicating import compare, each_schedule, replicate
from sim.experiments.studies.sweeps import sweep

__all__ = [
    "Bounded",
    "WorstStream",
    "against_bounds",
    "baselines",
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
