"""For how long is a live model wrong, and how often should you look?"""

from sim import concepts, costs, learners, losses, patterns, schedules, selection, streams
from sim.conveniences import main
from sim.engine import Scenario, View
from sim.errors import BrokenPromiseError, ContradictionError, InputError, SimError
from sim.experiments import baselines, check, compare, each_schedule, plan, sweep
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
from sim.results.plan import Plan
from sim.results.run import Run
from sim.results.storage import load
from sim.results.study import PairedStudy, Study
from sim.results.sweep import Sweep
from sim.streams import Adversary, Stream, read_stream

__all__ = [
    "Adaptive",
    "Adversary",
    "After",
    "BrokenPromiseError",
    "Comparison",
    "Constant",
    "ContradictionError",
    "Findings",
    "Frozen",
    "InputError",
    "Learner",
    "PairedStudy",
    "Plan",
    "Predictor",
    "Run",
    "Scenario",
    "Schedule",
    "SimError",
    "Snapshot",
    "Stream",
    "Study",
    "Sweep",
    "Timeline",
    "Update",
    "View",
    "baselines",
    "check",
    "compare",
    "concepts",
    "costs",
    "each_schedule",
    "learners",
    "load",
    "losses",
    "main",
    "patterns",
    "plan",
    "read_stream",
    "rowwise",
    "schedules",
    "selection",
    "streams",
    "sweep",
]
