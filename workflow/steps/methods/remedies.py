"""The next thing to try after Markov chains have failed, from the signs in their draws."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np
import xarray as xr

from workflow.stats import convergence, patterns
from workflow.stats.arrays import Floats
from workflow.steps.trees import axis_labels, by_draw, cell_labels, element_name

Parameters = Mapping[str, xr.DataArray]

ADAPT_DELTAS = (0.95, 0.99)
STRONG_FUNNEL = 0.6
LEAST_EFFECTS = 3
# Scales and mixture components are few, and looking among thousands of cells would be slow.
MOST_CANDIDATES = 20


def for_separate_chains(parameters: Parameters, log_density: xr.DataArray | None) -> str | None:
    """Label switching, or else separate modes."""
    arrays = _arrays(parameters)
    if not arrays:
        return None
    chains = axis_labels(next(iter(parameters.values())), "chain")
    for name, components in _component_sets(arrays):
        if groups := patterns.label_orders(components):
            sides = " against ".join(", ".join(chains[chain] for chain in group) for group in groups)
            return (
                f"Label switching: the chains agree on {name} but for the order (chains {sides}). "
                "Declare the components' locations `ordered`, or start all chains from one: "
                f"inits=fit.sel(chain={chains[groups[0][0]]})."
            )
    apart = next((name for name, each in arrays.items() if patterns.settled_apart(_cells(each))), None)
    if apart is None:
        return None
    advice = f'The chains sit in separate modes of {apart}. Weigh the modes with method="smc"'
    if log_density is None:
        return advice + "."
    best = chains[int(by_draw(log_density).values.mean(axis=1).argmax())]
    return f"{advice}, or explore the one of highest density alone, with inits=fit.sel(chain={best})."


def for_hard_geometry(parameters: Parameters, adapt_delta: float | None) -> str:
    """For divergences or a low E-BFMI. `adapt_delta` is None where raising it cannot help."""
    if funnel := _funnel(parameters):
        effects, scale = funnel
        return (
            f"Non-centre {effects}, whose spread follows {scale}: declare it with its prior's location and "
            "scale as <offset=..., multiplier=...>, or build it from standard normal parameters."
        )
    higher = next((each for each in ADAPT_DELTAS if adapt_delta is not None and adapt_delta < each), None)
    if higher:
        return f"Sample again with adapt_delta={higher}."
    return "Reparameterise, or use firmer priors. Plot pairs of parameters to see where the chains struggle."


def _arrays(parameters: Parameters) -> dict[str, Floats]:
    """By (..., chain, draw)."""
    return {
        name: np.moveaxis(by_draw(each).values.real, (0, 1), (-2, -1)).astype(float)
        for name, each in parameters.items()
        if each.size
    }


def _cells(array: Floats) -> Floats:
    return array.reshape(-1, *array.shape[-2:])


def _component_sets(arrays: Mapping[str, Floats]) -> Iterator[tuple[str, Floats]]:
    """Each axis of each small array, at the first place on its other axes; and pairs of unmixed scalars."""
    for name, array in arrays.items():
        for axis, size in enumerate(array.shape[:-2]):
            if 1 < size <= MOST_CANDIDATES:
                yield name, np.moveaxis(array, axis, 0).reshape(size, -1, *array.shape[-2:])[:, 0]
    scalars = [
        name
        for name, each in arrays.items()
        if each.ndim == 2 and convergence.r_hat(each[np.newaxis])[0] > patterns.APART
    ]
    for first, second in itertools.combinations(scalars[:MOST_CANDIDATES], 2):
        yield f"{first} and {second}", np.stack([arrays[first], arrays[second]])


def _funnel(parameters: Parameters) -> tuple[str, str] | None:
    """The effects and the scale of the strongest funnel."""
    flat = {name: _cells(each).reshape(len(_cells(each)), -1) for name, each in _arrays(parameters).items()}
    found = [
        (float(strength), effects, element_name(scale, cell))
        for effects, scale in itertools.permutations(flat, 2)
        if len(flat[effects]) >= LEAST_EFFECTS
        and len(flat[scale]) <= min(MOST_CANDIDATES, len(flat[effects]))
        for cell, strength in zip(
            cell_labels(parameters[scale]), patterns.funnel_strength(flat[scale], flat[effects]), strict=True
        )
    ]
    return max(found)[1:] if found and max(found)[0] > STRONG_FUNNEL else None
