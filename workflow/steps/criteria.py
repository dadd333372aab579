"""LOO and WAIC: how well a fit would predict new observations."""

from concurrent.futures import Executor
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from workflow.errors import WorkflowError
from workflow.stats import elpd as pointwise
from workflow.stats.approximate_loo import corrected_loo
from workflow.stats.arrays import Floats
from workflow.steps.blocks import draw_count
from workflow.steps.observations import (
    APPROXIMATE_METHODS,
    OutcomeChoice,
    describe_outcome,
    finite_blocks,
    log_likelihood,
    method_of,
    weighted_draws,
)
from workflow.steps.scores import PSIS, Loo, Scale, Waic, scale_factor, warned
from workflow.steps.tables import counted, listed
from workflow.steps.threads import in_threads
from workflow.steps.trees import Fit, as_tree

Efficiency = ArrayLike | Literal["chains"]


def loo(
    fit: Fit,
    *,
    scale: Scale = "log",
    outcome: OutcomeChoice = None,
    reff: Efficiency = 1.0,
    refit: bool = False,
    moment_match: bool = True,
    seed: int | None = 0,
    executor: Executor | None = None,
    progress: bool = True,
) -> Loo:
    """Leave-one-out cross-validation by Pareto-smoothed importance sampling. Vehtari et al. (2017, 2024).

    The draws of an approximate method are weighted toward the posterior. Magnusson et al. (2019).

    Args:
        outcome: The outcomes to score; by default all.
        reff: The ESS per draw, which sets how much of the tail is smoothed: one number (1, as in R's loo),
            one for each observation, or "chains" to estimate those.
        refit: Mend each observation whose Pareto k is too high: by moment matching where that is allowed
            and precise, and otherwise by fitting the model without it.
        executor: Runs the refits; by default, a process on each core.
    """
    result = estimate_loo(fit, scale, outcome, reff)
    if refit:
        from workflow.steps.refits import mend

        result = mend(result, as_tree(fit), moment_match, seed, executor, progress)
    return warned(result)


def waic(fit: Fit, *, scale: Scale = "log", outcome: OutcomeChoice = None) -> Waic:
    """The widely applicable information criterion. Watanabe (2010); Vehtari et al. (2017).

    All outcomes are scored, unless `outcome` names some.
    """
    return warned(estimate_waic(fit, scale, outcome))


def estimate_loo(fit: Fit, scale: Scale, outcome: OutcomeChoice, reff: Efficiency) -> Loo:
    """`loo`, without issuing its warning."""
    scale_factor(scale)
    tree = as_tree(fit)
    terms = log_likelihood(tree, outcome, conditional=True)
    outcomes = tuple(describe_outcome(tree, term) for term in terms)
    count = sum(len(outcome.cells) for outcome in outcomes)
    given = _given_efficiency(reff, count)
    terms, log_ratio = weighted_draws(tree, terms)

    def score(observations: tuple[slice, Floats]) -> pointwise.PointwiseLoo:
        rows, block = observations
        efficiency = pointwise.relative_efficiency(block) if given is None else given[rows]
        if log_ratio is None:
            return pointwise.pointwise_loo(block, efficiency)
        return corrected_loo(block, log_ratio, efficiency)

    parts = list(in_threads(score, finite_blocks(terms)))
    return Loo(
        pointwise=np.concatenate([part.elpd for part in parts]),
        pointwise_p=np.concatenate([part.p for part in parts]),
        pareto_k=np.concatenate([part.pareto_k for part in parts]),
        scale=scale,
        draws=draw_count(terms[0]),
        outcomes=outcomes,
        mcse=np.full(count, np.nan),
        refit_problems=(),
        methods=np.full(count, PSIS),
        approximation=None if log_ratio is None else method_of(tree),
    )


def estimate_waic(fit: Fit, scale: Scale, outcome: OutcomeChoice) -> Waic:
    """`waic`, without issuing its warning."""
    scale_factor(scale)
    tree = as_tree(fit)
    if (method := method_of(tree)) in APPROXIMATE_METHODS:
        raise WorkflowError(
            f"WAIC needs draws of the posterior itself, and {method} only approximates it; "
            'use LOO, which corrects for that, or sample with method="nuts"'
        )
    terms = log_likelihood(tree, outcome, conditional=False)
    parts = list(in_threads(pointwise.pointwise_waic, (block for _, block in finite_blocks(terms))))
    return Waic(
        pointwise=np.concatenate([part.elpd for part in parts]),
        pointwise_p=np.concatenate([part.p for part in parts]),
        scale=scale,
        draws=draw_count(terms[0]),
        outcomes=tuple(describe_outcome(tree, term) for term in terms),
    )


def _given_efficiency(reff: Efficiency, observations: int) -> Floats | None:
    if isinstance(reff, str) and reff == "chains":
        return None
    values = np.asarray(reff).ravel()
    if (
        values.dtype.kind in "iuf"
        and values.size in (1, observations)
        and np.all(np.isfinite(values) & (values > 0))
    ):
        return np.broadcast_to(values.astype(float), observations)
    raise WorkflowError(
        f"reff must be 'chains', a positive number, or one for each of "
        f"{counted(observations, 'observation')}, but got {listed(map(str, values))}"
    )
