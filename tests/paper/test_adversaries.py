import itertools
import math

import numpy as np
import pytest

from sim import InputError, Scenario, Snapshot, Stream, check
from sim.concepts import Intervals, SparseSets, Table, Thresholds
from sim.experiments import Bounded, against_bounds, dodging_stream, paper
from sim.experiments.paper import PAIR
from sim.learners import (
    SOA,
    AdaptiveSampler,
    Constant,
    Halving,
    HoldLast,
    RandomizedSOA,
    UniformSampler,
)
from sim.schedules import At, Backoff, Periodic, Uniform
from sim.streams import CoinCells, SelfRevealing, TreeWalk


@pytest.mark.parametrize("delays", [{}, {"label_delay": 1.5, "cost": 0.3}])
def test_the_uniform_sampler_is_soa_with_uniform_gaps(delays):
    stream = paper.stairs(step=100)
    own = Scenario(stream, UniformSampler(paper.STAIRS, 1), **delays).run(seed=3)
    apart = Scenario(stream, SOA(paper.STAIRS), Uniform(1), **delays).run(seed=3)
    assert own.error == apart.error
    assert own.queries.equals(apart.queries)


@pytest.mark.parametrize("setting", ["blind", "update-and-deploy"])
@pytest.mark.parametrize(("cells", "horizon"), [(4, 40), (3, 200), (10, 60), (300, 3)])
def test_the_adaptive_sampler_is_never_wrong(setting, cells, horizon):
    scenario = Scenario(SelfRevealing(cells), AdaptiveSampler(), horizon=horizon, setting=setting)
    for seed in range(3):
        run = scenario.run(seed)
        assert (run.error, run.query_count) == (0, horizon + 1)
        assert np.ceil(run.queries["time"]).tolist() == list(range(horizon + 1))


def test_each_block_is_realisable_and_its_reveal_lasts_no_time():
    adversary = SelfRevealing()
    for chunk in itertools.islice(adversary.chunks(np.random.default_rng(0)), 2):
        for time, (reveal, label) in chunk.atoms.items():
            starts, x, y = zip(*reveal.pieces, strict=True)
            rows = (time <= chunk.starts) & (chunk.starts < label)
            assert [c[rows].tolist() for c in (chunk.starts, chunk.x, chunk.y)] == [
                *map(list, (starts, x, y))
            ]
            assert (adversary.concepts.rows[:, x] == y).all(axis=1).any()
    near = Scenario(adversary, HoldLast(), At([0, 5e-324]), horizon=1).run(seed=0).queries
    assert [type(x).__name__ for x in near["x"]] == ["Reveal", "int"]


def test_any_learner_can_face_the_reveals():
    adversary = SelfRevealing()
    learner = SOA(adversary.concepts, restart=True)
    assert Scenario(adversary, learner, Periodic(0.5), horizon=400).run(seed=1).error > 80


@pytest.mark.parametrize(
    "walk",
    [
        TreeWalk(1100, 7),
        TreeWalk(64, 7),
        TreeWalk(6, 7, Intervals(13)),
        TreeWalk(9, 7, SparseSets(10**6, 9)),
        TreeWalk(2, 7, Table(itertools.product("abc", "de"), instances=["u", "v"])),
    ],
    ids=lambda walk: repr(walk.concepts),
)
def test_a_walk_is_realisable_and_every_cell_is_news(walk):
    every_cell = At((np.arange(walk.cells) + 0.5) * 7 / walk.cells)
    run = Scenario(walk, Halving(walk.concepts), every_cell).run(seed=2)
    assert (run.horizon, len(run.deployments)) == (7, walk.cells)


def test_a_walk_grows_the_error_with_its_length():
    for n in (1, 3):
        walk = TreeWalk(16 * n, 4 * n)
        study = Scenario(walk, SOA(walk.concepts), Periodic(0.5)).replicate(200, seed=1)
        assert study.mean == pytest.approx(n, abs=0.1 * math.sqrt(n))


def test_coin_cells_follow_the_budget_and_fool_only_the_blind():
    cells = CoinCells(budget=lambda n: 3 * n, pairs=[("a", "no"), ("b", "yes")])
    chunks = itertools.islice(cells.chunks(np.random.default_rng(0)), 3)
    assert [(len(chunk), chunk.horizon) for chunk in chunks] == [(6, 1), (12, 2), (18, 3)]
    sighted = SOA(Table([["no", "yes"]], instances="ab"))
    assert Scenario(cells, sighted, Uniform(1), horizon=20).run(seed=1).error == 0


