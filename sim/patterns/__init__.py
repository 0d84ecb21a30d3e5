"""Discrete pattern classes: the blind query game, its optimum, and the paper's QLD."""

from sim.calls import print_as_calls
from sim.concepts import TimeLimitError
from sim.patterns.pattern_class import PatternClass
from sim.patterns.strategy import Step, Strategy
from sim.patterns.trees import QueryTree

__all__ = ["PatternClass", "QueryTree", "Step", "Strategy", "TimeLimitError"]

print_as_calls(PatternClass, keep_repr=True)
