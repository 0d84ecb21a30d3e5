"""``sim plan``."""

from pathlib import Path
from typing import Annotated

import typer

import sim
from sim import scripts
from sim.cli import options
from sim.cli.logs import LogOptions, takes_log_options
from sim.cli.output import print_result, users_prints_to_stderr, write_files
from sim.experiments.studies.replicating import named_arms


@takes_log_options
def plan(
    source: Annotated[
        str, typer.Argument(metavar="LOG_OR_SCRIPT", help="A log, a script or a scenario's name.")
    ],
    log_options: LogOptions,
    target: Annotated[str | None, typer.Option(help="The mean error to meet, as in 5%.")] = None,
    label_price: Annotated[float | None, typer.Option(help="The price of a label.")] = None,
    error_price: Annotated[
        float | None, typer.Option(help="The price of an hour of being wrong.")
    ] = None,
    schedule: Annotated[
        list[str] | None, typer.Option(help="periodic, uniform or poisson. By default, all three.")
    ] = None,
    shortest: Annotated[str | None, typer.Option(help="The shortest gap to consider.")] = None,
    settings: options.Settings = None,
    arm: Annotated[str | None, typer.Option(help="Which of a script's scenarios to plan.")] = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    seed: options.Seed = None,
    out: options.Out = options.PLOTS,
    plot: options.Plot = False,
    report: options.Report = False,
    save: options.Save = False,
    csv: options.Csv = False,
    json: options.Json = False,
) -> None:
    """Find the cheapest sampling that meets a target, or that balances two prices."""
    with users_prints_to_stderr(json):
        if source in scripts.bundled() or source.endswith(".py"):
            if log_options != LogOptions():
                raise sim.InputError("A script sets its own learner and delays. Use --set.")
            heading, scenario = "", _from_script(source, settings, arm)
        elif settings or arm:
            raise sim.InputError("--set and --arm are for scripts, not logs.")
        else:
            log, scenario = log_options.scenario(source, sim.schedules.At([]))
            heading = f"{log.summary}\n\n"
        result = sim.plan(
            scenario,
            target,
            label_price=label_price,
            error_price=error_price,
            schedule=[kind.lower() for kind in schedule or sim.schedules.KINDS],
            shortest=shortest,
            seed=seed,
            workers=workers,
            cluster=cluster,
        )
    print_result(result.to_dict(), f"{heading}{result}", json)
    stem = out / f"{Path(source).stem}-plan"
    write_files(result, stem, plot=plot, report=report, save=save, csv=csv)


def _from_script(script: str, settings: list[str] | None, arm: str | None) -> sim.Scenario:
    function = scripts.load_scenario(script)
    built = function(**scripts.parse_values(function, options.assignments(settings)))
    if isinstance(built, sim.Scenario):
        return built
    arms = named_arms(built)
    if arm not in arms:
        raise sim.InputError(f"Choose one of the script's scenarios with --arm: {', '.join(arms)}.")
    return arms[arm]
