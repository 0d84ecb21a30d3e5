"""A method with its settings: from an oracle to a `Selection`."""

import math

import numpy as np

from sim.errors import InputError, unknown
from sim.selection.abs3 import TESTS
from sim.selection.methods import find_method
from sim.selection.oracle import Library, Oracle
from sim.selection.result import Guarantee, Selection
from sim.selection.samples import Seed, between
from sim.selection.task import Choice, Task

CONSTANTS = ("practical", "paper")

LOOSEST_EPSILON = 0.1
"""The default aim when the sample supports no better, so that few samples still choose well."""


class Selector:
    """Checks the settings of `select` once, for any number of selections from one library.

    Unless ``exact``, the default method stops within a standard error of the lowest score.
    """

    def __init__(
        self,
        library: Library,
        method: str = "auto",
        exact: bool = True,
        /,
        *,
        epsilon: float | None = None,
        delta: float = 0.05,
        budget: float | None = None,
        eta: float = 0.2,
        constants: str = "practical",
        test: str | None = None,
    ) -> None:
        self.library, self.name, self.exact = library, method, exact
        self.method = find_method(method, len(library))
        self.epsilon = None if epsilon is None else between(epsilon, "epsilon", 1e-12, 1)
        self.delta = between(delta, "delta", 1e-30, 1)
        self.budget = math.inf if budget is None else between(budget, "budget", 0, math.inf)
        self.eta = between(eta, "eta", 1e-12, 0.25)
        if constants not in CONSTANTS:
            raise unknown("set of constants", constants, CONSTANTS)
        self.literal = constants == "paper"
        self.test = test or ("amortised" if self.literal else "one-hit")
        if self.test not in TESTS:
            raise unknown("prompting test", test, TESTS)
        for setting, given, users in (
            ("budget", budget is not None, ["auto"]),
            ("constants", self.literal, ["abs3", "abs4"]),
            ("test", test is not None, ["abs3"]),
        ):
            if given and method not in users:
                raise InputError(f"{setting} is a setting of {' and '.join(users)}, not {method}.")

    def choose(self, oracle: Oracle, seed: Seed = 0) -> Choice:
        """Run the method, without working out what its choice is worth."""
        method = self.method
        error, _ = method.sampling_errors(oracle, self.delta)
        epsilon = self.epsilon or min(method.parts * error, LOOSEST_EPSILON) or LOOSEST_EPSILON
        standard_error = 0.0 if self.exact else 0.5 / math.sqrt(oracle.sample_size)
        task = Task(
            epsilon,
            self.delta,
            error,
            self.budget,
            self.eta,
            self.literal,
            self.test,
            lambda: np.random.default_rng(seed),
            min(standard_error, (self.epsilon or 1) / 2),
        )
        return method.choose(oracle, task) if oracle.n > 1 else Choice(0, exact=True)

    def select(self, oracle: Oracle, seed: Seed = 0) -> Selection:
        method, choice = self.method, self.choose(oracle, seed)
        error, mass_error = method.sampling_errors(oracle, self.delta)
        guarantee = None
        if method.factor is not None:
            reach = method.errors * error + choice.gap + 2 * mass_error * method.uses_apart
            reach += self.library.binning_loss(choice.index)
            guarantee = Guarantee(method.factor, reach, self.delta)
        return Selection(
            index=choice.index,
            hypothesis=self.library[choice.index],
            method=self.name,
            distance=oracle.distance(choice.index),
            guarantee=guarantee,
            lower_bound=self._lower_bound(oracle, choice.index),
            exact=choice.exact,
            decided_by=choice.decided_by or self.name,
            sample_size=oracle.sample_size,
            pair_queries=oracle.pair_queries,
            operations=oracle.operations,
            rounds=oracle.calls if choice.rounds is None else choice.rounds,
            bins=oracle.bins,
            discrete=self.library.discrete,
        )

    def _lower_bound(self, oracle: Oracle, chosen: int) -> float:
        """Take the better of two bounds, each allowed half of delta."""
        error, _ = find_method("mde", oracle.n).sampling_errors(oracle, self.delta / 2)
        return max(0.0, float(oracle.floors.min()) - error, oracle.misfit(chosen, self.delta / 2))
