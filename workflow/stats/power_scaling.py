"""How a posterior moves when one of its factors is raised to a power. Kallioinen et al. (2023).

`draws` are by (quantity, draw), and `log_factor` has the factor's log at each draw.
"""

import math

import numpy as np
from arviz_stats.base import array_stats

from workflow.stats.arrays import Floats, is_constant, softmax

# So near 1 that the importance weights need no smoothing.
POWERS = (1 / 1.01, 1.01)


def sensitivity(draws: Floats, log_factor: Floats) -> Floats:
    """The cumulative Jensen-Shannon distance that the posterior moves, for each doubling of the power."""
    lower, upper = (softmax((power - 1) * log_factor)[np.newaxis] for power in POWERS)
    result = np.full(len(draws), np.nan)
    for row in np.flatnonzero(_varies(draws)):
        result[row] = array_stats.power_scale_sense(draws[row][np.newaxis], lower, upper, *POWERS)
    return result


def mean_shift(draws: Floats, log_factor: Floats) -> Floats:
    """The slope of the posterior mean, in posterior standard deviations for each doubling of the power."""
    with np.errstate(invalid="ignore", divide="ignore"):
        standard = (draws - draws.mean(axis=1, keepdims=True)) / draws.std(axis=1, keepdims=True)
    slopes = math.log(2) * standard @ (log_factor - log_factor.mean()) / len(log_factor)
    return np.asarray(np.where(_varies(draws), slopes, np.nan))


def _varies(draws: Floats) -> Floats:
    return np.asarray(np.isfinite(draws).all(axis=1) & ~is_constant(draws))
