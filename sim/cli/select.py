"""``sim select``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import sim
from sim.cli import options
from sim.cli.output import print_result, write_files
from sim.cli.select_distributions import parse_candidate, parse_family
from sim.cli.select_inputs import Format, read_hypotheses, read_samples
from sim.results import frames


def select(
    samples: Annotated[Path, Argument(help="A table or a .npy file of independent samples.")],
    column: Annotated[str | None, Option(help="The samples' column, if there are several.")] = None,
    counts: Annotated[str | None, Option(help="A column of how often each was seen.")] = None,
    header: Annotated[bool | None, Option(help="Whether the samples have a header.")] = None,
    skip_missing: Annotated[
        bool, Option("--skip-missing", help="Leave out empty samples.")
    ] = False,
    missing: Annotated[list[str] | None, Option(help="A code for no value. Repeatable.")] = None,
    decimal: Annotated[str | None, Option(help="The decimal mark, if it is ambiguous.")] = None,
    encoding: Annotated[str | None, Option(help="The encoding, if it is ambiguous.")] = None,
    family: Annotated[
        list[str] | None,
        Option(help="A SciPy family to search, such as gamma or 'gamma(loc=0)'. Repeatable."),
    ] = None,
    candidate: Annotated[
        list[str] | None, Option(help="A SciPy distribution, such as 'norm(0, 2)'. Repeatable.")
    ] = None,
    hypotheses: Annotated[
        Path | None, Option(help="A table or a .npy file with a row of probabilities for each.")
    ] = None,
    hypotheses_header: Annotated[
        bool | None, Option(help="Whether their first row gives each column's value.")
    ] = None,
    method: Annotated[str, Option(help=", ".join(sim.selection.METHODS))] = "auto",
    epsilon: Annotated[float | None, Option(help="The additive error to aim for.")] = None,
    delta: Annotated[float, Option(help="The chance that the guarantee may fail.")] = 0.05,
    budget: Annotated[float | None, Option(help="For auto: the most operations to spend.")] = None,
    constants: Annotated[str, Option(help="For abs3 and abs4: practical or paper.")] = "practical",
    seed: Annotated[int, Option(help="Splits the samples, and seeds random methods.")] = 0,
    out: options.Out = options.PLOTS,
    plot: options.Plot = True,
    report: options.Report = False,
    json: options.Json = False,
) -> None:
    """Choose a distribution for samples, and say what the choice is worth.

    Give one of --family, --candidate and --hypotheses. With none, whole numbers are fitted by
    poisson, nbinom, geom and binom, and others by norm, expon, gamma, lognorm and weibull_min.
    """
    if sum(map(bool, (family, candidate, hypotheses))) > 1:
        raise sim.InputError("Give only one of --family, --candidate and --hypotheses.")
    form = Format(header, missing or [], decimal, encoding)
    table = read_hypotheses(hypotheses, hypotheses_header, form) if hypotheses else None
    known = (table and table.values) or []
    asked = family or candidate or ()
    values, times = read_samples(samples, column, counts, form, known, skip_missing, asked, json)
    library: Any
    names, value_names = candidate, None
    if table:
        library, names, value_names = table
        values = table.columns_of(values)
    elif candidate:
        library = [parse_candidate(text) for text in candidate]
    else:
        families = [parse_family(text) for text in family or ()] or None
        library = sim.selection.grid(values, families, counts=times, seed=seed)
        values, times = library.held_out, None
    chosen = sim.selection.select(
        library,
        values,
        method,
        counts=times,
        epsilon=epsilon,
        delta=delta,
        budget=budget,
        constants=constants,
        seed=seed,
    )
    name = names[chosen.index] if names else f"hypothesis {chosen.index}"
    data = chosen.to_dict()
    if isinstance(library, sim.selection.Grid):
        name = library.name(chosen.index)
        data["family"], data["parameters"] = library.describe(chosen.index)
    print_result({"name": name, **data}, f"{name}\n{chosen}", json)

    def draw(figure: Any) -> None:
        ax = figure.add_subplot()
        sim.viz.selection(chosen, values, counts=times, name=name, value_names=value_names, ax=ax)

    if plot or report:
        lines = (line.split("  ", 1) for line in str(chosen).splitlines())
        facts = frames.records([{"": topic, "result": text.strip()} for topic, text in lines])
        found = sim.Findings(f"Selected for {samples.name}: {name}", facts, draw)
        write_files(found, out / f"{samples.stem}-selection", plot=plot, report=report)
