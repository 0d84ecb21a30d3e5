"""What all runs of a scenario have in common, worked out once."""

from __future__ import annotations

import math
from datetime import datetime
from typing import TYPE_CHECKING, Any

from sim import losses
from sim.arrays import BLOCK, FIRST_BLOCK
from sim.costs import CostModel, Fixed, Measured
from sim.engine.copying import Copier
from sim.engine.randomness import Delays, Source
from sim.errors import name_of
from sim.schedules import SORTED, At, Budget
from sim.streams.fleet import Fleet
from sim.streams.stream import Stream
from sim.units import duration

if TYPE_CHECKING:
    from sim.engine.scenario import Scenario


class Setup:
    def __init__(self, scenario: Scenario, stepwise: bool = False, attached: bool = False) -> None:
        self.scenario, self.stepwise, learner = scenario, stepwise, scenario.learner
        self.name, self.end, self.loss = name_of(learner), scenario.end, scenario.loss_function
        self.loss_name = "zero-one" if self.loss is losses.zero_one else name_of(self.loss)
        self.blind, self.priority = scenario.setting == "blind", scenario.priority
        self.when_busy, self.when_preempted = scenario.when_busy, scenario.when_preempted

        schedule: Any = scenario.schedule
        self.budget = math.inf
        if isinstance(schedule, Budget):
            self.budget, schedule = schedule.queries, schedule.schedule
        mean = (self.end or 0) / schedule.mean_gap if type(schedule) in SORTED - {At} else 0
        self.likely_queries = int(min(mean + 4 * mean**0.5 + 4, BLOCK)) if mean else FIRST_BLOCK
        """Enough for nearly every short run, so that it draws once and wastes little."""
        self.is_fleet = isinstance(scenario.stream, Fleet)
        self.sources = scenario.sources
        self._copiers = {n: Copier(s) for n, s in self.sources.items() if not isinstance(s, Stream)}
        self.rule = Copier(schedule) if hasattr(schedule, "schedules") else None
        self.parts = Copier(learner, learner if schedule is None or self.rule else schedule)
        self.shared_budget = math.inf
        if self.rule:
            self.shared_budget, self.budget = self.budget, math.inf
        self.coupled = bool(
            scenario.shared_learner
            or getattr(schedule, "coupled", False)
            or hasattr(schedule, "ticks")
            or self.shared_budget < math.inf
        )
        """Whether a query or an answer can affect another stream, apart from a labeller's queue."""

        self.label_delay = Delays(scenario.label_delay, "label_delay", Source.LABEL_DELAY)
        self.latency = Delays(scenario.latency, "latency", Source.LATENCY)
        labelling = scenario.labeller.duration if scenario.labeller else 0.0
        self.labelling = Delays(labelling, "The labeller's duration", Source.LABELLER)
        cost: Any = scenario.cost.seconds if type(scenario.cost) is Fixed else scenario.cost
        self.cost_model: CostModel | None = cost if hasattr(cost, "charge") else None
        self.cost = Delays(0.0 if self.cost_model else cost, "cost", Source.COST)
        self.takes_time = bool(self.cost_model or scenario.processor or self.cost.constant != 0)
        every = getattr(learner, "every", None)
        self.every = None if every is None else duration(every, "every", positive=True)
        steered = attached or scenario.processes or self.coupled
        # A timer fires between a stream's queries of one instant, and so reorders the queue.
        self.books_ahead = not (steered or stepwise) and every is None
        """Whether fixed schedules alone decide who joins a labeller's queue, and in what order."""

        self.skips = offers(learner, "informative")
        self.deploys_labels = offers(learner, "update_block") and self.latency.constant is not None
        unhurried = not (self.takes_time or self.coupled or stepwise) and every is None
        steady = self.label_delay.constant is not None and not scenario.labeller
        self.in_bulk = unhurried and steady and (self.skips or self.deploys_labels)
        self.in_place = offers(learner, "learns_in_place")
        in_order = steady and self.latency.constant is not None
        foreseeable = not self.cost_model and self.when_preempted == "resume" and every is None
        asks_itself = schedule is None and hasattr(learner, "next_query")
        self.learns_when_due = self.in_place and in_order and foreseeable and not asks_itself
        """Whether each update is sure to go live in its turn, at a time known beforehand."""

    def source(self, name: Any) -> tuple[Any, float | None]:
        """Return a run's own copy of a stream or adversary, and where it ends if that is known."""
        source = self.sources[name]
        if isinstance(source, Stream):
            return source, min(source.horizon, self.end or math.inf)
        return self._copiers[name].for_run()[0], self.end

    def about(self, in_rounds: bool, origin: datetime | None) -> dict[str, Any]:
        """Return the fields of a result that are the same for every seed."""
        unit = "rounds" if in_rounds else None if origin is None else "s"
        return {
            "repeatable": not isinstance(self.cost_model, Measured),
            "learner": self.name,
            "loss": self.loss_name,
            "unit": self.scenario.unit or unit,
            "origin": origin,
            "bound": self.scenario.bound,
        }


def waits_for_next_row(learner: object) -> bool:
    """Say whether it asks to, or else holds a River or scikit-learn model, adapted or not."""
    held, signs = getattr(learner, "__dict__", {}).values(), ("fit", "learn_one", "retrain_every")
    wraps = any(hasattr(part, sign) for part in held for sign in signs)
    return bool(getattr(learner, "waits_for_next_row", wraps))


def offers(learner: object, member: str) -> bool:
    """Say whether a learner has this member, unless a subclass has since replaced `update`."""
    for base in type(learner).__mro__:
        if member in base.__dict__ or "update" in base.__dict__:
            return member in base.__dict__ and bool(getattr(learner, member))
    return False
