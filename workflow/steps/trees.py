"""Reading ArviZ trees. Ours carry more attributes than others do, and none of them is required."""

import itertools
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeGuard

import numpy as np
import xarray as xr

from workflow.errors import DerivationError, WorkflowError
from workflow.stats.arrays import Floats, row_blocks

SAMPLE_DIMS = ("chain", "draw")

Fit = xr.DataTree


def as_tree(fit: object) -> xr.DataTree:
    if not isinstance(fit, xr.DataTree):
        raise WorkflowError(
            f"expected a fit (an xarray.DataTree), but got a {type(fit).__name__}; "
            "pass what sample() or load() returns"
        )
    return fit


def is_dict(source: object) -> TypeGuard[Mapping[Any, Any]]:
    """A tree is a mapping too."""
    return isinstance(source, Mapping) and not isinstance(source, xr.DataTree)


def variables(tree: xr.DataTree, group: str) -> dict[str, xr.DataArray]:
    """The variables of a group by name; none if the group is absent."""
    if group not in tree.children:
        return {}
    return {str(name): variable for name, variable in tree.children[group].to_dataset().data_vars.items()}


def raise_if_refused(tree: xr.DataTree, product: str, advice: str = "") -> None:
    """Raise the recorded reason, if "log_lik" or "replicates" could not be derived for some outcome."""
    reason = json.loads(tree.attrs.get("refusals", "{}")).get(product)
    if reason:
        raise DerivationError(f"{reason}\n{advice}".rstrip())


def by_draw(variable: xr.DataArray) -> xr.DataArray:
    """The variable with chain and draw as its first axes."""
    if not set(SAMPLE_DIMS) <= set(variable.dims):
        raise WorkflowError(
            f"{variable.name} has dimensions {variable.dims}, but needs both 'chain' and 'draw'; "
            "to keep one chain, select it with a list, as in fit.isel(chain=[0])"
        )
    if not (variable.sizes["chain"] and variable.sizes["draw"]):
        raise WorkflowError(f"{variable.name} has no draws; select at least one chain and one draw")
    return variable.transpose(*SAMPLE_DIMS, ...)


def axis_labels(variable: xr.DataArray, dim: Any) -> list[str]:
    """The coordinate's labels; without one, positions from 1, as in Stan."""
    if dim in variable.coords:
        return [str(label) for label in variable.coords[dim].values]
    return [str(position + 1) for position in range(variable.sizes[dim])]


def cell_labels(variable: xr.DataArray) -> list[str]:
    """A label such as "2,5" for each cell of one draw, in storage order; "" for a scalar."""
    return joined_labels(axis_labels(variable, dim) for dim in variable.dims if dim not in SAMPLE_DIMS)


def joined_labels(axes: Iterable[Iterable[object]]) -> list[str]:
    return [",".join(cell) for cell in itertools.product(*(map(str, axis) for axis in axes))]


def element_name(name: str, cell: str) -> str:
    return f"{name}[{cell}]" if cell else name


def cell_blocks(variable: xr.DataArray) -> Iterator[tuple[slice, Floats]]:
    """A few cells at a time: their positions in storage order, and their draws by (cell, chain, draw)."""
    values = by_draw(variable).values
    chains, draws, *shape = values.shape
    flat = values.reshape(chains, draws, math.prod(shape))
    for cells in row_blocks(flat.shape[2], chains * draws):
        yield cells, np.ascontiguousarray(np.moveaxis(flat[:, :, cells], 2, 0), dtype=float)


def scored_cells(variable: xr.DataArray) -> np.ndarray[Any, np.dtype[np.bool_]]:
    """Which cells of an outcome, or of one replicate, the likelihood scores; flat, in storage order."""
    sizes = {dim: size for dim, size in variable.sizes.items() if dim not in SAMPLE_DIMS}
    mask = variable.coords.get(f"{variable.name}_scored")
    if mask is None:
        return np.ones(math.prod(sizes.values()), dtype=bool)
    return np.asarray(mask.variable.set_dims(sizes).values, dtype=bool).ravel()
