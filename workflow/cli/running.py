"""Commands that run a program on data."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

import workflow as wf
from workflow.cli.options import (
    Columns,
    Data,
    Engine,
    Includes,
    Inits,
    Json,
    Method,
    Names,
    Observed,
    Output,
    Program,
    SavedFit,
    Scheduler,
    Seed,
    Values,
    Verify,
    parse_inits,
    read_data,
    read_model,
    workers,
)
from workflow.cli.output import example, print_result, require, tell, warnings_in_result

app = typer.Typer()


@app.command(epilog=example("prior model.stan --set N=100"))
def prior(
    program: Program,
    data: Data = None,
    values: Values = None,
    column: Columns = None,
    output: Output = None,
    draws: Annotated[int, Option(help="Data sets to simulate.")] = 1000,
    seed: Seed = None,
    engine: Engine = "auto",
    verify: Verify = True,
    observed: Observed = None,
    include_path: Includes = None,
) -> None:
    """Simulate from the prior, into PROGRAM-prior.nc."""
    model = read_model(program, engine, observed, include_path)
    inputs = _simulation_data(model, data, values, column)
    tell(f"Simulating {model.name} on the {model.engine.name} engine")
    tree = wf.prior_predictive(model, inputs, draws=draws, seed=seed, verify=verify)
    tell(f"Wrote {wf.save(tree, output or f'{model.name}-prior.nc')}")


def _simulation_data(
    model: wf.Model, data: Path | None, values: list[str] | None, columns: list[str] | None
) -> Any:
    """A simulation needs no outcome."""
    return read_data(model, data, values, columns, optional=model.derivation.optional_outcomes)


@app.command(epilog=example("sample model.stan --data d.csv --seed 1"))
def sample(
    program: Program,
    data: Data = None,
    values: Values = None,
    column: Columns = None,
    output: Output = None,
    method: Annotated[Method, Option(help="How to sample.")] = "nuts",
    chains: Annotated[int, Option(help="Markov chains, or independent runs.")] = 4,
    warmup: Annotated[int | None, Option(help="Warm-up iterations of each chain. [NUTS: as needed]")] = None,
    draws: Annotated[int, Option(help="Draws kept from each chain.")] = 1000,
    thin: Annotated[int | None, Option(help="Iterations for each draw kept.")] = None,
    seed: Seed = None,
    adapt_delta: Annotated[float | None, Option(help="Target acceptance rate. [0.8]")] = None,
    max_treedepth: Annotated[int | None, Option(help="Limit on the doublings of a trajectory. [10]")] = None,
    metric: Annotated[
        Literal["auto", "diag_e", "dense_e", "unit_e"] | None, Option(help="Mass matrix.")
    ] = None,
    step_size: Annotated[float | None, Option(help="Initial step size.")] = None,
    inits: Inits = None,
    parallel_chains: Annotated[int | None, Option(help="Chains to run at once.")] = None,
    rewrite: Annotated[bool | None, Option(help="Use exact rewrites of the model block. [NUTS: on]")] = None,
    resample: Annotated[bool | None, Option(help="Resample an approximation by importance weights.")] = None,
    algorithm: Annotated[Literal["meanfield", "fullrank"] | None, Option(help="ADVI's family.")] = None,
    generate: Annotated[bool, Option(help="Compute log_lik, replicates and generated quantities.")] = True,
    engine: Engine = "auto",
    verify: Verify = True,
    observed: Observed = None,
    include_path: Includes = None,
) -> None:
    """Sample the posterior, into PROGRAM.nc."""
    model = read_model(program, engine, observed, include_path)
    inputs, starts = read_data(model, data, values, column), parse_inits(inits)
    tell(f"Sampling {model.name} on the {model.engine.name} engine")
    fit = wf.sample(
        model,
        inputs,
        method=method,
        chains=chains,
        warmup=warmup,
        draws=draws,
        thin=thin,
        seed=seed,
        adapt_delta=adapt_delta,
        max_treedepth=max_treedepth,
        metric=metric,
        step_size=step_size,
        inits=starts,
        parallel_chains=parallel_chains,
        rewrite=rewrite,
        resample=resample,
        algorithm=algorithm,
        generate=generate,
        verify=verify,
    )
    tell(f"Wrote {wf.save(fit, output or f'{model.name}.nc')}")


@app.command(epilog=example("optimize model.stan --data d.csv"))
def optimize(
    program: Program,
    data: Data = None,
    values: Values = None,
    column: Columns = None,
    jacobian: Annotated[bool, Option("--jacobian", help="Find the mode on the unconstrained scale.")] = False,
    inits: Inits = "2",
    starts: Annotated[int, Option(help="Searches, each from its own start.")] = 4,
    seed: Seed = None,
    engine: Engine = "auto",
    verify: Verify = True,
    observed: Observed = None,
    include_path: Includes = None,
    as_json: Json = False,
) -> None:
    """Find the posterior mode."""
    model = read_model(program, engine, observed, include_path)
    inputs = read_data(model, data, values, column)
    with warnings_in_result():
        mode = wf.optimize(
            model,
            inputs,
            jacobian=jacobian,
            inits=parse_inits(inits),
            starts=starts,
            seed=seed,
            verify=verify,
        )
    print_result(mode, as_json, "log_density", "jacobian", "other_modes", "failed_starts", "seed", "table")


@app.command(epilog=example("sbc model.stan --set N=100 --trials 200"))
def sbc(
    program: Program,
    data: Data = None,
    values: Values = None,
    column: Columns = None,
    trials: Annotated[int, Option(help="Simulated data sets to fit.")] = 200,
    simulator: Annotated[Path | None, Option(help="Another Stan program to simulate from.")] = None,
    out: Annotated[Path | None, Option(help="A folder for the trials, from which a run resumes.")] = None,
    name: Names = None,
    adapt_delta: Annotated[float, Option(help="Target acceptance rate.")] = 0.8,
    max_thin: Annotated[int, Option(help="The most that a trial's draws are thinned by.")] = 16,
    scheduler: Scheduler = None,
    seed: Seed = None,
    engine: Engine = "auto",
    verify: Verify = True,
    observed: Observed = None,
    include_path: Includes = None,
    as_json: Json = False,
) -> None:
    """Test the fit by simulation-based calibration."""
    model = read_model(program, engine, observed, include_path)
    other = read_model(simulator, engine, observed, include_path) if simulator else None
    inputs = _simulation_data(model, data, values, column)
    with workers(scheduler) as executor:
        result = wf.sbc(
            model,
            inputs,
            trials=trials,
            seed=seed,
            simulator=other,
            names=name,
            adapt_delta=adapt_delta,
            max_thin=max_thin,
            verify=verify,
            executor=executor,
            out=out,
        )
    print_result(result, as_json, "passed", "seed", "notes", "table")
    require(result.passed)


@app.command(epilog=example("predict model.nc --data new.csv"))
def predict(
    fit: SavedFit,
    data: Annotated[Path, Option("--data", "-d", help="A file of new covariates.")],
    output: Output = None,
    seed: Seed = None,
) -> None:
    """Predict on new data, into FIT-predictions.nc."""
    tree = wf.posterior_predictive(wf.load(fit), data, seed=seed)
    tell(f"Wrote {wf.save(tree, output or fit.with_name(f'{fit.stem}-predictions.nc'))}")
