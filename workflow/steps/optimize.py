"""The posterior mode."""

from typing import Any

from workflow.engines.interface import DEFAULT_INIT_RADIUS, check_whole
from workflow.steps.methods.inits import inits_for
from workflow.steps.methods.mode import Mode, find_mode
from workflow.steps.model import Model, as_model
from workflow.steps.quantities.run import Run, chosen_seed

__all__ = ["Mode", "optimize"]


def optimize(
    model: Model,
    data: Any = None,
    *,
    jacobian: bool = False,
    inits: Any = DEFAULT_INIT_RADIUS,
    starts: int = 4,
    seed: int | None = None,
    verify: bool = True,
) -> Mode:
    """Find the highest mode that several starting points lead to.

    Args:
        data: Anything that `load_data` takes.
        jacobian: With False, the mode of the parameters as declared: under flat priors, the maximum of the
            likelihood. With True, the mode of the unconstrained density that the samplers see.
        inits: As for `sample`, with one start in the place of each chain.
        verify: Check what the embedded engine computes against the reference evaluator.

    Raises:
        EngineError: if no start leads to a mode.
    """
    run = Run(as_model(model), model.bind(data), chosen_seed(seed), verify=verify)
    check_whole("starts", starts, 1)
    return find_mode(run, inits_for(model, inits, starts), starts, jacobian=bool(jacobian))
