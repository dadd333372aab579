"""Ranking and weighting models that were fitted to the same data."""

from collections.abc import Iterator, Mapping
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from workflow.errors import WorkflowError, warn
from workflow.stats import weights
from workflow.stats.arrays import Floats
from workflow.stats.elpd import standard_error_of_sum
from workflow.steps.criteria import Efficiency, estimate_loo, estimate_waic
from workflow.steps.observations import OutcomeChoice, align
from workflow.steps.scores import Criterion, Kfold, Scale, scale_factor
from workflow.steps.tables import Table, listed
from workflow.steps.trees import Fit

Fits = Mapping[str, Fit | Criterion]
CriterionName = Literal["loo", "waic", "kfold"]

# Stacking and Akaike weights that differ by more than this get a line of explanation.
NOTABLE_WEIGHT_GAP = 0.1


def compare(
    fits: Fits,
    *,
    ic: CriterionName | None = None,
    scale: Scale = "log",
    outcome: OutcomeChoice = None,
    reff: Efficiency = 1.0,
    seed: int | None = 0,
) -> Table:
    """A row for each model, best first. `fits` maps names to fits, or to results of a criterion.

    `ic` is "loo", "waic" or "kfold": by default that of the results given, or else "loo". `estimate` is on
    `scale`, `diff` is the estimate minus the best model's, and `se` and `dse` are their standard errors.
    `seed` is for pseudo-BMA+'s bootstrap.
    """
    factor = scale_factor(scale)
    results, elpd = _score(fits, ic, outcome, reff)
    order = np.argsort(-elpd.sum(axis=0), kind="stable")
    names = [list(results)[index] for index in order]
    elpd = elpd[:, order]
    by_unit = results[_reference_name(results)].by_unit(elpd)
    differences = by_unit - by_unit[:, :1]
    table = Table(
        {
            "model": [str(name) for name in names],
            "rank": range(1, len(names) + 1),
            "estimate": [factor * results[name].elpd for name in names],
            "se": [abs(factor) * standard_error_of_sum(column) for column in by_unit.T],
            "p": [results[name].p for name in names],
            "diff": [0.0, *(factor * differences.sum(axis=0)[1:])],
            "dse": [0.0, *(abs(factor) * standard_error_of_sum(column) for column in differences.T[1:])],
            "stacking": weights.stacking(elpd),
            "akaike": weights.akaike(elpd),
            "pseudo_bma_plus": weights.pseudo_bma_plus(by_unit, seed),
            "warning": [results[name].warning is not None for name in names],
        }
    )
    table.notes = tuple(_notes(table, results, scale))
    return table


def stacking_weights(
    fits: Fits, *, ic: CriterionName | None = None, outcome: OutcomeChoice = None, reff: Efficiency = 1.0
) -> dict[str, float]:
    """The weights of the mixture of the models that predicts best. Yao et al. (2018)."""
    results, elpd = _score(fits, ic, outcome, reff)
    return dict(zip(results, weights.stacking(elpd).tolist(), strict=True))


def akaike_weights(
    fits: Fits, *, ic: CriterionName | None = None, outcome: OutcomeChoice = None, reff: Efficiency = 1.0
) -> dict[str, float]:
    """Weights in proportion to exp(elpd)."""
    results, elpd = _score(fits, ic, outcome, reff)
    return dict(zip(results, weights.akaike(elpd).tolist(), strict=True))


def pseudo_bma_plus_weights(
    fits: Fits,
    *,
    ic: CriterionName | None = None,
    outcome: OutcomeChoice = None,
    reff: Efficiency = 1.0,
    seed: int | None = 0,
) -> dict[str, float]:
    """Akaike weights that allow for the uncertainty of the elpd, by Bayesian bootstrap. Yao et al. (2018)."""
    results, elpd = _score(fits, ic, outcome, reff)
    by_unit = results[_reference_name(results)].by_unit(elpd)
    return dict(zip(results, weights.pseudo_bma_plus(by_unit, seed).tolist(), strict=True))


