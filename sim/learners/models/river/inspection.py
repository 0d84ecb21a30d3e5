"""What a River model takes and has learnt. River does not say, so spare copies are tried."""

import copy
import gc
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from sim.learners.models.adapter import inherits, last_step, matches, positions

_PROBE = "a feature that no model knows"


def is_rivers_own(model: Any) -> bool:
    return type(model).__module__.startswith("river.")


def inner_models(model: Any) -> list[Any]:
    """Return the steps of a pipeline, or the members of a union."""
    inner = getattr(model, "steps", None) or getattr(model, "transformers", None)
    return list(inner.values()) if isinstance(inner, Mapping) else []


def is_binary(model: Any) -> bool:
    if not getattr(model, "_multiclass", True):
        with suppress(Exception):  # some that are not called multiclass take any label
            return set(model.clone().predict_proba_one({})) == {False, True}
    return False


def has_no_answer(model: Any) -> bool:
    """Whether it predicts ``None`` for every row, as many do before their first label."""
    # A user's own classifier may look rows up, and so know others but not the empty one.
    if is_rivers_own(model) or inherits(model, "Regressor"):
        with suppress(Exception):
            return copy.deepcopy(model).predict_one({}) is None
    return False


def is_trained(model: Any) -> bool:
    return bool(_features(last_step(model), first_step=False))


def learnt_classes(model: Any) -> list[Any]:
    if is_trained(model):
        with suppress(Exception):
            return list(copy.deepcopy(last_step(model)).predict_proba_one({}))
    return []


def own_spelling(model: Any, names: Sequence[Any] | None) -> Sequence[Any] | None:
    """Return the stream's names as the model spells them: River would ignore the others."""
    # "colour=red" is the one-hot column of "colour".
    needed = [
        name for name in _features(model, True) if str(name).split("=")[0] not in (names or ())
    ]
    if names is None:
        positions(
            [name for name in needed if not isinstance(name, int)], (), "The model", "the stream"
        )
        return None
    positions(needed, names, "The model", "the stream")
    spelling = {at: name for name, at in matches(_features(model, False), names).items()}
    return [spelling.get(at, name) for at, name in enumerate(names)]


def _features(model: Any, first_step: bool) -> list[Any]:
    """Return the features that a model selects or has learnt, in all steps or only the first."""
    if inner := inner_models(model):
        inner = inner[:1] if first_step and inherits(model, "Pipeline") else inner
        return list(dict.fromkeys(name for each in inner for name in _features(each, first_step)))
    if inherits(model, "Select"):
        return list(model.keys)
    places = set()
    if found := is_rivers_own(model) and list(_keys(model)):
        with suppress(Exception):  # see where a spare copy puts the name of a feature
            spare = model.clone()
            for label in [False, True] * 4:  # an ensemble's members each skip some rows
                spare.learn_one({_PROBE: 1.0 + label}, *[label][: spare._supervised])
            places = {place for place, key in _keys(spare) if key is _PROBE}
    return list(dict.fromkeys(key for place, key in found or () if place in places))


def _keys(model: Any) -> Iterator[tuple[Any, Any]]:
    """Yield each key of the mappings in a model, after the class and attribute that hold it."""
    waiting: list[tuple[Any, Any]] = [(None, model)]
    seen = set()
    while waiting:
        place, part = waiting.pop()
        if id(part) in seen or isinstance(part, type):
            continue
        seen.add(id(part))
        if isinstance(part, list | tuple | deque):
            waiting += (((place, list), each) for each in part)
        elif isinstance(part, dict) or type(part).__name__ == "VectorDict":
            yield from ((place, key) for key in part)
            waiting += (((place, dict), each) for each in part.values())
        if is_rivers_own(part):
            slots = enumerate(gc.get_referents(part))
            attributes = vars(part).items() if hasattr(part, "__dict__") else slots
            waiting += (((type(part), name), each) for name, each in attributes)
