"""Deep copies that also follow functions, which `copy.deepcopy` leaves pointing at the original.

What was outside the parts before the run stays shared: globals, classes, and the variables of
enclosing functions that do not lead back to the parts. The `Witness` guards against those.
"""

import copy
import gc
import io
import pickle
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from types import BuiltinMethodType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple
from weakref import ReferenceType

import numpy as np

from sim.errors import BrokenPromiseError, InputError, name_of
from sim.protocols import Frozen, Immutable, Rule

_NEVER_COPIED = type, ModuleType, CodeType, ReferenceType, property, np.ufunc
_CONSTANTS = str, bytes, int, float, type(None), np.generic, np.dtype


class Copier:
    """Copies a scenario's parts for each run, and each predictor that they hand over."""

    def __init__(self, *parts: Any) -> None:
        self._parts = parts
        self._packed: _Packed | None = None

    def for_run(self) -> tuple[Any, ...]:
        try:
            if self._packed is None:
                self._packed = self._checked(self._pack(self._parts, _NEVER_COPIED))
            copies: tuple[Any, ...] = self._packed.unpack()
        except BrokenPromiseError:
            raise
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

    def _checked(self, packed: "_Packed") -> "_Packed":
        """Refuse what would go on reading the user's own object while the run's copy learns."""
        own_classes = {base for part in self._parts for base in type(part).__mro__}
        parts = {id(part): part for part in self._parts if not _is_immutable(part)}
        for each in packed.shared:
            if isinstance(each, type) and "<locals>" in each.__qualname__:
                holders = [] if each in own_classes else list(vars(each).values())
            elif isinstance(each, ReferenceType | np.ufunc):
                holders = gc.get_referents(each) if isinstance(each, np.ufunc) else [each()]
            else:
                continue
            for found in _reachable(holders, through_functions=True):
                if id(found) in parts:
                    raise BrokenPromiseError(
                        f"{name_of(found)} holds {each!r}, which leads back to it and cannot be "
                        "copied, so it would never see what a run learns. Make it inside start."
                    )
        return packed

    def _pack(self, value: Any, never_copied: tuple[type, ...]) -> "_Packed":
        packer = _Packer(file := io.BytesIO(), never_copied, self)
        packer.dump(value)
        return _Packed(file.getvalue(), packer.shared)

    @cached_property
    def inside(self) -> dict[int, Any]:
        """What the parts hold, other than through functions, and could change."""
        own = _reachable(self._parts, through_functions=False)
        return {
            id(each): each
            for each in own
            if not isinstance(each, (*_CONSTANTS, tuple, frozenset, FunctionType))
        }

    @cached_property
    def outside(self) -> dict[int, Any]:
        """What the parts' functions hold, where it does not lead back to the parts."""
        own, inside = self.inside.values(), self.inside.keys()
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
    cells, defaults = function.__closure__ or (), function.__defaults__ or ()
    return [*cells, *defaults, *keywords, *vars(function).values()]


def _reachable(roots: Iterable[Any], through_functions: bool) -> Iterator[Any]:
    waiting, seen = list(roots), set()
    while waiting:
        each = waiting.pop()
        if id(each) in seen or isinstance(each, _NEVER_COPIED) or _is_immutable(each):
            continue
        seen.add(id(each))
        yield each
        if hasattr(type(each), "cache_info"):
            waiting.append(each.__wrapped__)
        elif isinstance(each, np.ndarray):
            waiting.append(each.base)
        elif not isinstance(each, FunctionType):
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
        copier: Copier,
    ) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.shared: list[Any] = []
        self._never_copied, self._copier = never_copied, copier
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
            if not isinstance(value.__wrapped__, MethodType) and not self._changes(
                value.__wrapped__
            ):
                return self._share(value)
            return _cached, (value.__wrapped__, value.cache_parameters())
        if kind is np.ndarray and not value.dtype.hasobject:
            return self._array(value)
        if hasattr(kind, "__deepcopy__") and not isinstance(value, np.ndarray | np.generic):
            held = _reachable([value], through_functions=False)
            twins = [(id(each), each) for each in held if self._changes(each)]
            return _deepcopy, (_Shared(value), self._memo, twins)
        return NotImplemented

    def _share(self, value: Any) -> Any:
        self.shared.append(value)
        return _fetch, (len(self.shared) - 1,)

    def _array(self, array: Any) -> Any:
        """A view of another of the parts' arrays stays a view of that one's copy."""
        base = array.base
        if type(base) is np.ndarray and base.flags.forc and id(base) in self._copier.inside:
            offset = array.ctypes.data - base.ctypes.data
            return np.ndarray, (array.shape, array.dtype, base, offset, array.strides)
        return _deepcopy, (_Shared(array), self._memo, ())

    def _changes(self, function: Any) -> bool:
        """Whether this is a function that holds something which has to be copied."""
        held = _held(function) if isinstance(function, FunctionType) else ()
        return not all(isinstance(h, _CONSTANTS) or id(h) in self._copier.outside for h in held)

    def _function(self, function: FunctionType) -> Any:
        if not self._changes(function):
            return self._share(function)
        held = [_Shared(h) if id(h) in self._copier.outside else h for h in _held(function)]
        return _clone, (_Shared(function), held)


class _Unpacker(pickle.Unpickler):
    shared: list[Any]

    def find_class(self, module: str, name: str) -> Any:
        return self.shared.__getitem__ if name == "_fetch" else super().find_class(module, name)


def _fetch(number: int) -> None:
    """Stands for a look-up among the shared things, which the unpacker puts in its place."""


def _fill(cell: CellType, contents: list[Any]) -> None:
    [cell.cell_contents] = contents


def _deepcopy(value: Any, memo: dict[int, Any], twins: Iterable[tuple[int, Any]]) -> Any:
    return copy.deepcopy(value, memo | dict(twins) if twins else memo)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def _clone(function: FunctionType, held: list[Any]) -> FunctionType:
    """Return the function with other cells, defaults and attributes, in the order of `_held`."""
    rest, code = iter(held), function.__code__
    cells = tuple(islice(rest, len(code.co_freevars)))
    defaults = tuple(islice(rest, len(function.__defaults__ or ())))
    twin = FunctionType(code, function.__globals__, function.__name__, defaults, cells)
    twin.__kwdefaults__ = dict(zip(function.__kwdefaults__ or (), rest, strict=False))
    twin.__qualname__ = function.__qualname__
    vars(twin).update(zip(vars(function), rest, strict=True))
    return twin
