import copy
import pickle

import numpy as np
import pytest

import sim
from sim import InputError, Snapshot, Stream
from sim.learners import Candidates, Selecting
from sim.selection import METHODS, select

COINS = np.array([[0.9, 0.1], [0.1, 0.9]])


def seen(*rows):
    return [Snapshot(time, x, y, 0.0) for time, x, y in rows]


def test_the_window_includes_both_ends_and_takes_snapshots_in_any_order():
    learner = Selecting(COINS, window=0.3)
    update = learner.update(seen((0.9, 0, 1), (0.59, 0, 0), (0.6, 0, 1)), 0.9)
    assert (update.note["snapshots"], update.note["seen"]) == (2, [0, 1])
    assert learner.update([], 1.2).note["snapshots"] == 1
    assert learner.update([], 1.5) == sim.Update(None, operations=0)


def test_a_sliding_window_holds_just_its_snapshots_however_late_they_come():
    rng, learner = np.random.default_rng(0), Selecting([[0.2, 0.3, 0.5]], window=5)
    times, labels = rng.uniform(0, 30, 300), rng.integers(3, size=300)
    arrivals = np.ceil(times + rng.exponential(2, 300))
    for now in range(3, 30):
        new = (arrivals == now) | (arrivals < now) & (now == 3)
        note = learner.update(
            seen(*zip(times[new], 0 * labels[new], labels[new], strict=True)), now
        ).note
        held = labels[(arrivals <= now) & (times >= now - 5)]
        assert note["seen"] == (np.bincount(held, minlength=3) / len(held)).tolist()


@pytest.mark.parametrize("method", sorted({*METHODS} - {"auto", "abs3", "abs4", "knockout"}))
def test_an_update_is_a_selection(method):
    rng = np.random.default_rng(0)
    joint = rng.dirichlet(np.ones(12), 30).reshape(30, 4, 3)
    x, y = rng.integers(4, size=50), rng.integers(3, size=50)
    update = Selecting(joint, 1, method=method).update(seen(*zip([1] * 50, x, y, strict=True)), 1)
    chosen = select(joint.reshape(30, 12), 3 * x + y, method)
    assert (update.note["index"], update.operations) == (chosen.index, chosen.operations)
    assert update.note["distance"] == chosen.distance
    assert np.array_equal(update.predictor(np.arange(4)), joint[chosen.index].argmax(axis=1))


def test_the_default_stops_within_a_standard_error_of_the_lowest_score():
    rng, saved = np.random.default_rng(0), 0
    for _ in range(20):
        rows, y = rng.dirichlet(np.ones(12), 200), rng.integers(12, size=36)
        update = Selecting(rows, 1).update(seen(*((1, 0, label) for label in y)), 1)
        sides, excess = np.sign(rows[:, None] - rows), rows - np.bincount(y, minlength=12) / 36
        scores = np.abs(np.einsum("ijx,ix->ij", sides, excess)).max(axis=1) / 2
        assert scores[update.note["index"]] <= scores.min() + 0.5 / 6
        saved += select(rows, y).operations - update.operations
    assert saved > 0


def test_ties_go_to_the_smallest_label_and_unknown_instances_to_the_commonest():
    joint = [[[0.2, 0.2, 0], [0, 0, 0], [0, 0.1, 0.5]]]
    predictor = Candidates(joint, labels=["b", "a", "c"]).predictor(0)
    assert predictor(np.array([0, 1, 2, 7])).tolist() == ["a", "c", "c", "c"]


def test_selection_is_charged_while_the_old_predictor_stays_live():
    """Ten samples and one query of two columns are 12 operations: live at 10 + 3."""
    run = sim.Scenario(
        stream=Stream([0], None, [1], horizon=19),
        learner=Selecting(COINS, window=10, initial=0),
        schedule=sim.schedules.Periodic(1, phase=0.5),
        cost=sim.costs.PerOperation(0.25),
    ).run(seed=0)
    assert (run.error, run.compute_time) == (13, 3)


