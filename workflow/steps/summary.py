"""A table of posterior means, quantiles and convergence statistics."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
import xarray as xr
from numpy.typing import ArrayLike

from workflow.errors import WorkflowError
from workflow.stats import convergence
from workflow.stats.arrays import Floats
from workflow.steps.tables import Table, listed
from workflow.steps.trees import (
    SAMPLE_DIMS,
    Fit,
    by_draw,
    cell_blocks,
    cell_labels,
    element_name,
    variables,
)

Draws = Fit | xr.Dataset | Mapping[str, ArrayLike] | ArrayLike
Statistic = Callable[[Floats], Floats]

CONVERGENCE: dict[str, Statistic] = {
    "ess_bulk": convergence.bulk_ess,
    "ess_tail": convergence.tail_ess,
    "r_hat": convergence.r_hat,
}


def summary(
    fit: Draws,
    function: Callable[[xr.Dataset], Any] | None = None,
    *,
    names: str | Sequence[str] | None = None,
    quantiles: Sequence[float] = (0.05, 0.5, 0.95),
    group: str | None = None,
) -> Table:
    """One row for each scalar: name, mean, sd, quantiles, mcse (of the mean), ess_bulk, ess_tail, r_hat.

    `fit` is a tree, an array by (chain, draw, ...) or a dict of such arrays. Of a tree, `group` is
    summarised: by default the posterior, or else the prior. `function` takes all the draws as an
    xarray.Dataset and gives an array, or a dict of arrays, to summarise instead. `names` picks variables.

    NaN draws are never dropped: they make the row NaN. A constant has no mcse, ESS or R-hat.
    """
    if not all(0 <= level <= 1 for level in quantiles):
        raise WorkflowError(f"quantiles must lie between 0 and 1, but got {list(quantiles)}")
    draws = named_draws(fit, group)
    if function is not None:
        draws = named_draws(function(xr.Dataset(draws)), None)
    statistics: dict[str, Statistic] = {
        "mean": lambda block: block.mean(axis=(1, 2)),
        "sd": _standard_deviation,
        **{f"q{100 * level:g}": _quantile(level) for level in quantiles},
        "mcse": convergence.mean_mcse,
        **CONVERGENCE,
    }
    return Table(tabulate(choose(draws, names), statistics))


def tabulate(draws: Mapping[str, xr.DataArray], statistics: Mapping[str, Statistic]) -> pl.DataFrame:
    """A row for each scalar and a column for each statistic of its draws by (scalar, chain, draw)."""
    labels: list[str] = []
    columns: dict[str, list[float]] = {column: [] for column in statistics}
    for name, part, variable in real_parts(draws):
        labels += [element_name(name, cell) + part for cell in cell_labels(variable)]
        for _, block in cell_blocks(variable):
            with np.errstate(invalid="ignore", over="ignore"):
                for column, statistic in statistics.items():
                    columns[column].extend(statistic(block).tolist())
    schema = {"name": pl.String(), **dict.fromkeys(columns, pl.Float64())}
    return pl.DataFrame({"name": labels, **columns}, schema=schema)


def choose(draws: dict[str, xr.DataArray], names: str | Sequence[str] | None) -> dict[str, xr.DataArray]:
    if names is None:
        return draws
    wanted = [names] if isinstance(names, str) else names
    if unknown := [name for name in wanted if name not in draws]:
        raise WorkflowError(f"there is no variable named {listed(unknown)}; choose from {', '.join(draws)}")
    return {name: draws[name] for name in wanted}


def named_draws(source: Any, group: str | None) -> dict[str, xr.DataArray]:
    if isinstance(source, xr.DataTree):
        return _group_draws(source, group)
    if not isinstance(source, Mapping):
        source = {"value": source}
    return {str(name): _labelled(str(name), values) for name, values in source.items()}


def _group_draws(tree: xr.DataTree, group: str | None) -> dict[str, xr.DataArray]:
    if group is None and not tree.children:
        return named_draws(tree.to_dataset(), None)
    for candidate in [group] if group else ["posterior", "prior"]:
        if candidate in tree.children:
            return variables(tree, candidate)
    raise WorkflowError(
        f"the tree has no {group or 'posterior'} group; pass group= one of {', '.join(tree.children)}"
    )


def _labelled(name: str, values: Any) -> xr.DataArray:
    if isinstance(values, xr.DataArray):
        return by_draw(values.rename(name))
    try:
        array = np.asarray(values)
    except ValueError:
        raise WorkflowError(f"the chains of {name} differ in length; cut them to the shortest") from None
    if array.ndim < 2 or array.dtype.kind not in "biufc":
        raise WorkflowError(
            f"{name} must be numbers by (chain, draw, ...), but has shape {array.shape} and type "
            f"{array.dtype}; for one chain, pass [draws], and for a saved fit, pass load(path)"
        )
    dims = [*SAMPLE_DIMS, *(f"{name}_dim_{axis}" for axis in range(array.ndim - 2))]
    return xr.DataArray(array, dims=dims, name=name)


def real_parts(draws: Mapping[str, xr.DataArray]) -> Iterator[tuple[str, str, xr.DataArray]]:
    for name, variable in draws.items():
        if variable.dtype.kind == "c":
            yield name, ".real", variable.real
            yield name, ".imag", variable.imag
        else:
            yield name, "", variable


def _standard_deviation(block: Floats) -> Floats:
    return np.asarray(block.std(axis=(1, 2), ddof=1)) if block[0].size > 1 else np.full(len(block), np.nan)


def _quantile(level: float) -> Statistic:
    return lambda block: np.quantile(block, level, axis=(1, 2))
