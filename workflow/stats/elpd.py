"""Pointwise expected log predictive density by LOO and WAIC. Vehtari, Gelman and Gabry (2017).

`log_lik` is finite, by (observation, chain, draw).
"""

import math
from dataclasses import dataclass

import numpy as np

from workflow.stats.arrays import Floats, log_sum_exp
from workflow.stats.convergence import mean_ess
from workflow.stats.psis import pareto_smooth

# Past this pointwise variance of the log likelihood, WAIC is unreliable.
WAIC_VARIANCE_LIMIT = 0.4


@dataclass(frozen=True)
class PointwiseWaic:
    elpd: Floats
    p: Floats


@dataclass(frozen=True)
class PointwiseLoo:
    elpd: Floats
    p: Floats
    pareto_k: Floats


def pointwise_waic(log_lik: Floats) -> PointwiseWaic:
    pooled = _pool_chains(log_lik)
    variance = pooled.var(axis=1, ddof=1)
    return PointwiseWaic(_log_mean_density(pooled) - variance, variance)


def pointwise_loo(log_lik: Floats, reff: Floats) -> PointwiseLoo:
    pooled = _pool_chains(log_lik)
    smoothed = pareto_smooth(-pooled, reff)
    elpd = log_sum_exp(pooled + smoothed.log_weights)
    return PointwiseLoo(elpd, _log_mean_density(pooled) - elpd, smoothed.pareto_k)


def relative_efficiency(log_lik: Floats) -> Floats:
    """The ESS of each observation's mean likelihood, per draw; 1 where that is undefined."""
    likelihood = np.exp(log_lik - log_lik.max(axis=(1, 2), keepdims=True))
    return np.asarray(np.nan_to_num(mean_ess(likelihood) / log_lik[0].size, nan=1.0))


def standard_error_of_sum(pointwise: Floats) -> float:
    """NaN for a single observation."""
    count = len(pointwise)
    return math.sqrt(count * pointwise.var(ddof=1)) if count > 1 else math.nan


def _pool_chains(log_lik: Floats) -> Floats:
    return log_lik.reshape(len(log_lik), -1)


def _log_mean_density(pooled: Floats) -> Floats:
    return log_sum_exp(pooled) - math.log(pooled.shape[1])
