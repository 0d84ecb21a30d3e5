"""A digest of everything that a scenario's results depend on, the same in every process."""

import dataclasses
import functools
import hashlib
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_PACKAGE = Path(__file__).parents[1]
_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_DERIVED = {"__dict__", "__weakref__", "__module__", "_abc_impl", "__slotnames__", "__doc__"}


def fingerprint(*values: Any) -> str:
    """Hash values, with the code of the user's functions and classes and the data they name."""
    digest = hashlib.sha256(_own_source())
    _Hasher(digest).dump(values)
    return digest.hexdigest()[:32]


@functools.cache
def _own_source() -> bytes:
    sources = (path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py")))
    return hashlib.sha256(b"".join([np.__version__.encode(), *sources])).digest()


class _Hasher(pickle.Pickler):
    """Pickle names code without its contents, and orders sets by chance. This does neither."""

    def __init__(self, digest: Any) -> None:
        super().__init__(SimpleNamespace(write=digest.update), protocol=5)
        self._seen: dict[int, Any] = {}

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, set | frozenset):
            return sorted(map(fingerprint, value))
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, property | functools.cached_property | staticmethod | classmethod):
            return [getattr(value, name, None) for name in ("fget", "func", "__func__")]
        if isinstance(value, dataclasses.Field):
            return value.name
        if hasattr(type(value), "cache_info"):
            return [value.__wrapped__]
        if not isinstance(value, FunctionType | type | ModuleType):
            return None
        name = getattr(value, "__qualname__", value.__name__)
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__
        library = _library(module)
        if id(value) in self._seen or (library and "<" not in name):
            return name, library
        self._seen[id(value)] = value
        if isinstance(value, FunctionType):
            names = () if library else sorted(set(_names(value.__code__)) & set(value.__globals__))
            used = [value.__globals__[each] for each in names]
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return value.__code__, value.__defaults__, value.__kwdefaults__, cells, used
        skipped = _DERIVED if isinstance(value, type) else dir(ModuleType("")) + _MODULE_PARTS
        members = {key: each for key, each in vars(value).items() if key not in skipped}
        return name, getattr(value, "__bases__", ()), members

    def reducer_override(self, value: Any) -> Any:
        if type(value).__name__ in ("mappingproxy", "_tuplegetter"):
            return str, (type(value).__name__,)
        return NotImplemented


_MODULE_PARTS = ["__builtins__", "__file__", "__cached__", "__path__"]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _library(module: str | None) -> tuple[str, str] | None:
    """Return a library module's name and version, or ``None`` for the user's own code."""
    root = (module or "").partition(".")[0]
    if root == "sim" or root in sys.stdlib_module_names:
        return str(module), ""
    file = getattr(sys.modules.get(root), "__file__", None) or ""
    if root != "__main__" and (file.startswith(_LIBRARY_FOLDERS) or "site-packages" in file):
        return str(module), str(getattr(sys.modules[root], "__version__", ""))
    return None
