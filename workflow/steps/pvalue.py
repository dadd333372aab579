"""Where the data fall among their replicates: a p-value for any statistic, and LOO-PIT."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from workflow.derive import Derivation
from workflow.errors import DataError, DerivationError, WorkflowError, warn
from workflow.stats.arrays import Floats, row_blocks
from workflow.stats.psis import Smoothed, good_k, pareto_smooth
from workflow.stats.uniformity import UniformEcdf, departure, histogram, tied, uniform_ecdf
from workflow.steps.blocks import by_cell, draw_count
from workflow.steps.observations import APPROXIMATE_METHODS, finite_blocks, log_likelihood, method_of
from workflow.steps.outcome_forms import censoring, derivation_of
from workflow.steps.quantities.run import chosen_seed
from workflow.steps.replicates import Replicated, are_complete, find_replicates, note_failures
from workflow.steps.tables import Table, counted, listed, paragraph
from workflow.steps.threads import in_threads
from workflow.steps.trees import Fit, as_tree, by_draw, cell_labels, element_name, scored_cells, variables

LEVEL = 0.01
ECDF_POINTS = 100
SHAPE_BINS = 10
_PATTERNS = {
    "low": "The predictions are too high.",
    "high": "The predictions are too low.",
    "extreme": "The predictions are too narrow.",
    "central": "The predictions are too wide.",
}


@dataclass(frozen=True, eq=False)
class Statistics:
    """A statistic of each replicate that did not fail; and of the data, at each of those draws."""

    of_replicates: Floats
    of_data: Floats

    def p_value(self, mid: bool) -> float:
        above = self.of_replicates > self.of_data
        return float(np.where(tied(self.of_replicates, self.of_data), 0.5 if mid else 1, above).mean())


def _compared(
    tree: xr.DataTree, outcome: str | None, group: str | None, data: ArrayLike | None
) -> tuple[Replicated, Floats]:
    found = find_replicates(tree, outcome, group, data)
    if found.observed is None:
        raise DataError(
            f"the tree holds no observed {found.outcome} to compare with; give the values as data="
        )
    return found, found.observed


def predictive_pvalue(
    fit: Fit,
    statistic: Callable[..., Any],
    *,
    outcome: str | None = None,
    group: str | None = None,
    data: ArrayLike | None = None,
    parameters: bool = False,
    mid: bool = False,
) -> float:
    """The share of replicated data sets whose statistic is at least that of the data. Gelman et al. (1996).

    Args:
        statistic: Gives one number for a data set, which it gets in the outcome's shape. If the program
            scores only some cells, it gets those, flat.
        group: By default the posterior's replicates, or else the prior's.
        data: Values to compare with, in place of the observed ones.
        parameters: Also pass the statistic a dict of the draw's values, for a measure such as a residual.
        mid: Count a tie as a half, which centres the p-value of a statistic of counts.
    """
    return statistics(fit, statistic, outcome, group, data, parameters).p_value(mid)


def statistics(
    fit: Fit,
    statistic: Callable[..., Any],
    outcome: str | None,
    group: str | None,
    data: ArrayLike | None,
    parameters: bool = False,
) -> Statistics:
    """What `predictive_pvalue` compares."""
    tree = as_tree(fit)
    if not callable(statistic):
        raise WorkflowError(f"statistic is {statistic!r}; give a function of a data set, such as numpy.max")
    compared, observed = _compared(tree, outcome, group, data)
    name = compared.outcome
    if data is None and (derivation := derivation_of(tree)) and (refusal := censoring(derivation, name)):
        raise DerivationError(
            f"Cannot compare {name} with its replicates: {refusal}. "
            f"If the statistic censors both alike, pass the observed {name} as data= to go ahead."
        )
    shape = compared.variable.shape[2:] if compared.used.all() else (-1,)
    kind = int if compared.discrete and np.array_equal(observed, np.round(observed)) else float
    draws = _draws(tree, compared.group) if parameters else {}

    def evaluate(values: NDArray[Any], row: int, what: str) -> float:
        # A copy, since a statistic may sort what it is given.
        arguments = [{key: each[row] for key, each in draws.items()}] if parameters else []
        return _one_number(statistic(values.astype(kind).reshape(shape), *arguments), what)

    count = draw_count(compared.variable)
    of_data = np.full(count, np.nan if parameters else evaluate(observed, 0, "the data"))
    of_replicates, complete = np.empty(count), np.zeros(count, dtype=bool)
    for rows, block in compared.blocks():
        complete[rows] = are_complete(block)
        for row, values in compress(zip(rows.tolist(), block, strict=True), complete[rows]):
            if parameters:
                of_data[row] = evaluate(observed, row, "the data")
            of_replicates[row] = evaluate(values, row, f"replicate {row + 1}")
    note_failures(name, complete)
    return Statistics(of_replicates[complete], of_data[complete])


def _draws(tree: xr.DataTree, group: str) -> dict[str, NDArray[Any]]:
    source = "prior" if group == "prior_predictive" else "posterior"
    if not (held := variables(tree, source)):
        raise WorkflowError(f"the tree has no {source} draws to pass to the statistic; leave parameters= out")
    return {name: np.concatenate(by_draw(each).values) for name, each in held.items()}


def _one_number(result: Any, what: str) -> float:
    value = np.asarray(result)
    if value.size != 1 or value.dtype.kind not in "biuf" or np.isnan(value).any():
        found = f"{value.size:,} values" if value.size != 1 else repr(value.item())
        raise WorkflowError(
            f"the statistic gives {found} for {what}; it must give one number for any data set"
        )
    return float(value.item())


@dataclass(frozen=True, repr=False, eq=False)
class LooPit:
    """For each of `labels`, the chance of a smaller value under its leave-one-out predictive distribution."""

    outcome: str
    labels: list[str]
    values: Floats
    pareto_k: Floats
    good_k: float

    @property
    def table(self) -> Table:
        return Table({"observation": self.labels, "pit": self.values, "pareto_k": self.pareto_k})

    def ecdf(self, level: float = LEVEL) -> UniformEcdf:
        """The values' ECDF, and a band for independent uniform values; theirs are only nearly independent."""
        return uniform_ecdf(self.values, ECDF_POINTS, level)

    @property
    def warning(self) -> str | None:
        flagged = [label for label, k in zip(self.labels, self.pareto_k, strict=True) if k > self.good_k]
        if not flagged:
            return None
        return (
            f"LOO-PIT is unreliable, as Pareto k is above {self.good_k:.2f} for {listed(flagged)}. "
            "Check these observations, or take more draws."
        )

    def __repr__(self) -> str:
        inside = self.ecdf().inside
        text = (
            f"LOO-PIT of {self.outcome}, from {counted(len(self.values), 'observation')}: the ECDF "
            f"{'stays inside' if inside else 'leaves'} the {1 - LEVEL:.0%} band of a uniform sample. "
        )
        if not inside:
            text += _PATTERNS.get(departure(histogram(self.values, SHAPE_BINS)) or "", "")
        return "\n\n".join(
            [paragraph(text), *([paragraph(self.warning, "Warning: ")] if self.warning else [])]
        )


