"""Everything that a deterministic blind learner will do, written out in advance."""

from dataclasses import dataclass
from typing import NamedTuple

from sim.concepts.domain import brief
from sim.errors import ContradictionError
from sim.patterns.grid import Guesses, Pair, Pattern
from sim.protocols import Immutable


class Step(NamedTuple):
    """What a strategy does up to and including its next query, or to the end.

    Attributes
    ----------
    start, guesses
        The first round, and the guesses from then on.
    query
        The round of that query, or ``None``.

    >>> import sim
    >>> sim.patterns.PatternClass(["000", "111"]).optimal_strategy(1).steps[()].query
    0
    """

    start: int
    guesses: Guesses
    query: int | None


@dataclass(frozen=True, repr=False)
class Strategy(Immutable):
    """How to guess and when to query, which `PatternClass.optimal_strategy` finds.

    Attributes
    ----------
    steps
        A `Step` for each sequence of answers that the class can give, from ``()`` on.

    >>> import sim
    >>> sim.patterns.PatternClass(["000", "111"]).optimal_strategy(1)
    <Strategy of 3 steps>
    """

    steps: dict[tuple[Pair, ...], Step]

    def mistakes(self, pattern: Pattern) -> int:
        """Return the wrong guesses on one entry of the class's ``patterns``."""
        answers: tuple[Pair, ...] = ()
        count = 0
        while True:
            start, guesses, query = self.steps[answers]
            count += sum(guess != pattern[t][1] for t, guess in enumerate(guesses, start))
            if query is None:
                return count
            answers += (pattern[query],)
            if answers not in self.steps:
                raise ContradictionError(
                    f"No pattern of the class fits the answer {brief(pattern[query])} in round "
                    f"{query}. Give one of the class's patterns."
                )

    def __repr__(self) -> str:
        return f"<Strategy of {len(self.steps):,} steps>"

    def __str__(self) -> str:
        lines = []
        for answers in sorted(self.steps, key=lambda answers: list(map(repr, answers))):
            _, guesses, query = self.steps[answers]
            seen = f"{'  ' * len(answers)}on {answers[-1]}: " if answers else ""
            play = f"guess {''.join(map(str, guesses))}" if guesses else "done"
            lines.append(seen + play + ("" if query is None else f", query round {query}"))
        return "\n".join(lines)
