"""One trial: fit a simulated data set, and rank the true values among the draws."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workflow.derive import LOG_LIK, OWN
from workflow.engines import Nuts, Samples, UnsupportedError, Values
from workflow.engines.trees import declared_names
from workflow.errors import EngineError, WorkflowError
from workflow.stats import convergence
from workflow.stats.arrays import Floats
from workflow.stats.ecdf import evenly_spaced
from workflow.stats.uniformity import random_rank, tied
from workflow.steps.methods.rewritten import sample_posterior
from workflow.steps.parallel import PortableModel, task_seed
from workflow.steps.quantities.record import Recorder
from workflow.steps.quantities.run import Draws, Run
from workflow.steps.sbc.simulation import Case
from workflow.steps.trees import element_name, joined_labels

KEPT_DRAWS = 99
# With an ESS of only 99, neighbours among the kept draws would be correlated by about 0.14; with this, 0.02.
ENOUGH_ESS = 2 * KEPT_DRAWS
# No Stan variable has a space in its name.
LOG_LIKELIHOOD = "log likelihood"
TIE_STREAM = 0

# From values by (scalar, row) to a number for each scalar.
Statistic = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Plan:
    """What all trials share."""

    model: PortableModel
    nuts: Nuts
    max_thin: int
    names: tuple[str, ...]
    verify: bool


@dataclass(frozen=True)
class Task:
    plan: Plan
    number: int
    seed: int
    case: Case


@dataclass(frozen=True)
class Trial:
    """Plain values, as JSON holds them. `quantities` are columns, with a row for each ranked scalar.

    A trial with an `error` has only its true values.
    """

    number: int
    digest: str
    error: str | None
    diagnostics: dict[str, float]
    quantities: dict[str, list[Any]]


def get_ready(model: PortableModel) -> None:
    """Do what only a worker's first trial would, apart from compiling."""
    import arviz_stats.base  # noqa: F401

    model.model()


def run_trial(task: Task) -> Trial:
    # The trials numbered 1, 2, 4, 8 and so on are verified.
    verify = task.plan.verify and task.number.bit_count() == 1
    run, error = Run(task.plan.model.model(), task.case.data, task.seed, verify=verify), task.case.error
    if not error:
        try:
            samples, diagnostics = _fit(run, task.plan)
            return Trial(task.number, task.case.digest(), None, diagnostics, _ranked(run, task, samples))
        except UnsupportedError:
            raise
        except EngineError as failure:
            error = str(failure)
    truth = {name: value[np.newaxis] for name, value in task.case.truth.items()}
    return Trial(task.number, task.case.digest(), error, {}, _columns(run, truth, {"truth": _first}))


def _fit(run: Run, plan: Plan) -> tuple[Samples, dict[str, float]]:
    """Thinned further and further, until the draws are worth enough independent ones."""
    nuts = plan.nuts
    while True:
        samples = sample_posterior(run, nuts, rewrite=True, progress=False).samples
        if not samples.stats:
            raise WorkflowError("On this data no parameter can vary, so there is no posterior to calibrate.")
        diagnostics = _diagnostics(run, samples, nuts)
        if diagnostics["ess"] >= ENOUGH_ESS or nuts.thin == plan.max_thin:
            return samples, diagnostics
        factor = math.ceil(1.5 * ENOUGH_ESS / max(diagnostics["ess"], 1))
        nuts = replace(nuts, thin=min(nuts.thin * factor, plan.max_thin))


def _diagnostics(run: Run, samples: Samples, nuts: Nuts) -> dict[str, float]:
    # lp stands in for the log likelihood, which is computed on the kept draws only.
    watched = [*Draws.of(run.model, samples.values, 0).values.values(), samples.stats["lp"]]
    cells = np.concatenate([each.real.reshape(nuts.chains, nuts.draws, -1) for each in watched], axis=2)
    cells = np.moveaxis(cells, 2, 0)
    # Where nothing moved, every ESS is NaN.
    ess = np.nan_to_num(np.fmin.reduce([*convergence.bulk_ess(cells), *convergence.tail_ess(cells)]))
    return {
        "r_hat": float(np.fmax.reduce(convergence.r_hat(cells))),
        "ess": float(ess),
        "thin": int(nuts.thin),
        "divergences": int(samples.stats["diverging"].sum()),
        "treedepth_hits": int((samples.stats["tree_depth"] >= nuts.max_treedepth).sum()),
        "e_bfmi": float(convergence.e_bfmi(samples.stats["energy"]).min()),
    }


