"""An outcome's replicates, lined up with the other data that have a value for each of its cells."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from workflow.errors import DataError, WorkflowError
from workflow.plot.panels import MAX_PANELS
from workflow.steps.labels import labelled_indexes
from workflow.steps.replicates import Replicates, read_replicates
from workflow.steps.tables import listed
from workflow.steps.trees import Fit, as_tree, variables


@dataclass(frozen=True, eq=False)
class Cells:
    """`layout` has the dimensions of one replicate."""

    tree: xr.DataTree
    replicates: Replicates
    layout: xr.DataArray
    known: dict[str, xr.DataArray]

    def covariates(self) -> list[str]:
        """The data variables that have a value for each cell, or for each row."""
        shapes = (self.layout.shape, self.layout.shape[:1])
        return [name for name, each in self.known.items() if each.shape in shapes]

    def values_of(self, given: str | ArrayLike, option: str) -> NDArray[Any]:
        """For each used cell, the value of a data variable, or of an array that was given as `option`."""
        if isinstance(given, str) and given not in self.known:
            choices = listed(self.covariates())
            raise WorkflowError(
                f"{option} is {given!r}, which is not in the fit's data; "
                f"{f'choose from {choices}, or ' if choices else ''}give an array of its values"
            )
        source = self._data(given) if isinstance(given, str) else given
        if isinstance(source, xr.DataArray) and set(source.dims) <= set(self.layout.dims):
            others = {dim: size for dim, size in self.layout.sizes.items() if dim not in source.dims}
            source = source.expand_dims(others).transpose(*self.layout.dims)
        values, shape = np.asarray(source), self.layout.shape
        if values.shape not in (shape, shape[:1], (self.layout.size,)):
            raise DataError(
                f"{option} has shape {values.shape}, but {self.replicates.outcome} has shape {shape}; "
                "give one value for each cell, or for each row"
            )
        return np.asarray(np.repeat(values.ravel(), self.layout.size // values.size)[self.replicates.used])

    def _data(self, name: str) -> xr.DataArray:
        """An index of groups, such as each county's state, is followed down to the rows."""
        indexes = {key: each for key, each in labelled_indexes(self.tree).items() if key in self.known}
        values, index = self.known[name].values, indexes.pop(name, None)
        while index and len(below := [key for key, each in indexes.items() if each.count == index.size]) == 1:
            values, index = values[self.known[below[0]].values - 1], indexes.pop(below[0])
            if values.shape == self.layout.shape[:1]:
                return xr.DataArray(values)
        return self.known[name]


def read_cells(fit: Fit, outcome: str | None, group: str | None, data: ArrayLike | None) -> Cells:
    tree = as_tree(fit)
    replicates = read_replicates(tree, outcome, group, data)
    name, is_new = replicates.outcome, replicates.group == "predictions"
    dims, shape = replicates.variable.dims[2:], replicates.variable.shape[2:]
    layout = xr.DataArray(replicates.used.reshape(shape), dims=dims)
    known = variables(tree, "predictions_constant_data" if is_new else "constant_data")
    observed = {} if is_new else variables(tree, "observed_data")
    observed.pop(name, None)
    return Cells(tree, replicates, layout, known | observed)


def by_group(cells: Cells, by: str | ArrayLike | None) -> list[tuple[str, Replicates, Any]]:
    """For each value of `by`: a title, its replicates, and the index of its cells among all."""
    whole = cells.replicates
    if by is None:
        return [("", whole, slice(None))]
    values = cells.values_of(by, "by")
    levels, codes = np.unique(values.astype(str) if values.dtype == object else values, return_inverse=True)
    if len(levels) > MAX_PANELS:
        raise WorkflowError(
            f"by has {len(levels):,} values, each a panel; pool them into {MAX_PANELS} or fewer"
        )
    index = labelled_indexes(cells.tree).get(by) if isinstance(by, str) else None
    parts, labels = [], dict(enumerate(index.levels if index else (), start=1))
    for code, level in enumerate(levels.tolist()):
        own = np.flatnonzero(codes == code)
        observed = None if whole.observed is None else whole.observed[own]
        text = f"{level:.12g}" if isinstance(level, float) else str(labels.get(level, level))
        used = whole.used.copy()
        used[whole.used] = codes == code
        part = replace(whole, used=used, values=whole.values.take(own, axis=1), observed=observed)
        parts.append((f"{by} = {text}" if isinstance(by, str) else text, part, own))
    return parts
