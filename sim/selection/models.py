"""One way to talk to SciPy's two kinds of distribution, and to users' own models."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from sim.arrays import Array, Floats, Ints
from sim.errors import InputError

_POINTS_LAST = ("dirichlet_frozen", "wishart_frozen", "invwishart_frozen")
"""These list draws along the first axis, but their densities take points along the last."""


def first_method(model: Any, *names: str) -> Any:
    """Return the first of these methods that the model has, or None."""
    return next((getattr(model, name) for name in names if hasattr(model, name)), None)


def is_discrete(model: Any) -> bool:
    # Given no parameters, SciPy's families stand in for their standard members.
    name = str(getattr(model, "name", ""))
    if getattr(sys.modules.get("scipy.stats"), name, False) is model:
        raise TypeError(f"{name} is a family. Give its parameters, or search it with grid()")
    if all(hasattr(model, method) for method in ("icdf", "pdf", "pmf")):  # SciPy's newer kind
        middle = model.icdf(0.5)  # pdf is asked first, as a transformed one's pmf never returns
        return bool(np.isposinf(model.pdf(middle)) and model.pmf(middle) > 0)
    return hasattr(model, "pmf") or hasattr(model, "logpmf")


def log_density(model: Any, points: Array, discrete: bool) -> Floats:
    name = "pmf" if discrete else "pdf"
    given = np.moveaxis(points, 0, -1) if type(model).__name__ in _POINTS_LAST else points
    with np.errstate(divide="ignore", invalid="ignore"):
        if hasattr(model, "log" + name):
            logs = getattr(model, "log" + name)(given)
        elif density := first_method(model, name, "density"):
            logs = np.log(density(given))
        else:
            raise TypeError("it has no method pdf(x), pmf(x) or density(x)")
    checked = np.asarray(logs, dtype=float).reshape(-1)
    if len(checked) != len(points) or np.isnan(checked).any():
        raise ValueError("its density must give one number for each point, not negative or NaN")
    return checked


def draw(model: Any, size: int, rng: np.random.Generator) -> Array:
    if hasattr(model, "rvs"):
        points = np.asarray(model.rvs(size=size, random_state=rng))
    elif hasattr(model, "sample"):
        points = np.asarray(model.sample(size, rng=rng))
    else:
        raise TypeError("it has no method rvs(size, random_state) or sample(size, rng)")
    if points.shape[:1] != (size,):
        raise ValueError(f"asked for {size} draws, it gave shape {points.shape}")
    return points


def likelihoods(logs: Iterable[Floats], times: Ints) -> tuple[Floats, Floats]:
    """Return how many samples each model rules out, and its log-likelihood of the rest."""
    ruled_out, totals = [], []
    for row in logs:
        possible = (row > -np.inf) & (times > 0)
        ruled_out.append(times[~possible].sum())
        # A logarithm's last bit varies by processor, so it is rounded away.
        totals.append((np.rint(row[possible] * 2**32) * times[possible]).sum() / 2**32)
    return np.array(ruled_out), np.array(totals)


@contextmanager
def blaming(index: int) -> Iterator[None]:
    """Say which hypothesis an error came from."""
    try:
        yield
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"Hypothesis {index} is not a usable distribution: {error}.") from error
