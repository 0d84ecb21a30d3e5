"""Learners."""

from sim.learners.candidates import Candidates
from sim.learners.selecting import Selecting
from sim.learners.version_space import SOA, Halving, RandomizedSOA

__all__ = ["SOA", "Candidates", "Halving", "RandomizedSOA", "Selecting"]
