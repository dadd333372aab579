"""The checks of SMC and of the approximations, which R-hat and divergences do not cover."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
import xarray as xr

from workflow.stats.arrays import Floats, is_constant
from workflow.stats.psis import good_k
from workflow.stats.resampling import smoothed_weights
from workflow.stats.smc import pooled_evidence
from workflow.steps.summary import tabulate
from workflow.steps.tables import listed
from workflow.steps.trees import by_draw, variables

SMC_STAGES = "smc_stages"
MIN_ESS_PER_CHAIN = 100
MIN_DISTINCT_SHARE = 0.5
MAX_EVIDENCE_ERROR = 0.2
# How far weighting may move a mean, in standard deviations, and the log of a standard deviation.
MAX_SHIFT = 0.25
MORE_PARTICLES = 'Take more draws (particles), use narrower priors, or use method="nuts".'


@dataclass(frozen=True)
class Check:
    """A figure and what it needs to be. `problem` is None if it is so."""

    title: str
    found: str
    needed: str
    problem: str | None
    remedy: str


def particle_checks(tree: xr.DataTree, particles: int) -> Iterator[Check]:
    if not (stages := variables(tree, SMC_STAGES)):
        return
    ess, distinct = float(stages["ess"].min()), int(stages["surviving"].min())
    problem = f"At one stage the weights were worth only {ess:.0f} particles."
    yield _at_least("smallest stage ESS", ess, MIN_ESS_PER_CHAIN, problem, MORE_PARTICLES)

    problem = f"In one run only {distinct:,} of {particles:,} particles are distinct: the moves fail."
    least = math.ceil(MIN_DISTINCT_SHARE * particles)
    yield _at_least("fewest distinct particles", distinct, least, problem, MORE_PARTICLES)

    error = pooled_evidence(np.atleast_1d(stages["log_mean_weight"].sum("stage").values))[1]
    problem, remedy = f"The runs disagree on the log evidence, whose error is {error:.2f}.", MORE_PARTICLES
    if math.isnan(error):
        problem, remedy = "One run of SMC cannot show its own error.", "Sample again with chains=4."
    yield _at_most("log evidence error", error, MAX_EVIDENCE_ERROR, problem, remedy)


def importance_checks(
    tree: xr.DataTree, parameters: dict[str, xr.DataArray], chains: int, draws: int
) -> Iterator[Check]:
    k = float(tree.attrs.get("pareto_k", math.inf))
    problem = (
        f"Pareto k is {k:.2f}: the approximation misses part of the posterior, and weights cannot mend it."
    )
    remedy = 'Sample with method="nuts", and give this fit as its inits.'
    yield (tail := _at_most("Pareto k", k, good_k(max(2, chains * draws)), problem, remedy))
    if tail.problem:
        return

    ess = float(tree.attrs["importance_ess"])
    problem = f"The importance weights are worth only {ess:.0f} draws."
    yield _at_least("importance ESS", ess, MIN_ESS_PER_CHAIN * chains, problem, remedy)

    # A low k shows that weighted draws are right, and these draws are not weighted.
    if (ratios := variables(tree, "sample_stats").get("log_ratio")) is not None:
        weights = smoothed_weights(by_draw(ratios).values.ravel())[0]
        shifts = tabulate(parameters, {"shift": lambda block: _shift(block, weights)})
        moved = shifts.filter(pl.col("shift") > MAX_SHIFT).sort("shift", descending=True)["name"]
        problem = f"By its own importance weights, the mean or spread of {listed(moved)} is wrong."
        largest = shifts["shift"].to_numpy().max(initial=0)
        yield _at_most("largest shift by weights", largest, MAX_SHIFT, problem, "Sample with resample=True.")


def _at_least(title: str, found: float, least: int, problem: str, remedy: str) -> Check:
    return Check(title, f"{found:.0f}", f"at least {least}", None if found >= least else problem, remedy)


def _at_most(title: str, found: float, most: float, problem: str, remedy: str) -> Check:
    return Check(title, f"{found:.2f}", f"at most {most:.2g}", None if found <= most else problem, remedy)


def _shift(block: Floats, weights: Floats) -> Floats:
    draws = block.reshape(len(block), -1)
    mean = draws @ weights
    spread = np.sqrt((draws - mean[:, np.newaxis]) ** 2 @ weights)
    with np.errstate(divide="ignore", invalid="ignore"):
        shift = np.maximum(
            np.abs(draws.mean(axis=1) - mean) / spread, np.abs(np.log(draws.std(axis=1) / spread))
        )
    return np.asarray(np.where(is_constant(draws), 0, shift))
