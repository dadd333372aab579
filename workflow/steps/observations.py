"""A fit's log likelihood, and which observations it scores, so that fits to different data never meet."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from workflow.errors import DataError, DerivationError, WorkflowError
from workflow.stats.arrays import Floats, row_blocks
from workflow.steps.blocks import at_draws, by_cell, draw_count
from workflow.steps.labels import groups_by_row
from workflow.steps.quantities.recipes import derived_variables
from workflow.steps.tables import counted, listed
from workflow.steps.trees import (
    axis_labels,
    by_draw,
    cell_labels,
    element_name,
    raise_if_refused,
    scored_cells,
    variables,
)

OutcomeChoice = str | Sequence[str] | None

APPROXIMATE_METHODS = ("pathfinder", "laplace", "advi")


@dataclass(frozen=True, eq=False)
class Outcome:
    """`cells` label the scored observations, and `partial` says that these are not all of the outcome.

    `values` are the scored data, flat, or None if the fit does not hold them. `groups` says, for each
    row, which labelled groups it belongs to.
    """

    name: str
    cells: tuple[str, ...]
    partial: bool
    values: NDArray[Any] | None
    note: str
    groups: Mapping[str, str] = field(default_factory=dict)


def settings_of(tree: xr.DataTree) -> dict[str, Any]:
    """What the sampler was given; nothing for a tree that is not ours."""
    return dict(json.loads(tree.attrs.get("settings", "{}")))


def method_of(tree: xr.DataTree) -> str:
    return str(settings_of(tree).get("method", "nuts"))


def log_likelihood(tree: xr.DataTree, outcome: OutcomeChoice, *, conditional: bool) -> list[xr.DataArray]:
    """The chosen outcomes' pointwise terms. If `conditional`, a joint term gives way to its conditionals."""
    available = derived_variables(tree, "log_likelihood")
    if not available:
        raise_if_refused(tree, "log_lik")
        raise DerivationError(
            "the fit has no log_likelihood group; sample a program that has a likelihood, without "
            "generate=False (for PyMC, call pm.compute_log_likelihood)"
        )
    names = [outcome] if isinstance(outcome, str) else list(dict.fromkeys(outcome or available))
    unknown = [name for name in names if name not in available]
    if not outcome or unknown:
        raise_if_refused(
            tree, "log_lik", f"To score only the rest, choose the outcome: {', '.join(available)}."
        )
    if unknown:
        raise WorkflowError(
            f"the fit has no outcome named {listed(unknown)}; choose from {', '.join(available)}"
        )

    conditionals = derived_variables(tree, "loo_log_likelihood") if conditional else {}
    terms = [by_draw(_pointwise_term(available[name], conditionals)) for name in names]
    if not any(term.size for term in terms):
        raise DataError(f"{listed(names)} has no observations to score; fit the model to some data")
    if draw_count(terms[0]) < 2:
        raise WorkflowError("the fit has only one draw; LOO and WAIC need many, so sample more")
    return terms


def _pointwise_term(term: xr.DataArray, conditionals: dict[str, xr.DataArray]) -> xr.DataArray:
    if not term.attrs.get("joint"):
        return term
    if term.name in conditionals:
        return conditionals[str(term.name)]
    raise DerivationError(
        f"the likelihood of {term.name} is a single joint term, so it has no observations to score one by "
        "one; write a term for each observation (for one multivariate normal, use LOO, which can condition)"
    )


def weighted_draws(tree: xr.DataTree, terms: list[xr.DataArray]) -> tuple[list[xr.DataArray], Floats | None]:
    """The terms, and for an approximate fit each draw's log ratio of the posterior to the approximation.

    Draws where the posterior is zero have no weight and no log likelihood, and are dropped.
    """
    if (method := method_of(tree)) not in APPROXIMATE_METHODS:
        return terms, None
    held = variables(tree, "sample_stats").get("log_ratio")
    log_ratio = np.empty(0) if held is None else by_draw(held).values.ravel()
    kept = log_ratio > -np.inf
    if kept.sum() < 2 or log_ratio.size != draw_count(terms[0]) or np.isposinf(log_ratio).any():
        raise WorkflowError(
            f"{method} only approximates the posterior, and the fit has no usable log_ratio in sample_stats "
            'to correct its draws by; sample with resample=False, which keeps it, or with method="nuts"'
        )
    if not kept.all():
        terms = [at_draws(term, np.flatnonzero(kept)) for term in terms]
    return terms, log_ratio[kept]


def finite_blocks(terms: list[xr.DataArray]) -> Iterator[tuple[slice, Floats]]:
    """A few observations at a time: their positions among all, and log_lik by (observation, chain, draw)."""
    before = 0
    for term in terms:
        count = term.size // draw_count(term)
        with by_cell(term) as read:
            for cells in row_blocks(count, draw_count(term)):
                block = read(np.arange(cells.start, cells.stop)).reshape(-1, *term.shape[:2])
                _check_finite(term, cells, block)
                yield slice(before + cells.start, before + cells.stop), block
        before += count


