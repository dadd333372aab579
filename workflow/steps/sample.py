"""Sampling the posterior."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import xarray as xr

from workflow.derive import Refusal
from workflow.engines import Nuts, Samples, Values
from workflow.engines.interface import check_whole
from workflow.errors import WorkflowError, warn
from workflow.steps.methods.approximate import (
    Advi,
    Approximate,
    Pathfinder,
    run_advi,
    run_laplace,
    run_pathfinder,
)
from workflow.steps.methods.chains import Metropolis, NutsOptions, run_metropolis, run_nuts
from workflow.steps.methods.fitted import Fitted, Size
from workflow.steps.methods.inits import inits_for
from workflow.steps.methods.tempering import run_smc
from workflow.steps.model import Model, as_model
from workflow.steps.quantities.products import Products, reason_for
from workflow.steps.quantities.proof import Proof, prove
from workflow.steps.quantities.record import Group, Recorder
from workflow.steps.quantities.run import Draws, Run, chosen_seed

# For each method, the record whose fields are its options, and what runs it.
METHODS: dict[str, tuple[type[Nuts | Size], Callable[[Run, Any, bool], Fitted]]] = {
    "nuts": (NutsOptions, run_nuts),
    "metropolis": (Metropolis, run_metropolis),
    "smc": (Size, run_smc),
    "pathfinder": (Pathfinder, run_pathfinder),
    "laplace": (Approximate, run_laplace),
    "advi": (Advi, run_advi),
}


def sample(
    model: Model,
    data: Any = None,
    *,
    method: str = "nuts",
    chains: int = 4,
    draws: int = 1000,
    seed: int | None = None,
    generate: bool = True,
    verify: bool = True,
    progress: bool = True,
    **options: Any,
) -> xr.DataTree:
    """Sample the posterior, and add the log likelihood and replicates of each outcome.

    Args:
        data: Anything that `load_data` takes.
        method: "nuts", "metropolis" or "smc"; on CmdStan also "pathfinder", "laplace" or "advi".
        chains: For SMC, independent runs; for Pathfinder, paths.
        draws: The draws kept from each chain; for SMC, the particles of each run.
        seed: Makes the whole result repeatable. Without it one is chosen, and kept in the fit.
        generate: With False, the fit holds parameters and transformed parameters only.
        verify: Check what the embedded engine computes against the reference evaluator. The fit
            records this setting, and later steps on the fit follow it.
        progress: Show progress bars in a terminal or a notebook.
        options: The method's own. One that is None counts as not given.

            - all but smc: `inits`, a radius on the unconstrained scale, a dict of values, a dict for each
              chain, an earlier fit, one chain of it (`fit.sel(chain=2)`), or what `optimize` returns
            - nuts: `warmup` (by default as much as is needed, up to 1000), `thin=1`, `adapt_delta=0.8`,
              `max_treedepth=10`, `metric="auto"`, `step_size`, `parallel_chains`, and `rewrite=True`, for a
              faster model block of the same density
            - metropolis: `warmup` and `thin`, whose defaults grow with the number of parameters
            - pathfinder, laplace, advi: `resample`, by importance weights; True for pathfinder only
            - advi: `algorithm="meanfield"` or "fullrank"

    Returns:
        An ArviZ tree. A group that cannot be derived exactly is absent, and the step that needs it says why.
        A log likelihood or replicates of over 50 million values are recomputed when needed: see `hold`.

    Raises:
        VerificationError: if the embedded engine's posterior is not reproduced by the reference evaluator.
    """
    run = Run(as_model(model), model.bind(data), chosen_seed(seed), verify=verify)
    settings = _settings(model, method, chains, draws, options)
    fitted = METHODS[method][1](run, settings, progress)
    values, recorder = flattened(fitted.samples.values), Recorder(run, chains)
    posterior = Draws.of(model, values, chains * draws)

    proof = _proof(run, posterior) if generate else Proof()
    density = fitted.samples.stats["lp"].ravel() if method == "nuts" and fitted.samples.stats else None
    products = Products(run, posterior, recorder, proof, density)
    own, groups = _derived(products, values) if generate else ({}, {})
    groups = {
        "posterior": recorder.variables(values) | own,
        "sample_stats": _sample_stats(recorder, fitted.samples),
        **groups,
        "observed_data": products.observed_data(),
        "constant_data": products.constant_data(),
    }
    recorded = {"method": method, **asdict(fitted.settings)}
    fit = recorder.tree(groups, settings=recorded, refusals=products.refusals())
    fit.attrs.update(recorder.shareable(fitted.attrs))
    for name, group in fitted.groups.items():
        fit[name] = group
    if "posterior" not in fit.children:
        fit["posterior"] = xr.Dataset(coords={"chain": np.arange(chains), "draw": np.arange(draws)})
    if isinstance(settings, Nuts) and fitted.samples.stats:
        fit["sample_stats"].attrs.update(fitted.samples.adaptation, max_treedepth=settings.max_treedepth)
    return fit


def _proof(run: Run, posterior: Draws) -> Proof:
    try:
        return prove(run, posterior)
    except Exception as error:
        return Proof(refusal=Refusal(None, f"the derived code could not be checked: {reason_for(error)}"))


def _derived(products: Products, values: Values) -> tuple[Group, dict[str, Group]]:
    """The user's generated quantities, and the derived groups. No failure here may cost the draws."""
    own: Group = {}
    groups: dict[str, Group] = {}
    try:
        generated = products.own_quantities()
        own, values = products.recorder.variables(generated), values | generated
    except Exception as error:
        if not products.draws.values:
            raise
        warn(f"The program's generated quantities are left out: {reason_for(error)}.")
    try:
        groups |= products.replicate_groups("posterior_predictive", values)
    except Exception as error:
        products.give_up("replicates", error)
    try:
        groups |= products.log_densities(values)
    except Exception as error:
        products.give_up("log_lik", error)
    return own, groups


def _settings(model: Model, method: str, chains: int, draws: int, options: Mapping[str, Any]) -> Nuts | Size:
    if not isinstance(method, str) or method not in METHODS:
        raise WorkflowError(f"method is {method!r}; choose one of {', '.join(METHODS)}.")
    known = {name: [each.name for each in fields(record)] for name, (record, _) in METHODS.items()}
    for option, value in options.items():
        takers = [name for name in METHODS if option in known[name]]
        if method not in takers and (value is not None or not takers):
            elsewhere = f", which is for {', '.join(takers)}" if takers else ""
            raise WorkflowError(
                f"The method {method} takes no option {option}{elsewhere}. "
                f"It takes {', '.join(known[method])}."
            )
    given = {option: value for option, value in options.items() if value is not None}
    if "inits" in given:
        check_whole("chains", chains, 1)
        given["inits"] = inits_for(model, given["inits"], chains)
    return METHODS[method][0](chains=chains, draws=draws, **given)


def flattened(by_chain: Values) -> Values:
    return {name: each.reshape(-1, *each.shape[2:]) for name, each in by_chain.items()}


def _sample_stats(recorder: Recorder, samples: Samples) -> Group:
    return {name: recorder.by_draw(each, {}) for name, each in flattened(samples.stats).items()}
