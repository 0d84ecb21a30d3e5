"""Deep copies that also follow functions, which `copy.deepcopy` leaves pointing at the original.

What was outside the parts before the run stays shared: globals, classes, and the variables of
enclosing functions that do not lead back to the parts. The `Witness` guards against those.
"""

import copy
import gc
import io
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from types import BuiltinMethodType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple
from weakref import ReferenceType

import numpy as np

from sim.errors import InputError, name_of
from sim.protocols import Frozen, Immutable, Rule

_NEVER_COPIED = type, ModuleType, CodeType, ReferenceType, property, np.ufunc
_VALUES = str, bytes, int, float, tuple, frozenset, type(None), np.generic, np.dtype


class Copier:
    """Copies a scenario's parts for each run, and each predictor that they hand over."""

    def __init__(self, *parts: Any) -> None:
        self._parts = parts
        self._packed: _Packed | None = None

    def for_run(self) -> tuple[Any, ...]:
        try:
            if self._packed is None:
                self._packed = self._pack(self._parts, _NEVER_COPIED)
            copies: tuple[Any, ...] = self._packed.unpack()
        except Exception as error:
            error.add_note(
                "Each run works on a deep copy of the learner, the schedule and the adversary. "
                "Make what cannot be copied inside start, times or chunks."
            )
            raise
        return copies

    def freeze(self, rule: Rule) -> Rule:
        """Return a copy of a predictor that the learner cannot reach."""
        try:
            frozen: Rule = self._pack(rule, (*_NEVER_COPIED, Frozen)).unpack()
        except Exception as error:
            raise InputError(
                f"The predictor {name_of(rule)} cannot be copied ({error}). If nothing changes "
                "it after it is deployed, hand it over as sim.Frozen(predictor)."
            ) from error
        return frozen

    def _pack(self, value: Any, never_copied: tuple[type, ...]) -> "_Packed":
        packer = _Packer(file := io.BytesIO(), never_copied, lambda: self._outside)
        packer.dump(value)
        return _Packed(file.getvalue(), packer.shared)

    @cached_property
    def _outside(self) -> dict[int, Any]:
        """The cells and default values of the parts' functions that do not lead back to them."""
        own = list(_reachable(self._parts, through_functions=False))
        inside = {id(each) for each in own if not isinstance(each, (*_VALUES, FunctionType))}
        members = [vars(base).values() for each in own for base in type(each).__mro__[:-1]]
        methods = {each for base in members for each in base if isinstance(each, FunctionType)}
        outside = {}
        for function in _reachable([*self._parts, *methods], through_functions=True):
            for held in _held(function) if isinstance(function, FunctionType) else ():
                if inside.isdisjoint(map(id, _reachable([held], through_functions=True))):
                    outside[id(held)] = held
        return outside


def _held(function: FunctionType) -> list[Any]:
    keywords = (function.__kwdefaults__ or {}).values()
    return [*(function.__closure__ or ()), *(function.__defaults__ or ()), *keywords]


def _reachable(roots: Iterable[Any], through_functions: bool) -> Iterator[Any]:
    waiting, seen = list(roots), set()
    while waiting:
        each = waiting.pop()
        if id(each) in seen or isinstance(each, _NEVER_COPIED) or _is_immutable(each):
            continue
        seen.add(id(each))
        yield each
        if not isinstance(each, FunctionType):
            waiting += gc.get_referents(each)
        elif through_functions:
            waiting += _held(each)


def _is_immutable(value: Any) -> bool:
    return isinstance(value, Immutable) and value.is_shared()


class _Packed(NamedTuple):
    pickled: bytes
    shared: list[Any]

    def unpack(self) -> Any:
        unpacker = _Unpacker(io.BytesIO(self.pickled))
        unpacker.shared = self.shared
        return unpacker.load()


class _Shared(NamedTuple):
    value: Any


class _Packer(pickle.Pickler):
    """Pickles for this process alone, so code and other shared things go by reference."""

    def __init__(
        self,
        file: io.BytesIO,
        never_copied: tuple[type, ...],
        outside: Callable[[], dict[int, Any]],
    ) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.shared: list[Any] = []
        self._never_copied, self._outside = never_copied, outside
        self._memo: dict[int, Any] = {}  # unpickled as one new memo for all calls of deepcopy

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if value is _fetch:
            return NotImplemented
        if kind is _Shared:
            return self._share(value.value)
        if kind is FunctionType:
            return self._function(value)
        if kind is CellType:
            with suppress(ValueError):  # a variable that has no value yet
                return CellType, (), [value.cell_contents], None, None, _fill
            return CellType, ()
        if kind is MethodType:
            return MethodType, (value.__func__, value.__self__)
        if kind is BuiltinMethodType and not isinstance(value.__self__, ModuleType | type | None):
            return getattr, (value.__self__, value.__name__)
        if kind is BuiltinMethodType or isinstance(value, self._never_copied):
            return self._share(value)
        if isinstance(value, Immutable):
            return self._share(value) if value.is_shared() else NotImplemented
        if hasattr(kind, "cache_info"):
            return self._share(value)
        if hasattr(kind, "__deepcopy__") and not isinstance(value, np.ndarray | np.generic):
            return _deepcopy, (_Shared(value), self._memo)
        return NotImplemented

    def _share(self, value: Any) -> Any:
        self.shared.append(value)
        return _fetch, (len(self.shared) - 1,)

    def _function(self, function: FunctionType) -> Any:
        held = _held(function)
        outside = self._outside() if held else {}
        if all(id(each) in outside or isinstance(each, _VALUES[:4]) for each in held):
            return self._share(function)
        return _clone, (_Shared(function), [_Shared(h) if id(h) in outside else h for h in held])


class _Unpacker(pickle.Unpickler):
    shared: list[Any]

    def find_class(self, module: str, name: str) -> Any:
        return self.shared.__getitem__ if name == "_fetch" else super().find_class(module, name)


def _fetch(number: int) -> None:
    """Stands for a look-up among the shared things, which the unpacker puts in its place."""


def _fill(cell: CellType, contents: list[Any]) -> None:
    [cell.cell_contents] = contents


def _deepcopy(value: Any, memo: dict[int, Any]) -> Any:
    return copy.deepcopy(value, memo)


def _clone(function: FunctionType, held: list[Any]) -> FunctionType:
    """Return the function with other cells and default values, in the order of `_held`."""
    cells, defaults = len(function.__closure__ or ()), len(function.__defaults__ or ())
    code, name = function.__code__, function.__name__
    twin = FunctionType(code, function.__globals__, name, None, tuple(held[:cells]))
    twin.__defaults__ = tuple(held[cells : cells + defaults])
    twin.__kwdefaults__ = dict(
        zip(function.__kwdefaults__ or (), held[cells + defaults :], strict=True)
    )
    twin.__qualname__, twin.__dict__ = function.__qualname__, function.__dict__
    return twin
