import numpy as np
import pytest

from sim import InputError
from sim.concepts import Thresholds
from sim.experiments import paper, worst_stream
from sim.experiments.paper import PAIR
from sim.learners import SOA, HoldLast, RandomizedSOA, UniformSampler
from sim.schedules import Backoff, Poisson, Uniform


def expected_error(stream, steps=400):
    """SOA's mean error on PAIR under Uniform(1), from the renewal equation on a fine grid."""
    times = (np.arange(round(stream.horizon * steps)) + 0.5) / steps
    querying = np.zeros(len(times) + steps + 1)
    querying[:steps] = 1 / steps
    still_wrong, error = 1.0, 0.0
    for now, hard in enumerate(stream.y[stream.rows_at(times)]):
        if hard:
            error += (still_wrong - querying[now] / 2) / steps
            still_wrong -= querying[now]
        else:
            spread = querying[now] / (steps - 0.5)  # with those who query again in this step
            querying[now + 1 : now + steps] += spread
            querying[now + steps] += spread / 2
    return error


def test_the_oracle_knows_the_named_streams():
    assert expected_error(paper.steady()) == pytest.approx(0.5, abs=1e-4)
    assert expected_error(paper.bursts()) == pytest.approx(0.655, abs=0.002)


def test_it_beats_the_steady_stream_on_two_concepts():
    found = worst_stream(UniformSampler(PAIR, 1), horizon=14, replicates=1000, seed=1)
    assert (found.stream.x == found.stream.y).all()
    assert expected_error(found.stream) >= 0.645
    assert found.study.mean == pytest.approx(expected_error(found.stream), abs=0.1)


@pytest.mark.parametrize(
    ("learner", "schedule", "options", "bound", "tolerance"),
    [
        (SOA(Thresholds(3)), Poisson(2), {"latency": 2}, 2 * (0.5 + 2), 0.15),
        (RandomizedSOA(PAIR), Poisson(2), {}, 0.25, 0.09),
        (SOA(PAIR), Backoff(0.2, 2), {}, 12, 1e-9),
    ],
)
def test_it_reaches_the_bounds_that_are_tight(learner, schedule, options, bound, tolerance):
    found = worst_stream(
        learner, schedule, horizon=12, replicates=400, rehearsals=200, seed=1, **options
    )
    assert found.study.mean == pytest.approx(bound, abs=tolerance)


def test_it_serves_a_blind_learner_without_a_class():
    options = {"concepts": PAIR, "setting": "blind", "rehearsals": 200, "replicates": 200}
    found = worst_stream(HoldLast(0), Uniform(1), horizon=6, seed=1, **options)
    assert found.study.error_rate > 0.48


@pytest.mark.parametrize(
    ("learner", "horizon", "message"),
    [
        (HoldLast(), 5, "no concept class"),
        (SOA(Thresholds(2**40)), 5, "too large"),
        (SOA(PAIR), 1000, "shorter horizon"),
        (SOA(PAIR), 10**7, "shorter horizon"),
    ],
)
def test_what_it_cannot_search_is_refused(learner, horizon, message):
    with pytest.raises(InputError, match=message):
        worst_stream(learner, Uniform(1), horizon=horizon)