def test_copies_share_the_library_and_can_be_pickled():
    learner = Selecting(COINS, window=1)
    assert copy.deepcopy(learner)._selector.library is learner.candidates.library
    assert copy.deepcopy(learner).candidates is learner.candidates
    update = pickle.loads(pickle.dumps(learner)).update(seen((1, 0, 1)), 1)
    assert pickle.loads(pickle.dumps(update.predictor))(np.zeros(1)).tolist() == [1]


def test_history_is_weighted_by_time_and_skips_what_is_unlabelled():
    history = Stream([0, 1, 6, 8, 12], list("uvuuv"), ["b", "a", "b", None, "a"], horizon=13)
    candidates = Candidates.from_history(history, window=4)
    assert candidates.labels.tolist() == ["a", "b"]
    assert candidates.probabilities.tolist() == [
        [[0, 0.25], [0.75, 0]],
        [[0, 0.5], [0.5, 0]],
        [[0, 0], [1, 0]],
    ]


def test_bins_are_quantiles_of_time_with_one_for_nan():
    history = Stream([0, 6, 8, 10, 12], [1, 2, 3, 4, np.nan], list("abbbc"), horizon=13)
    predictor = Candidates.from_history(history, window=13, bins=2).predictor(0)
    assert predictor(np.array([-5, 1, 2, 99, np.nan])).tolist() == list("aabbc")


def test_rows_of_mixed_features_with_categories_and_labels_never_seen():
    x = np.array([[1.0, "in"], [9.0, "in"], [None, "out"], [1.0, None]], dtype=object)
    history = Stream([0, 1, 2, 3], x, list("abcd"), horizon=6, feature_names=["co2", "door"])
    learner = Selecting(Candidates.from_history(history, window=6), window=1)
    strange = np.array([[1.0, "ajar"], [9.0, "out"]], dtype=object)
    update = learner.update(seen((1, x[0], "new"), (1, strange[0], "a"), (1, x[3], "d")), 1)
    assert update.predictor(np.vstack([x, strange])).tolist() == list("abcddd")
    assert update.note["distance"] == pytest.approx(2 / 3)
    learner.name_features(["co2", "door"])
    with pytest.raises(InputError, match=r"made from the features \['co2', 'door'\]"):
        learner.name_features(["door", "co2"])
    with pytest.raises(InputError, match="had 2 features"):
        update.predictor(np.zeros(3))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Selecting([[0.5, 0.6]], 1), "sums to 1.1"),
        (lambda: Selecting([0.5, 0.5], 1), "shape"),
        (lambda: Selecting(COINS, 0), "window must be positive"),
        (lambda: Selecting(COINS, 1, method="fast"), "no selection method"),
        (lambda: Candidates(COINS, labels=["a", "a"]), "2 different labels"),
        (lambda: Selecting(COINS, 1).update(seen((1, 0, "wet")), 1), "label 'wet'"),
        (lambda: Selecting([COINS / 2], 1).update(seen((1, 2, 0)), 1), "instance 2"),
        (lambda: Candidates.from_history(Stream([0], None, [None], 1), 1), "no labelled time"),
        (lambda: Candidates.from_history(Stream([0], None, [0], 1), 1e-12), "longer window"),
        (lambda: Candidates.from_history(Stream([0], None, [0], 1), 1, bins=0), "bins must"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_real_room(real_logs):
    history, later = (
        sim.read_stream(real_logs / name, time="date", label="Occupancy", features=["Light"])
        for name in ("datatraining.txt", "datatest2.txt")
    )
    selecting, holding = (
        sim.Scenario(
            stream=later,
            learner=learner,
            schedule=sim.schedules.Poisson(1 / 7200),
            cost=sim.costs.PerOperation("1s"),
        ).run(seed=1)
        for learner in (
            Selecting(Candidates.from_history(history, "1d", bins=8), "1d", every="6h", initial=0),
            sim.learners.HoldLast(0),
        )
    )
    assert selecting.compute_time > 0
    assert selecting.error_rate < holding.error_rate
