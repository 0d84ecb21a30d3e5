"""Faults to plant, each with the claims that must notice it."""

import dataclasses
import itertools

import numpy as np

import sim
from sim.estimation import intervals
from sim.experiments import paper
from sim.experiments.paper import known_errors
from sim.experiments.paper.verification import discrete, snapshots
from sim.learners import (
    SOA,
    AdaptiveSampler,
    Candidates,
    OptimalPatternLearner,
    UniformSampler,
)
from sim.learners.version_space import RandomizedSOA, VersionSpaceLearner
from sim.patterns import PatternClass
from sim.selection import abs3, abs4, certificate, classical, matrix, oracle, selector
from sim.selection.task import Choice

FAULTS = {}


def fault(claims):
    def register(plant):
        FAULTS[plant.__name__] = plant, claims.split()

    return register


def wrap(patch, owner, name, change):
    """Replace a method by ``change(the original, *its arguments)``."""
    original = getattr(owner, name)
    patch.setattr(owner, name, lambda *given, **named: change(original, *given, **named))


@fault(
    "soa halving thm-3.2 thm-3.2-bursts thm-3.2-stairs fixed-times-cure poisson poisson-tight "
    "poisson-bursts randomised randomised-tight delay-poisson delay-uniform delay-long"
)
def never_learns(patch):
    patch.setattr(VersionSpaceLearner, "update", lambda *_: None)
    patch.setattr(VersionSpaceLearner, "informative", lambda self, x, y: np.zeros(len(y), bool))


@fault("thm-3.2-stairs thm-3.2-queries fixed-times-cure")
def samples_half_as_often(patch):
    wrap(patch, UniformSampler, "times", lambda times, *given: (2 * t for t in times(*given)))


@fault("half-bound")
def samples_twice_as_often(patch):
    wrap(patch, UniformSampler, "times", lambda times, *given: (t / 2 for t in times(*given)))


@fault("randomised-tight")
def tosses_no_coins(patch):
    patch.setattr(RandomizedSOA, "rule", SOA.rule)


@fault("thm-4.1-sighted")
def ignores_the_instance(patch):
    patch.setattr(SOA, "rule", lambda self: lambda x: np.zeros(len(x), int))


@fault("fixed-times")
def queries_off_the_rehearsed_times(patch):
    patch.setattr(snapshots, "WHOLE_TIMES", sim.schedules.Periodic(1, phase=0.5))


@fault("thm-3.2-tight")
def knows_the_target(patch):
    patch.setattr(paper.JustAhead, "update", lambda *_: sim.Update())


