from functools import reduce

import numpy as np
import pytest
from scipy.integrate import quad_vec
from scipy.linalg import expm

import sim
from sim.wall_clock import WallClock
from sim.weekly_rates import WeeklyRates

RATES = WeeklyRates(np.random.default_rng(0).lognormal(-4, 2, (5, 3, 3)), period=10)


def test_transitions_are_the_product_over_the_slots_crossed():
    rng = np.random.default_rng(1)
    starts, lengths = [0, 2, 3, *rng.uniform(0, 30, 30)], [0, 4, 1, *rng.lognormal(1, 2, 30)]
    for start, length, got in zip(starts, lengths, RATES.transitions(starts, lengths), strict=True):
        begins, slots = RATES.cut(WallClock(), start, start + length)
        pieces = RATES.generators[slots] * np.diff(begins, append=start + length)[:, None, None]
        assert got == pytest.approx(reduce(np.matmul, map(expm, pieces), np.eye(3)), abs=1e-12)


def test_time_spent_and_long_run_shares():
    integral, _ = quad_vec(lambda time: expm(RATES.generators * time), 0, 2)
    assert RATES.time_spent == pytest.approx(integral)
    assert RATES.shares == pytest.approx(RATES.transitions(0, 1e5 + np.arange(0, 10, 2))[:, 1])


def test_stratified_has_one_uniform_time_in_each_slot_whatever_the_block_size():
    def times(first):
        blocks = sim.schedules.Stratified("1min").times(np.random.default_rng(0), first)
        return np.concatenate([next(blocks) for _ in range(3)])[:9000]

    assert (times(3) == times(128)).all()
    assert (times(3) // 60 == np.arange(9000)).all()
    assert np.histogram(times(3) % 60, 3)[0] == pytest.approx(3000, rel=0.06)
