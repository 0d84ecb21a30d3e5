"""The plain model again, in salabim. It does not settle ties, which the workloads never have."""

import salabim

from benchmarks.plain_simpy import LEARNERS, Case

salabim.yieldless(False)


def error_integral(case: Case) -> float:
    env = salabim.Environment(trace=False)
    model = LEARNERS[case.kind]()
    live, x, y, since, wrong, total = model.freeze(), 0, 0, 0.0, False, 0.0

    def rescore() -> None:
        nonlocal since, wrong, total
        total += wrong * (env.now() - since)
        since, wrong = env.now(), live(x) != y

    class Adversary(salabim.Component):
        def process(self):
            nonlocal x, y
            for start, *pair in zip(
                case.starts.tolist(), case.x.tolist(), case.y.tolist(), strict=True
            ):
                yield self.hold(till=start)
                x, y = pair
                rescore()

    class Courier(salabim.Component):
        def process(self):
            nonlocal live
            while True:
                while not on_the_way:
                    yield self.passivate()
                yield self.hold(till=on_the_way[0][0])
                live = on_the_way.pop(0)[1]
                rescore()

    class Learner(salabim.Component):
        def process(self):
            for time in case.queries.tolist():
                yield self.hold(till=time)
                if model.update(x, y):
                    on_the_way.append((time + case.delay, model.freeze()))
                    if courier.ispassive():
                        courier.activate()

    on_the_way = []
    Adversary()
    courier = Courier()
    Learner()
    env.run(till=case.horizon)
    rescore()
    return total
