"""Commands that write the report."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import workflow as wf
from workflow.cli.options import (
    Columns,
    Data,
    Engine,
    Includes,
    Json,
    Method,
    Observed,
    Seed,
    Values,
    Verify,
    named_paths,
    read_data,
    read_model,
)
from workflow.cli.output import example, print_result, require, tell

app = typer.Typer()
Page = Annotated[Path, Option("--output", "-o", dir_okay=False, help="The file to write.")]
Title = Annotated[str | None, Option(help="The report's heading.")]
Prior = Annotated[bool, Option(help="Simulate from each prior.")]


@app.command(epilog=example("run a.stan b.stan --data d.csv --set K=2 --seed 1"))
def run(
    programs: Annotated[list[str], Argument(metavar="[NAME=]PROGRAM...", help="Stan programs.")],
    data: Data = None,
    values: Values = None,
    column: Columns = None,
    output: Page = Path("report.html"),
    save: Annotated[Path | None, Option(file_okay=False, help="A folder to keep each NAME.nc in.")] = None,
    title: Title = None,
    prior: Prior = True,
    method: Annotated[Method, Option(help="How to sample.")] = "nuts",
    chains: Annotated[int, Option(min=1, help="Markov chains, or independent runs.")] = 4,
    warmup: Annotated[int | None, Option(help="Warm-up iterations of each chain. [NUTS: as needed]")] = None,
    draws: Annotated[int, Option(min=1, help="Draws kept from each chain.")] = 1000,
    adapt_delta: Annotated[float | None, Option(help="Target acceptance rate. [0.8]")] = None,
    seed: Seed = None,
    engine: Engine = "auto",
    verify: Verify = True,
    observed: Observed = None,
    include_path: Includes = None,
    as_json: Json = False,
) -> None:
    """Fit, check and compare programs, into report.html."""
    # Every program and its data are read first, so that a mistake costs no sampling.
    models = {
        name: read_model(Path(path), engine, observed, include_path)
        for name, path in named_paths(programs).items()
    }
    inputs = {}
    for name, model in models.items():
        try:
            inputs[name] = read_data(
                model, data, _meant(values, model, models), _meant(column, model, models)
            )
        except wf.WorkflowError as error:
            raise type(error)(f"{name}: {error}") from None

    fits: dict[str, Any] = {}
    for name, model in models.items():
        tell(f"Sampling {name} on the {model.engine.name} engine")
        try:
            fits[name] = wf.sample(
                model,
                inputs[name],
                method=method,
                chains=chains,
                warmup=warmup,
                draws=draws,
                adapt_delta=adapt_delta,
                seed=seed,
                verify=verify,
            )
        except wf.EngineError as error:
            tell(f"Error: {name}: {error}")
            fits[name] = wf.EngineError(model.source.shorten_places(str(error)))
            continue
        if save:
            tell(f"Wrote {wf.save(fits[name], save / (name.replace('/', '-') + '.nc'))}")
    if all(isinstance(each, wf.EngineError) for each in fits.values()):
        raise wf.EngineError("no program could be fitted, so there is nothing to report; see above")
    _write(fits, output, title, prior, as_json)


@app.command(epilog=example("report one=a.nc two=b.nc --output report.html"))
def report(
    fits: Annotated[list[str], Argument(metavar="[NAME=]FIT...", help="Files that sample wrote.")],
    output: Page = Path("report.html"),
    title: Title = None,
    prior: Prior = True,
    as_json: Json = False,
) -> None:
    """Check and compare saved fits, into report.html."""
    _write({name: wf.load(path) for name, path in named_paths(fits).items()}, output, title, prior, as_json)


def _meant(pairs: list[str] | None, model: wf.Model, models: Mapping[str, wf.Model]) -> list[str]:
    """Leave out a NAME=VALUE that only other programs declare. One that none declares stays, as a mistake."""
    declared = {each.name for other in models.values() for each in other.program.data}
    foreign = declared - {each.name for each in model.program.data}
    return [pair for pair in pairs or [] if pair.partition("=")[0].strip() not in foreign]


def _write(fits: dict[str, Any], output: Path, title: str | None, prior: bool, as_json: bool) -> None:
    tell("Checking the fits")
    result = wf.report(fits, output, title=title, prior=prior)
    print_result(result, as_json, "ok", "verdicts")
    tell(f"Wrote {result.path}")
    require(result.ok)
