"""A cap on the number of queries."""

from sim.protocols import Adaptive, Schedule
from sim.units import whole_number


class Budget:
    """Stops any schedule after a number of queries.

    Parameters
    ----------
    schedule
        A schedule, watcher or sharing rule.
    queries
        The most to make. With a sharing rule, in the whole fleet.

    >>> import sim
    >>> three = Budget(sim.schedules.Periodic(1), 3)
    >>> door = sim.Stream([0], None, ["shut"], horizon=10)
    >>> run = sim.Scenario(door, sim.learners.HoldLast(), three).run()
    >>> run.queries.time.tolist()
    [0.0, 1.0, 2.0]
    """

    def __init__(self, schedule: "Schedule | Adaptive | Budget", queries: int) -> None:
        queries = whole_number(queries, "A budget of queries")
        if isinstance(schedule, Budget):
            queries, schedule = min(queries, schedule.queries), schedule.schedule
        self.schedule: Schedule | Adaptive = schedule
        self.queries: int = queries