def loo_pit(fit: Fit, *, outcome: str | None = None, seed: int | None = 0) -> LooPit:
    """The probability integral transform of each observation, given all the others. Gabry et al. (2019).

    The values are near uniform if the predictions are calibrated. For that to hold with counts, each is
    placed at random, by `seed`, within its own step. A multivariate observation has a value for each part.
    """
    tree = as_tree(fit)
    if (method := method_of(tree)) in APPROXIMATE_METHODS:
        raise WorkflowError(
            f'LOO-PIT needs draws of the posterior, and {method} only approximates it; use method="nuts"'
        )
    compared, observed = _compared(tree, outcome, "posterior_predictive", None)
    name, derivation = compared.outcome, derivation_of(tree)
    _check_pointwise(derivation, name)
    (term,) = log_likelihood(tree, name, conditional=False)
    term = term.transpose(*(dim for dim in compared.variable.dims if dim in term.dims), ...)
    entries = _entry_of_each_cell(term, compared.variable, derivation)[compared.used]

    within_step = np.random.default_rng(chosen_seed(seed)).random(len(entries))
    used, draws = np.flatnonzero(compared.used), draw_count(compared.variable)
    values, pareto_k, complete = np.empty(len(used)), np.empty(len(used)), np.ones(draws, dtype=bool)

    def smooth(observations: tuple[slice, Floats]) -> tuple[slice, Smoothed]:
        rows, block = observations
        return rows, pareto_smooth(-block.reshape(len(block), -1), np.ones(len(block)))

    with by_cell(compared.variable) as read:
        for some in row_blocks(len(used), draws):
            complete &= are_complete(read(used[some]).T)
        note_failures(name, complete)
        for rows, smoothed in in_threads(smooth, finite_blocks([term])):
            held = np.flatnonzero((rows.start <= entries) & (entries < rows.stop))
            for cells in (held[some] for some in row_blocks(len(held), draws)):
                own, replicates, value = entries[cells] - rows.start, read(used[cells]), observed[cells, None]
                below = (replicates < value) + within_step[cells, None] * (replicates == value)
                weights = np.exp(smoothed.log_weights[own]) * complete
                values[cells], pareto_k[cells] = np.average(below, 1, weights), smoothed.pareto_k[own]

    labels = np.array(cell_labels(compared.variable))[compared.used]
    result = LooPit(name, [element_name(name, each) for each in labels], values, pareto_k, good_k(draws))
    if result.warning:
        warn(result.warning)
    return result


