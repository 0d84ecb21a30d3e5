"""``sim sweep``."""

from typing import Annotated

import typer

import sim
from sim import scripts
from sim.cli import metrics, options, recipes
from sim.cli.output import print_result, users_prints_to_stderr, write_files


def sweep(
    script: options.Script,
    settings: Annotated[
        list[str], typer.Option("--set", metavar="KEY=A,B,C", help="An axis of the grid.")
    ],
    replicates: Annotated[int, typer.Option(help="Runs of each setting.")] = 100,
    metric: metrics.Metrics = None,
    tolerance: metrics.Tolerance = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    seed: options.Seed = None,
    out: options.Out = options.PLOTS,
    plot: options.Plot = True,
    report: options.Report = False,
    json: options.Json = False,
) -> None:
    """Replicate a scenario over a grid of settings. The same command resumes it."""
    stem = out / f"{scripts.script_name(script)}-sweep"
    with users_prints_to_stderr(json):
        function = scripts.load_scenario(script)
        grid = {
            name: [scripts.parse_values(function, {name: text})[name] for text in texts.split(",")]
            for name, texts in options.assignments(settings).items()
        }
        result = sim.sweep(
            function,
            grid,
            replicates,
            seed,
            store=stem,
            workers=workers,
            cluster=cluster,
            measures=metrics.chosen(metric, tolerance),
        )
    print_result(result.to_dict(), result, json)
    vars(result)["recipe"] = recipes.current.recipe
    result.save(stem / "sweep.sim")
    if len(result.failures) < len(result.cells):
        write_files(result, stem, plot=plot, report=report, csv=True)
    if result.failures:
        raise sim.SimError(f"{len(result.failures)} of {len(result.cells)} cells failed.")
