"""Cross-validation by fitting again: K-fold, and LOO's observations whose Pareto k is high."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from workflow.engines.interface import check_whole
from workflow.errors import DataError, WorkflowError
from workflow.stats.arrays import Floats, log_sum_exp
from workflow.steps.holdout import HeldOut, Holdout, Positions
from workflow.steps.observations import (
    APPROXIMATE_METHODS,
    Outcome,
    OutcomeChoice,
    describe_outcome,
    finite_blocks,
    log_likelihood,
    method_of,
    observation_labels,
)
from workflow.steps.quantities.recipes import derived_variables
from workflow.steps.quantities.run import chosen_seed
from workflow.steps.scores import MATCHED, REFIT, Kfold, Loo, Scale, scale_factor, warned
from workflow.steps.tables import counted, listed
from workflow.steps.trees import Fit, as_tree, by_draw, variables

DEFAULT_FOLDS = 10


def kfold(
    fit: Fit,
    k: int = DEFAULT_FOLDS,
    *,
    groups: str | ArrayLike | None = None,
    scale: Scale = "log",
    outcome: OutcomeChoice = None,
    seed: int | None = 0,
    executor: Executor | None = None,
    progress: bool = True,
) -> Kfold:
    """K-fold cross-validation: the model is fitted again with each fold's terms left out of its likelihood.

    Args:
        k: The number of folds. With fewer observations or groups than that, each is a fold.
        groups: A label for each observation, or the name of a data variable that holds those. A group is
            held out whole, which scores predictions for a new group.
        outcome: The outcomes to hold out and score; by default all. The others stay in every fit.
        seed: Decides the folds and the refits. Models that are to be compared should share it.
        executor: Runs the refits; by default, a process on each core.

    Raises:
        DerivationError: where leaving a term out would not take its value out of the fit, as with lags.
    """
    return warned(estimate_kfold(fit, k, groups, scale, outcome, seed, executor, progress))


def estimate_kfold(
    fit: Fit,
    k: int = DEFAULT_FOLDS,
    groups: str | ArrayLike | None = None,
    scale: Scale = "log",
    outcome: OutcomeChoice = None,
    seed: int | None = 0,
    executor: Executor | None = None,
    progress: bool = True,
) -> Kfold:
    """`kfold`, without issuing its warning."""
    scale_factor(scale)
    check_whole("k", k, 2)
    tree, seed = as_tree(fit), chosen_seed(seed)
    terms = log_likelihood(tree, outcome, conditional=True)
    outcomes = tuple(describe_outcome(tree, term) for term in terms)
    holdout = Holdout(tree, outcomes, seed)
    within_sample = _within_sample(tree, terms)
    numbers = _group_numbers(tree, outcomes, groups)
    folds = (np.random.default_rng(seed).permutation(numbers.max() + 1) % k)[numbers]
    members = [np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)]
    found = holdout.refit(members, executor, progress)
    order = np.argsort(np.concatenate(members))
    elpd = np.concatenate([each.elpd for each in found])[order]
    return Kfold(
        pointwise=elpd,
        pointwise_p=within_sample - elpd,
        scale=scale,
        draws=holdout.settings.chains * holdout.settings.draws,
        outcomes=outcomes,
        mcse=np.concatenate([each.mcse for each in found])[order],
        refit_problems=_problems(found),
        folds=folds + 1,
        groups=numbers + 1,
    )


def mend(
    result: Loo,
    tree: xr.DataTree,
    moment_match: bool,
    seed: int | None,
    executor: Executor | None,
    progress: bool,
) -> Loo:
    """The result with better estimates for the observations whose Pareto k is too high."""
    flagged = np.flatnonzero(result.pareto_k > result.good_k)
    if not flagged.size:
        return result
    holdout = Holdout(tree, result.outcomes, chosen_seed(seed))
    elpd, mcse, pareto_k = result.pointwise.copy(), result.mcse.copy(), result.pareto_k.copy()
    methods = result.methods.tolist()
    if moment_match and not result.approximation:
        for at, matched in zip(flagged, holdout.matched(flagged), strict=True):
            if matched:
                elpd[at], mcse[at], pareto_k[at] = matched.log_value, matched.error, matched.pareto_k
                methods[at] = MATCHED
    rest = np.flatnonzero(pareto_k > result.good_k)
    found = holdout.refit(list(rest[:, None]), executor, progress) if rest.size else []
    for at, each in zip(rest, found, strict=True):
        elpd[at], mcse[at], pareto_k[at], methods[at] = each.elpd[0], each.mcse[0], 0, REFIT
    return replace(
        result,
        pointwise=elpd,
        pointwise_p=result.pointwise_p + result.pointwise - elpd,
        pareto_k=pareto_k,
        mcse=mcse,
        methods=np.array(methods),
        refit_problems=_problems(found),
    )


def _problems(found: Sequence[HeldOut]) -> tuple[str, ...]:
    return tuple(each.problem for each in found if each.problem)


def _within_sample(tree: xr.DataTree, terms: list[xr.DataArray]) -> Floats:
    """Each observation's log predictive density under the fit to all; unknown from an approximation."""
    if method_of(tree) in APPROXIMATE_METHODS:
        return np.array(np.nan)
    blocks = (block.reshape(len(block), -1) for _, block in finite_blocks(terms))
    return np.concatenate([log_sum_exp(block) - np.log(block.shape[1]) for block in blocks])


