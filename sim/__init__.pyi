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
from .estimation import Design, audit, fit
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
from .results.audit import Audit
from .results.comparison import Comparison
from .results.findings import Findings
from .results.fit import Fit
from .results.plan import Plan
from .results.run import Run
from .results.storage import load
from .results.study import PairedStudy, Study
from .results.sweep import Sweep
from .results.verdicts import Verification
from .streams import Adversary, Snapshots, Stream, read_snapshots, read_stream

__all__ = [
    "Adaptive",
    "Adversary",
    "After",
    "Audit",
    "Blockwise",
    "BrokenPromiseError",
    "Comparison",
    "Constant",
    "ContradictionError",
    "Design",
    "Findings",
    "Fit",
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
    "Snapshots",
    "Stream",
    "Study",
    "Sweep",
    "Timeline",
    "Update",
    "Verification",
    "View",
    "audit",
    "baselines",
    "check",
    "compare",
    "concepts",
    "costs",
    "each_schedule",
    "experiments",
    "fit",
    "learners",
    "load",
    "losses",
    "main",
    "patterns",
    "plan",
    "read_snapshots",
    "read_stream",
    "rowwise",
    "schedules",
    "selection",
    "streams",
    "sweep",
    "verify",
    "viz",
]
