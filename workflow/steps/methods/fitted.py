"""What every method gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr

from workflow.derive import MODEL
from workflow.engines import Samples, Values
from workflow.engines.interface import check_whole
from workflow.stats.arrays import Floats
from workflow.steps.quantities.run import Draws, Run


@dataclass(frozen=True)
class Fitted:
    """`settings` is what the method ran with, defaults filled in. `attrs` go on the tree's root."""

    samples: Samples
    settings: Any
    attrs: Mapping[str, float | str] = field(default_factory=dict)
    groups: dict[str, xr.Dataset] = field(default_factory=dict)


@dataclass(frozen=True)
class Size:
    chains: int
    draws: int

    def __post_init__(self) -> None:
        check_whole("chains", self.chains, 1)
        check_whole("draws", self.draws, 1)


def parameters_at(run: Run, points: Floats) -> Draws:
    """From rows of unconstrained coordinates."""
    return Draws(run.model.build().constrain(run.inputs(MODEL), points), len(points))


def values_at(run: Run, points: Floats) -> Values:
    """Parameters and transformed parameters at points by (..., coordinate), with the same leading axes."""
    parameters = parameters_at(run, points.reshape(-1, points.shape[-1]))
    computed = run.generate(parameters).values if run.model.program.transformed_parameters else {}
    return {
        name: each.reshape((*points.shape[:-1], *each.shape[1:]))
        for name, each in (parameters.values | computed).items()
    }


def random_numbers(run: Run) -> np.random.Generator:
    """A stream apart from those of the chains' starting points, which are seeded by (seed, chain)."""
    return np.random.default_rng(run.seed).spawn(1)[0]
