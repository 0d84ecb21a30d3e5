import copy
import pickle

import numpy as np
import pytest

import sim
from benchmarks import plain_simpy
from sim.concepts import Intervals, Reveal, Singletons, Table, Thresholds
from sim.errors import ContradictionError, InputError
from sim.learners import SOA, Halving, RandomizedSOA
from sim.protocols import Snapshot

CLASSES = [Thresholds(8), Intervals(8), Singletons(8)]


def show(learner, x, y, time=0.0):
    return learner.update([Snapshot(time, x, y, 0.0)], time)


def test_halving_on_thresholds_is_the_plain_model():
    rng = np.random.default_rng(0)
    for target in rng.integers(2**20, size=20).tolist():
        ours, plain = Halving(Thresholds(2**20)), plain_simpy.Halving()
        for x in (target + rng.normal(size=60) * 2 ** rng.uniform(0, 19, 60)).astype(int) % 2**20:
            predictor = show(ours, x, x >= target).predictor
            assert (predictor is not None) == plain.update(x, x >= target)
            if predictor:
                near = np.clip((plain.lo + plain.hi) // 2 + np.arange(-2, 3), 0, 2**20 - 1)
                assert (predictor(near) == plain.freeze()(near)).all()


@pytest.mark.parametrize("n", range(1, 40))
def test_soa_on_thresholds_compares_bit_lengths(n):
    expected = [(x + 1).bit_length() > (n - x).bit_length() for x in range(n)]
    assert SOA(Thresholds(n)).start(None)(np.arange(n)).tolist() == expected


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("labels", [2, 4])
def test_soa_makes_no_more_mistakes_than_the_dimension(seed, labels):
    rng = np.random.default_rng(seed)
    table = Table(rng.integers(labels, size=(40, 9)) + 3)
    for target in table.rows:
        learner, mistakes = SOA(table), 0
        predictor = learner.start(rng)
        while (wrong := np.flatnonzero(predictor(np.arange(9)) != target)).size:
            predictor, mistakes = show(learner, wrong[0], target[wrong[0]]).predictor, mistakes + 1
        assert mistakes <= table.littlestone()


@pytest.mark.parametrize("kind", [SOA, Halving])
def test_ties_go_to_the_smallest_label(kind):
    assert kind(Table([[9, "b"], [4, "a"]])).start(None)(np.arange(2)).tolist() == [4, "a"]


@pytest.mark.parametrize("concepts", CLASSES, ids=repr)
@pytest.mark.parametrize("kind", [SOA, Halving, RandomizedSOA])
def test_informative_is_false_only_where_nothing_happens(kind, concepts):
    rng = np.random.default_rng(1)
    learner = kind(concepts, restart=True)
    learner.start(rng)
    for _ in range(40):
        x, y = rng.integers(8, size=6), rng.integers(2, size=6)
        changes = [
            show(copy.deepcopy(learner), *pair).predictor is not None
            for pair in zip(x, y, strict=True)
        ]
        assert learner.informative(x, y).tolist() == changes
        show(learner, x[0], y[0])


def test_predictors_and_copies_are_untouched_by_later_learning():
    learner = SOA(Intervals(6))
    first, twin = learner.start(None), copy.deepcopy(learner)
    show(learner, 0, 1), show(learner, 5, 1)
    assert (first(np.arange(6)) == SOA(Intervals(6)).start(None)(np.arange(6))).all()
    assert (twin.version_space.size, learner.version_space.size) == (22, 1)


@pytest.mark.parametrize("make", [Thresholds, Intervals, Singletons])
def test_use_leaves_no_trace_in_a_pickle(make):
    learner = SOA(make(8))
    before = pickle.dumps(learner)
    labels = learner.start(None)(np.arange(8))
    learner.concepts.randomized_littlestone()
    assert pickle.dumps(learner) == before
    assert (pickle.loads(before).start(None)(np.arange(8)) == labels).all()


def test_a_subclass_keeps_its_own_state_apart():
    class Logging(SOA):
        def __init__(self):
            super().__init__(Thresholds(3))
            self.seen = []

    learner = Logging()
    copy.deepcopy(learner).seen.append(1)
    assert learner.seen == []


@pytest.mark.parametrize("concepts", CLASSES, ids=repr)
def test_a_contradiction_is_named_or_restarts(concepts):
    strict, lenient = SOA(concepts), SOA(concepts, restart=True)
    for learner in (strict, lenient):
        show(learner, 5, 1), show(learner, 2, 0)
        assert learner.informative(np.array([5]), np.array([0])).all()
    with pytest.raises(ContradictionError, match=r"time 12\.5 \(x=5, y=0\).*restart=True"):
        show(strict, np.int64(5), 0, time=12.5)
    assert show(lenient, 5, 0).note == {"concepts left": concepts.restrict(5, 0).size}
    assert show(lenient, 5, "no such label").note == {"concepts left": concepts.size}


@pytest.mark.parametrize("concepts", CLASSES, ids=repr)
@pytest.mark.parametrize("x", [-1, 8, 2.5, np.nan, np.inf, 1e30, 2**63, 2**70, "3", None, [1, 2]])
def test_instances_outside_the_domain_are_refused(concepts, x):
    learner, shown = Halving(concepts, restart=True), np.array([x])
    with pytest.raises(InputError, match=r"outside .* 0 to 7"):
        learner.start(None)(shown)
    with pytest.raises(InputError, match=r"outside .* 0 to 7"):
        show(learner, shown[0], 0)
    assert learner.informative(shown, np.array([0])).all()


@pytest.mark.parametrize("concepts", CLASSES, ids=repr)
@pytest.mark.parametrize("dtype", [float, np.float32, np.uint8, np.int8, object, ">i8"])
@pytest.mark.parametrize("shape", [(8,), (8, 1)])
def test_instances_may_come_as_logs_give_them(concepts, dtype, shape):
    x = np.arange(8).astype(dtype).reshape(shape)
    expected = show(SOA(concepts), 3, 1).predictor(np.arange(8))
    predictor = show(SOA(concepts), x[3], 1.0).predictor
    assert (predictor(x) == expected).all()
    assert len(predictor(x[:0])) == 0


def test_big_integers_keep_every_bit():
    learner = Halving(Thresholds(2**80))
    predictor = learner.start(None)
    assert predictor(np.array([2**79 - 1, 2**79], object)).tolist() == [False, True]
    assert predictor(np.array([2**63 - 1])).tolist() == [False]
    assert predictor(np.array([2**63], np.uint64)).tolist() == [False]
    assert predictor(np.array([2.0**79])).tolist() == [True]
    with pytest.raises(InputError, match="outside"):
        predictor(np.array([-1]))


def test_named_instances_may_be_words_or_rows():
    words = SOA(Table.from_functions([str.upper, str.title], ["ab", "cd"]))
    assert show(words, "ab", "Ab").predictor(np.array(["cd", "ab"])).tolist() == ["Cd", "Ab"]
    with pytest.raises(InputError, match="'ef' is outside"):
        words.start(None)(np.array(["ef"]))
    points = np.array([[0, 1], [2, 5]])
    rows = SOA(Table.from_functions([min, max], points))
    assert show(rows, points[0] * 1.0, 1).predictor(points).tolist() == [1, 5]


def test_a_reveal_teaches_a_version_space_nothing():
    assert show(SOA(Thresholds(3)), Reveal(((0.0, 1, 1),), 1.5), 1.5).predictor is None


def test_learners_refuse_the_wrong_kind_of_class():
    with pytest.raises(InputError, match="needs a concept class"):
        SOA([[0, 0], [0, 1]])
    with pytest.raises(InputError, match="two labels"):
        RandomizedSOA(Table([[0], [1], [2]]))


@pytest.mark.parametrize(
    "make",
    [
        sim.learners.SOA,
        sim.learners.RandomizedSOA,
        lambda concepts, **options: sim.learners.UniformSampler(concepts, 1, **options),
    ],
)
def test_a_search_during_a_run_stops_at_the_learners_time_limit(make):
    concepts = sim.concepts.Intervals(6)

    def run(**options):
        learner = make(concepts, **options)
        schedule = None if hasattr(learner, "times") else sim.schedules.Periodic(1, phase=1)
        return sim.Scenario(sim.Stream([0], [2], [1], horizon=5), learner, schedule).run(seed=1)

    with pytest.raises(sim.concepts.TimeLimitError, match="with y=0 at x=2") as stopped:
        run(time_limit=0)
    assert stopped.value.lower <= stopped.value.upper
    assert run().error == run(time_limit="1h").error  # the limit does not stick to the class
    with pytest.raises(sim.InputError, match="time_limit"):
        make(concepts, time_limit=-1)
