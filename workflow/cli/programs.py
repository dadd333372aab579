"""Commands about the engines, and about a program without its data."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import workflow as wf
from workflow.cli.options import (
    Engine,
    Includes,
    Json,
    Observed,
    Program,
    read_model,
)
from workflow.cli.output import Status, example, print_json, print_result, require, tell
from workflow.files import replacing

app = typer.Typer()


@app.command(epilog=example("install"))
def install(force: Annotated[bool, Option("--force", help="Fetch it again.")] = False) -> None:
    """Fetch CmdStan and a C++ compiler into the user's cache."""
    wf.install_cmdstan(force=force, announce=tell)
    print(wf.doctor())


@app.command(epilog=example("doctor"))
def doctor(as_json: Json = False) -> None:
    """Say which engines are ready, and what would fix the rest."""
    health = wf.doctor()
    print_result(health, as_json, "ok")
    require(health.ok)


@app.command(epilog=example("clean"))
def clean(
    cmdstan: Annotated[
        bool, Option("--cmdstan", help="Also remove the CmdStan that `install` fetched.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Remove compiled programs from the cache, except those in use."""
    print_result(wf.clean(cmdstan=cmdstan), as_json, "freed_bytes", "programs", "in_use", "cmdstan")


@app.command("compile", epilog=example("compile model.stan"))
def compile_program(
    program: Program,
    engine: Engine = "auto",
    observed: Observed = None,
    include_path: Includes = None,
    depfile: Annotated[
        Path | None, Option(metavar="TARGET.d", help="Write a make rule: TARGET needs the source files.")
    ] = None,
) -> None:
    """Build a program, and say what is derived from it."""
    model = read_model(program, engine, observed, include_path)
    tell(f"Building {model.name} for the {model.engine.name} engine")
    model.build()
    print(wf.explain(model))
    if depfile:
        _write_depfile(depfile, [str(file) for file in model.files])


@app.command(epilog=example("check a.stan b.stan"))
def check(
    programs: Annotated[list[Path], Argument(help="Stan programs.")],
    as_json: Annotated[bool, Option("--json", help="Print a JSON list, one object for each file.")] = False,
    observed: Observed = None,
    include_path: Includes = None,
) -> None:
    """Say what can be derived from programs, without building."""
    reports = []
    for program in programs:
        try:
            explanation = wf.explain(read_model(program, "embedded", observed, include_path))
        except wf.WorkflowError as error:
            reports.append({"file": str(program), "ok": False, "error": str(error)})
            tell(f"Error: {error}")
        else:
            reports.append({**explanation.to_dict(), "file": str(program), "ok": explanation.ok})
            if not as_json:
                print(explanation, end="\n\n" if len(programs) > 1 else "\n")
    if as_json:
        print_json(reports)
    if any("error" in report for report in reports):
        raise typer.Exit(Status.USER_MISTAKE)
    require(all(report["ok"] for report in reports))


@app.command(epilog=example("code model.stan prior"))
def code(
    program: Program,
    kind: Annotated[Literal["posterior", "prior"], Argument(help="Which program to print.")] = "posterior",
    observed: Observed = None,
    include_path: Includes = None,
) -> None:
    """Print the program with its derived blocks, as plain Stan."""
    print(wf.stan_code(read_model(program, "embedded", observed, include_path), kind).rstrip("\n"))


def _write_depfile(path: Path, sources: list[str]) -> None:
    target, *escaped = (
        name.replace("$", "$$").replace(" ", r"\ ").replace("#", r"\#").replace(":", r"\:")
        for name in [str(path.with_suffix("")), *sources]
    )
    # The empty rules let make carry on after a source file is removed.
    rules = [f"{target}: {' '.join(escaped)}", *(f"{source}:" for source in escaped)]
    with replacing(path) as scratch:
        scratch.write_text("\n".join(rules) + "\n", encoding="utf-8")
