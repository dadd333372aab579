"""Sequential Monte Carlo, from exact draws of the prior through tempered likelihoods to the posterior."""

from dataclasses import fields

import numpy as np
import xarray as xr

from workflow.derive import LOG_LIK, MODEL, PRIOR_MODEL, Refusal
from workflow.engines import Density, Samples
from workflow.errors import DerivationError, WorkflowError
from workflow.stats.arrays import Floats, log_sum_exp
from workflow.stats.smc import Densities, Population, Stage, pooled_evidence, smc
from workflow.steps.methods.checks import SMC_STAGES
from workflow.steps.methods.fitted import Fitted, Size, parameters_at, random_numbers, values_at
from workflow.steps.quantities.densities import likelihood_refusal
from workflow.steps.quantities.prior_draws import draw_parameters_by
from workflow.steps.quantities.proof import PROBES, prove
from workflow.steps.quantities.run import Run
from workflow.steps.task_progress import task_progress
from workflow.steps.unconstrained import Unconstrained

PARTICLES_PER_DIMENSION, LEAST_PARTICLES = 4, 20
# Beyond this coordinate, a parameter with two bounds rounds to one of them.
FARTHEST = 30
NEGLIGIBLE_SHARE = 0.01


def run_smc(run: Run, settings: Size, progress: bool) -> Fitted:
    """Each chain is an independent run of `draws` particles."""
    try:
        prior, _ = draw_parameters_by(run, settings.chains * settings.draws, progress)
    except DerivationError as error:
        raise DerivationError(f'{error}\nSMC starts from the prior; method="nuts" does not.') from None
    if refusal := prove(run, prior, is_model_verified=False).refusal:
        raise DerivationError(f'SMC cannot tell the likelihood from the prior: {refusal}. Use method="nuts".')
    model_density, prior_density = (
        run.model.build().density(run.inputs(part)) for part in (MODEL, PRIOR_MODEL)
    )
    densities, random = _densities(model_density, prior_density), random_numbers(run)
    points = Unconstrained(run, prior, 1, random).points[0]
    if settings.draws < (least := max(LEAST_PARTICLES, PARTICLES_PER_DIMENSION * points.shape[1])):
        raise WorkflowError(f"draws is {settings.draws}, but SMC needs at least {least} for this model.")

    with task_progress("SMC runs", settings.chains, show=progress) as advance:
        runs = smc(densities, points.reshape(settings.chains, settings.draws, -1), random, advance)
    evidence, spread = pooled_evidence(np.array([each.log_evidence for each in runs]))
    _check_lost_draws(densities, points, evidence)

    particles = np.stack([each.points for each in runs])
    model_density.verify(particles)
    prior_density.verify(particles)
    samples = Samples(values_at(run, particles), {"lp": np.stack([each.log_density for each in runs])})
    constant = _dropped_constant(run, densities, particles.reshape(-1, points.shape[1]))
    if isinstance(constant, Refusal):
        attrs = {"no_evidence": f"Cannot compute the evidence: {constant}."}
        return Fitted(samples, settings, attrs, {SMC_STAGES: _history(runs, 0)})
    found = {"log_evidence": evidence + constant, "log_evidence_error": spread}
    return Fitted(samples, settings, found, {SMC_STAGES: _history(runs, constant)})


def _densities(whole: Density, prior: Density) -> Densities:
    """The likelihood is the model's density over the prior's: two numbers a particle, not all of log_lik."""

    def densities(points: Floats) -> Floats:
        table = np.column_stack([prior(points), np.full(len(points), -np.inf)])
        if (allowed := np.isfinite(table[:, 0])).any():
            table[allowed, 1] = whole(points[allowed]) - table[allowed, 0]
        return table

    return densities


def _check_lost_draws(densities: Densities, points: Floats, log_evidence: float) -> None:
    """A prior draw that rounds to a bound gets no weight, which is right only if its likelihood is low."""
    lost = points[np.isneginf(densities(points)[:, 0])]
    nearby = densities(np.clip(lost, -FARTHEST, FARTHEST))[:, 1] if len(lost) else np.empty(0)
    if np.isfinite(nearby).any() and log_sum_exp(nearby) > log_evidence + np.log(
        NEGLIGIBLE_SHARE * len(points)
    ):
        raise WorkflowError(
            f"{len(lost):,} of {len(points):,} draws from the prior round to a bound, "
            "and the likelihood is high there. Use a prior with less mass at its bounds."
        )


def _dropped_constant(run: Run, densities: Densities, particles: Floats) -> float | Refusal:
    """What must be added to the log likelihood of `densities` to give it all its constants."""
    points = particles[np.linspace(0, len(particles) - 1, PROBES).astype(int)]
    draws, derivation = parameters_at(run, points), run.model.derivation
    if refusal := derivation.unknown_constants or likelihood_refusal(run, draws):
        return refusal
    terms = run.generate(draws, LOG_LIK).values
    whole = np.zeros(PROBES)
    for each in derivation.outcomes.values():
        whole += terms.get(each.log_lik.variable, np.zeros(PROBES)).reshape(PROBES, -1).sum(axis=1)
    return float(np.median(whole - densities(points)[:, 1]))


def _history(runs: list[Population], constant: float) -> xr.Dataset:
    """By (chain, stage). After a run's last stage its numbers are NaN, and `resampled` is false."""
    longest = max(len(each.stages) for each in runs)
    columns = {field.name: np.full((len(runs), longest), np.nan) for field in fields(Stage)}
    for chain, each in enumerate(runs):
        for name, column in columns.items():
            column[chain, : len(each.stages)] = [getattr(stage, name) for stage in each.stages]
    columns["log_mean_weight"] += constant * np.diff(columns["temperature"], axis=1, prepend=0)
    history = xr.Dataset(
        {name: (("chain", "stage"), column) for name, column in columns.items()},
        {"chain": np.arange(len(runs)), "stage": np.arange(1, longest + 1)},
    )
    surviving = ("chain", [each.stages[-1].distinct for each in runs])
    return history.assign(resampled=history["resampled"] == 1, surviving=surviving)
