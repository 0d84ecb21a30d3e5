"""A scenario's parts in words, for reports."""

import dataclasses
import reprlib
from types import FunctionType
from typing import Any

from sim.errors import name_of


def describe_fields(description: Any) -> dict[str, str]:
    """Return the fields of a dataclass that differ from their defaults, as text."""
    values = (
        (field, getattr(description, field.name)) for field in dataclasses.fields(description)
    )
    return {
        field.name: _describe(value)
        for field, value in values
        if type(value) is not type(field.default) or value != field.default
    }


def _describe(value: Any, depth: int = 2) -> str:
    if isinstance(value, FunctionType | type):
        return name_of(value)
    if isinstance(value, list | tuple) and len(value) < 5:
        return f"[{', '.join(_describe(each, depth) for each in value)}]"
    if any("__repr__" in vars(base) for base in type(value).__mro__[:-1]):
        return " ".join(_SHORT.repr(value).split())
    public = {k: v for k, v in getattr(value, "__dict__", {}).items() if depth and k[0] != "_"}
    arguments = ", ".join(f"{name}={_describe(each, depth - 1)}" for name, each in public.items())
    return f"{name_of(value)}({arguments})"


_SHORT = reprlib.Repr()
_SHORT.maxother = 160