def _check_finite(term: xr.DataArray, cells: slice, block: Floats) -> None:
    if not np.isfinite(block).all():
        cell, chain, draw = np.argwhere(~np.isfinite(block))[0]
        observation = element_name(str(term.name), cell_labels(term)[cells][cell])
        raise DataError(
            f"the log likelihood of {observation} is "
            f"{block[cell, chain, draw]} at chain {axis_labels(term, 'chain')[chain]}, draw "
            f"{axis_labels(term, 'draw')[draw]}; LOO and WAIC need finite values, so check that "
            "observation and the parameters of that draw"
        )


def describe_outcome(tree: xr.DataTree, log_lik: xr.DataArray) -> Outcome:
    name = str(log_lik.name)
    observed = variables(tree, "observed_data").get(name)
    partial = f"{name}_observation" in log_lik.dims
    values = None
    if observed is not None:
        values = observed.values.ravel()[scored_cells(observed)]
        # A user may also have selected some observations of the log likelihood.
        partial |= any(log_lik.sizes.get(dim, size) != size for dim, size in observed.sizes.items())
    note = str(log_lik.attrs.get("note", ""))
    return Outcome(name, tuple(cell_labels(log_lik)), partial, values, note, groups_by_row(tree, name))


def describe_data(name: str, observed: xr.DataArray) -> Outcome:
    """With a cell for each scored value, however the likelihood groups them into terms."""
    scored = scored_cells(observed.rename(name))
    cells = tuple(cell for cell, used in zip(cell_labels(observed), scored, strict=True) if used)
    return Outcome(name, cells, not scored.all(), observed.values.ravel()[scored], "")


def observation_labels(outcomes: Sequence[Outcome]) -> list[str]:
    return [element_name(outcome.name, cell) for outcome in outcomes for cell in outcome.cells]


def observation_groups(outcomes: Sequence[Outcome]) -> list[str]:
    """For each observation, words such as "county Cook, state MN", or "" if it is in no labelled group."""
    return [
        outcome.groups.get(cell) or outcome.groups.get(cell.partition(",")[0], "")
        for outcome in outcomes
        for cell in outcome.cells
    ]


def align(
    name: str, outcomes: Sequence[Outcome], reference_name: str, reference: Sequence[Outcome]
) -> NDArray[np.intp]:
    """The order that puts one model's observations in step with another's; an error if their data differ.

    Outcomes are paired by name if both models use the same names, and otherwise in their order.
    """
    ends = np.cumsum([len(outcome.cells) for outcome in outcomes], dtype=np.intp)
    positions = {
        each: np.arange(end - len(each.cells), end) for each, end in zip(outcomes, ends, strict=True)
    }
    by_name = {outcome.name: outcome for outcome in outcomes}
    if by_name.keys() == {outcome.name for outcome in reference}:
        outcomes = [by_name[outcome.name] for outcome in reference]
    if difference := _difference(reference_name, reference, name, outcomes):
        raise DataError(
            f"{difference}; models can be compared only on the same observations, in the same order"
        )
    return np.concatenate([np.arange(0), *(positions[outcome] for outcome in outcomes)])


def _difference(name_a: str, a: Sequence[Outcome], name_b: str, b: Sequence[Outcome]) -> str | None:
    cells_a, cells_b = ([cell for outcome in model for cell in outcome.cells] for model in (a, b))
    if len(cells_a) != len(cells_b):
        return f"{name_a} has {counted(len(cells_a), 'observation')}, but {name_b} has {len(cells_b):,}"
    if cells_a != cells_b and any(outcome.partial for outcome in [*a, *b]):
        at = next(index for index, cell in enumerate(cells_a) if cell != cells_b[index])
        return (
            f"{name_a} scores {observation_labels(a)[at]} where {name_b} scores {observation_labels(b)[at]}"
        )

    if [each.values is None for each in a] == [each.values is None for each in b]:
        # An outcome with no values, such as a count of censored cases, must not excuse the others.
        a, b = ([each for each in model if each.values is not None] for model in (a, b))
    values_a, values_b = _all_values(a), _all_values(b)
    if values_a is None or values_b is None:
        return None
    if len(values_a) != len(values_b):
        return f"{name_a} was fitted to {counted(len(values_a), 'value')}, but {name_b} to {len(values_b):,}"
    # The tolerance is for data that went through a transformation and back.
    differing = np.flatnonzero(~np.isclose(values_a, values_b, rtol=1e-12, atol=0, equal_nan=True))
    if len(differing) == 0:
        return None
    at = int(differing[0])
    place = observation_labels(a)[at] if len(values_a) == len(observation_labels(a)) else f"value {at + 1}"
    return f"the data differ: {place} is {values_a[at]} in {name_a}, but {values_b[at]} in {name_b}"


def _all_values(outcomes: Sequence[Outcome]) -> NDArray[Any] | None:
    known = [outcome.values for outcome in outcomes if outcome.values is not None]
    return np.concatenate(known) if known and len(known) == len(outcomes) else None
