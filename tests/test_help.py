"""``help()`` gives each public name's parameters, and an example that stands alone."""

import ast
import builtins
import doctest
import inspect
import re
from typing import Protocol

import pytest

import sim

ROOMS = [sim, *(getattr(sim, name) for name in sim.__all__ if inspect.ismodule(getattr(sim, name)))]
PUBLIC = {
    thing: f"{room.__name__}.{name}"
    for room in reversed(ROOMS)
    for name in room.__all__
    if inspect.isfunction(thing := getattr(room, name)) or inspect.isclass(thing)
    if thing.__module__.startswith("sim.")
}
each_name = pytest.mark.parametrize("thing", PUBLIC, ids=PUBLIC.values())


def parameters_of(thing):
    made_for_the_user = thing in (sim.View, sim.selection.Grid)
    if made_for_the_user or {Exception, Protocol} & set(getattr(thing, "__mro__", ())):
        return []
    return [name for name in inspect.signature(thing).parameters if not name.startswith("_")]


def listed_in(thing):
    """The names under Parameters or Attributes, of a class's bases too."""
    texts = (inspect.cleandoc(each.__doc__ or "") for each in getattr(thing, "__mro__", [thing]))
    sections = (re.split(r"^(?:Parameters|Attributes)\n-+$", t, flags=re.M)[1:] for t in texts)
    headings = re.findall(r"^[\w*, ]+(?=\n    \S)", "".join(map("".join, sections)), re.M)
    return set(re.findall(r"\w+", " ".join(headings)))


@each_name
def test_the_parameters_are_listed(thing):
    assert [name for name in parameters_of(thing) if name not in listed_in(thing)] == []


def example_of(thing):
    return "".join(
        each.source for each in doctest.DocTestParser().get_examples(thing.__doc__ or "")
    )


def undefined_names(code):
    nodes = list(ast.walk(ast.parse(code)))
    read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    bound = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    bound |= {getattr(n, field, None) for n in nodes for field in ("name", "asname", "arg")}
    return read - bound - set(dir(builtins))


@each_name
def test_there_is_an_example_that_can_be_pasted(thing):
    """pytest runs the examples, but lends them their module's names, which a reader lacks."""
    assert example_of(thing)
    assert undefined_names(example_of(thing)) <= {thing.__name__}
