"""Importance weights: how much they are worth, and draws by them."""

import numpy as np
from numpy.typing import NDArray

from workflow.stats.arrays import Floats
from workflow.stats.psis import pareto_smooth

# Log ratios that differ by less than this are equal but for rounding, whose tail has no meaning.
EQUAL_RATIOS = 1e-3


def effective_size(weights: Floats) -> float:
    """Kish's ESS of weights that sum to 1."""
    return float(1 / (weights**2).sum())


def systematic(weights: Floats, random: np.random.Generator) -> NDArray[np.intp]:
    """As many indices as there are weights, in order. Kitagawa (1996)."""
    edges = np.cumsum(weights)
    marks = (1 - random.random() + np.arange(len(weights))) / len(weights)
    return np.searchsorted(edges / edges[-1], marks)


def smoothed_weights(log_ratios: Floats) -> tuple[Floats, float]:
    """Pareto-smoothed weights of independent draws, and their k. A ratio of -inf has weight 0."""
    usable, weights = np.isfinite(log_ratios), np.zeros(len(log_ratios))
    if not usable.any():
        return np.full(len(log_ratios), 1 / len(log_ratios)), np.inf
    ratios = log_ratios[usable]
    smoothed = pareto_smooth(ratios[np.newaxis] * (np.ptp(ratios) > EQUAL_RATIOS), np.ones(1))
    weights[usable] = np.exp(smoothed.log_weights[0])
    return weights, float(smoothed.pareto_k[0])
