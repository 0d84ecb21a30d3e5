"""Searches for the stream that hurts the Uniform Sampler most, and judges it on fresh seeds."""

import pandas as pd

import sim
from sim.experiments import paper, worst_stream


def experiment(delta=1.0, horizon=16.0, replicates=20_000, seed=1):
    learner = sim.learners.UniformSampler(paper.PAIR, delta)
    found = worst_stream(learner, horizon=horizon, replicates=replicates, seed=seed)
    stream, study = found.stream, found.study
    bound = delta * paper.PAIR.littlestone()
    table = pd.DataFrame([study.estimate("error")]).assign(at_most=bound)

    def draw(figure):
        above, below = figure.subplots(2, sharex=True, height_ratios=(1, 4))
        above.stairs(stream.x, [*stream.starts, stream.horizon], fill=True, color="C1")
        above.set(title="The worst stream found for two concepts", ylabel="instance")
        above.set_yticks((0, 1), ("easy", "hard"))
        curve = study.curve
        below.plot(curve["time"], curve["mean"], label="mean of the first runs")
        below.plot(horizon, study.mean, "oC0", label=f"mean of all runs: {study.mean:.3g}")
        below.fill_between(curve["time"], curve["low"], curve["high"], alpha=0.25)
        below.axhline(bound, color="black", linestyle="--", label="Theorem 3.2's bound")
        below.axhline(bound / 2, color="grey", linestyle=":", label="half of it")
        below.set(xlabel="time", ylabel="time wrong so far")
        below.legend(loc="lower right")

    summary = (
        f"The stream shows the hard instance when a query is least likely, and costs "
        f"{study.mean / delta:.3f} delta. Showing it all the time costs 0.5 delta."
    )
    caption = "The learner is wrong during each burst of instance 1, until a query lands in one."
    return sim.Findings(
        summary, table, draw, lambda: sim.Scenario(stream, learner).run(seed), caption
    )


if __name__ == "__main__":
    sim.main(experiment)