def _ranked(run: Run, task: Task, samples: Samples) -> dict[str, list[Any]]:
    posterior = {name: np.concatenate(chains) for name, chains in samples.values.items()}
    names = task.plan.names
    kept = evenly_spaced(samples.stats["lp"].size, KEPT_DRAWS)
    # Here each array holds the truth, and then the kept draws.
    both = {
        name: _after_truth(name, truth, posterior[name][kept])
        for name, truth in task.case.truth.items()
        if name in posterior
    }
    # Where a true parameter is lacking, a draw fills its row; nothing computed from that row is then used.
    sampled = Draws.of(run.model, posterior, 0).values
    parameters = {
        name: both.get(name, np.concatenate([each[:1], each[kept]])) for name, each in sampled.items()
    }
    for name, computed in _computed(run, Draws(parameters, KEPT_DRAWS + 1), names, both).items():
        both.setdefault(name, _after_truth(name, task.case.truth.get(name, computed[0]), computed[1:]))
    both = {held: both[held] for name in names for held in both if held.partition(".")[0] == name}

    random = np.random.default_rng(task_seed(task.seed, TIE_STREAM))
    ranks: dict[str, Statistic] = {
        "truth": _first,
        "rank": lambda block: random_rank(_first(block), block[:, 1:], random),
        "constant": lambda block: tied(block, block[:, :1]).all(axis=1).astype(float),
    }
    moments: dict[str, Statistic] = {
        "mean": lambda block: block.mean(axis=1),
        "sd": lambda block: block.std(axis=1, ddof=1),
    }
    all_draws = {name: posterior.get(name, each[1:]) for name, each in both.items()}
    return _columns(run, both, ranks) | _columns(run, all_draws, moments)


def _after_truth(name: str, truth: Floats, draws: Floats) -> Floats:
    if truth.shape != draws.shape[1:]:
        raise WorkflowError(
            f"The simulator gives {name} the shape {truth.shape}; give the model's, {draws.shape[1:]}."
        )
    return np.concatenate([truth[np.newaxis], draws])


def _computed(run: Run, parameters: Draws, names: tuple[str, ...], known: Values) -> Values:
    """The log likelihood, and the transformed parameters and generated quantities that are asked for."""
    program, values = run.model.program, {}
    if LOG_LIKELIHOOD in names:
        values = run.generate(parameters, LOG_LIK).values
        terms = (values.get(each.log_lik.variable) for each in run.model.derivation.outcomes.values())
        if totals := [each.reshape(len(each), -1).sum(axis=1) for each in terms if each is not None]:
            values[LOG_LIKELIHOOD] = np.sum(totals, axis=0)
    if declared_names(program.generated_quantities) & set(names):
        values |= run.generate(parameters, OWN).values
    elif not values and declared_names(program.transformed_parameters) & set(names) - known.keys():
        values = run.generate(parameters).values
    return {name: each for name, each in values.items() if name.partition(".")[0] in names}


def _columns(run: Run, values: Values, statistics: dict[str, Statistic]) -> dict[str, list[Any]]:
    """On plain arrays: labelled ones would take longer to make than a small model takes to fit."""
    recorder = Recorder(run, chains=1)
    columns: dict[str, list[Any]] = {column: [] for column in ("name", *statistics)}
    for name, rows in values.items():
        if not rows.size:
            continue
        cells = joined_labels(recorder.axes(name, rows.shape[1:]).values())
        parts = {".real": rows.real, ".imag": rows.imag} if np.iscomplexobj(rows) else {"": rows}
        for ending, part in parts.items():
            columns["name"] += [element_name(name, cell) + ending for cell in cells]
            block = part.reshape(len(part), -1).T.astype(float)
            with np.errstate(invalid="ignore", over="ignore"):
                for column, statistic in statistics.items():
                    columns[column] += statistic(block).tolist()
    return columns


def _first(block: Floats) -> Floats:
    return block[:, 0]
