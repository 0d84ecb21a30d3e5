"""A cap on the number of queries."""

from sim.protocols import Adaptive, Schedule
from sim.units import whole_number


class Budget:
    """Stops any schedule once it has made ``queries`` queries."""

    def __init__(self, schedule: "Schedule | Adaptive | Budget", queries: int) -> None:
        queries = whole_number(queries, "A budget of queries")
        if isinstance(schedule, Budget):
            queries, schedule = min(queries, schedule.queries), schedule.schedule
        self.schedule: Schedule | Adaptive = schedule
        self.queries: int = queries
