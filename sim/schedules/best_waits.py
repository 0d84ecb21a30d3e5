"""The wait after each label at each time that makes the time wrong plus the labels' price least."""

import numpy as np

from sim.arrays import Array, Floats, Mask
from sim.weekly_rates import WeeklyRates


def slot_model(rates: Floats, step: float, whole_rows: bool) -> tuple[Floats, Floats]:
    """Return ``[slot, i, j]`` twice: given i, the chance of j at the end, and the time not in j.

    In a log whose rows fill ``whole_rows`` of slots, a label changes only as a slot ends.
    """
    chain = WeeklyRates(rates, len(rates) * step)
    if not whole_rows:
        return chain.across, step - chain.time_spent
    same = np.broadcast_to(np.eye(chain.size), rates.shape)
    moves = chain.generators * step / np.maximum(chain.leaving * step, 1)[..., None]
    return same + moves, step * (1 - same)


def best_waits(
    across: Floats,
    wrong: Floats,
    prices: Floats,
    is_open: Mask,
    shortest: int,
    longest: int,
    span: int,
) -> Array:
    """Return ``[price, slot, label]``: the wait in slots, by induction back over ``span`` slots.

    A price is the seconds wrong that a label is worth. Looks fall where ``is_open``.
    """
    (slots, size, _), count = across.shape, len(prices)
    barred = np.where(np.resize(is_open, slots + longest + 1), 0.0, np.inf)
    restricted = shortest > 1 or not is_open.all()
    # ahead[i, row, g] is an expectation given label i now, if the next look is g + 1 slots on.
    # The first rows are the cost from that look on, at each price. The others are the time wrong
    # until then, for each held label.
    ahead, spare = np.zeros((2, size, count + size, longest))
    value, costs = np.zeros((size, count)), np.empty((size, count, longest))
    waits = np.empty((slots, size, count), np.uint16)
    labels = np.arange(size)
    firsts = np.arange(size * count).reshape(size, count) * longest
    for time in reversed(range(span)):
        slot = time % slots
        spare.ravel()[1:] = ahead.ravel()[:-1]  # each look is now one slot further off
        spare[:, :count, 0], spare[:, count:, 0] = value, 0.0
        np.matmul(across[slot], spare.reshape(size, -1), out=ahead.reshape(size, -1))
        ahead[:, count:] += wrong[slot, :, :, None]
        until = ahead[labels, count + labels]
        if restricted:
            until += barred[slot + 1 : slot + 1 + longest]
            until[:, : shortest - 1] = np.inf
        best = np.add(ahead[:, :count], until[:, None], out=costs).argmin(axis=2)
        value = costs.take(firsts + best) + prices
        waits[slot] = best + 1
    return waits.transpose(2, 0, 1)
