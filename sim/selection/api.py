"""Selecting, preparing hypotheses for it, and sizing its sample."""

import math
from collections.abc import Iterator, Mapping, Sequence, ValuesView
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.errors import InputError
from sim.selection.binned import Binned, bin_distributions
from sim.selection.matrix import Matrix
from sim.selection.methods import find_method
from sim.selection.oracle import Library, deviation
from sim.selection.result import Selection
from sim.selection.sampled import MAX_POINTS, Sampled, check_size
from sim.selection.samples import Seed, between, checked_seed, observed
from sim.selection.selector import Selector
from sim.units import whole_number

MAX_BINNING_LOSS = 0.05
"""If bins hide more of a distance than this, the distributions are sampled instead."""


def select(
    hypotheses: Any,
    samples: ArrayLike | None = None,
    method: str = "auto",
    *,
    counts: ArrayLike | None = None,
    epsilon: float | None = None,
    delta: float = 0.05,
    seed: Seed = 0,
    budget: float | None = None,
    constants: str = "practical",
    test: str | None = None,
    eta: float = 0.2,
) -> Selection:
    """Choose a hypothesis that is about as near the source of the samples as any.

    Parameters
    ----------
    hypotheses
        A matrix with a row of probabilities for each; a list of SciPy distributions, or of
        models with a density and a sampler; or what `prepare` or `grid` returned.
    samples
        Independent draws: values, or for a matrix its column numbers.
    method
        One of `METHODS`.
    counts
        How often each of ``samples`` was seen; without them, each of 0, 1, 2 and so on.
    epsilon
        The additive error to aim for. By default, what the sample supports, and at most 0.1.
        The result's guarantee says what was reached.
    delta
        The chance that the guarantee may fail.
    seed
        For the methods that draw at random, and for sampled masses.
    budget
        For ``auto``: stop before going past this many operations. Tallying the sample and
        finding a promising hypothesis are always paid for.
    constants
        For ``abs3`` and ``abs4``: ``"paper"`` runs them without shortcuts.
    test
        For ``abs3``: ``"simple"``, ``"amortised"`` (the default with the paper's constants) or
        ``"one-hit"`` (the default otherwise).
    eta
        For ``abs4``: below 0.25. A smaller one takes fewer rounds and more queries.

    >>> dice = [[1 / 6] * 6, [0.1] * 5 + [0.5], [0.5] + [0.1] * 5]
    >>> print(select(dice, counts=[95, 110, 98, 102, 91, 504]))
    choice       1, by auto
    distance     0.016 from the 1,000 samples
    guarantee    within 3 x the best distance + 0.0936, with probability 0.95
    best of all  may fit exactly
    cost         3 pair queries, 1,018 operations
    """
    seed = checked_seed(seed)
    library = _library(hypotheses, seed, samples, counts)

    def select_from(library: Library) -> Selection:
        selector = Selector(
            library,
            method,
            epsilon=epsilon,
            delta=delta,
            budget=budget,
            constants=constants,
            test=test,
            eta=eta,
        )
        return selector.select(library.oracle(samples, counts), seed)

    chosen = select_from(library)
    if (
        type(library) is Binned
        and chosen.guarantee
        and library.binning_loss(chosen.index) > MAX_BINNING_LOSS
    ):
        with suppress(InputError):  # too many to sample: the wider guarantee stands
            return select_from(_sampled(library.models, seed, samples, counts))
    return chosen


def prepare(hypotheses: Any, seed: Seed = 0) -> Library:
    """Check hypotheses (and bin or draw from them) once, for many calls of `select`.

    Parameters
    ----------
    hypotheses, seed
        As for `select`.

    >>> from sim.selection import select
    >>> coins = prepare([[0.5, 0.5], [0.1, 0.9]])
    >>> [select(coins, counts=tosses).index for tosses in ([48, 52], [7, 93])]
    [0, 1]
    """
    return _library(hypotheses, checked_seed(seed))


def _library(
    hypotheses: Any, seed: Seed, samples: ArrayLike | None = None, counts: ArrayLike | None = None
) -> Library:
    if isinstance(hypotheses, Library):
        return hypotheses
    if isinstance(hypotheses, Mapping):
        raise InputError("Hypotheses must be a matrix or a list; pass list(hypotheses.values()).")
    if hasattr(hypotheses, "rvs") or hasattr(hypotheses, "icdf"):
        raise InputError(
            "Hypotheses must be a list with one distribution for each, as in "
            "[norm(0, 1), norm(2, 1)]; got a single one."
        )
    if isinstance(hypotheses, Iterator | ValuesView) or (
        getattr(hypotheses, "dtype", None) == "O" and hypotheses.ndim
    ):
        hypotheses = list(hypotheses)
    if not isinstance(hypotheses, list | tuple) or not hypotheses or _is_data(hypotheses[0]):
        return Matrix(hypotheses)
    return bin_distributions(hypotheses) or _sampled(hypotheses, seed, samples, counts)


def _sampled(
    hypotheses: Sequence[Any], seed: Seed, samples: ArrayLike | None, counts: ArrayLike | None
) -> Sampled:
    if samples is None and counts is None:
        return Sampled(hypotheses, seed=seed)
    values, times = observed(samples, counts, flat=False)
    check_size(len(hypotheses), len(values), "samples")
    draws = min(int(times.sum()), 50_000, MAX_POINTS // len(hypotheses))
    return Sampled(hypotheses, max(draws, 2000), seed)


def _is_data(item: Any) -> bool:
    return np.isscalar(item) or isinstance(item, list | tuple) or hasattr(item, "__array__")


def samples_needed(n: int, epsilon: float, delta: float = 0.05, method: str = "auto") -> int:
    """Return how many samples let a method promise an additive error.

    The domain's size does not matter. Sampled masses add an error of their own.

    Parameters
    ----------
    n
        How many hypotheses.
    epsilon, delta, method
        As for `select`.

    >>> samples_needed(1024, epsilon=0.1, delta=0.1, method="mde")
    1986
    """
    n = whole_number(n, "The number of hypotheses", 1)
    found = find_method(method, n)
    if found.factor is None:
        raise InputError(f"No number of samples gives {method!r} a guarantee.")
    error = between(epsilon, "epsilon", 1e-12, 1) / found.parts
    share = between(delta, "delta", 1e-30, 1) * found.sample_share
    return max(1, math.ceil((deviation(found.sets(n), 1, share) / error) ** 2))
