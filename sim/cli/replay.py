"""``sim replay``."""

import dataclasses
import math
from pathlib import Path
from typing import Annotated, Any

import typer

import sim
from sim.cli import metrics, options
from sim.cli.logs import LogOptions, takes_log_options
from sim.cli.output import print_result, users_prints_to_stderr, write_files
from sim.cli.policies import SCHEDULE_HELP, Share, named_policies, write_calendar
from sim.cli.run import run_scenarios
from sim.experiments.planning.policies import Policies, usual_arm
from sim.experiments.starts import started
from sim.results.text import baseline_verdict
from sim.units import format_duration, parse_duration


@takes_log_options
def replay(
    file: Annotated[str, typer.Argument(metavar="LOG", help="A CSV, Parquet or Excel file.")],
    log_options: LogOptions,
    schedule: Annotated[str | None, typer.Option(help=SCHEDULE_HELP)] = None,
    share: Share = None,
    every: Annotated[str | None, typer.Option(help="The mean gap, as in 15min.")] = None,
    phase: Annotated[
        str | None,
        typer.Option(help="The first query, or random. By default 0; random in a study or fleet."),
    ] = None,
    budget: Annotated[int | None, typer.Option(help="The most queries to make.")] = None,
    replicates: options.Replicates = None,
    precision: options.Precision = None,
    metric: metrics.Metrics = None,
    tolerance: metrics.Tolerance = None,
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
    named = named_policies([schedule] if schedule else [], share, log_options)
    if len(named) > 1:
        raise sim.InputError("Give --schedule or --share, not both.")
    policy = next(iter(named.values()), "periodic")
    if (every is None) != Policies.is_ready_made(policy):
        raise sim.InputError(
            f"{schedule} has its own gaps, so leave out --every."
            if every
            else "Say how often to query with --every, as in --every 15min."
        )
    if phase is not None and policy != "periodic":
        raise sim.InputError("--phase is for the periodic schedule only.")
    gap = math.inf if every is None else parse_duration(every, "--every")
    plain: Any = sim.schedules.At([])
    if every is not None:
        fixed = policy in list(sim.schedules.KINDS)
        spread = replicates or precision or not fixed or log_options.by not in (None, "none")
        plain = sim.schedules.Periodic(gap, phase or ("random" if spread else 0))
        policy = plain if policy == "periodic" else policy

    def capped(times: Any) -> Any:
        return times if budget is None else sim.schedules.Budget(times, budget)

    with users_prints_to_stderr(json):
        measures = metrics.chosen(metric, tolerance)
        log, history = log_options.scored_and_history(file)
        scenario = log_options.scenario_on(log, history, capped(plain))
        policies = Policies(scenario, history, log_options.hours, knowing=bool(log_options.split))
        times = policies.make(policy, gap)
        if hasattr(times, "schedules") and budget is not None and budget < len(log):
            raise sim.InputError(
                f"With a sharing rule, --budget is the whole fleet's, and {budget:,} labels are "
                f"too few to look once at each of {len(log):,} streams. Raise it."
            )
        scenario = dataclasses.replace(scenario, stream=log.as_states(), schedule=capped(times))
        rivals = sim.baselines(scenario)
        if history and log_options.split and (hold := rivals.get("hold-last")):
            knowing = started(hold.learner, history, log)
            rivals["hold-last"] = dataclasses.replace(hold, learner=knowing)
        if every is not None and not fixed:
            rival = policies.make("equal" if hasattr(times, "schedules") else "periodic", gap)
            rivals["periodic"] = dataclasses.replace(scenario, schedule=capped(rival))
            rivals |= usual_arm(scenario, history)
        arms = {log_options.learner: scenario} | rivals
        study = {"precision": precision, "workers": workers, "cluster": cluster}
        result, film = run_scenarios(arms, replicates, seed, 0, study | {"measures": measures})
        figures, measured = metrics.of_single_runs(result, measures)
    own, scores = result[log_options.learner], result.to_dict()["arms"]
    data = own.to_dict() | {"comparison": scores, "log": dataclasses.asdict(log.summary)}
    table = str(result)
    unsaid = "\n".join(line for line in str(own).splitlines() if line not in table.splitlines())
    timetable = getattr(times, "timetable", None)
    verdict, short = baseline_verdict(scores), _budget_shortfall(own, budget)
    parts = log.summary, timetable or "", unsaid, short, table, verdict, measured
    print_result(data | figures, "\n\n".join(str(part) for part in parts if part != ""), json)
    stem = out / f"{Path(file).stem}-replay"
    write_files(result, stem, log.summary, [short], plot=plot, report=report, save=save, csv=csv)
    if isinstance(own, sim.FleetRun):
        write_files(own, stem.with_name(f"{stem.name}-streams"), csv=csv)
    write_calendar(timetable, stem, plot=plot, report=report, save=save, csv=csv)
    if animate:
        write_files(film()[log_options.learner], stem, animate=True)


def _budget_shortfall(result: object, budget: int | None) -> str:
    """Name the streams that got no look, and the time that was left when the labels ran out."""
    if not isinstance(result, sim.Run):
        return ""
    runs, said = result.parts, []
    if len(runs) > 1 and (unseen := sum(not run.query_count for run in runs)):
        said.append(
            f"The budget left {unseen:,} of the {len(runs):,} streams without a single look."
        )
    if budget and budget in (result.query_count, *(run.query_count for run in runs)):
        last = max(run.recording.queries["time"].max(initial=0) for run in runs)
        when, span = (format_duration(time, result.unit) for time in (last, result.horizon))
        said.append(f"The budget ran out after {when} of {span}, and the rest has no looks.")
    return " ".join(said)
