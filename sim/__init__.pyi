from . import (
    concepts,
    costs,
    experiments,
    learners,
    losses,
    patterns,
    schedules,
    selection,
    streams,
    viz,
)
from .checks import check
from .conveniences import main
from .engine import Scenario, View
from .errors import BrokenPromiseError, ContradictionError, InputError, SimError
from .experiments import baselines, compare, each_schedule, plan, sweep, verify
from .protocols import (
    Adaptive,
    After,
    Blockwise,
    Constant,
    Frozen,
    Learner,
    Predictor,
    Schedule,
    Skipping,
    Snapshot,
    Timeline,
    Update,
    rowwise,
)
from .results.comparison import Comparison
from .results.findings import Findings
from .results.plan import Plan
from .results.run import Run
from .results.storage import load
from .results.study import PairedStudy, Study
from .results.sweep import Sweep
from .results.verdicts import Verification
from .streams import Adversary, Stream, read_stream

__all__ = [
    "Adaptive",
    "Adversary",
    "After",
    "Blockwise",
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
    "Skipping",
    "Snapshot",
    "Stream",
    "Study",
    "Sweep",
    "Timeline",
    "Update",
    "Verification",
    "View",
    "baselines",
    "check",
    "compare",
    "concepts",
    "costs",
    "each_schedule",
    "experiments",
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
    "verify",
    "viz",
]
