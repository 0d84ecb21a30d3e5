"""The most probable rates of a Markov chain, their uncertainty, and the evidence for the model."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim.arrays import Floats, Mask
from sim.errors import SimError
from sim.estimation.likelihood import Chain, Pairs

NEIGHBOURS = 1.5
"""The prior deviation between the log rates of neighbouring slots."""
TOLERANCE = 1e-7
"""The search ends when the log posterior is predicted to gain less than this."""
MOST_STEPS = 500
STEPS_PER_CURVATURE = 12
MOST_DIFFERENCES = 30
"""With more parameters, the expected curvature stands in for the observed one, which is slow."""
MOST_CELLS = 2_000_000
"""Of derivatives that are held at once."""


class Posterior(NamedTuple):
    log_rates: Floats
    covariance: Floats
    log_likelihood: float
    log_evidence: float


def posterior(
    pairs: Pairs, allowed: Mask, start: Floats, centre: float, deviation: float
) -> Posterior:
    """Find the mode from ``start``, which has a log rate for each slot and allowed change.

    A change's mean log rate has a normal prior with this centre and deviation. The covariance is
    the inverse of the log posterior's curvature, and the evidence is Laplace's.
    """
    slots, width = start.shape
    around = np.roll(np.eye(slots), 1, axis=0) - np.eye(slots)
    over_slots = (slots * deviation) ** -2 + around.T @ around / NEIGHBOURS**2
    precision = np.kron(over_slots, np.eye(width))

    def climb(point: Floats) -> tuple[float, Floats]:
        """Return the log posterior, up to a constant, and its gradient."""
        chain, pull = Chain(point, allowed), precision @ (centre - point)
        height = float(pull @ (point - centre)) / 2
        for part in _parts(pairs, len(point)):
            chances, slopes = chain.chances(part)
            height, pull = height + np.log(chances).sum(), pull + (1 / chances) @ slopes
        return height, pull

    def covariance(point: Floats) -> Floats:
        """Invert the expected curvature: the prior's, plus the Fisher information."""
        chain, curvature = Chain(point, allowed), precision.copy()
        for part in _parts(pairs, len(point)):
            for second in range(chain.size):
                chances, slopes = chain.chances(
                    part._replace(second=np.full_like(part.first, second))
                )
                scaled = slopes / np.sqrt(chances.clip(1e-9))[:, None]
                curvature += scaled.T @ scaled
        return np.linalg.inv(curvature)

    # BFGS, restarted now and then from the Fisher information.
    point = start.ravel()
    height, gradient = climb(point)
    for count in range(MOST_STEPS):
        if count % STEPS_PER_CURVATURE == 0:
            inverse = covariance(point)
        step = inverse @ gradient
        if step @ gradient < TOLERANCE:
            break
        step /= max(1, abs(step).max() / 2)
        while (reached := climb(point + step))[0] < height and abs(step).max() > 1e-9:
            step /= 3
        if not reached[0] > height:
            break  # the rounding error of the likelihood hides what is left to gain
        change = gradient - reached[1]
        point, (height, gradient) = point + step, reached
        if (bend := step @ change) > 0:
            moved = inverse @ change
            cross = np.outer(step, ((1 + change @ moved / bend) * step / 2 - moved) / bend)
            inverse = inverse + cross + cross.T
    else:
        raise SimError("The fit does not settle. Keep the prior, or merge the rarest labels.")
    observed = np.zeros((1, 1))
    if len(point) <= MOST_DIFFERENCES:
        nudged = np.array([climb(point + 1e-4 * axis)[1] for axis in np.eye(len(point))])
        observed = (gradient - nudged + (gradient - nudged).T) / 2e-4
    peaked = np.linalg.eigvalsh(observed)[0] > 0
    inverse = np.linalg.inv(observed).astype(float) if peaked else covariance(point)
    penalty = (point - centre) @ precision @ (point - centre) / 2
    volume = (np.linalg.slogdet(inverse)[1] + width * np.linalg.slogdet(over_slots)[1]) / 2
    return Posterior(point, inverse, float(height + penalty), float(height + volume))


def _parts(pairs: Pairs, parameters: int) -> Iterator[Pairs]:
    size = min(MOST_CELLS // parameters, 20_000)
    for first in range(0, len(pairs.first), size):
        yield Pairs._make(column[first : first + size] for column in pairs)
