"""What all runs of a scenario have in common, worked out once."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from sim import losses
from sim.arrays import BLOCK, FIRST_BLOCK
from sim.costs import CostModel, Fixed, Measured
from sim.engine.copying import Copier
from sim.engine.freezing import Freezer
from sim.engine.randomness import Delays, Source
from sim.errors import name_of
from sim.protocols import Immutable
from sim.schedules import SORTED, At, Budget
from sim.streams.stream import Stream

if TYPE_CHECKING:
    from sim.engine.scenario import Scenario


class Setup:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario, learner = scenario, scenario.learner
        self.name, self.end, self.loss = name_of(learner), scenario.end, scenario.loss_function
        self.blind, self.freezer = scenario.setting == "blind", Freezer(learner)
        self.watched = bool(scenario.processes or scenario.processor)

        schedule: Any = scenario.schedule
        self.budget = math.inf
        if isinstance(schedule, Budget):
            self.budget, schedule = schedule.queries, schedule.schedule
        self.schedule = schedule
        """``None`` if the learner chooses its own times."""
        self.adaptive = hasattr(learner if schedule is None else schedule, "next_query")
        mean = (self.end or 0) / schedule.mean_gap if type(schedule) in SORTED - {At} else 0
        self.likely_queries = int(min(mean + 4 * mean**0.5 + 4, BLOCK)) if mean else FIRST_BLOCK
        """Enough for nearly every short run, so that it draws once and wastes little."""
        # The adversary's copy shares nothing with the other two.
        self.copy_source, self.copy_parts = Copier(scenario.stream), Copier(learner, schedule)

        self.label_delay = Delays(scenario.label_delay, "label_delay", Source.LABEL_DELAY)
        self.latency = Delays(scenario.latency, "latency", Source.LATENCY)
        cost: Any = scenario.cost.seconds if type(scenario.cost) is Fixed else scenario.cost
        self.cost_model: CostModel | None = cost if hasattr(cost, "charge") else None
        self.cost = Delays(0.0 if self.cost_model else cost, "cost", Source.COST)

        self.free = not (self.cost_model or scenario.processor) and self.cost.constant == 0
        """Whether updates take no time."""
        self.blocks_if_instant = self.label_delay.constant is not None
        self.blocks_if_timed = self.label_delay.constant == 0 and not scenario.processor
        """Whether queries can go in blocks, for a learner that answers at once and for others."""
        stateless = isinstance(scenario.stream, Immutable) and type(schedule) in SORTED
        self.drawn_apart = stateless and not self.watched
        """Whether the stream and the times keep no state, so runs can draw them in any order."""

        # The learner's fast paths.
        self.needs_generator = not offers(learner, "never_draws", beside="start")
        self.takes_notes = not offers(learner, "never_notes")
        self.skips = offers(learner, "informative")
        self.ignores_loss = offers(learner, "updates_that_deploy") and not self.blind
        self.deploys_labels = offers(learner, "update_block") and self.latency.constant is not None

    def about(self, first: Stream) -> dict[str, Any]:
        """Return the fields of a result that are the same for every seed."""
        unit = "rounds" if first.in_rounds else None if first.origin is None else "s"
        return {
            "repeatable": not isinstance(self.cost_model, Measured),
            "learner": self.name,
            "loss": "zero-one" if self.loss is losses.zero_one else name_of(self.loss),
            "unit": self.scenario.unit or unit,
            "origin": first.origin,
            "bound": self.scenario.bound,
        }


def offers(learner: object, method: str, beside: str = "update") -> bool:
    """A fast path speaks for the method beside it, not for a subclass's new one."""
    for base in type(learner).__mro__:
        if method in base.__dict__ or beside in base.__dict__:
            return bool(base.__dict__.get(method))
    return False
