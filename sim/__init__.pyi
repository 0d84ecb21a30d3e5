from . import (
    concepts,
    costs,
    experiments,
    learners,
    losses,
    patterns,
    schedules,
    selection,
    sharing,
    streams,
    viz,
)
from .checks import check
from .conveniences import main
from .engine import Labeller, Scenario, View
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
    Row,
    Schedule,
    Sharing,
    Skipping,
    Snapshot,
    Timeline,
    Update,
    Watching,
    rowwise,
)
from .results.audit import Audit
from .results.comparison import Comparison
from .results.findings import Findings
from .results.fit import Fit
from .results.fleet import FleetRun
from .results.measures import Measure
from .results.plan import Plan
from .results.recipe import Recipe
from .results.run import Run
from .results.storage import load
from .results.study import PairedStudy, Study
from .results.sweep import Sweep
from .results.verdicts import Verification
from .streams import Adversary, Fleet, Snapshots, Stream, read_fleet, read_snapshots, read_stream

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
    "Fleet",
    "FleetRun",
    "Frozen",
    "InputError",
    "Labeller",
    "Learner",
    "Measure",
    "PairedStudy",
    "Plan",
    "Predictor",
    "Recipe",
    "Row",
    "Run",
    "Scenario",
    "Schedule",
    "Sharing",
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
    "Watching",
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
    "read_fleet",
    "read_snapshots",
    "read_stream",
    "rowwise",
    "schedules",
    "selection",
    "sharing",
    "streams",
    "sweep",
    "verify",
    "viz",
]
