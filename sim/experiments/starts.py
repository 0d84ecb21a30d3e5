"""Starting a learner from a history, which in a fleet is each stream's own."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sim.learners import HoldLast
from sim.protocols import Immutable, Learner
from sim.streams import Fleet, Stream, label_at_split


def started(
    learner: Learner, history: Stream | Fleet, later: Stream | Fleet, *, at_split: bool = True
) -> Learner:
    """Return a copy of hold-last that knows the label at the split, or of a model with a history.

    Other learners are returned as they are. If the history is no part of the same log, set
    ``at_split=False``, and hold-last starts with its last label.

    >>> from sim.streams import split
    >>> started(HoldLast(), *split(Stream([0, 4], None, ["off", "on"], horizon=9), 6)).initial
    'on'
    """
    pasts, streams = labelled_streams(history), by_name(later)
    if isinstance(learner, HoldLast):
        setting = "initial"
        values = {
            name: label_at_split(pasts.get(name), stream if at_split else None)
            for name, stream in streams.items()
        }
    elif hasattr(learner, "model") and hasattr(learner, "history"):
        setting, values = "history", {name: pasts.get(name) for name in streams}
    else:
        return learner
    learner = copy.deepcopy(learner)
    if isinstance(later, Fleet):
        vars(learner)["for_stream"] = _Setter(learner, setting, _Shared(values))
    else:
        setattr(learner, setting, values[None])
    return learner


def by_name(whole: Stream | Fleet) -> Mapping[Any, Stream]:
    return whole if isinstance(whole, Fleet) else {None: whole}


def labelled_streams(whole: Stream | Fleet) -> dict[Any, Stream]:
    streams = by_name(whole).items()
    return {name: each for name, each in streams if each.missing is None or not each.missing.all()}


@dataclass(eq=False)
class _Shared(Immutable):
    """Never copied, or a fleet's memory would grow with the square of its size."""

    by_stream: Mapping[Any, Any]


@dataclass(eq=False)
class _Setter:
    """Unlike a closure, this is copied with its learner, and then points to the copy."""

    learner: Any
    setting: str
    values: _Shared

    def __call__(self, name: Any) -> None:
        setattr(self.learner, self.setting, self.values.by_stream[name])
