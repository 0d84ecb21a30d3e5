"""Everything that a deterministic blind learner will do, written out in advance."""

from dataclasses import dataclass
from typing import NamedTuple

from sim.concepts.domain import brief
from sim.errors import ContradictionError
from sim.patterns.grid import Guesses, Pair, Pattern
from sim.protocols import Immutable


class Step(NamedTuple):
    """The guesses from round ``start`` up to and including the next query, or to the end."""

    start: int
    guesses: Guesses
    query: int | None


@dataclass(frozen=True, repr=False)
class Strategy(Immutable):
    """A `Step` for each sequence of answers that the class can give, from ``()`` on."""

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
