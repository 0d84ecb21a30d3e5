"""One way to talk to SciPy's distributions, scikit-learn's densities and users' own models."""

import copy
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from sim.arrays import Array, Floats, Ints
from sim.errors import InputError

_POINTS_LAST = ("dirichlet_frozen", "wishart_frozen", "invwishart_frozen", "gaussian_kde")
"""SciPy classes whose densities take points along the last axis."""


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
    points_last = any(kind.__name__ in _POINTS_LAST for kind in type(model).__mro__)
    given = np.moveaxis(points, 0, -1) if points_last else points
    with np.errstate(divide="ignore", invalid="ignore"):
        if hasattr(model, "log" + name):
            logs = getattr(model, "log" + name)(given)
        elif density := first_method(model, name, "density"):
            logs = np.log(density(given))
        elif hasattr(model, "score_samples"):
            logs = model.score_samples(_as_fitted(model, points.reshape(len(points), -1)))
        else:
            raise TypeError("it has no method pdf(x), pmf(x), density(x) or score_samples(x)")
    checked = np.asarray(logs, dtype=float).reshape(-1)
    if len(checked) != len(points) or np.isnan(checked).any():
        raise ValueError("its density must give one number for each point, not negative or NaN")
    return checked


def _as_fitted(model: Any, rows: Array) -> Any:
    """Name the columns if scikit-learn was fitted on named ones, or it warns."""
    if not hasattr(model, "feature_names_in_"):
        return rows
    import pandas as pd

    return pd.DataFrame(rows, columns=model.feature_names_in_)


def draw(model: Any, size: int, rng: np.random.Generator) -> Array:
    if hasattr(model, "rvs"):
        points = np.asarray(model.rvs(size=size, random_state=rng))
    elif hasattr(model, "resample"):  # SciPy's gaussian_kde
        points = model.resample(size, rng).T
    elif hasattr(model, "score_samples") and hasattr(model, "get_params"):
        points = _draw_sklearn(model, size, int(rng.integers(2**32)))
    elif hasattr(model, "sample"):
        points = np.asarray(model.sample(size, rng=rng))
    else:
        raise TypeError("it has no method rvs(size, random_state) or sample(size, rng)")
    if points.shape[:1] != (size,):
        raise ValueError(f"asked for {size} draws, it gave shape {points.shape}")
    return points


def _draw_sklearn(model: Any, size: int, seed: int) -> Array:
    if not hasattr(model, "random_state"):  # KernelDensity
        try:
            return np.asarray(model.sample(size, random_state=seed))
        except NotImplementedError:
            raise ValueError("only the kernels 'gaussian' and 'tophat' can be drawn from") from None
    mixture = copy.copy(model)  # a mixture draws with its own seed, which is not ours to change
    mixture.random_state = seed
    return np.asarray(mixture.sample(size)[0])


def likelihoods(logs: Iterable[Floats], times: Ints) -> tuple[Floats, Floats]:
    """Return how many samples each model rules out, and its log-likelihood of the rest.

    Each of ``logs`` is one model's row, or a block of such rows.
    """
    ruled_out, totals = [], []
    for rows in logs:
        possible = (rows > -np.inf) & (times > 0)
        ruled_out.append((~possible * times).sum(axis=-1))
        # A logarithm's last bit varies by processor, so it is rounded away.
        totals.append((np.rint(np.where(possible, rows, 0) * 2**32) * times).sum(axis=-1) / 2**32)
    return np.hstack(ruled_out), np.hstack(totals)


def likeliest(ruled_out: Floats, totals: Floats) -> int:
    """Return the likeliest of the models that rule out the fewest samples."""
    return int(np.where(ruled_out == ruled_out.min(), totals, -np.inf).argmax())


@contextmanager
def blaming(index: int) -> Iterator[None]:
    """Say which hypothesis an error came from."""
    try:
        yield
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = str(error).rstrip(".")
        raise InputError(f"Hypothesis {index} is not a usable distribution: {cause}.") from error
