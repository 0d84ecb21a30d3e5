"""Learners."""

from sim.learners.candidates import Candidates
from sim.learners.patterns import BPSOA, OptimalPatternLearner
from sim.learners.samplers import AdaptiveSampler, UniformSampler
from sim.learners.selecting import Selecting
from sim.learners.simple import Constant, HoldLast
from sim.learners.version_space import SOA, Halving, RandomizedSOA

__all__ = [
    "BPSOA",
    "SOA",
    "AdaptiveSampler",
    "Candidates",
    "Constant",
    "Halving",
    "HoldLast",
    "OptimalPatternLearner",
    "RandomizedSOA",
    "Selecting",
    "UniformSampler",
]
