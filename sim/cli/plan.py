"""``sim plan``."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

import sim
from sim import scripts
from sim.cli import metrics, options
from sim.cli.logs import LogOptions, takes_log_options
from sim.cli.output import print_result, users_prints_to_stderr, write_files
from sim.cli.policies import SCHEDULE_HELP, Share, named_policies, write_calendar
from sim.cli.spot_checks import plan_on_checks
from sim.experiments.studies.replicating import named_arms
from sim.units import parse_duration


@takes_log_options
def plan(
    source: Annotated[
        str, typer.Argument(metavar="LOG_OR_SCRIPT", help="A log, a script or a scenario's name.")
    ],
    log_options: LogOptions,
    target: Annotated[str | None, typer.Option(help="What to meet, as in 5% or 30min.")] = None,
    metric: Annotated[
        str | None,
        typer.Option(help=f"What the target is for, if not the error rate: {metrics.NAMES}"),
    ] = None,
    tolerance: metrics.Tolerance = None,
    label_price: Annotated[float | None, typer.Option(help="The price of a label.")] = None,
    error_price: Annotated[
        float | None, typer.Option(help="The price of an hour of being wrong.")
    ] = None,
    retrain_price: Annotated[
        float | None, typer.Option(help="The price of a retrain. The plan then chooses how often.")
    ] = None,
    every: Annotated[
        str | None, typer.Option(help="In place of a target: the budget, as a mean gap.")
    ] = None,
    schedule: Annotated[
        list[str] | None, typer.Option(help=f"{SCHEDULE_HELP} By default, all that suit.")
    ] = None,
    share: Share = None,
    shortest: Annotated[str | None, typer.Option(help="The shortest gap to consider.")] = None,
    time_limit: Annotated[
        str, typer.Option(metavar="DURATION|none", help="When to give the best answer so far.")
    ] = "1min",
    steps: Annotated[
        int | None, typer.Option(help="Repeat a plan that the time limit ended at this step.")
    ] = None,
    cautious: Annotated[
        bool, typer.Option("--cautious/--best-guess", help="With --rows checks: leave a margin.")
    ] = True,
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
    """Find the cheapest labels and retraining that meet a target, or that balance prices."""
    asked: dict[str, Any] = {"label_price": label_price, "error_price": error_price, "seed": seed}
    asked |= {"shortest": shortest, "workers": workers, "cluster": cluster}
    asked |= {"retrain_price": retrain_price, "tolerance": tolerance, "steps": steps}
    asked["time_limit"] = None if time_limit.lower() == "none" else time_limit
    if every is not None:
        asked["every"] = parse_duration(every, "--every")
    with users_prints_to_stderr(json):
        if named := named_policies(schedule or [], share, log_options):
            asked["schedule"] = list(named) if list(named) == list(named.values()) else named
        asked["metric"] = metrics.loaded(metric)
        if source in scripts.bundled() or source.endswith(".py"):
            if log_options != LogOptions():
                raise sim.InputError("A script sets its own learner and delays. Use --set.")
            heading, result = "", sim.plan(_from_script(source, settings, arm), target, **asked)
        elif settings or arm:
            raise sim.InputError("--set and --arm are for scripts, not logs.")
        elif log_options.rows == "checks":
            if every or named.keys() - sim.schedules.KINDS:
                raise sim.InputError(
                    "Spot checks leave no later time to test a budget or a policy on. Give "
                    "--target or prices, and only periodic, uniform or poisson in --schedule."
                )
            heading, result = plan_on_checks(
                source, log_options, target, cautious=cautious, **asked
            )
        else:
            log, history = log_options.scored_and_history(source)
            scenario = log_options.scenario_on(log, history, sim.schedules.At([]))
            if log_options.label_time is None:  # looks keep to the hours, so nothing would queue
                scenario = dataclasses.replace(scenario, labeller=None)
            asked |= {"history": history, "hours": log_options.hours}
            heading, result = f"{log.summary}\n\n", sim.plan(scenario, target, **asked)
    held = result.held_out
    shown = f"\n\n{held.timetable}" if held and held.timetable and held.recommended else ""
    print_result(result.to_dict(), f"{heading}{result}{shown}", json)
    stem = out / f"{Path(source).stem}-plan"
    write_files(result, stem, heading, plot=plot, report=report, save=save, csv=csv)
    write_calendar(held and held.timetable, stem, plot=plot, report=report, save=save, csv=csv)


def _from_script(script: str, settings: list[str] | None, arm: str | None) -> sim.Scenario:
    function = scripts.load_scenario(script)
    built = function(**scripts.parse_values(function, options.assignments(settings)))
    if isinstance(built, sim.Scenario):
        return built
    arms = named_arms(built)
    if arm not in arms:
        raise sim.InputError(f"Choose one of the script's scenarios with --arm: {', '.join(arms)}.")
    return arms[arm]
