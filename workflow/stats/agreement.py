"""Whether two samples come from one distribution, given their Monte Carlo errors."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from workflow.stats import convergence
from workflow.stats.arrays import Floats, is_constant

FEATURES = ("location", "spread", "lower tail", "upper tail")
TAIL = ndtri(0.95)


@dataclass(frozen=True)
class Sample:
    """Values by (cell, chain, draw). Those of an `exact` one are evenly spaced quantiles, with no error."""

    values: Floats
    exact: bool = False


def z_scores(first: Sample, second: Sample) -> Floats:
    """By (feature, cell): the difference in each of the FEATURES, over its Monte Carlo standard error.

    The features are of the normal scores of the pooled ranks, so they exist under any tails.
    """
    flat = [each.values.reshape(len(each.values), -1) for each in (first, second)]
    pooled = np.concatenate(flat, axis=1)
    scores = ndtri((rankdata(pooled, axis=1) - 0.5) / pooled.shape[1])
    scores[is_constant(pooled)] = 0
    found = []
    for feature in (scores, np.abs(scores), 1.0 * (scores < -TAIL), 1.0 * (scores > TAIL)):
        ours, theirs = np.split(feature, [flat[0].shape[1]], axis=1)
        # The pooled variance, since a sample that never reaches a tail has none of its own.
        variance = feature.var(axis=1) * (_inverse_ess(first, ours) + _inverse_ess(second, theirs))
        with np.errstate(divide="ignore", invalid="ignore"):
            z = (ours.mean(axis=1) - theirs.mean(axis=1)) / np.sqrt(variance)
        found.append(np.where(is_constant(feature), 0, z))
    return np.array(found)


def _inverse_ess(sample: Sample, feature: Floats) -> Floats:
    if sample.exact:
        return np.zeros(len(feature))
    ess = convergence.mean_ess(feature.reshape(sample.values.shape))
    return 1 / np.where(np.isnan(ess), feature.shape[1], ess)