def check_named(fits: object) -> None:
    if not isinstance(fits, Mapping) or hasattr(fits, "attrs") or not fits:
        raise WorkflowError('expected a dict of fits by name, such as {"one": fit_1, "two": fit_2}')


def _score(
    fits: Fits, ic: CriterionName | None, outcome: OutcomeChoice, reff: Efficiency
) -> tuple[dict[str, Criterion], Floats]:
    """Each model's criterion, and their pointwise elpd by (observation, model)."""
    check_named(fits)
    if ic not in (None, *get_args(CriterionName)):
        raise WorkflowError(f"ic must be 'loo', 'waic' or 'kfold', but got {ic!r}")
    computed = [fit.name for fit in fits.values() if isinstance(fit, Criterion)]
    kind = ic or (computed[0] if computed else "loo")

    results = {}
    for name, fit in fits.items():
        try:
            results[name] = _criterion(fit, kind, outcome, reff)
        except WorkflowError as error:
            raise type(error)(f"model {name}: {error}") from None

    reference = _reference_name(results)
    columns = []
    for name, result in results.items():
        order = align(name, result.outcomes, reference, results[reference].outcomes)
        _check_same_split(name, result, order, reference, results[reference])
        columns.append(result.pointwise[order])
    for name, result in results.items():
        if result.warning:
            warn(f"model {name}: {result.warning}")
    return results, np.column_stack(columns)


def _reference_name(results: dict[str, Criterion]) -> str:
    """The model whose order of observations all take: one that holds its data, or two would never meet."""
    return max(results, key=lambda name: _holds_data(results[name]))


def _check_same_split(
    name: str, result: Criterion, order: NDArray[np.intp], reference_name: str, reference: Criterion
) -> None:
    if not (isinstance(result, Kfold) and isinstance(reference, Kfold)):
        return
    for ours, theirs in ((result.groups, reference.groups), (result.folds, reference.folds)):
        pairs = set(zip(ours[order].tolist(), theirs.tolist(), strict=True))
        if not len(pairs) == ours.max() == theirs.max():
            raise WorkflowError(
                f"{reference_name} and {name} were split into different folds; "
                "give kfold() the same k, groups, seed and order of outcomes for both"
            )


def _criterion(fit: Fit | Criterion, kind: str, outcome: OutcomeChoice, reff: Efficiency) -> Criterion:
    if not isinstance(fit, Criterion):
        if kind == "kfold":
            from workflow.steps.refits import estimate_kfold

            return estimate_kfold(fit, outcome=outcome)
        return (
            estimate_loo(fit, "log", outcome, reff) if kind == "loo" else estimate_waic(fit, "log", outcome)
        )
    if fit.name != kind:
        raise WorkflowError(
            f"this is a result of {fit.name}, in a comparison by {kind}; use one of them for all"
        )
    scored = [scored.name for scored in fit.outcomes]
    if outcome and set(scored) != ({outcome} if isinstance(outcome, str) else set(outcome)):
        raise WorkflowError(
            f"this result scores {listed(scored)}; pass outcome= to {kind}(), or pass the fit"
        )
    return fit


def _holds_data(result: Criterion) -> bool:
    return all(outcome.values is not None for outcome in result.outcomes)


def _notes(table: Table, results: dict[str, Criterion], scale: Scale) -> Iterator[str]:
    kind = next(iter(results.values())).title
    better = "higher" if scale == "log" else "lower"
    yield f"{kind} on the {scale} scale: {better} is better. diff is from the best model; dse is its se."
    if np.abs((table["stacking"] - table["akaike"]).to_numpy()).max() > NOTABLE_WEIGHT_GAP:
        yield (
            "Stacking and Akaike weights differ because they answer different questions. Stacking finds the "
            "mixture that predicts best: a model that is a little worse at every observation gets nothing, "
            "and one that is better at some can get a share. Akaike weights depend only on the totals."
        )
    for name, result in results.items():
        if result.warning:
            yield f"Warning for {name}: {result.warning}"
        for note in result.notes:
            yield f"Note for {name}: {note}"
    if unchecked := [str(name) for name, result in results.items() if not _holds_data(result)]:
        yield f"The data may differ: there is no observed_data to check for {listed(unchecked)}."
