"""Simulating parameters and data from the prior."""

from typing import Any

import xarray as xr

from workflow.derive import (
    Refusal,
)
from workflow.engines.interface import check_whole
from workflow.steps.model import Model, as_model
from workflow.steps.quantities.prior_draws import cannot_simulate, draw_parameters_by
from workflow.steps.quantities.products import Products
from workflow.steps.quantities.proof import prove
from workflow.steps.quantities.record import Recorder
from workflow.steps.quantities.run import Draws, Run, chosen_seed, with_placeholders


def prior_predictive(
    model: Model,
    data: Any = None,
    *,
    draws: int = 1000,
    seed: int | None = None,
    verify: bool = True,
    progress: bool = True,
) -> xr.DataTree:
    """Draw the parameters from their prior, and a data set for each draw.

    Args:
        data: Anything that `load_data` takes. An outcome may be left out, if its sizes are given.
        draws: How many in all. They are independent, and stand as one chain.
        verify: Check what the embedded engine computes against the reference evaluator.

    Returns:
        An ArviZ tree with the groups `prior` and `prior_predictive`. A draw that fails stays as NaN.

    Raises:
        DerivationError: if the prior is improper, or depends on the outcome.
    """
    derivation = as_model(model).derivation
    check_whole("draws", draws, 1)
    if isinstance(derivation.prior, Refusal):
        raise cannot_simulate(derivation.prior)
    given = model.bind(data, optional=derivation.optional_outcomes)
    left_out = derivation.optional_outcomes - given.keys()
    run = Run(model, with_placeholders(model, given, left_out), chosen_seed(seed), verify=verify)

    parameters, method = draw_parameters_by(run, draws, progress)
    proof = prove(run, parameters, is_model_verified=False)
    if proof.refusal:
        raise cannot_simulate(proof.refusal)

    recorder = Recorder(run, chains=1)
    products = Products(run, parameters, recorder, proof)
    computed = run.generate(parameters).values if model.program.transformed_parameters else {}
    computed |= products.own_quantities()
    free = {
        name: each
        for name, each in computed.items()
        if not derivation.depends_on_outcomes(name.partition(".")[0])
    }
    groups = {
        "prior": recorder.variables(parameters.values | free),
        **products.replicate_groups("prior_predictive", free, left_out),
        "observed_data": products.observed_data(left_out),
        "constant_data": products.constant_data(),
    }
    return recorder.tree(groups, settings={"draws": draws, "method": method}, refusals=products.refusals())


def draw_parameters(run: Run, count: int, progress: bool = False) -> Draws:
    """Draws from the prior. Raises a DerivationError if it is improper, or depends on the outcome."""
    return draw_parameters_by(run, count, progress)[0]