@fault("thm-3.3 thm-3.3-tight thm-3.3-deeper")
def the_walk_is_too_shallow(patch):
    def make(original, self, cells, horizon):
        original(self, cells // 8, horizon)

    wrap(patch, sim.streams.TreeWalk, "__init__", make)


@fault("thm-4.1 cor-4.2 lemma-4.3 remark-4.4 hold-uniform hold-poisson")
def adversaries_toss_loaded_coins(patch):
    class Loaded:
        def __init__(self, rng):
            self.rng = rng

        def integers(self, *limits, size):
            drawn = self.rng.integers(*limits, size=size)
            return drawn * (self.rng.random(size) < 0.01) if limits == (2,) else drawn

    for kind in sim.streams.CoinCells, sim.streams.SelfRevealing:
        wrap(patch, kind, "chunks", lambda chunks, self, rng: chunks(self, Loaded(rng)))


@fault("lemma-4.5 remark-4.6")
def keeps_a_reveals_first_label(patch):
    def update(self, snapshots, now):
        return sim.Update(sim.Constant(snapshots[-1].x.pieces[0][2]))

    patch.setattr(AdaptiveSampler, "update", update)


@fault("lemma-4.5-mended")
def asks_for_the_first_reveal_twice(patch):
    calls = itertools.count()

    def next_query(original, self, last, rng):
        return 0.0 if last and last.time == 0 and next(calls) % 2 else original(self, last, rng)

    wrap(patch, AdaptiveSampler, "next_query", next_query)


@fault("lemma-4.5-queries")
def makes_one_late_query(patch):
    patch.setattr(AdaptiveSampler, "next_query", lambda self, last, rng: None if last else 1.0)
    patch.setattr(AdaptiveSampler, "update", lambda *_: sim.Update())


@fault("delay-pause")
def never_pauses(patch):
    wrap(patch, paper.Pausing, "__init__", lambda make, self, delta, pause: make(self, delta, 0))


@fault("selecting-draws poisson-tight")
def poisson_times_are_periodic(patch):
    def times(self, *given):
        return sim.schedules.Periodic(1 / self.rate, phase="random").times(*given)

    patch.setattr(sim.schedules.Poisson, "times", times)


@fault("poisson-identity")
def poisson_times_are_slow(patch):
    wrap(patch, sim.schedules.Poisson, "times", lambda f, *given: (1.2 * t for t in f(*given)))


@fault("hold-uniform hold-poisson cor-4.2")
def holds_nothing(patch):
    for module in known_errors, snapshots:
        patch.setattr(module, "HoldLast", lambda initial: sim.learners.Constant(initial))


@fault("optimum lemma-b.3")
def wastes_its_queries(patch):
    wrap(patch, OptimalPatternLearner, "__init__", lambda make, self, p, q: make(self, p, 0))


@fault("lemma-b.2")
def blind_dimension_is_one_out(patch):
    wrap(patch, PatternClass, "blind_dimension", lambda find, *given: find(*given) + 1)


@fault("thm-1.3 lemma-b.3 lemma-b.4")
def qld_is_the_optimum(patch):
    patch.setattr(PatternClass, "qld", PatternClass.optimal_mistakes)


@fault("lemma-b.3-query lemma-b.3-labels")
def qld_ignores_the_queries(patch):
    patch.setattr(PatternClass, "qld", lambda self, q: self.blind_dimension())


@fault("lemma-b.4-bp-soa")
def bp_soa_is_optimal(patch):
    patch.setattr(discrete, "BPSOA", OptimalPatternLearner)


@fault(
    "thm-2 thm-2-simple thm-3 thm-3-factor remark-1 scheffe-test tournament knockout mde "
    "min-loss-weight elimination lazy lazy-certificate shortcuts-abs3 shortcuts-abs4"
)
def selectors_take_the_first(patch):
    patch.setattr(selector.Selector, "choose", lambda *_: Choice(0))


DECOYED = (
    "thm-2 thm-2-simple thm-3 thm-3-factor mde min-loss-weight elimination lazy "
    "shortcuts-abs3 shortcuts-abs4"
)


def swap_in(patch, rival):
    def choose(original, self, *given):
        self.method = self.method._replace(choose=rival)
        return original(self, *given)

    wrap(patch, selector.Selector, "choose", choose)


@fault(DECOYED)
def selectors_play_a_knockout(patch):
    swap_in(patch, classical.knockout)


@fault(DECOYED)
def selectors_take_the_likeliest(patch):
    swap_in(patch, classical.maximum_likelihood)


@fault("lemma-a.3-time")
def algorithm_3_reads_the_whole_bucket(patch):
    patch.setitem(abs3.TESTS, "amortised", lambda buckets, witness: buckets.apply(witness) > 0)


@fault("factor-3-tight max-likelihood")
def selectors_take_the_nearest(patch):
    def choose(self, oracle, seed):
        return Choice(min(range(oracle.n), key=oracle.distance))

    patch.setattr(selector.Selector, "choose", choose)


@fault("thm-2-simple-time thm-3-time lazy-time")
def selectors_compare_all_pairs(patch):
    def choose(self, oracle, seed):
        return classical.minimum_distance(oracle, None)

    patch.setattr(selector.Selector, "choose", choose)


@fault("lazy-time-hard")
def selectors_stop_after_one_row(patch):
    swap_in(patch, lambda oracle, task: Choice(int(oracle.row(0).theirs.argmin())))


@fault("cor-b.1")
def probes_wait_for_each_other(patch):
    def probe(original, self, *given):
        self.search.rounds += 1
        return original(self, *given)

    wrap(patch, abs4.Attempt, "_probe", probe)


@fault("lazy-certificate")
def certificate_hides_its_gap(patch):
    patch.setattr(certificate.Certificate, "gap", lambda self: 0.0)


@fault("lazy-lower-bound")
def lower_bound_is_the_distance(patch):
    def select(original, *given):
        chosen = original(*given)
        return dataclasses.replace(chosen, lower_bound=chosen.distance)

    wrap(patch, selector.Selector, "select", select)


@fault("lemma-a.2 lemma-a.3 thm-2 thm-2-simple")
def no_witness_is_prompting(patch):
    for test in abs3.TESTS:
        patch.setitem(abs3.TESTS, test, lambda *_: False)


@fault("thm-8 thm-9")
def probes_see_nothing(patch):
    patch.setattr(abs4.Attempt, "_probe", lambda *_: 0.0)


@fault("thm-6 thm-3-factor")
def probes_rule_out_everything(patch):
    patch.setattr(abs4.Attempt, "_probe", lambda *_: 1.0)


@fault("fact-c.2 fact-c.3 lemma-a.1")
def semi_distances_are_too_small(patch):
    wrap(patch, matrix.MatrixOracle, "_excesses", lambda find, *given: np.divide(find(*given), 20))


@fault("fact-c.5")
def draws_too_few_witnesses(patch):
    def drawn(original, self, i, pool, draws, rng):
        return original(self, i, pool, draws // 50, rng)

    wrap(patch, oracle.Oracle, "drawn", drawn)


@fault("selecting")
def deploys_the_same_candidate(patch):
    wrap(patch, Candidates, "predictor", lambda make, self, index: make(self, 0))


@fault("audit-coverage")
def overrates_stratified_checks(patch):
    wrap(patch, intervals, "effective_checks", lambda count, mistaken: 20 * count(mistaken))


@fault("audit-running")
def reads_an_ordinary_interval_every_time(patch):
    patch.setattr(intervals, "running_bound", lambda k: (k - 2 * k**0.5, k + 2 * (k + 1) ** 0.5))
