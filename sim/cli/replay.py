"""``sim replay``."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

import sim
from sim.cli import options
from sim.cli.logs import LogOptions, takes_log_options
from sim.cli.output import print_result, users_prints_to_stderr, write_files
from sim.cli.run import run_scenarios
from sim.experiments.starts import started
from sim.results.text import baseline_verdict
from sim.units import parse_duration


@takes_log_options
def replay(
    file: Annotated[str, typer.Argument(metavar="LOG", help="A CSV, Parquet or Excel file.")],
    log_options: LogOptions,
    schedule: Annotated[str, typer.Option(help="periodic, uniform or poisson.")] = "periodic",
    every: Annotated[str | None, typer.Option(help="The mean gap, as in 15min.")] = None,
    phase: Annotated[
        str | None,
        typer.Option(help="The first query, or random. By default 0; random in a study or fleet."),
    ] = None,
    budget: Annotated[int | None, typer.Option(help="The most queries to make.")] = None,
    replicates: options.Replicates = None,
    precision: options.Precision = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    seed: options.Seed = None,
    out: options.Out = options.PLOTS,
    plot: options.Plot = False,
    animate: options.Animate = False,
    report: options.Report = False,
    save: options.Save = False,
    csv: options.Csv = False,
    json: options.Json = False,
) -> None:
    """Run a learner over a log, beside its baselines."""
    if every is None:
        raise sim.InputError("Say how often to query with --every, as in --every 15min.")
    gap = parse_duration(every, "--every")
    times: Any = sim.schedules.with_mean_gap(schedule.lower(), gap)
    if isinstance(times, sim.schedules.Periodic):
        spread = replicates or precision or log_options.by not in (None, "none")
        times = sim.schedules.Periodic(gap, phase or ("random" if spread else 0))
    elif phase is not None:
        raise sim.InputError("--phase is for the periodic schedule only.")
    if budget is not None:
        times = sim.schedules.Budget(times, budget)

    with users_prints_to_stderr(json):
        log, history = log_options.scored_and_history(file)
        scenario = log_options.scenario_on(log, history, times)
        scenario = dataclasses.replace(scenario, stream=log.as_states())
        rivals = sim.baselines(scenario)
        if history and log_options.split and (hold := rivals.get("hold-last")):
            knowing = started(hold.learner, history, log)
            rivals["hold-last"] = dataclasses.replace(hold, learner=knowing)
        arms = {log_options.learner: scenario} | rivals
        study = {"precision": precision, "workers": workers, "cluster": cluster}
        result, film = run_scenarios(arms, replicates, seed, 0, study)
    own, scores = result[log_options.learner], result.to_dict()["arms"]
    data = own.to_dict() | {"comparison": scores, "log": dataclasses.asdict(log.summary)}
    table = str(result)
    unsaid = "\n".join(line for line in str(own).splitlines() if line not in table.splitlines())
    parts = log.summary, unsaid, table, baseline_verdict(scores)
    print_result(data, "\n\n".join(str(part) for part in parts if part != ""), json)
    stem = out / f"{Path(file).stem}-replay"
    write_files(result, stem, log.summary, plot=plot, report=report, save=save, csv=csv)
    if isinstance(own, sim.FleetRun):
        write_files(own, stem.with_name(f"{stem.name}-streams"), csv=csv)
    if animate:
        write_files(film()[log_options.learner], stem, animate=True)
