"""The public step: its settings, and the loop over trials."""

import json
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from workflow.engines import Nuts
from workflow.engines.interface import check_whole
from workflow.engines.trees import declared_names
from workflow.errors import WorkflowError
from workflow.language import to_stan
from workflow.steps.model import Model, PathLike, as_model
from workflow.steps.parallel import PortableModel, run_all, task_seed, workers
from workflow.steps.quantities.run import chosen_seed
from workflow.steps.sbc.folder import Folder
from workflow.steps.sbc.result import Sbc
from workflow.steps.sbc.simulation import Simulator, simulate
from workflow.steps.sbc.trial import ENOUGH_ESS, LOG_LIKELIHOOD, Plan, Task, get_ready, run_trial
from workflow.steps.tables import listed


def sbc(
    model: Model,
    data: Any = None,
    *,
    trials: int = 200,
    seed: int | None = None,
    simulator: Model | Simulator | None = None,
    names: str | Sequence[str] | None = None,
    chains: int = 2,
    warmup: int = 500,
    draws: int = 500,
    adapt_delta: float = 0.8,
    max_treedepth: int = 10,
    metric: str = "diag_e",
    max_thin: int = 16,
    verify: bool = True,
    executor: Executor | None = None,
    out: PathLike | None = None,
    progress: bool = True,
) -> Sbc:
    """Test whether NUTS finds this model's posterior, on data simulated from its prior. Talts et al. (2018).

    Args:
        data: Anything that `load_data` takes. An outcome may be left out, if its sizes are given.
        seed: Decides the whole result. Without it, the one in `out` is used, or one is chosen.
        simulator: Simulates in place of `model`. Another model, or a function of a NumPy generator and the
            data that returns one dict of true values and simulated data, under the program's names.
        names: What to rank beside the log likelihood: parameters (by default all), transformed parameters
            or generated quantities.
        max_thin: A fit that mixes slowly is repeated, up to this many times as long.
        verify: Check what the embedded engine computes against the reference evaluator: the
            simulation, and the trials numbered 1, 2, 4, 8 and so on.
        executor: Where the trials run. By default, on all local cores.
        out: A folder that keeps each trial as it ends. The same call then carries on from there.

    Raises:
        DerivationError: if the program does not tell how to simulate a whole data set.
    """
    as_model(model)
    check_whole("trials", trials, 1)
    check_whole("max_thin", max_thin, 1)
    nuts = Nuts(chains, warmup, draws, 1, adapt_delta, max_treedepth, metric, parallel_chains=1)
    if chains * draws < ENOUGH_ESS:
        raise WorkflowError(f"chains times draws is {chains * draws}; give at least {ENOUGH_ESS} in all.")
    asked = _checked_names(model, names)

    folder = None if out is None else Folder(Path(out).expanduser())
    seed = chosen_seed(folder.seed() if folder and seed is None else seed)
    portable = PortableModel.of(model)
    with workers(executor, trials, partial(get_ready, portable)) as pool:
        cases = simulate(model, simulator, data, trials, seed, progress, verify)
        ranked, notes = _rankable(model, asked, set(cases[0].truth))
        plan = Plan(portable, nuts, max_thin, ranked, verify)
        tasks = [Task(plan, at, task_seed(seed, at), case) for at, case in enumerate(cases, start=1)]

        done = folder.resume(_settings(model, plan, seed), tasks) if folder else {}
        waiting = [task for task in tasks if task.number not in done]
        for _, trial in run_all(run_trial, waiting, executor=pool, progress=progress, description="trials"):
            done[trial.number] = trial
            if folder:
                folder.keep(trial)
    return Sbc.of(model.name, seed, [done[task.number] for task in tasks], notes)


def _checked_names(model: Model, names: str | Sequence[str] | None) -> list[str] | None:
    program = model.program
    if not program.parameters:
        raise WorkflowError(f"{model.name} has no parameters, so there is no posterior to calibrate.")
    if names is None:
        return None
    asked = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    known = declared_names(program.parameters + program.transformed_parameters + program.generated_quantities)
    if unknown := [name for name in asked if name not in known]:
        raise WorkflowError(
            f"there is no variable named {listed(unknown)}; choose from {', '.join(sorted(known))}"
        )
    return asked


def _rankable(model: Model, asked: list[str] | None, given: set[str]) -> tuple[tuple[str, ...], list[str]]:
    """The names whose true values are given or follow from the parameters', and notes on the rest."""
    given = {name.partition(".")[0] for name in given}
    parameters = [each.name for each in model.program.parameters]
    if lacking := [name for name in parameters if name not in given]:
        known = [name for name in asked or parameters if name in given]
        if unknown := [name for name in asked or () if name not in given] or (not known and lacking):
            raise WorkflowError(
                f"The simulator gives no true value of {listed(unknown)}. Use the model's own names in it."
            )
        note = f"Not ranked, as the simulator does not give {listed(lacking)}: those, and the log likelihood."
        return tuple(known), [note]
    names = parameters if asked is None else asked
    if refusal := model.derivation.refusal:
        return tuple(names), [f"The log likelihood is not ranked: {refusal}."]
    return (*names, LOG_LIKELIHOOD), []


def _settings(model: Model, plan: Plan, seed: int) -> dict[str, Any]:
    """What decides a trial, apart from its simulated values. Comments and the file's place do not."""
    settings = {
        "seed": seed,
        "program": to_stan(model.program),
        "observed": model.observed,
        "engine": f"{model.engine.name} {model.engine.version()}",
        "names": plan.names,
        "max_thin": plan.max_thin,
        **asdict(plan.nuts),
    }
    plain: dict[str, Any] = json.loads(json.dumps(settings, default=lambda number: number.item()))
    return plain
