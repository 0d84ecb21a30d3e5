"""Copies that also follow functions, which `copy.deepcopy` would leave pointing at the original.

What was outside the learner before the run stays shared: globals, and the variables of the
functions that enclose it.
"""

import copy
import copyreg
from contextlib import suppress
from inspect import getattr_static
from itertools import starmap
from types import BuiltinMethodType, CellType, FunctionType
from typing import Any


class Copier:
    """Makes `copy_for_run` of some parts again and again, cheaply if they hold nothing to copy."""

    def __init__(self, *parts: Any) -> None:
        self._parts = parts
        self._flat: list[tuple[int, type, list[tuple[str, Any]]]] | None = None
        self._copies = 0

    def __call__(self) -> list[Any]:
        if self._flat is not None:
            twins = list(self._parts)
            for place, kind, members in self._flat:
                twin: Any = object.__new__(kind)
                for name, value in members:  # filling __dict__ would slow every later read
                    object.__setattr__(twin, name, value)
                twins[place] = twin
            return twins
        try:
            copies: list[Any] = copy_for_run(list(self._parts))
        except Exception as error:
            error.add_note(
                "Each run works on a deep copy of the learner, the schedule and the adversary. "
                "Make what cannot be copied inside start, times or chunks."
            )
            raise
        self._copies += 1
        if self._copies == 2:  # so a single run does not pay for finding out
            changed = [(a, b) for a, b in zip(self._parts, copies, strict=True) if a is not b]
            if len({id(a) for a, _ in changed}) == len(changed) and all(starmap(_is_flat, changed)):
                self._flat = [
                    (place, type(part), list(vars(part).items()))
                    for place, part in enumerate(self._parts)
                    if part is not copies[place]
                ]
        return copies


def _is_flat(original: Any, deep: Any) -> bool:
    """Say whether an object is no more than attributes, all of which its deep copy shares."""
    if hasattr(original, "__deepcopy__") or hasattr(original, "__setstate__"):
        return False
    make, arguments, state, *rest = original.__reduce_ex__(4)
    plain = make is copyreg.__newobj__ and len(arguments) == 1 and not any(rest)  # type: ignore[attr-defined]
    if not plain or not isinstance(state, dict | None) or not hasattr(deep, "__dict__"):
        return False
    own = vars(original)
    if any(hasattr(getattr_static(type(original), name, None), "__set__") for name in own):
        return False  # setting it would run the user's code
    return own.keys() == vars(deep).keys() and all(vars(deep)[k] is v for k, v in own.items())


def copy_for_run(part: Any) -> Any:
    """Deep-copy, and point stored functions at the copies of the objects that they use."""
    copies: dict[int, Any] = {}
    own = copy.deepcopy(part, copies)
    for each in list(copies.values()):
        members = each if type(each) is dict else getattr(each, "__dict__", {})
        for name, value in members.items():
            if type(value) in (FunctionType, BuiltinMethodType):
                members[name] = _rebound(value, copies)
    return own


def _rebound(function: Any, copies: dict[int, Any]) -> Any:
    if isinstance(function, BuiltinMethodType):
        owner = copies.get(id(function.__self__))
        return function if owner is None else getattr(owner, function.__name__)
    originals = function.__closure__ or ()
    owned = {id(c): copies[id(v)] for c in originals for v in contents(c) if id(v) in copies}
    cells = [CellType(owned[id(cell)]) if id(cell) in owned else cell for cell in originals]
    return clone(function, cells) if owned else function


def clone(function: FunctionType, cells: list[CellType]) -> FunctionType:
    name, defaults = function.__name__, function.__defaults__
    twin = FunctionType(function.__code__, function.__globals__, name, defaults, tuple(cells))
    twin.__qualname__, twin.__kwdefaults__ = function.__qualname__, function.__kwdefaults__
    return twin


def contents(cell: CellType) -> list[Any]:
    with suppress(ValueError):  # a variable that has no value yet
        return [cell.cell_contents]
    return []
