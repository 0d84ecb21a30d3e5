"""Copies that also follow functions, which `copy.deepcopy` would leave pointing at the original.

What was outside the learner before the run stays shared: globals, and the variables of the
functions that enclose it.
"""

import copy
import io
import pickle
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from types import BuiltinMethodType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any
from weakref import ReferenceType

import numpy as np

from sim.errors import InputError, name_of
from sim.protocols import Frozen, Rule

_NEVER_COPIED = type, ModuleType, CodeType, ReferenceType, property, np.ufunc, Frozen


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
    owned = {id(c): copies[id(v)] for c in originals for v in _contents(c) if id(v) in copies}
    cells = [CellType(owned[id(cell)]) if id(cell) in owned else cell for cell in originals]
    return _clone(function, cells) if owned else function


class Freezer:
    """Copies predictors, so that what the learner does later cannot reach the live one."""

    def __init__(self, learner_as_given: object) -> None:
        self._given = learner_as_given

    def freeze(self, rule: Rule) -> Rule:
        if isinstance(rule, Frozen):
            return rule.rule
        try:
            packer = _Packer(packed := io.BytesIO(), self._outside_cells)
            packer.dump(rule)
            packed.seek(0)
            unpacker = _Unpacker(packed)
            unpacker.shared = packer.shared
            frozen: Rule = unpacker.load()
        except Exception as error:
            raise InputError(
                f"The predictor {name_of(rule)} cannot be copied ({error}). If nothing changes "
                "it after it is deployed, hand it over as sim.Frozen(predictor)."
            ) from error
        return frozen

    @cached_property
    def _outside_cells(self) -> set[int]:
        found: set[int] = set()

        def search(values: Iterable[Any]) -> None:
            for value in values:
                for cell in (isinstance(value, FunctionType) and value.__closure__) or ():
                    if id(cell) not in found:
                        found.add(id(cell))
                        search(_contents(cell))

        for holder in self._given, *type(self._given).__mro__[:-1]:
            search(getattr(holder, "__dict__", {}).values())
        return found


class _Packer(pickle.Pickler):
    """Pickles for this process alone, so code and other shared things go by reference."""

    def __init__(self, file: io.BytesIO, outside_cells: set[int]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.shared: list[Any] = []
        self._outside = outside_cells

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind is FunctionType:
            return NotImplemented if value in _HELPERS else self._function(value)
        if kind is MethodType:
            return MethodType, (value.__func__, value.__self__)
        if kind is BuiltinMethodType and not isinstance(value.__self__, ModuleType | type | None):
            return getattr, (value.__self__, value.__name__)
        if (
            kind is BuiltinMethodType
            or isinstance(value, _NEVER_COPIED)
            or hasattr(kind, "cache_info")
        ):
            return self._share(value)
        if hasattr(kind, "__deepcopy__") and not isinstance(value, np.ndarray | np.generic):
            return self._share(copy.deepcopy(value))
        return NotImplemented

    def _share(self, value: Any) -> Any:
        self.shared.append(value)
        return _fetch, (len(self.shared) - 1,)

    def _function(self, function: FunctionType) -> Any:
        originals = function.__closure__ or ()
        own = {at: _contents(c) for at, c in enumerate(originals) if id(c) not in self._outside}
        if not (own or function.__defaults__ or function.__kwdefaults__):
            return self._share(function)
        cells = [CellType() if at in own else cell for at, cell in enumerate(originals)]
        # The variables go in afterwards, as they may lead back to the function.
        state = own, function.__defaults__, function.__kwdefaults__
        return *self._share(_clone(function, cells)), state, None, None, _fill


class _Unpacker(pickle.Unpickler):
    shared: list[Any]

    def find_class(self, module: str, name: str) -> Any:
        if module == __name__:
            return self.shared.__getitem__ if name == "_fetch" else _fill
        return super().find_class(module, name)


def _fetch(number: int) -> None:
    """Stands for a look-up among the shared things, which the unpacker puts in its place."""


def _fill(function: Any, state: Any) -> None:
    variables, function.__defaults__, function.__kwdefaults__ = state
    for at, contents in variables.items():
        for value in contents:
            function.__closure__[at].cell_contents = value


_HELPERS = _fetch, _fill


def _clone(function: FunctionType, cells: list[CellType]) -> FunctionType:
    name, defaults = function.__name__, function.__defaults__
    clone = FunctionType(function.__code__, function.__globals__, name, defaults, tuple(cells))
    clone.__qualname__, clone.__kwdefaults__ = function.__qualname__, function.__kwdefaults__
    return clone


def _contents(cell: CellType) -> list[Any]:
    with suppress(ValueError):  # a variable that has no value yet
        return [cell.cell_contents]
    return []
