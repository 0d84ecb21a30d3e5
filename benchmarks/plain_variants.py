"""Hold-last in plain SimPy, with a busy learner, adaptive queries or a shared clock."""

import simpy

from benchmarks.plain_simpy import Case


class Model:
    """One event for each segment, query, update and deployment. No two of them may tie."""

    def __init__(self, case: Case, env: simpy.Environment | None = None) -> None:
        self.case, self.env = case, env or simpy.Environment()
        self.truth = self.live = None
        self.since = self.error = 0.0

    def show(self, truth, live) -> None:
        if self.truth != self.live:
            self.error += self.env.now - self.since
        self.truth, self.live, self.since = truth, live, self.env.now

    def adversary(self):
        env, case = self.env, self.case
        for label, end in zip(
            case.y.tolist(), [*case.starts[1:].tolist(), case.horizon], strict=True
        ):
            self.show(label, self.live)
            yield env.timeout(end - env.now)
        self.show(None, None)
        self.integral = self.error

    def deploy(self, label) -> None:
        self.env.timeout(self.case.delay, label).callbacks.append(self.arrive)

    def arrive(self, event) -> None:
        self.show(self.truth, event.value)

    def run(self, learner) -> float:
        stream = self.env.process(self.adversary())
        self.env.process(learner)
        self.env.run(stream)
        return self.integral


def busy_error(case: Case, cost: float) -> float:
    """Each update takes ``cost``, and takes in all the answers that came during the last."""
    model, inbox, busy = Model(case), [], False
    env = model.env

    def start() -> None:
        nonlocal busy
        if busy := bool(inbox):
            env.timeout(cost, inbox[-1]).callbacks.append(finish)
            inbox.clear()

    def finish(event) -> None:
        model.deploy(event.value)
        start()

    def learner():
        for time in case.queries.tolist():
            yield env.timeout(time - env.now)
            inbox.append(model.truth)
            if not busy:
                start()

    return model.run(learner())


def backoff_error(case: Case, shortest: float, longest: float) -> float:
    """The wait doubles after each right answer, and starts again after a mistake."""
    model = Model(case)

    def learner():
        wait = shortest
        while True:
            wait = min(2 * wait, longest) if model.truth == model.live else shortest
            model.deploy(model.truth)
            yield model.env.timeout(wait)

    return model.run(learner())


def held_labels(env: simpy.Environment, case: Case) -> Model:
    """Start hold-last on the case's queries, on a clock that others may share."""
    model = Model(case, env)

    def learner():
        for time in case.queries.tolist():
            yield env.timeout(time - env.now)
            model.deploy(model.truth)

    env.process(model.adversary())
    env.process(learner())
    return model
