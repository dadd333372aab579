"""LOO from draws of an approximation to the posterior. Magnusson, Andersen, Jonasson and Vehtari (2019)."""

import numpy as np

from workflow.stats.arrays import Floats, log_sum_exp
from workflow.stats.elpd import PointwiseLoo
from workflow.stats.psis import pareto_smooth


def corrected_loo(log_lik: Floats, log_ratio: Floats, reff: Floats) -> PointwiseLoo:
    """`log_lik` is by (observation, chain, draw); `log_ratio`, posterior over approximation, is flat.

    Each estimate is a quotient of means, of the ratios and of the ratios over the likelihood. It needs both
    to be reliable, so its Pareto k is the larger of their two.
    """
    pooled = log_lik.reshape(len(log_lik), -1)
    posterior = pareto_smooth(log_ratio[None], np.ones(1))
    left_out = pareto_smooth(log_ratio - pooled, reff)
    elpd = log_sum_exp(pooled + left_out.log_weights)
    within_sample = log_sum_exp(pooled + posterior.log_weights)
    return PointwiseLoo(elpd, within_sample - elpd, np.maximum(left_out.pareto_k, posterior.pareto_k))
