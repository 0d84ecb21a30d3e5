"""What `sim.verify` found, claim by claim."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal

from sim.errors import unknown
from sim.results import frames
from sim.results.recipe import Repeatable

if TYPE_CHECKING:
    import pandas as pd

Relation = Literal["equals", "at most", "at least"]
Summary = Literal["mean", "share", "worst"]
Expected = Literal["holds", "fails", "not tested"]

_SIGNS = {"equals": "=", "at most": "<=", "at least": ">="}
_WORDS = {
    "holds": ("holds", "NOT REFUTED"),
    "fails": ("known false", "FAILS"),
    "not tested": ("not tested", "NOT TESTED"),
}
"""How a verdict reads if it is the documented one, and if it is not."""
_ROW = "{:<17} {:<43} {:>9} {:>9}  {:<15} {}"
_LEGEND = (
    "A claim holds if its interval reaches the predicted value. Intervals span five standard "
    "errors each way, so that correct code sets off a false alarm in any row on fewer than 1 seed "
    'in 1,000. "Worst of" marks a claim about every trial, "known false" one that the docs refute, '
    'and "not tested" one about sizes too large to run here.'
)


@dataclass(frozen=True)
class Verdict:
    """One claim: that a quantity ``equals``, is ``at most`` or is ``at least`` the prediction."""

    group: str
    name: str
    claim: str
    relation: Relation
    predicted: float
    summary: Summary
    """Whether ``measured`` is the mean of the trials, the share that missed, or the worst one."""
    expected: Expected
    verdict: Expected | Literal["error"]
    measured: float = math.nan
    low: float = math.nan
    high: float = math.nan
    trials: int = 0
    error: str = ""
    """What the experiment raised, if it did not finish."""

    @property
    def ok(self) -> bool:
        """Whether the verdict is the documented one."""
        return self.verdict == self.expected

    def __str__(self) -> str:
        predicted = f"{_SIGNS[self.relation]} {self.predicted:.4g}"
        if self.verdict == "error":
            row = _ROW.format(self.name, self.claim, predicted, "", "", "ERROR")
            return f"{row}\n{textwrap.indent(textwrap.fill(self.error, 100), '    ')}"
        if self.summary == "worst":
            interval = f"worst of {self.trials:,}" if self.trials > 1 else ""
        else:
            places = 3 if 0 < self.high - self.low < 0.2 else 2
            interval = f"{self.low:.{places}f} to {self.high:.{places}f}"
        words = _WORDS[self.verdict]
        measured = f"{round(self.measured, 4) + 0.0:.4g}"
        return _ROW.format(self.name, self.claim, predicted, measured, interval, words[not self.ok])


@dataclass(frozen=True, repr=False)
class Verification(Repeatable):
    """The verdicts in order, each also by its name: ``result["thm-3.2"]``.

    Attributes
    ----------
    verdicts, seed
        For each claim, what was predicted and measured; and the seed of them all.

    >>> import sim
    >>> sim.verify(1, 1, claims=["lemma-b.3-query"]).ok
    True
    """

    verdicts: tuple[Verdict, ...]
    seed: int

    @property
    def ok(self) -> bool:
        """Whether every verdict is the documented one."""
        return not self.surprises

    @property
    def surprises(self) -> list[str]:
        """The names of the claims whose verdict is not the documented one."""
        return [each.name for each in self if not each.ok]

    @property
    def table(self) -> pd.DataFrame:
        return frames.records(self.to_dict()["claims"])

    def __bool__(self) -> bool:
        return self.ok

    def __iter__(self) -> Iterator[Verdict]:
        return iter(self.verdicts)

    def __getitem__(self, name: str) -> Verdict:
        named = {each.name: each for each in self}
        if name not in named:
            raise unknown("claim", name, named)
        return named[name]

    def to_dict(self) -> dict[str, Any]:
        claims = [asdict(each) | {"ok": each.ok} for each in self]
        return {"ok": self.ok, "seed": self.seed, "claims": claims}

    def lines(self) -> Iterator[tuple[str, bool]]:
        """Yield the text line by line, with whether each is free of surprises."""
        yield _ROW.format("name", "claim", "predicted", "measured", "interval", "verdict"), True
        for group, verdicts in groupby(self, lambda each: each.group):
            yield f"\n[{group}]", True
            yield from ((str(each), each.ok) for each in verdicts)
        yield f"\n{textwrap.fill(_LEGEND, 108)}\n", True
        count = len(self.verdicts)
        tally = f"As documented: {count - len(self.surprises)} of {count}, with seed {self.seed}."
        others = "" if self.ok else f" Not as documented: {', '.join(self.surprises)}."
        yield textwrap.fill(tally + others, 108, break_on_hyphens=False), self.ok

    def __repr__(self) -> str:
        return "\n".join(text for text, _ in self.lines())
