"""Predictions from a weighted mixture of models."""

import json
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
import xarray as xr
from numpy.typing import NDArray

from workflow.engines.interface import check_whole
from workflow.errors import DataError, DerivationError, WorkflowError
from workflow.stats.arrays import Floats
from workflow.steps.blocks import at_draws
from workflow.steps.compare import check_named, stacking_weights
from workflow.steps.observations import Outcome, align, describe_data
from workflow.steps.parallel import task_seed
from workflow.steps.predictive import posterior_predictive
from workflow.steps.quantities.recipes import derived_variables
from workflow.steps.quantities.run import chosen_seed
from workflow.steps.tables import listed
from workflow.steps.trees import SAMPLE_DIMS, Fit, as_tree, by_draw, raise_if_refused, variables

Weights = Mapping[str, float] | pl.DataFrame

# Weights that were rounded for printing miss 1 by up to this.
SUM_TOLERANCE = 0.01


def stacked_predictions(
    fits: Mapping[str, Fit],
    weights: Weights | None = None,
    *,
    data: Any = None,
    draws: int | None = None,
    seed: int | None = None,
) -> xr.DataTree:
    """Replicates from the mixture of the models: each draw is one model's, in proportion to its weight.

    Args:
        weights: By name, or the table from `compare`, whose stacking column is used. By default, the
            stacking weights by LOO.
        data: New covariates, as `posterior_predictive` takes them.
        draws: By default, as many as the smallest fit has. No draw is used twice.

    Returns:
        A tree of one chain, with `posterior_predictive` or, for new data, `predictions`, under the first
        model's names. `sample_stats["model"]` says which model gave each draw.
    """
    check_named(fits)
    trees, seed = {name: as_tree(fit) for name, fit in fits.items()}, chosen_seed(seed)
    _check_same_data(trees)
    shares = _checked(stacking_weights(trees) if weights is None else weights, list(trees))
    group = "posterior_predictive" if data is None else "predictions"
    replicates = {
        name: _replicates(name, tree, group, data, task_seed(seed, index))
        for index, (name, tree) in enumerate(trees.items())
        if shares[name]
    }
    available = {name: _draw_count(each) for name, each in replicates.items()}
    draws = min(available.values()) if draws is None else draws
    check_whole("draws", draws, 1, min(math.floor(available[name] / shares[name]) for name in available))

    rng = np.random.default_rng(seed)
    counts = _apportioned(np.array([shares[name] for name in replicates]), draws, rng)
    rows = {
        name: rng.choice(available[name], count, replace=False)
        for name, count in zip(replicates, counts, strict=True)
    }
    order = rng.permutation(draws)
    first = trees[next(iter(replicates))]
    coords = {"chain": [0], "draw": np.arange(draws)}
    groups = {
        "/": xr.Dataset(attrs={"weights": json.dumps(shares), "seed": seed}),
        group: _mixed(replicates, rows, order).assign_coords(coords),
        "sample_stats": xr.Dataset(
            {"model": (list(coords), np.repeat(list(rows), counts)[None, order])}, coords
        ),
        **{
            key: first[key].to_dataset()
            for key in ("observed_data", "constant_data")
            if key in first.children
        },
    }
    return xr.DataTree.from_dict(groups)


def _check_same_data(trees: dict[str, xr.DataTree]) -> None:
    """Which cells each model scores does not matter here, so their masks are dropped."""
    described: dict[str, list[Outcome]] = {
        name: [
            describe_data(key, each.reset_coords(drop=True))
            for key, each in variables(tree, "observed_data").items()
        ]
        for name, tree in trees.items()
        if "observed_data" in tree.children
    }
    for name, outcomes in described.items():
        reference = next(iter(described))
        align(name, outcomes, reference, described[reference])


def _checked(weights: Weights, names: list[str]) -> dict[str, float]:
    if isinstance(weights, pl.DataFrame) and {"model", "stacking"} <= set(weights.columns):
        weights = dict(weights.select("model", "stacking").iter_rows())
    if not isinstance(weights, Mapping) or set(weights) != set(names):
        given = f"names {listed(map(str, weights))}" if isinstance(weights, Mapping) else "has no names"
        raise WorkflowError(
            f"weights {given}; give a dict with a weight for each of {listed(map(str, names))}"
        )
    for name, weight in weights.items():
        if not (isinstance(weight, Real) and weight >= 0):
            raise WorkflowError(f"the weight of {name} is {weight!r}; give a number from 0 to 1")
    total = sum(weights.values())
    if abs(total - 1) > SUM_TOLERANCE:
        raise WorkflowError(f"the weights add up to {total:g}; they must add up to 1")
    return {name: float(weights[name] / total) for name in names}


def _replicates(name: str, tree: xr.DataTree, group: str, data: Any, seed: int) -> dict[str, xr.DataArray]:
    try:
        if data is not None or (not derived_variables(tree, group) and "source" in tree.attrs):
            tree = posterior_predictive(tree, data, seed=seed)
        if not (found := derived_variables(tree, group)):
            raise_if_refused(tree, "replicates")
            raise DerivationError(f"the fit has no {group} group; add one, or give the model no weight")
        return {key: by_draw(each) for key, each in found.items()}
    except WorkflowError as error:
        raise type(error)(f"model {name}: {error}") from None


def _draw_count(replicates: dict[str, xr.DataArray]) -> int:
    return math.prod(next(iter(replicates.values())).shape[:2])


def _apportioned(shares: Floats, total: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Each count is its exact share, rounded up or down at random."""
    ends = np.minimum(np.floor(np.cumsum(shares[:-1]) * total + rng.random()), total).astype(np.intp)
    return np.diff(ends, prepend=0, append=total)


def _mixed(
    replicates: dict[str, dict[str, xr.DataArray]], rows: dict[str, NDArray[Any]], order: NDArray[Any]
) -> xr.Dataset:
    """Outcomes are paired as in a comparison: by name if the names are the same, and otherwise in order."""
    reference_name, reference = next(iter(replicates.items()))
    paired = {}
    for name, each in replicates.items():
        paired[name] = [each[key] for key in (reference if each.keys() == reference.keys() else each)]
        shapes = [[array.shape[2:] for array in arrays] for arrays in (reference.values(), paired[name])]
        if shapes[0] != shapes[1]:
            raise DataError(
                f"{reference_name} replicates {listed(reference)} with shapes {shapes[0]}, but {name} "
                f"{listed(each)} with shapes {shapes[1]}; only models of the same outcomes can be stacked"
            )
    mixed = {}
    for index, (key, like) in enumerate(reference.items()):
        parts = {name: arrays[index] for name, arrays in paired.items()}
        values = np.concatenate([_in_order(each, rows[name]) for name, each in parts.items()])
        notes = dict.fromkeys(each.attrs["note"] for each in parts.values() if "note" in each.attrs)
        attrs: dict[str, Any] = {"note": " ".join(notes)} if notes else {}
        if all(each.attrs.get("discrete") for each in parts.values()):
            attrs["discrete"] = 1
        cells = like.coords.to_dataset().drop_dims(SAMPLE_DIMS, errors="ignore").coords
        mixed[key] = xr.DataArray(values[None, order], cells, like.dims, attrs=attrs)
    return xr.Dataset(mixed)


def _in_order(variable: xr.DataArray, rows: NDArray[np.intp]) -> NDArray[Any]:
    rising, places = np.unique(rows, return_inverse=True)
    return np.asarray(at_draws(variable, rising).values[0, places])
