"""Remembering the call that made each part, log and result, so that it can be made again."""

import functools
import inspect
import os
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from sim.expressions import Code, Writer, as_call, code_of, defaults_of, known, parameters_of
from sim.files import FileState

Parameters = ParamSpec("Parameters")
Made = TypeVar("Made")

SETTLED = "seed", "steps"
"""Arguments that may be left to chance or to the clock, and that a result then reports."""
_NO_BEARING = "workers", "cluster", "store"


class Source(NamedTuple):
    """How a result was made in Python."""

    code: Code
    settings: dict[str, str]


class _Construction(NamedTuple):
    maker: type
    positional: list[Any]
    named: dict[str, Any]
    attributes: dict[str, Any]

    def arguments_of(self, part: Any) -> dict[str, Any]:
        """Return what was given, but the new value of any attribute that has since been set."""
        arguments = _by_name(self.maker, self.positional, self.named)
        for name, then in self.attributes.items():
            if (now := vars(part).get(name)) is not then:
                arguments[name] = now
        return arguments


def print_as_calls(*classes: type, keep_repr: bool = False) -> None:
    """Make instances remember their arguments, and print as the call that made them."""
    for each in classes:
        owner: Any = next(base for base in each.__mro__ if "__init__" in vars(base))
        if owner is not object and not hasattr(owner.__init__, "remembers"):
            owner.__init__ = _remembering(owner.__init__)
        if not keep_repr:
            each.__repr__ = as_call  # type: ignore[method-assign,assignment]


def classes_in(names: Mapping[str, Any]) -> list[type]:
    """Return the classes that a module exports, given its ``globals()``. Protocols are left out."""
    classes = (names[name] for name in names["__all__"] if isinstance(names[name], type))
    return [each for each in classes if not getattr(each, "_is_protocol", False)]


def remembered(function: Callable[Parameters, Made]) -> Callable[Parameters, Made]:
    """Make what a function returns remember the call. A result takes its recipe from it."""

    @functools.wraps(function)
    def wrapper(*positional: Parameters.args, **named: Parameters.kwargs) -> Made:
        made = function(*positional, **named)
        note_call(made, wrapper, _by_name(function, positional, named))
        return made

    return wrapper


def note_call(
    made: Any, function: Any, arguments: dict[str, Any], read: Iterable[FileState] = ()
) -> None:
    """Do what `remembered` does, from inside a function. It has ``read`` these files too."""
    writer = Writer()
    writer.files.update(read)
    first = next(iter(made.values()), None) if isinstance(made, Mapping) else made
    settled = {name: getattr(first, name, None) for name in SETTLED}
    arguments = arguments | {name: value for name, value in settled.items() if value is not None}
    arguments = {name: v for name, v in arguments.items() if name not in _NO_BEARING}
    for name in {"source", "history"} & arguments.keys():
        if isinstance(arguments[name], str | os.PathLike):
            writer.files.add(FileState.of(arguments[name]))
    texts = {name: writer.write(value) for name, value in arguments.items()}
    code = writer.code(writer.call_of_texts(function, texts))
    if hasattr(type(made), "recipe"):
        defaults = {k: v for k, v in defaults_of(function).items() if v and k not in _NO_BEARING}
        vars(made)["_source"] = Source(code, defaults | texts)
    elif isinstance(made, tuple | Mapping):
        for key, each in made.items() if isinstance(made, Mapping) else enumerate(made):
            if id(each) not in known:  # a fleet may hold parts that the user made
                _keep(each, code._replace(text=f"{code.text}[{key!r}]"))
    if not isinstance(made, tuple):
        _keep(made, code)


def _remembering(initialise: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(initialise)
    def wrapper(self: Any, *positional: Any, **named: Any) -> None:
        maker: Any = type(self)
        initialise(self, *positional, **named)
        if maker.__init__ is wrapper:  # not a subclass's call of its base
            given = list(map(_as_it_is_now, positional))
            by_name = {name: _as_it_is_now(value) for name, value in named.items()}
            attributes = {name: vars(self).get(name) for name in defaults_of(maker)}
            _keep(self, _Construction(maker, given, by_name, attributes))

    vars(wrapper)["remembers"] = True
    return wrapper


def _as_it_is_now(value: Any) -> Any:
    """Parts copy their lists and arrays, which the caller may go on to change."""
    return code_of(value) if isinstance(value, list | dict | set | np.ndarray) else value


def _keep(made: Any, how: Code | _Construction) -> None:
    known[id(made)] = how, weakref.ref(made, functools.partial(known.pop, id(made)))


def _by_name(maker: Any, positional: Iterable[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    order = [p.name for p in parameters_of(maker) if p.kind is not inspect.Parameter.VAR_KEYWORD]
    given = dict(zip(order, positional, strict=False)) | dict(named)
    return {name: given[name] for name in order if name in given} | given
