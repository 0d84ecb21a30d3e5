"""A digest of a scenario's data and of the user's code, the same in every process."""

import copyreg
import dataclasses
import functools
import hashlib
import os
import random
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
import numpy as np

from sim.experiments.studies.user_code import by_value, is_library, package_of, users_sources

_PACKAGE = Path(__file__).parents[2]
_GENERATORS = random.Random, np.random.RandomState
_NUMPYS_GENERATOR = np.random.rand.__self__  # type: ignore[attr-defined]
"""SciPy's distributions hold it, but a run always gives them its own generator instead."""
_FUNCTION_PARTS = "__globals__", "__closure__", "__defaults__", "__kwdefaults__"


def fingerprint(*values: Any) -> str:
    """Hash values as they would be sent to a worker, with the user's functions and classes."""
    return _Hasher(values).digest.hexdigest()[:32]


def cache_key(values: Any, sources: Callable[[frozenset[str]], bytes]) -> str:
    """Hash values, and what their code names: the user's source files and the environment."""
    hasher = _Hasher(values)
    environment = [(name, os.environ[name]) for name in sorted(hasher.names & os.environ.keys())]
    hasher.digest.update(repr(environment).encode() + sources(frozenset(hasher.names)))
    return hasher.digest.hexdigest()[:32]


def source_digest(names: Iterable[str]) -> bytes:
    """Hash this package's source, and that of the user's packages among the names."""
    return _own_source() + hashlib.sha256(repr(users_sources(names)).encode()).digest()


@functools.cache
def _own_source() -> bytes:
    sources = (path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py")))
    return hashlib.sha256(b"".join([np.__version__.encode(), *sources])).digest()


class _Hasher(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle, less what differs between processes: paths, class ids and the order of sets."""

    def __init__(self, values: Any) -> None:
        self.digest = hashlib.sha256()
        self.names: set[str] = set()
        """Each name and string in the code, since any may be a module or a variable's name."""
        self._seen: dict[int, Any] = {}
        self._unseeded: set[int] = set()
        super().__init__(SimpleNamespace(write=self.digest.update), protocol=5)
        self.dump(values)

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, set | frozenset):
            return sorted(map(fingerprint, value))
        if isinstance(value, CodeType):
            self.names.update(value.co_names, (c for c in value.co_consts if isinstance(c, str)))
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, functools.cached_property):
            return [value.func]
        if isinstance(value, dataclasses.Field):
            return value.name
        if hasattr(type(value), "cache_info"):
            return [value.__wrapped__]
        if isinstance(value, FunctionType | type | ModuleType):
            return self._definition(value)
        members = getattr(value, "__dict__", {})
        if members.get("seed", 0) is None:  # a model's adapter seeds these for each run
            self._unseeded |= {id(m) for m in members.values() if isinstance(m, _GENERATORS)}
        if id(value) in self._unseeded or value is _NUMPYS_GENERATOR:
            return "unseeded"
        if isinstance(value, MappingProxyType):
            return [dict(value)]
        return [members["py_func"]] if "py_func" in members else None  # compiled by Numba

    def _definition(self, value: Any) -> Any:
        """Return a library's function, class or module by name, and the user's in full."""
        name = getattr(value, "__qualname__", value.__name__)
        module = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
        package = vars(sys.modules.get(package_of(module), ModuleType("")))
        if is_library(package_of(module), package.get("__file__")) and "<" not in name:
            return name, module, str(package.get("__version__"))
        if id(value) in self._seen:
            return name
        self._seen[id(value)] = value
        self.names.add(module)
        if isinstance(value, FunctionType):
            with by_value([sys.modules[module]] if module in sys.modules else []):
                attributes, parts = super().reducer_override(value)[2]
            return value.__code__, attributes, [parts[each] for each in _FUNCTION_PARTS]
        members = {k: v for k, v in vars(value).items() if callable(v) or not k.startswith("__")}
        members.pop("_abc_impl", None)
        return name, getattr(value, "__bases__", ()), members

    def reducer_override(self, value: Any) -> Any:
        if type(value) in copyreg.dispatch_table or type(value).__name__ == "_tuplegetter":
            return str, (repr(value),)
        if isinstance(value, property | staticmethod | classmethod | CellType):
            return NotImplemented  # cloudpickle knows them
        try:
            return value.__reduce_ex__(5)
        except Exception:  # a lock, an open file
            return str, (type(value).__name__,)
