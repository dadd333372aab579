"""The options that several commands share, and reading their values."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import workflow as wf

if TYPE_CHECKING:
    from concurrent.futures import Executor

Program = Annotated[Path, Argument(help="A Stan program.")]
SavedFit = Annotated[Path, Argument(help="A file that sample wrote.")]
Engine = Annotated[Literal["auto", "cmdstan", "embedded"], Option(help="auto is CmdStan where installed.")]
Observed = Annotated[
    list[str] | None, Option(metavar="NAME", help="A data variable that is an outcome. Repeatable.")
]
Includes = Annotated[list[Path] | None, Option(help="A folder to search for #include files. Repeatable.")]
Data = Annotated[Path | None, Option("--data", "-d", help="A CSV, TSV, xlsx, Parquet or Stan JSON file.")]
Values = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Data such as K=2 or a=[1,2]. Repeatable.")
]
Columns = Annotated[
    list[str] | None,
    Option(metavar="NAME=HEADER", help="The column that fills a variable. Repeat a name for a matrix."),
]
Seed = Annotated[int | None, Option(help="Makes the run repeatable.")]
Output = Annotated[Path | None, Option("--output", "-o", dir_okay=False, help="The file to write.")]
Names = Annotated[list[str] | None, Option(metavar="VARIABLE", help="Only this variable. Repeatable.")]
Outcomes = Annotated[list[str] | None, Option(metavar="NAME", help="Score only this outcome. Repeatable.")]
Scale = Annotated[Literal["log", "deviance"], Option(help="deviance is -2 times log.")]
Csv = Annotated[bool, Option("--csv", help="Print the table unrounded, as CSV.")]
Method = Literal["nuts", "smc", "metropolis", "pathfinder", "laplace", "advi"]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Outcome = Annotated[str | None, Option(metavar="NAME", help="Which outcome, if there are several.")]
Inits = Annotated[str | None, Option(metavar="RADIUS|FILE", help="A radius, a JSON file, or a saved fit.")]
Verify = Annotated[bool, Option(help="Check the embedded engine against the reference evaluator.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run the fits on this Dask cluster.")]


def read_model(
    program: Path, engine: str, observed: list[str] | None, includes: list[Path] | None
) -> wf.Model:
    return wf.compile_model(program, engine=engine, observed=observed, include_paths=includes or ())


def read_data(
    model: wf.Model,
    source: Path | None,
    values: list[str] | None,
    columns: list[str] | None,
    optional: Collection[str] = (),
) -> dict[str, Any]:
    headers: dict[str, list[str]] = {}
    for name, header in _pairs("--column", columns, 'y="Length (um)"'):
        headers.setdefault(name, []).append(header)
    chosen = {name: several if len(several) > 1 else several[0] for name, several in headers.items()}
    return model.bind(source, columns=chosen, values=parse_values(values), optional=optional)


def _pairs(option: str, texts: list[str] | None, example: str) -> Iterator[tuple[str, str]]:
    for text in texts or []:
        name, _, value = text.partition("=")
        if not (name.strip() and value):
            raise wf.WorkflowError(f"{option} {text}: give a name and a value, as in {option} {example}")
        yield name.strip(), value


def parse_values(texts: list[str] | None) -> dict[str, Any]:
    # Python's syntax for numbers and lists includes JSON's, and also takes .5 and 1.
    from ast import literal_eval

    values = {}
    for name, text in _pairs("--set", texts, "K=2"):
        try:
            values[name] = literal_eval(text.strip())
        except ValueError, SyntaxError, TypeError:
            raise wf.WorkflowError(
                f"--set {name}={text}: the value must be a number, or a list such as [1,2]"
            ) from None
    return values


def parse_inits(text: str | None) -> Any:
    if text is None:
        return None
    if text.endswith(".nc"):
        return wf.load(text)
    try:
        return float(text)
    except ValueError:
        pass
    from workflow.data.sources import read_json

    try:
        return read_json(Path(text))
    except wf.DataError as error:
        advice = "give a radius, a JSON file of values, or a saved fit"
        raise wf.WorkflowError(f"--inits {text}: {advice}. {error}") from None


def named_paths(texts: list[str]) -> dict[str, str]:
    """Fits by the names given; or else by their stems, or by their paths where stems repeat."""
    stems = [Path(text).stem for text in texts]
    paths: dict[str, str] = {}
    for text, stem in zip(texts, stems, strict=True):
        if "=" in text and not Path(text).exists():
            name, path = text.split("=", 1)
        else:
            name, path = stem if stems.count(stem) == 1 else text, text
        if name in paths:
            raise wf.WorkflowError(f"two fits are named {name}; name each, as in one=a.nc two=b.nc")
        paths[name] = path
    return paths


def workers(scheduler: str | None) -> AbstractContextManager[Executor | None]:
    if scheduler is None:
        return nullcontext()
    from workflow.steps.parallel import dask_executor

    return dask_executor(scheduler)
