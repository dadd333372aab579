"""From fits, arrays and names to the draws of each scalar."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from workflow.errors import WorkflowError
from workflow.stats.arrays import Flags, Floats
from workflow.steps.diagnose import is_parameter
from workflow.steps.summary import Draws, named_draws, real_parts
from workflow.steps.tables import listed
from workflow.steps.trees import axis_labels, by_draw, cell_labels, element_name, is_dict, variables

Fits = Draws | Mapping[str, Draws]
Names = str | Sequence[str] | None


@dataclass(frozen=True)
class Sample:
    """One fit's, or the prior's, scalars and divergences by (chain, draw)."""

    label: str
    scalars: dict[str, Floats]
    chains: list[str]
    divergent: Flags
    is_prior: bool = False


def variable_of(scalar: str) -> str:
    return scalar.partition("[")[0]


def is_named(scalar: str, name: str) -> bool:
    """Whether `name` is the scalar or its whole variable; "L[1, 2]" is "L[1,2]"."""
    return name == variable_of(scalar) or name.replace(", ", ",") == scalar.replace(", ", ",")


def as_list(names: Names) -> list[str]:
    if names is None:
        return []
    return [str(names)] if isinstance(names, str) or not np.iterable(names) else [str(name) for name in names]


def read_fits(fits: Any, names: list[str], group: str | None) -> list[Sample]:
    """A sample for the fit, or for each of a dict of fits. Without `names`, they hold the parameters."""
    if not (is_dict(fits) and any(isinstance(each, Mapping) for each in fits.values())):
        groups = fits.children if isinstance(fits, xr.DataTree) else {}
        only_prior = "prior" in groups and "posterior" not in groups
        fits = {group or ("prior" if only_prior else "posterior"): fits}
    known = dict.fromkeys(variable_of(name) for fit in fits.values() for name in _variables(fit, group))
    if unknown := [name for name in names if variable_of(name) not in known]:
        raise WorkflowError(f"there are no draws of {listed(unknown)}; choose from {', '.join(known)}")
    return [_read(str(label), fit, names, group) for label, fit in fits.items()]


def read_prior(fits: Any, prior: Draws | bool, names: list[str]) -> Sample:
    """`prior=True` takes the fit's own prior group."""
    source: Any = fits if prior is True else prior
    has_prior = isinstance(source, xr.DataTree) and "prior" in source.children
    if prior is True and not has_prior:
        raise WorkflowError("the fit holds no prior draws; pass prior=prior_predictive(model, data)")
    found = _read("prior", source, names, "prior" if has_prior else None)
    return Sample("prior", found.scalars, found.chains, np.zeros_like(found.divergent), is_prior=True)


def matching(scalars: Sequence[str], names: list[str], option: str) -> list[str]:
    """The scalars that the names stand for, in the order of the names."""
    found = {name: [scalar for scalar in scalars if is_named(scalar, name)] for name in names}
    if unknown := [name for name in names if not found[name]]:
        raise WorkflowError(f"{option} has {listed(unknown)}, which is not among {listed(scalars)}")
    return list(dict.fromkeys(scalar for each in found.values() for scalar in each))


def _variables(fit: Any, group: str | None) -> dict[str, xr.DataArray]:
    if isinstance(fit, xr.DataTree):
        return named_draws(fit, group)
    arrays = fit if isinstance(fit, Mapping) else {"value": fit}
    found = named_draws({name: _with_chain_axis(values) for name, values in arrays.items()}, None)
    for name, variable in found.items():
        chains, draws = variable.shape[:2]
        if chains > draws and not isinstance(arrays.get(name), xr.DataArray):
            raise WorkflowError(
                f"{name} would be {chains:,} chains of {draws:,} draws, as arrays are read by "
                "(chain, draw, ...); if its rows are draws, pass [array]"
            )
    return found


def _with_chain_axis(values: Any) -> Any:
    is_flat = isinstance(values, list | tuple | np.ndarray) and getattr(values, "ndim", 1) == 1
    return [values] if is_flat and len(values) and np.isscalar(values[0]) else values


def _read(label: str, fit: Any, names: list[str], group: str | None) -> Sample:
    found = _variables(fit, group)
    if not found:
        raise WorkflowError(f"{label} has no variables, so there is nothing to plot")
    first = by_draw(next(iter(found.values())))
    shape = first.shape[:2]
    if names:
        found = {name: each for name, each in found.items() if variable_of(name) in map(variable_of, names)}
    else:
        found = {name: each for name, each in found.items() if is_parameter(each)} or found
    scalars: dict[str, Floats] = {}
    for name, part, variable in real_parts(found):
        values = by_draw(variable).values
        if values.shape[:2] != shape:
            raise WorkflowError(
                f"{name} has {values.shape[:2]} chains and draws, but {first.name} has {shape}; "
                "to overlay different samples, pass a dict of dicts"
            )
        cells = cell_labels(variable)
        flat = np.asarray(values, dtype=float).reshape(*shape, len(cells))
        scalars |= {element_name(name, cell) + part: flat[:, :, at] for at, cell in enumerate(cells)}
    return Sample(label, scalars, axis_labels(first, "chain"), _divergent(fit, group, shape))


def _divergent(fit: Any, group: str | None, shape: tuple[int, ...]) -> Flags:
    stats_group = "sample_stats_prior" if group == "prior" else "sample_stats"
    flags = variables(fit, stats_group).get("diverging") if isinstance(fit, xr.DataTree) else None
    if flags is None:
        return np.zeros(shape, dtype=bool)
    if by_draw(flags).shape != shape:
        raise WorkflowError(
            f"the fit has {shape} chains and draws, but its {stats_group} have {by_draw(flags).shape}; "
            "select from the whole fit, as in fit.isel(draw=slice(100, None))"
        )
    return np.asarray(by_draw(flags).values, dtype=bool)
