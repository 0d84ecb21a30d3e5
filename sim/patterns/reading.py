"""Turn what users give into patterns: lists of pairs, text, or a concept class."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from sim.concepts import Concepts
from sim.concepts.domain import brief, plain
from sim.errors import InputError
from sim.patterns.grid import Pair, Pattern

MAX_CELLS = 500_000
"""Patterns times rounds."""
_LABELS = {0: 0, 1: 1}
_DIGITS = {"0": 0, "1": 1}
_FORMS = "a list of (instance, label) pairs, a list of labels, or text like '0010' or 'abaa/0010'"


def read_patterns(given: Iterable[Any]) -> tuple[Pattern, ...]:
    """Return the different patterns in the order given."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"A pattern class needs a list of patterns; got {brief(given)}.")
    patterns: dict[Pattern, None] = {}
    for number, entry in enumerate(given):
        pattern = _pattern(entry, number)
        rounds = len(next(iter(patterns), pattern))
        if len(pattern) != rounds:
            raise InputError(
                f"Pattern {number} has {len(pattern)} rounds, but pattern 0 has {rounds}. "
                "Give all patterns the same length."
            )
        patterns[pattern] = None
        check_size(len(patterns), rounds)
    if not patterns:
        raise InputError("The pattern class is empty: it needs at least one pattern.")
    return tuple(patterns)


def realisable(concepts: Concepts, rounds: int, instances: Iterable[Any] | None) -> list[Pattern]:
    """Return every sequence of the instances, with every labelling that one concept gives it."""
    if not isinstance(concepts, Concepts):
        raise InputError(f"Expected a class from sim.concepts; got {brief(concepts)}.")
    if not set(concepts.labels) <= {0, 1}:
        raise InputError(f"Patterns need the labels 0 and 1; got {brief(concepts.labels)}.")
    if instances is None:
        check_size(concepts.domain.size, rounds)
        instances = concepts.instances
    points: dict[Any, None] = {}
    for x in instances:
        points[plain(x)] = None
        check_size(len(points) ** min(rounds, MAX_CELLS.bit_length()), rounds)
    # Each prefix links to the one before, so that long patterns are not copied at every round.
    prefixes: list[tuple[Any, Concepts]] = [((), concepts)]
    for _ in range(rounds):
        longer = []
        for prefix, fitting in prefixes:
            for x in points:
                longer += [((prefix, (x, y)), part) for y, part in fitting.split(x).items()]
                check_size(len(longer), rounds)
        prefixes = longer
    return [_unlinked(prefix) for prefix, _ in prefixes]


def _unlinked(prefix: Any) -> Pattern:
    pairs = []
    while prefix:
        prefix, pair = prefix
        pairs.append(pair)
    return tuple(reversed(pairs))


def check_size(patterns: int, rounds: int) -> None:
    if patterns * rounds > MAX_CELLS:
        raise InputError(
            f"Patterns times rounds may be at most {MAX_CELLS:,}, and this class has "
            f"{brief(patterns)} x {brief(rounds)} or more. Use fewer rounds, patterns or instances."
        )


def _pattern(entry: Any, number: int) -> Pattern:
    if isinstance(entry, str):
        instances, slash, text = entry.rpartition("/")
        if slash and len(instances) != len(text):
            raise InputError(
                f"Pattern {number}, {brief(entry)}, has {len(instances)} instances and "
                f"{len(text)} labels. Give one of each for every round."
            )
        labels = (_DIGITS.get(label, label) for label in text)
        entry = zip(instances, labels, strict=True) if slash else labels
    if not isinstance(entry, Iterable):
        raise InputError(f"Pattern {number} is {brief(entry)}. Make it {_FORMS}.")
    items = list(islice(entry, MAX_CELLS + 1))
    check_size(1, len(items))
    pattern = tuple([_pair(item, number, round) for round, item in enumerate(items)])
    if not pattern:
        raise InputError(f"Pattern {number} is empty: it needs at least one round.")
    return pattern


def _pair(item: Any, number: int, round: int) -> Pair:
    try:
        x, y = item if hasattr(item, "__iter__") and not isinstance(item, str) else (0, item)
        pair = x if type(x) is int else plain(x), _LABELS[y]
        hash(pair)
        if pair[0] == pair[0]:  # false for NaN, which no answer could equal
            return pair
    except (TypeError, ValueError, KeyError):
        pass
    raise InputError(
        f"Pattern {number} has {brief(item)} in round {round}. A label must be 0 or 1, an "
        f"instance hashable and not NaN, and a pattern {_FORMS}."
    )
