"""What a fit keeps in the place of a large log likelihood or large replicates.

The recipes for a group stand in a group of their own. Each has the labels and attributes of one draw, and
its values number the cells. As it is plain data, it is saved, loaded and subsetted with the fit.
"""

from functools import partial

import numpy as np
import xarray as xr

from workflow.errors import warn
from workflow.steps.blocks import Recomputed, draw_count
from workflow.steps.trees import SAMPLE_DIMS, Fit, as_tree, by_draw, variables

# 400 MB. A log likelihood or a set of replicates with more values than this is not held.
MOST_HELD = 50_000_000
RECOMPUTED_GROUPS = ("log_likelihood", "loo_log_likelihood", "posterior_predictive", "prior_predictive")
# By (chain, draw), beside the recipes. No name in Stan can end in two underscores.
CHECKSUM, TOTAL = "checksum__", "total__"


def recipe_group(group: str) -> str:
    return f"{group}_recipe"


def derived_variables(tree: xr.DataTree, group: str) -> dict[str, xr.DataArray]:
    """The variables of a group, held or not. Read their values through `workflow.steps.blocks`."""
    found, recipes = variables(tree, group), variables(tree, recipe_group(group))
    for name, cells in recipes.items():
        if name not in (CHECKSUM, TOTAL, *found):
            # Scoring a fit that holds its values loads no parser and no engine.
            from workflow.steps.quantities.recomputing import recompute

            draws = by_draw(recipes[CHECKSUM].rename(name))
            data = Recomputed((*draws.shape, *cells.shape), partial(recompute, tree, group, name))
            attrs = {key: value for key, value in cells.attrs.items() if key != "recipe"}
            coords = {**draws.coords, **cells.coords}
            found[name] = xr.DataArray(data, coords, (*SAMPLE_DIMS, *cells.dims), name, attrs)
    return found


def hold(fit: Fit) -> xr.DataTree:
    """The fit with its log likelihood and replicates in memory, however large, as ArviZ's functions need.

    Past 50 million values, `sample` and the predictive steps keep only a recipe for each, and the steps
    that need them recompute them in blocks, with the same results. The fit itself is not changed.
    """
    tree = as_tree(fit)
    result = tree.copy()
    for group in RECOMPUTED_GROUPS:
        if recipe_group(group) in tree.children:
            held = {name: _held(group, each) for name, each in derived_variables(tree, group).items()}
            result[group] = xr.Dataset(held)
            del result[recipe_group(group)]
    return result


def _held(group: str, variable: xr.DataArray) -> xr.DataArray:
    if not isinstance(variable.data, Recomputed):
        return variable
    values, count = variable.values, draw_count(variable)
    if failed := np.isnan(values.reshape(count, -1)).all(axis=1).sum():
        warn(
            f"{variable.name} in {group} failed in {failed:,} of {count:,} draws, which stay in place as NaN."
        )
    is_whole = variable.attrs.get("discrete") and not np.isnan(values.min())
    return xr.DataArray(
        values.astype(np.int64) if is_whole else values, variable.coords, variable.dims, attrs=variable.attrs
    )
