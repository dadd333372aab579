"""Commands that score and compare saved fits."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

import workflow as wf
from workflow.cli.options import Csv, Json, Outcomes, SavedFit, Scale, Scheduler, named_paths, workers
from workflow.cli.output import example, print_result, print_table, require, warnings_in_result

app = typer.Typer()
CRITERION_FIELDS = ("estimate", "se", "p", "scale", "warning", "notes", "table")


@app.command(epilog=example("waic model.nc --scale deviance"))
def waic(fit: SavedFit, scale: Scale = "log", outcome: Outcomes = None, as_json: Json = False) -> None:
    """Estimate predictive accuracy by WAIC."""
    with warnings_in_result():
        result = wf.waic(wf.load(fit), scale=scale, outcome=outcome)
    print_result(result, as_json, *CRITERION_FIELDS)


@app.command(epilog=example("loo model.nc --refit"))
def loo(
    fit: SavedFit,
    scale: Scale = "log",
    outcome: Outcomes = None,
    refit: Annotated[bool, Option("--refit", help="Mend the points whose Pareto k is high.")] = False,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Estimate predictive accuracy by PSIS-LOO."""
    tree = wf.load(fit)
    with warnings_in_result(), workers(scheduler) as executor:
        result = wf.loo(tree, scale=scale, outcome=outcome, refit=refit, executor=executor)
    print_result(result, as_json, *CRITERION_FIELDS)


@app.command(epilog=example("kfold model.nc --folds 5 --groups school"))
def kfold(
    fit: SavedFit,
    folds: Annotated[int, Option(help="The number of folds.")] = 10,
    groups: Annotated[
        str | None, Option(metavar="NAME", help="Data whose groups are held out whole.")
    ] = None,
    scale: Scale = "log",
    outcome: Outcomes = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Estimate predictive accuracy by k-fold cross-validation."""
    tree = wf.load(fit)
    with warnings_in_result(), workers(scheduler) as executor:
        result = wf.kfold(tree, folds, groups=groups, scale=scale, outcome=outcome, executor=executor)
    print_result(result, as_json, *CRITERION_FIELDS)


@app.command(epilog=example("compare one=a.nc two=b.nc"))
def compare(
    fits: Annotated[list[str], Argument(metavar="[NAME=]FIT...", help="Files that sample wrote.")],
    ic: Annotated[Literal["loo", "waic", "kfold"], Option(help="The criterion.")] = "loo",
    scale: Scale = "log",
    outcome: Outcomes = None,
    csv: Csv = False,
    as_json: Json = False,
) -> None:
    """Rank and weight fits to the same data."""
    trees = {name: wf.load(path) for name, path in named_paths(fits).items()}
    with warnings_in_result():
        table = wf.compare(trees, ic=ic, scale=scale, outcome=outcome)
    print_table(table, csv, as_json)


@app.command(epilog=example("evidence model.nc"))
def evidence(fit: SavedFit, as_json: Json = False) -> None:
    """Estimate the log marginal likelihood."""
    with warnings_in_result():
        result = wf.evidence(wf.load(fit))
    print_result(result, as_json, "log_evidence", "error", "method", "reliable", "problems")
    require(result.reliable)


@app.command(epilog=example("bayes-factor a.nc b.nc"))
def bayes_factor(
    fits: Annotated[list[str], Argument(metavar="[NAME=]FIT [NAME=]FIT", help="Two fits to the same data.")],
    as_json: Json = False,
) -> None:
    """Estimate the Bayes factor of the first fit over the second."""
    if len(fits) != 2:
        raise wf.WorkflowError(f"a Bayes factor compares two fits, but {len(fits)} are given")
    (first, a), (second, b) = named_paths(fits).items()
    with warnings_in_result():
        result = wf.bayes_factor(wf.load(a), wf.load(b), names=(first, second))
    print_result(result, as_json, "names", "log_bayes_factor", "error", "reliable", "problems", "notes")
    require(result.reliable)
