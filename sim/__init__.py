"""For how long is a live model wrong, and how often should you look?"""

from sim import concepts, costs, learners, losses, patterns, schedules, selection, streams
from sim.engine import Scenario, View
from sim.errors import ContradictionError, InputError, SimError
from sim.protocols import (
    Adaptive,
    After,
    Constant,
    Frozen,
    Learner,
    Predictor,
    Schedule,
    Snapshot,
    Timeline,
    Update,
    rowwise,
)
from sim.results.comparison import Comparison
from sim.results.findings import Findings
from sim.results.run import Run
from sim.streams import Adversary, Stream

__all__ = [
    "Adaptive",
    "Adversary",
    "After",
    "Comparison",
    "Constant",
    "ContradictionError",
    "Findings",
    "Frozen",
    "InputError",
    "Learner",
    "Predictor",
    "Run",
    "Scenario",
    "Schedule",
    "SimError",
    "Snapshot",
    "Stream",
    "Timeline",
    "Update",
    "View",
    "concepts",
    "costs",
    "learners",
    "losses",
    "patterns",
    "rowwise",
    "schedules",
    "selection",
    "streams",
]