def _check_pointwise(derivation: Derivation | None, name: str) -> None:
    """Each cell's replicate must follow the same law as its term of the log likelihood."""
    if derivation is None or name not in derivation.outcomes:
        return
    outcome = derivation.outcomes[name].outcome
    if refusal := censoring(derivation, name):
        raise DerivationError(f"Cannot compute the LOO-PIT of {name}: {refusal}.")
    if outcome.joint:
        reason = "its likelihood is one joint term"
    elif given := sorted(outcome.reads & derivation.outcomes.keys()) or [name] * outcome.lagged:
        reason = (
            f"its terms are conditional on observed values of {listed(given)}, and its replicates are not"
        )
    else:
        return
    raise DerivationError(f"Cannot compute the LOO-PIT of {name}: {reason}. Use predictive_pvalue() instead.")


def _entry_of_each_cell(
    term: xr.DataArray, replicates: xr.DataArray, derivation: Derivation | None
) -> NDArray[np.intp]:
    """The position in the log likelihood of each cell's observation, in storage order."""
    name, shape, sizes = str(term.name), replicates.shape[2:], term.shape[2:]
    entries = np.arange(math.prod(sizes)).reshape(sizes)
    matches = shape[: len(sizes)] == sizes
    if f"{name}_observation" in term.dims and "own log_lik" not in term.attrs.get("note", ""):
        # Either the cells that are scored, by their indices; or terms in the order in which they ran.
        axes = derivation.outcomes[name].log_lik.axes if derivation else None
        if matches := axes is not None:
            entries = np.full(shape[:axes], -1)
            for position, label in enumerate(cell_labels(term)):
                entries[tuple(int(index) - 1 for index in label.split(","))] = position
    spread = np.repeat(entries.ravel(), math.prod(shape[entries.ndim :]))
    if not matches or (spread[scored_cells(replicates)] < 0).any():
        raise DerivationError(
            f"Cannot compute the LOO-PIT of {name}: it is not known which term of the log likelihood belongs "
            f"to which cell. Write one term for each element or row of {name}."
        )
    return spread
