"""A choice, and what it is worth."""

import html
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple


class Guarantee(NamedTuple):
    """What a number of samples promises of a choice.

    Attributes
    ----------
    factor, epsilon
        The choice is within ``factor * OPT + epsilon`` of the truth, where OPT is the best
        hypothesis's distance from it, in total variation.
    delta
        The chance that it is not.

    >>> import sim
    >>> sim.selection.select([[0.5, 0.5], [0.9, 0.1]], [0, 1] * 500).guarantee.factor
    3
    """

    factor: float
    epsilon: float
    delta: float

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"

    def __str__(self) -> str:
        claim = (
            f"within {self.factor:g} x the best distance + {self.epsilon:.3g}, "
            f"with probability {1 - self.delta:.10g}"
        )
        return claim + (" (which says nothing: no distance exceeds 1)" if self.epsilon >= 1 else "")


@dataclass(frozen=True, slots=True)
class Selection:
    """What `select` returns. Distances are in total variation, from 0 to 1.

    Attributes
    ----------
    index, method
        The place of the choice among the hypotheses, and the method that made it.
    hypothesis
        The chosen row or distribution.
    distance
        Of the choice from the sample. Sampling noise inflates it when samples are few.
    guarantee
        What this many independent samples support. Maximum likelihood has none.
    lower_bound
        No hypothesis is nearer the truth than this, but for a chance ``delta``.
    exact
        Whether the choice is known to be the minimum-distance estimate.
    decided_by
        The method, if it ran to its own end; or ``"certificate"`` or ``"budget"``.
    sample_size, pair_queries, operations
        The samples used, the pairs of hypotheses compared, and the work in all.
    rounds
        Steps of queries, each of which had to wait for the answers before it.
    bins
        If distributions were binned, into how many. The guarantee allows for what they hide.
    discrete
        Whether the hypotheses have masses, and not densities.

    >>> import sim
    >>> chosen = sim.selection.select([[0.5, 0.5], [0.9, 0.1]], [0] * 9 + [1])
    >>> chosen.index, chosen.sample_size
    (1, 10)
    """

    index: int
    hypothesis: Any = field(repr=False, compare=False)
    method: str
    distance: float
    guarantee: Guarantee | None
    lower_bound: float
    exact: bool
    decided_by: str
    sample_size: int
    pair_queries: int
    operations: int
    rounds: int
    bins: int | None
    discrete: bool

    def to_dict(self) -> dict[str, Any]:
        """Return all but the hypothesis itself, as plain data."""
        data = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        return data | {"guarantee": self.guarantee and self.guarantee._asdict()}

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"

    def __str__(self) -> str:
        binned = f" (on {self.bins:,} bins)" if self.bins else ""
        claim = f"{self.guarantee}{binned}" if self.guarantee else "no guarantee"
        misfit = f"at least {self.lower_bound:.3g} from the truth: none fits exactly"
        stopped = f", stopped early by the {self.decided_by}" * (self.decided_by != self.method)
        lines = {
            "choice": f"{self.index}, by {self.method}{stopped}",
            "distance": f"{self.distance:.3g} from the {self.sample_size:,} samples",
            "guarantee": claim,
            "best of all": misfit if self.lower_bound > 0 else "may fit exactly",
            "cost": f"{self.pair_queries:,} pair queries, {self.operations:,} operations",
        }
        return "\n".join(f"{name:<13}{text}" for name, text in lines.items())
