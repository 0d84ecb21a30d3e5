"""Copies of predictors, so that what a learner does later cannot reach the live one."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from types import CellType, FunctionType
from typing import Any

from sim.errors import InputError, name_of
from sim.protocols import Frozen, Rule


class Freezer:
    """Deep-copies a learner's predictors, with the variables that functions close over.

    What was outside the learner before the run stays shared: globals, and the variables of
    functions that enclose its class.
    """

    def __init__(self, learner: object) -> None:
        self._class = type(learner)
        self._given = list(getattr(learner, "__dict__", {}).values())

    def freeze(self, rule: Rule) -> Rule:
        if isinstance(rule, Frozen):
            return rule.rule
        try:
            frozen: Rule = self._copy(rule, {})
        except Exception as error:
            raise InputError(
                f"The predictor {name_of(rule)} cannot be copied ({error}). If nothing changes "
                "it after it is deployed, hand it over as sim.Frozen(predictor)."
            ) from error
        return frozen

    def _copy(self, value: Any, memo: dict[int, Any]) -> Any:
        if not isinstance(value, FunctionType) or id(value) in memo:
            return copy.deepcopy(value, memo)  # which would leave a function as it is
        outside, originals = self._outside_cells, value.__closure__ or ()
        cells = tuple(cell if id(cell) in outside else CellType() for cell in originals)
        clone = FunctionType(value.__code__, value.__globals__, value.__name__, None, cells)
        clone.__qualname__ = value.__qualname__
        memo[id(value)] = clone
        for cell, original in zip(cells, originals, strict=True):
            if cell is not original:
                for content in _contents(original):
                    cell.cell_contents = self._copy(content, memo)
        if value.__defaults__:
            clone.__defaults__ = tuple(self._copy(each, memo) for each in value.__defaults__)
        if value.__kwdefaults__:
            clone.__kwdefaults__ = copy.deepcopy(value.__kwdefaults__, memo)
        return clone

    @cached_property
    def _outside_cells(self) -> set[int]:
        found: set[int] = set()

        def search(values: Iterable[Any]) -> None:
            for value in values:
                for cell in (isinstance(value, FunctionType) and value.__closure__) or ():
                    if id(cell) not in found:
                        found.add(id(cell))
                        search(_contents(cell))

        search(self._given)
        for base in self._class.__mro__:
            search(vars(base).values())
        return found


def _contents(cell: CellType) -> Iterator[Any]:
    with suppress(ValueError):  # a variable that has no value yet
        yield cell.cell_contents
