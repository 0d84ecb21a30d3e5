"""Learners."""

from sim.calls import classes_in, print_as_calls
from sim.learners.candidates import Candidates
from sim.learners.models.catalogue import NAMES, adapt, named
from sim.learners.models.river.adapter import River
from sim.learners.models.sklearn.adapter import Sklearn
from sim.learners.patterns import BPSOA, OptimalPatternLearner
from sim.learners.samplers import AdaptiveSampler, UniformSampler
from sim.learners.selecting import Selecting
from sim.learners.simple import Constant, HoldLast
from sim.learners.usual import Usual
from sim.learners.version_space import SOA, Halving, RandomizedSOA

__all__ = [
    "BPSOA",
    "NAMES",
    "SOA",
    "AdaptiveSampler",
    "Candidates",
    "Constant",
    "Halving",
    "HoldLast",
    "OptimalPatternLearner",
    "RandomizedSOA",
    "River",
    "Selecting",
    "Sklearn",
    "UniformSampler",
    "Usual",
    "adapt",
    "named",
]

print_as_calls(Candidates, keep_repr=True)
print_as_calls(*set(classes_in(globals())) - {Candidates})