@pytest.mark.parametrize("schedule", [Periodic(0.3), Backoff(0.1, 3), At([]), At([2, 2, 7])])
@pytest.mark.parametrize("learner", [SOA(PAIR), Halving(Thresholds(9)), HoldLast(), Constant(1)])
def test_dodging_costs_a_deterministic_learner_half_the_horizon(learner, schedule):
    stream = dodging_stream(learner, schedule, horizon=30)
    run = Scenario(stream, learner, schedule).run(seed=1)
    assert run.error >= 15 - 1e-9
    assert not run.queries["x"].any()


@pytest.mark.parametrize(("width", "error"), [(1e-300, 10), (0.5, 5), (1, 0), (3, 0)])
def test_dodging_windows_may_be_tiny_or_overlap(width, error):
    stream = dodging_stream(SOA(PAIR), Periodic(1), horizon=10, width=width)
    run = Scenario(stream, SOA(PAIR), Periodic(1)).run()
    assert (run.error, run.mistaken_queries) == (pytest.approx(error), 0)


def test_dodging_never_sees_the_coins():
    stream = dodging_stream(UniformSampler(PAIR, 1), horizon=30)
    assert Scenario(stream, UniformSampler(PAIR, 1)).replicate(20, seed=0).errors.max() <= 1


def test_just_ahead_is_soa_on_the_class_with_many_labels():
    cells, reach, star = range(9), 2, 1000
    sets = [chosen for size in range(4) for chosen in itertools.combinations(cells, size)]
    apart = [chosen for chosen in sets if (np.diff(chosen) > reach).all()]
    rows = [[star if cell in chosen else own for cell in cells] for own, chosen in enumerate(apart)]
    table = Table([*rows, [star] * 9])
    assert table.littlestone() == 1
    listed, unlisted = Stream(cells, cells, [star] * 9, 9), Stream([0], None, ["*"], 9)
    for seed in range(100):
        soa = Scenario(listed, SOA(table), Uniform(5)).run(seed)
        rule = Scenario(unlisted, paper.JustAhead(1, reach), Uniform(5)).run(seed)
        assert rule.error == pytest.approx(soa.error)


def test_a_false_bound_is_reported_broken(tmp_path):
    scenario = Scenario(paper.steady(), UniformSampler(PAIR, 1))
    cases = {
        "tight": Bounded(scenario, at_most=0.5, at_least=0.5),
        "too low": Bounded(scenario, at_most=0.4),
        r"too high, $\nothing$": Bounded(scenario, at_least=0.6),
    }
    findings = against_bounds("", cases, 400, seed=1)
    assert findings.table["bound"].tolist() == ["holds", "broken", "broken"]
    assert len(findings.plot(tmp_path / "bounds.png")) == 3


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (CoinCells, "either a width or a budget"),
        (lambda: CoinCells(budget=3), "a function"),
        (lambda: CoinCells(0), "positive"),
        (lambda: CoinCells(1, pairs=[0, 1]), "two pairs"),
        (lambda: TreeWalk(5, 1, Thresholds(15)), "dimension 4"),
        (lambda: TreeWalk(5, 1, [[0, 1]]), "needs a concept class"),
        (lambda: SelfRevealing(1), "2 or more"),
        (lambda: UniformSampler(PAIR, 0), "positive"),
        (lambda: AdaptiveSampler().update([Snapshot(2.0, 1, 1, 0.0)], 2.0), "Reveal at time 2"),
        (lambda: paper.hold_rate(2, delta=1), "at least the width"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario(paper.stairs(), UniformSampler(paper.STAIRS, 1)),
        Scenario(paper.bursts(), RandomizedSOA(PAIR), Uniform(1)),
        Scenario(CoinCells(0.25), Halving(Intervals(4)), Uniform(1), horizon=9),
        Scenario(TreeWalk(4, 9), SOA(Thresholds(15)), Uniform(1)),
        Scenario(SelfRevealing(), AdaptiveSampler(), horizon=9, setting="blind"),
        paper.many_labels(0.1, 3),
    ],
)
def test_the_parts_keep_their_promises(scenario):
    check(scenario)  # raises, naming the promise that is broken
