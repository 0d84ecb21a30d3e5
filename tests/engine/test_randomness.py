"""Seeds, schedules and random streams, against closed forms."""

import dataclasses
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import sim
from benchmarks import bench_engine, plain_simpy
from sim.learners import SOA, HoldLast
from sim.schedules import At, Backoff, Periodic, Poisson, Uniform
from tests.engine.test_against_oracle import InChunks

MARKOV = sim.Scenario(sim.streams.Markov("ab", 2), HoldLast(), Poisson(1), horizon=200)


def test_a_run_without_a_seed_reports_one_that_repeats_it():
    run = MARKOV.run()
    assert MARKOV.run(run.seed).error == run.error != MARKOV.run(run.seed + 1).error


def test_no_source_of_chance_disturbs_another():
    def truth(run):
        return run.confusion.sum(axis=1).to_numpy()

    plain = MARKOV.run(5)
    other = dataclasses.replace(MARKOV, latency=stats.expon(), cost=lambda rng: rng.random()).run(5)
    assert other.queries[["time", "y"]].equals(plain.queries[["time", "y"]])
    assert truth(dataclasses.replace(MARKOV, schedule=Uniform(3)).run(5)) == pytest.approx(
        truth(plain)
    )


@pytest.mark.parametrize("latency", [stats.uniform(0, 0.01), lambda rng: rng.random() / 100])
def test_an_update_uses_the_draw_of_its_newest_query_however_many_were_unused(latency):
    def latencies(**options):
        scenario = dataclasses.replace(MARKOV, schedule=Periodic(1), latency=latency, **options)
        table = scenario.run(2).deployments.set_index("snapshot_time")
        return table["time"] - table["sent"]

    every, few = latencies(), latencies(cost=4.5)
    assert len(few) < len(every) / 4
    assert few.to_numpy() == pytest.approx(every[few.index].to_numpy())


@pytest.mark.parametrize("size", [1, 50, 3000])
def test_chunk_size_changes_nothing(size, monkeypatch):
    monkeypatch.setattr("sim.engine.adversary.GATHERED", 0)
    case = plain_simpy.random_case(np.random.default_rng(1), 5000, 2000, "hold", 0.25)
    whole = bench_engine.scenario(case)
    parts = dataclasses.replace(whole, stream=InChunks(whole.stream, size)).run(0)
    assert parts.error == pytest.approx(whole.run(0).error, rel=1e-12)
    assert parts.wrong_intervals.equals(whole.run(0).wrong_intervals)


@pytest.mark.parametrize("kind", ["hold", "halving"])
@pytest.mark.parametrize(
    ("segments", "queries"), [(100_000, 300), (300, 100_000), (40_000, 40_000)]
)
def test_large_runs_equal_the_plain_simpy_model(kind, segments, queries):
    case = plain_simpy.random_case(np.random.default_rng(7), segments, queries, kind, 0.7)
    want = plain_simpy.error_integral(*case)
    assert bench_engine.scenario(case).run().error == pytest.approx(want, rel=1e-10)


def test_a_users_predictor_is_called_on_chunks():
    class Mine:
        def start(self, rng):
            return lambda x: calls.append(len(x)) or x > 2

        def update(self, snapshots, now):
            return sim.Update()

    calls, x = [], np.arange(100_000) % 5
    assert sim.Scenario(sim.Stream.discrete(x, x > 1), Mine(), At([])).run().error == 20_000
    assert sum(calls) == 100_000
    assert len(calls) < 10


@pytest.mark.parametrize(("period", "phase"), [("0.1", "0"), ("0.3", "0.07"), ("1e-3", "1234.5")])
def test_periodic_times_are_rounded_once(period, phase):
    blocks = Periodic(float(period), float(phase)).times(None)
    times = np.concatenate([next(blocks) for _ in range(3)]).tolist()
    assert times == [float(Fraction(phase) + k * Fraction(period)) for k in range(len(times))]


def test_a_random_phase_is_uniform():
    schedule = Periodic(3, phase="random")
    phases = [next(schedule.times(np.random.default_rng(seed)))[0] for seed in range(2000)]
    assert stats.kstest(phases, stats.uniform(0, 3).cdf).pvalue > 0.01


def test_backoff_doubles_while_right_and_starts_over_after_a_mistake():
    stream = sim.Stream([0, 10], None, ["a", "b"], 20)
    run = sim.Scenario(stream, HoldLast(), Backoff(1, 4)).run()
    assert run.queries["time"].tolist() == [0, 1, 3, 7, 11, 12, 14, 18]


def test_markov_spends_the_stationary_share_in_each_state():
    transitions = [[0, 1, 0], [0.5, 0, 0.5], [0, 1, 0]]  # visits in the ratio 1 : 2 : 1
    adversary = sim.streams.Markov("abc", [1, 2, 5], transitions)
    run = sim.Scenario(adversary, sim.learners.Constant("a"), At([]), horizon=4e5).run(1)
    assert (run.confusion["a"] / 4e5).tolist() == pytest.approx([0.1, 0.4, 0.5], abs=0.005)


def test_regimes_last_their_dwell_and_draw_from_their_own_distribution():
    regimes = [[[0.25, 0], [0.75, 0]], [[0, 1], [0, 0]]]  # the label tells the regime
    adversary = sim.streams.DriftingRegimes(regimes, dwell=1, regime_dwell=100)
    run = sim.Scenario(adversary, sim.learners.Constant(0), Poisson(0.1), horizon=5e5).run(1)
    assert run.wrong_intervals["duration"].mean() == pytest.approx(102, rel=0.06)
    assert run.queries.groupby("y")["x"].mean().tolist() == pytest.approx([0.75, 0], abs=0.015)


PAIR = sim.concepts.Table([[0, 0], [0, 1]])
_FLASHES = [0, 0.5, 1, 1.3, *(t + 0.85 * j for j in range(45) for t in (1.925, 2.125))]
_SHOWN = [1, 0] * (len(_FLASHES) // 2)
ALWAYS = PAIR, sim.Stream([0], [1], [1], 40)
WORST = PAIR, sim.Stream(_FLASHES, _SHOWN, _SHOWN, 40)
STAIRS = sim.concepts.Thresholds(15), sim.Stream([0, 10, 20, 30], [7, 3, 1, 0], [1] * 4, 40)


@pytest.mark.parametrize(
    ("setting", "schedule", "mean", "tolerance"),
    [
        (ALWAYS, Uniform(1), 0.5, 0.01),
        (WORST, Uniform(1), 0.655, 0.02),
        (WORST, Poisson(2), 0.5, 0.015),
        (STAIRS, Uniform(1), 1.5, 0.02),
        (STAIRS, Poisson(2), 2, 0.03),
    ],
)
def test_mean_errors_of_soa(setting, schedule, mean, tolerance):
    concepts, stream = setting
    study = sim.Scenario(stream, SOA(concepts), schedule).replicate(20_000, seed=1)
    assert study.mean == pytest.approx(mean, abs=tolerance)
    if setting is ALWAYS:
        assert study.columns["query_count"].mean() == pytest.approx(79.67, abs=0.15)
    if setting is STAIRS and isinstance(schedule, Uniform):
        assert set(study.columns["mistaken_queries"]) == {4}


def test_markov_starts_in_its_long_run_state():
    adversary = sim.streams.Markov("ab", [30, 1], [[0, 1], [1, 0]])
    study = sim.Scenario(adversary, HoldLast("a"), At([]), horizon=1).replicate(1500, seed=1)
    assert study.error_rate == pytest.approx(1 / 31, abs=0.015)
