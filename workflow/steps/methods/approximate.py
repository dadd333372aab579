"""Stan's normal approximations, judged by the Pareto k of their importance ratios. Yao et al. (2018)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workflow.derive import MODEL
from workflow.engines import Approximation, Inits, Samples, Values
from workflow.engines.interface import ADVI_ALGORITHMS, DEFAULT_INIT_RADIUS
from workflow.errors import EngineError, WorkflowError
from workflow.stats.resampling import effective_size, smoothed_weights, systematic
from workflow.steps.methods.fitted import Fitted, Size, parameters_at, random_numbers
from workflow.steps.methods.mode import find_mode
from workflow.steps.quantities.run import Run


@dataclass(frozen=True)
class Approximate(Size):
    """With `resample`, the draws are resampled by their importance weights, toward the posterior."""

    inits: Inits = DEFAULT_INIT_RADIUS
    resample: bool = False


@dataclass(frozen=True)
class Pathfinder(Approximate):
    # Paths may end in minor modes, whose draws only the weights can remove.
    resample: bool = True


@dataclass(frozen=True)
class Advi(Approximate):
    algorithm: Any = "meanfield"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.algorithm not in ADVI_ALGORITHMS:
            raise WorkflowError(f"algorithm is {self.algorithm!r}; choose {' or '.join(ADVI_ALGORITHMS)}.")


def run_pathfinder(run: Run, settings: Pathfinder, progress: bool) -> Fitted:
    """Each chain is one path."""
    return _weighed(run, settings, Approximation("pathfinder", _starts(run, settings), settings.draws))


def run_laplace(run: Run, settings: Approximate, progress: bool) -> Fitted:
    mode = find_mode(run, settings.inits, settings.chains, jacobian=True)
    centre = {
        each.name: mode.values[each.name] for each in run.model.program.parameters if each.name in mode.values
    }
    return _weighed(run, settings, Approximation("laplace", [centre], settings.chains * settings.draws))


def run_advi(run: Run, settings: Advi, progress: bool) -> Fitted:
    first = _starts(run, settings)[:1]
    return _weighed(run, settings, Approximation(settings.algorithm, first, settings.chains * settings.draws))


def _starts(run: Run, settings: Approximate) -> list[Mapping[str, Any]]:
    points = run.model.build().density(run.inputs(MODEL)).starts(settings.inits, settings.chains)
    values = parameters_at(run, points).values
    return [{name: each[chain] for name, each in values.items()} for chain in range(settings.chains)]


def _weighed(run: Run, settings: Approximate, approximation: Approximation) -> Fitted:
    samples = run.model.build().approximate(run.inputs(MODEL), approximation)
    log_ratios = samples.stats["log_ratio"].ravel()
    if np.isnan(log_ratios).any() or not np.isfinite(log_ratios).any():
        raise EngineError(
            f"The {approximation.algorithm} approximation has no draws where the posterior has density. "
            'The posterior may be flat in some direction; use firmer priors, or method="nuts".'
        )
    weights, pareto_k = smoothed_weights(log_ratios)
    rows, stats = np.arange(len(weights)), samples.stats
    if settings.resample:
        # Copies stay side by side, so that the ESS of a summary counts them as such.
        rows, stats = systematic(weights, random_numbers(run)), {"lp": stats["lp"]}

    def by_chain(values: Values) -> Values:
        places = rows.reshape(settings.chains, settings.draws)
        return {name: each.reshape(-1, *each.shape[2:])[places] for name, each in values.items()}

    attrs = {"pareto_k": pareto_k, "importance_ess": effective_size(weights)}
    return Fitted(Samples(by_chain(samples.values), by_chain(stats)), settings, attrs)
