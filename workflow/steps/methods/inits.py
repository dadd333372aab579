"""Starting values, from whatever the user has at hand."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from workflow.engines import Inits
from workflow.errors import WorkflowError
from workflow.steps.methods.mode import Mode
from workflow.steps.model import Model
from workflow.steps.quantities.record import tree_name
from workflow.steps.trees import SAMPLE_DIMS, by_draw


def inits_for(model: Model, given: Any, chains: int) -> Inits:
    """A radius and a list of dicts stay as they are. A dict, a mode or a fit gives a dict for each chain."""
    if isinstance(given, Mode):
        return [{name: given.values[name] for name in _shared(model, given.values)}] * chains
    if isinstance(given, xr.DataTree):
        given = given.children.get("posterior", given).to_dataset()
    if isinstance(given, xr.Dataset):
        return _from_draws(model, given, chains)
    return [given] * chains if isinstance(given, Mapping) else given


def _from_draws(model: Model, posterior: xr.Dataset, chains: int) -> Inits:
    """The last draw of each chain; where there are too few chains, also earlier draws, far apart."""
    posterior = posterior.expand_dims([dim for dim in SAMPLE_DIMS if dim not in posterior.dims])
    held = {name: posterior.get(tree_name(name)) for name in (each.name for each in model.program.parameters)}
    found = {name: by_draw(each).values for name, each in held.items() if each is not None}
    names = _shared(model, found)
    earlier, draws = posterior.sizes["chain"], posterior.sizes["draw"]
    rounds = math.ceil(chains / earlier)
    places = [(chain % earlier, -1 - chain // earlier * draws // rounds) for chain in range(chains)]
    return [{name: np.asarray(found[name][place]) for name in names} for place in places]


def _shared(model: Model, values: Mapping[str, Any]) -> list[str]:
    names = [each.name for each in model.program.parameters]
    shared = [name for name in names if name in values]
    if not shared:
        raise WorkflowError(
            f"inits holds values of none of this model's parameters ({', '.join(names)}); "
            "give a fit of a model that shares some, or a dict of values."
        )
    return shared
