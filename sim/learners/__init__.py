"""Learners."""

from sim.learners.version_space import SOA, Halving, RandomizedSOA

__all__ = ["SOA", "Halving", "RandomizedSOA"]
