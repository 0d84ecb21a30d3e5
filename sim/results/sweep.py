"""Studies over the settings of a scenario."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sim.conveniences import Drawable
from sim.results import frames
from sim.results.storage import Storable
from sim.results.study import Study
from sim.results.study_text import describe_sweep

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Cell(Storable):
    """One setting of one arm. It has a study, or else the message of its failure."""

    settings: dict[str, Any]
    arm: str | None
    study: Study | None = None
    failure: str | None = None

    def __str__(self) -> str:
        names = [f"{name}={value}" for name, value in self.settings.items()]
        return ", ".join(names if self.arm is None else [*names, self.arm])


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Drawable, Storable):
    """Every cell used the same random numbers, so differences between cells are paired.

    Attributes
    ----------
    cells, seed
        The study or failure of each setting and arm, and the seed of them all.

    >>> import sim
    >>> def scenario(gap=2, dwell=5):
    ...     door, looks = sim.streams.Markov([0, 1], dwell), sim.schedules.Periodic(gap)
    ...     return sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> [str(cell) for cell in sim.sweep(scenario, {"gap": [1, 2]}, 5).cells]
    ['gap=1', 'gap=2']
    """

    cells: list[Cell]
    seed: int

    @property
    def parameters(self) -> list[str]:
        """The settings that differ between cells."""
        names = dict.fromkeys(name for cell in self.cells for name in cell.settings)
        varied = [n for n in names if len({repr(c.settings.get(n)) for c in self.cells}) > 1]
        return varied or list(names)

    @property
    def failures(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.study is None]

    def rows(self) -> list[dict[str, Any]]:
        """Return each cell's settings, ``arm`` (if any), and `Study.summary` or ``failure``.

        A result that has a setting's name, such as ``horizon``, is given as ``mean_horizon``.
        """
        rows = []
        for cell in self.cells:
            results = cell.study.summary() if cell.study else {"failure": cell.failure}
            row = cell.settings | ({} if cell.arm is None else {"arm": cell.arm})
            rows.append(row | {f"mean_{k}" if k in row else k: v for k, v in results.items()})
        return rows

    @cached_property
    def table(self) -> pd.DataFrame:
        """`rows` as one tidy frame."""
        return frames.records(self.rows())

    def to_dict(self) -> dict[str, Any]:
        return {"seed": self.seed, "cells": self.rows()}

    def __str__(self) -> str:
        return describe_sweep(self)

    __repr__ = __str__
