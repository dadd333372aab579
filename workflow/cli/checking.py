"""Commands that check a saved fit."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import workflow as wf
from workflow.cli.options import Csv, Json, Names, Outcome, Output, SavedFit, Seed, named_paths
from workflow.cli.output import (
    example,
    print_json,
    print_result,
    print_table,
    require,
    tell,
    warnings_in_result,
)

app = typer.Typer()
Statistic = Literal["mean", "median", "std", "var", "min", "max", "sum"]


@app.command(epilog=example("summary model.nc --name mu"))
def summary(fit: SavedFit, name: Names = None, csv: Csv = False, as_json: Json = False) -> None:
    """Print means, quantiles, ESS and R-hat."""
    print_table(wf.summary(wf.load(fit), names=name), csv, as_json)


@app.command(epilog=example("diagnose model.nc"))
def diagnose(fit: SavedFit, name: Names = None, as_json: Json = False) -> None:
    """Check that the draws can be trusted."""
    diagnosis = wf.diagnose(wf.load(fit), names=name)
    print_result(diagnosis, as_json, "ok", "problems", "notes", "next_step", "divergences", "e_bfmi", "table")
    require(diagnosis.ok)


@app.command(epilog=example("agreement nuts=a.nc smc=b.nc"))
def agreement(
    fits: Annotated[list[str], Argument(metavar="[NAME=]FIT...", help="Files that sample wrote.")],
    name: Names = None,
    as_json: Json = False,
) -> None:
    """Check that fits agree within Monte Carlo error."""
    result = wf.agreement({label: wf.load(path) for label, path in named_paths(fits).items()}, names=name)
    print_result(result, as_json, "ok", "disagreeing", "undecided", "left_out", "limit", "table")
    require(result.ok)


@app.command(epilog=example("ppc model.nc --diff ecdf"))
def ppc(
    fit: Annotated[Path, Argument(help="A file that sample or prior wrote.")],
    output: Output = None,
    outcome: Outcome = None,
    diff: Annotated[Literal["ecdf", "iecdf"] | None, Option(help="Subtract the predictive median.")] = None,
    log_x: Annotated[bool, Option("--log-x", help="Put the values on a log axis.")] = False,
) -> None:
    """Plot the predictive ECDF and the data's, into FIT.html."""
    axis = "log" if log_x else "linear"
    tree = wf.load(fit)
    figure = wf.plot.predictive_ecdf(tree, outcome=outcome, diff=diff, x_axis_type=axis)
    tell(f"Wrote {wf.plot.save(figure, output or fit.with_suffix('.html'))}")


@app.command(epilog=example("pvalue model.nc --statistic max"))
def pvalue(
    fit: SavedFit,
    statistic: Annotated[list[Statistic] | None, Option(help="Repeatable. [mean, std, min, max]")] = None,
    outcome: Outcome = None,
    as_json: Json = False,
) -> None:
    """Print predictive p-values of statistics of the data, counting ties as half."""
    import numpy as np

    tree = wf.load(fit)
    values = {
        each: wf.predictive_pvalue(tree, getattr(np, each), outcome=outcome, mid=True)
        for each in statistic or ["mean", "std", "min", "max"]
    }
    if as_json:
        print_json(values)
    else:
        print("\n".join(f"{each:<8}{value:.3f}" for each, value in values.items()))


@app.command(epilog=example("loo-pit model.nc"))
def loo_pit(fit: SavedFit, outcome: Outcome = None, seed: Seed = 0, as_json: Json = False) -> None:
    """Check the leave-one-out predictions for calibration."""
    with warnings_in_result():
        result = wf.loo_pit(wf.load(fit), outcome=outcome, seed=seed)
    print_result(result, as_json, "outcome", "warning", "table")


@app.command(epilog=example("sensitivity model.nc --statement sigma"))
def sensitivity(
    fit: SavedFit,
    name: Names = None,
    statement: Annotated[
        list[str] | None, Option(metavar="LINE|PARAMETER", help="A prior to scale. Repeatable.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure how much the posterior depends on the prior."""
    chosen = [int(each) if each.isdecimal() else each for each in statement] if statement else None
    with warnings_in_result():
        result = wf.prior_sensitivity(wf.load(fit), statements=chosen, names=name)
    print_result(result, as_json, "ok", "sensitive", "scaled", "left_out", "threshold", "table")
    require(result.ok)
