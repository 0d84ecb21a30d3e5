"""``sim list`` and ``sim run``."""

import inspect
from pathlib import Path
from typing import Annotated, Any

import typer

import sim
from sim import scripts
from sim.cli import metrics, options, recipes
from sim.cli.output import print_result, users_prints_to_stderr, write_files
from sim.experiments.studies.sweeps import check_parameters
from sim.results.text import labelled


def list_scenarios(json: options.Json = False) -> None:
    """Name the bundled scenarios."""
    found = {name: scripts.summary(path) for name, path in scripts.bundled().items()}
    print_result(found, "\n".join(line.strip() for line in labelled(found)), json)


def run(
    context: typer.Context,
    script: options.Script,
    settings: options.Settings = None,
    replicates: options.Replicates = None,
    precision: options.Precision = None,
    replicate: Annotated[int, typer.Option(help="The one replicate to rerun, or to animate.")] = 0,
    metric: metrics.Metrics = None,
    tolerance: metrics.Tolerance = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    seed: options.Seed = None,
    out: options.Out = options.PLOTS,
    plot: options.Plot = True,
    animate: options.Animate = False,
    report: options.Report = False,
    save: options.Save = False,
    csv: options.Csv = False,
    json: options.Json = False,
) -> None:
    """Run a scenario script, print its result and draw it."""
    with users_prints_to_stderr(json):
        if context.obj:  # Python ran the script before the command could watch what it read
            scripts.note_named_files(Path(script))
        function = context.obj or scripts.load_script(script)
        values = scripts.parse_values(function, options.assignments(settings))
        measures = metrics.chosen(metric, tolerance)
        if function.__name__ == "experiment":
            if precision or replicate or cluster or measures:
                raise sim.InputError(
                    f"{script} is an experiment with a figure of its own. It takes --set, "
                    "--seed and --replicates, but not --precision, --replicate, --cluster, "
                    "--metric or --tolerance."
                )
            given = {"seed": seed, "replicates": replicates}
            values |= {name: value for name, value in given.items() if value is not None}
            check_parameters(function, values)
            if "workers" in inspect.signature(function).parameters:
                values.setdefault("workers", workers)
            result, film = function(**values), None
        else:
            study = {"precision": precision, "workers": workers, "cluster": cluster}
            result, film = run_scenarios(
                function(**values), replicates, seed, replicate, study | {"measures": measures}
            )
        figures, measured = metrics.of_single_runs(result, measures)
    recipes.current.note_script(function, values)
    print_result(result.to_dict() | figures, f"{result}\n\n{measured}".rstrip(), json)
    stem = out / scripts.script_name(script)
    timeline = plot and bool(getattr(result, "example", None))
    write_files(result, stem, plot=plot, timeline=timeline, report=report, save=save, csv=csv)
    if animate:
        write_files(film() if film else result, stem, animate=True)


def run_scenarios(
    built: Any, count: int | None, seed: int | None, replicate: int, study: dict[str, Any]
) -> tuple[Any, Any]:
    """Return the result, and a function that gives the single run or runs to make a film of."""
    alone = isinstance(built, sim.Scenario)

    def once(seed: int | None) -> sim.Run | sim.Comparison:
        if alone:
            return built.run(seed, replicate=replicate)  # type: ignore[no-any-return]
        return sim.compare(built, seed=seed, replicate=replicate)

    if count is None and study["precision"] is None:
        single = once(seed)
        return single, lambda: single
    many = (
        built.replicate(count, seed, **study) if alone else sim.compare(built, count, seed, **study)
    )
    return many, lambda: once(many.seed)