def _group_numbers(
    tree: xr.DataTree, outcomes: Sequence[Outcome], groups: str | ArrayLike | None
) -> Positions:
    """Each observation's group, numbered from 0 in order of appearance, whatever the labels."""
    count = sum(len(outcome.cells) for outcome in outcomes)
    labels = np.arange(count) if groups is None else _labels(tree, outcomes, groups)
    numbers: dict[object, int] = {}
    for position, label in enumerate(labels.tolist()):
        if label is None or label != label:
            missing = observation_labels(outcomes)[position]
            raise DataError(f"groups has no label for {missing}; give every observation a group")
        numbers.setdefault(label, len(numbers))
    if len(numbers) < 2:
        unit = "observation" if groups is None else "group"
        raise DataError(f"there is only one {unit}; K-fold needs at least two")
    return np.array([numbers[label] for label in labels.tolist()])


def _labels(tree: xr.DataTree, outcomes: Sequence[Outcome], groups: str | ArrayLike) -> NDArray[Any]:
    """One for each observation. Those given may also be one for each row, or cell, of every outcome."""
    if isinstance(groups, str):
        data = variables(tree, "constant_data")
        if groups not in data:
            raise WorkflowError(
                f"groups names {groups}, which is not in the fit's constant_data ({listed(data) or 'none'}); "
                "name one of those, or give a label for each observation"
            )
        groups = data[groups].values
    given, count = np.asarray(groups), sum(len(outcome.cells) for outcome in outcomes)
    spread = [_by_leading_axes(tree, outcome, given) for outcome in outcomes]
    if all(each is not None for each in spread):
        return np.concatenate([each for each in spread if each is not None])
    if given.shape == (count,):
        return given
    raise DataError(
        f"groups has shape {given.shape}, but the fit scores {counted(count, 'observation')} of "
        f"{listed(outcome.name for outcome in outcomes)}; give a label for each observation, or for each row"
    )


def _by_leading_axes(tree: xr.DataTree, outcome: Outcome, given: NDArray[Any]) -> NDArray[Any] | None:
    """The label of each observation, if `given` has the outcome's first axes and its terms are its cells."""
    observed = variables(tree, "observed_data").get(outcome.name)
    term = by_draw(derived_variables(tree, "log_likelihood")[outcome.name])
    if observed is None or not given.ndim or given.shape != observed.shape[: given.ndim]:
        return None
    if f"{outcome.name}_observation" not in term.dims:
        cells = np.argwhere(np.ones(term.shape[2:])).T
    elif f"{outcome.name}_scored" in observed.coords:
        cells = np.array([cell.split(",") for cell in outcome.cells], dtype=int).T - 1
    else:
        return None
    return np.asarray(given[tuple(cells[: given.ndim])]) if len(cells) >= given.ndim else None
