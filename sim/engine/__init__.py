"""The clock, the three actors and the error meter."""

from sim.engine.labeller import Labeller
from sim.engine.scenario import Scenario
from sim.engine.view import View

__all__ = ["Labeller", "Scenario", "View"]
