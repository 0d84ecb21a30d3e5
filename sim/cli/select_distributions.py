"""The written distributions that ``sim select`` takes."""

import ast
from contextlib import suppress
from typing import Any

import sim
from sim.errors import InputError


def parse_call(text: str) -> tuple[str, list[float], dict[str, float]]:
    """Read ``gamma(2, scale=3)`` or ``gamma``. Nothing is evaluated but numbers."""
    with suppress(SyntaxError, TypeError, ValueError, OverflowError, RecursionError, MemoryError):
        match ast.parse(text.strip(), mode="eval").body:
            case ast.Name(name):
                return name, [], {}
            case ast.Call(ast.Name(name), arguments, keywords):
                named = {str(each.arg): _number(each.value) for each in keywords}
                return name, [_number(each) for each in arguments], named
    raise InputError(f"Write a distribution with numbers, as in 'gamma(2, scale=3)'; got {text!r}.")


def _number(node: ast.expr) -> float:
    """Keep whole numbers whole, as SciPy's samplers need a binomial's ``n``. Infinity raises."""
    number = float(ast.literal_eval(node))
    return int(number) if int(number) == number and abs(number) < 2**53 else number


def parse_family(text: str) -> tuple[str, dict[str, float]]:
    name, arguments, fixed = parse_call(text)
    if arguments:
        raise InputError(f"Name the parameters to fix, as in 'gamma(loc=0)'; got {text!r}.")
    return name, {key: float(value) for key, value in fixed.items()}


def parse_candidate(text: str) -> Any:
    name, arguments, named = parse_call(text)
    family = sim.selection.scipy_family(name)
    if "(" in text:
        with suppress(TypeError, ValueError):
            return family(*arguments, **named)
    parameters = ", ".join(filter(None, [family.shapes, "loc", "scale" * hasattr(family, "pdf")]))
    raise InputError(
        f"{name} takes the parameters {parameters}; got {text!r}. To fit them, use --family."
    )
