"""Replicated data sets of one outcome, beside the data that they should resemble."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from workflow.errors import DataError, DerivationError, WorkflowError, warn
from workflow.stats.arrays import Flags, Floats
from workflow.steps.blocks import Block, Positions, draw_blocks, draw_count, gathered, spread
from workflow.steps.quantities.recipes import derived_variables
from workflow.steps.tables import counted
from workflow.steps.trees import Fit, as_tree, by_draw, raise_if_refused, scored_cells, variables

GROUPS = ("posterior_predictive", "prior_predictive", "predictions")
# A large outcome is summarised from every 2nd, 4th... draw, so that the wait does not grow with it.
# Those draws hold at least this many values, and are at least this many.
ENOUGH_VALUES, ENOUGH_DRAWS = 20_000_000, 250


@dataclass(frozen=True, eq=False)
class Replicated:
    """An outcome's `variable` in a group, whose `used` cells are scored and have an `observed` value."""

    outcome: str
    group: str
    variable: xr.DataArray
    used: Flags
    observed: Floats | None
    discrete: bool

    def blocks(self, rows: Positions | None = None) -> Iterator[Block]:
        """The used cells of some draws or of all, failed ones too."""
        everything = self.used.all()
        for own, block in draw_blocks(self.variable, rows):
            yield own, block if everything else block[:, self.used]


@dataclass(frozen=True, eq=False)
class Replicates(Replicated):
    """`values` by (draw, used cell), with no NaN; `notes` say what they are and what is left out."""

    values: Floats
    notes: tuple[str, ...]


def read_replicates(fit: Fit, outcome: str | None, group: str | None, data: ArrayLike | None) -> Replicates:
    """The scored cells of one outcome, all pooled, at as many draws as a figure needs."""
    found = find_replicates(fit, outcome, group, data)
    total, cells = draw_count(found.variable), int(found.used.sum())
    rows = spread(total, max(ENOUGH_DRAWS, ENOUGH_VALUES // cells))
    values = gathered(found.blocks(rows), rows, cells)
    complete = are_complete(values)
    notes = note_failures(found.outcome, complete)
    if len(rows) < total:
        notes.append(f"The bands use {complete.sum():,} of {total:,} replicates.")
    if "note" in found.variable.attrs:
        notes.append(str(found.variable.attrs["note"]))
    return Replicates(
        **vars(found), values=values if complete.all() else values[complete], notes=tuple(notes)
    )


def find_replicates(fit: Fit, outcome: str | None, group: str | None, data: ArrayLike | None) -> Replicated:
    """No replicate is read yet. `data` takes the place of the tree's observed values."""
    tree = as_tree(fit)
    group = group or _default_group(tree)
    variable = by_draw(_choose_outcome(tree, group, outcome))
    name = str(variable.name)
    if variable.dtype.kind not in "biuf":
        raise WorkflowError(
            f"{name} holds values of type {variable.dtype}, which have no order; choose a real outcome"
        )

    used = scored_cells(variable)
    if data is None and group != "predictions":
        data = variables(tree, "observed_data").get(name)
    observed = None if data is None else _flat_like(data, variable)
    if observed is not None:
        used = used & ~np.isnan(observed)
    if not used.any():
        raise DataError(f"{name} has no observations, so there is nothing to check; give the model some data")

    discrete = bool(variable.attrs.get("discrete")) or variable.dtype.kind != "f"
    observed = None if observed is None else observed[used]
    return Replicated(name, group, variable, used, observed, discrete)


def _default_group(tree: xr.DataTree) -> str:
    fallback = "posterior_predictive" if "posterior" in tree.children else "prior_predictive"
    return next((group for group in GROUPS if derived_variables(tree, group)), fallback)


def _choose_outcome(tree: xr.DataTree, group: str, outcome: str | None) -> xr.DataArray:
    if group not in GROUPS:
        raise WorkflowError(f"group must be one of {', '.join(GROUPS)}, but got {group!r}")
    available = derived_variables(tree, group)
    if outcome in available:
        return available[outcome]
    if outcome is None and len(available) == 1:
        return next(iter(available.values()))
    choices = ", ".join(available)
    if outcome is None and available:
        raise WorkflowError(f"there are replicates of several outcomes; choose the outcome: {choices}")
    raise_if_refused(tree, "replicates", f"There are replicates of: {choices}." if available else "")
    if available:
        raise WorkflowError(f"there are no replicates of {outcome}; choose the outcome from {choices}")
    raise DerivationError(
        f"the tree has no {group} group; pass the result of prior_predictive(), or of sample() without "
        "generate=False, for a program that has a likelihood"
    )


def _flat_like(data: ArrayLike, replicates: xr.DataArray) -> Floats:
    dims, shape = replicates.dims[2:], replicates.shape[2:]
    if isinstance(data, xr.DataArray) and set(data.dims) == set(dims):
        data = data.transpose(*dims)
    values = np.asarray(data)
    if values.dtype.kind not in "biuf" or values.size != np.prod(shape):
        raise DataError(
            f"a replicate of {replicates.name} has shape {shape}, but the data have shape {values.shape} and "
            f"type {values.dtype}; give one number for each cell"
        )
    return values.astype(float).ravel()


def are_complete(values: NDArray[Any]) -> Flags:
    """Which replicates, by (draw, cell), did not fail."""
    # The minimum is NaN where any cell is, and needs no array as large as the replicates.
    return np.asarray(~np.isnan(values.min(axis=1)))


def note_failures(name: str, complete: Flags) -> list[str]:
    """Warn if some replicates failed, and raise if all did."""
    total = len(complete)
    if not complete.any():
        raise DerivationError(f"all {counted(total, 'replicate')} of {name} failed (NaN); narrow the priors")
    if complete.all():
        return []
    note = f"{total - complete.sum():,} of {total:,} replicates failed (NaN) and are left out."
    warn(f"{name}: {note} The rest may be too narrow.")
    return [note]
