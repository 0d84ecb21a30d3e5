"""When to query."""

from sim.calls import classes_in, print_as_calls
from sim.schedules.at import At
from sim.schedules.backoff import Backoff
from sim.schedules.budget import Budget
from sim.schedules.calendar import Calendar
from sim.schedules.doubt import Doubt
from sim.schedules.kinds import KINDS as KINDS
from sim.schedules.kinds import with_mean_gap
from sim.schedules.periodic import Periodic
from sim.schedules.random_gaps import Poisson, Uniform
from sim.schedules.stratified import Stratified
from sim.schedules.uncertain import Uncertain
from sim.schedules.within import Within

__all__ = [
    "At",
    "Backoff",
    "Budget",
    "Calendar",
    "Doubt",
    "Periodic",
    "Poisson",
    "Stratified",
    "Uncertain",
    "Uniform",
    "Within",
    "with_mean_gap",
]

SORTED: frozenset[type] = frozenset({Uniform, Poisson, Periodic, Stratified, At})
"""Schedules whose times need no checking, and which can be told the size of their first block."""

print_as_calls(*classes_in(globals()))
