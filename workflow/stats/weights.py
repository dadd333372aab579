"""Model weights from pointwise elpd by (observation, model). Yao, Vehtari, Simpson and Gelman (2018)."""

import math

import numpy as np

from workflow.errors import InternalError
from workflow.stats.arrays import Floats, row_blocks, softmax

BOOTSTRAP_DRAWS = 4000
BARRIERS = np.logspace(0, -11, 12)
MAX_NEWTON_STEPS = 10_000
# What the last barrier leaves on a model whose true weight is zero is smaller than this.
NEGLIGIBLE_WEIGHT = 1e-8


def akaike(elpd: Floats) -> Floats:
    """Weights in proportion to exp(total elpd); also called pseudo-BMA."""
    return softmax(_relative_to_best(elpd).sum(axis=0))


def pseudo_bma_plus(elpd: Floats, seed: int | None) -> Floats:
    """Akaike weights averaged over Bayesian bootstraps of the observations."""
    rng = np.random.default_rng(seed)
    relative = _relative_to_best(elpd)
    count = len(elpd)
    totals = np.empty((BOOTSTRAP_DRAWS, elpd.shape[1]))
    for block in row_blocks(BOOTSTRAP_DRAWS, count):
        shares = rng.standard_exponential((block.stop - block.start, count))
        totals[block] = count * (shares @ relative) / shares.sum(axis=1, keepdims=True)
    return np.asarray(softmax(totals).mean(axis=0))


def stacking(elpd: Floats) -> Floats:
    """The weights of the mixture of the models' predictions that has the highest total log density.

    ArviZ offers this only inside its comparison table, whose rounding differs between versions. The problem
    is convex, so Newton's method under a shrinking log barrier solves it (Boyd and Vandenberghe 2004,
    chapter 11). Identical models share their weight equally.
    """
    density = np.exp(_relative_to_best(elpd))
    weights = np.full(elpd.shape[1], 1 / elpd.shape[1])
    for barrier in BARRIERS:
        weights = _maximise(density, weights, barrier)
    weights[weights < NEGLIGIBLE_WEIGHT] = 0
    return np.asarray(weights / weights.sum())


def _maximise(density: Floats, weights: Floats, barrier: float) -> Floats:
    """Maximise mean(log(density @ w)) - sum(w) + barrier * sum(log(w)) over positive w.

    The term -sum(w) stands in for the constraint: at the maximum, the weights sum to 1 as the barrier goes.
    """
    count, models = density.shape
    for _ in range(MAX_NEWTON_STEPS):
        # Gradient and curvature are for relative changes of the weights, which keeps them well scaled.
        shares = density * weights / (density @ weights)[:, None]
        gradient = shares.mean(axis=0) - weights + barrier
        curvature = shares.T @ shares / count + barrier * np.eye(models)
        step = np.linalg.solve(curvature, gradient)
        decrement = math.sqrt(abs(gradient @ step) / min(barrier, 1 / count))
        # This damping keeps every weight positive and every observation's density above zero.
        largest_change = max(np.abs(step).max(), np.abs(shares @ step).max())
        weights = np.asarray(weights * (1 + step / (1 + largest_change)))
        if decrement < 0.01:
            return weights
    raise InternalError("the stacking weights did not converge")


def _relative_to_best(elpd: Floats) -> Floats:
    """No weight depends on a shift of one observation, and without this one its densities can underflow."""
    return np.asarray(elpd - elpd.max(axis=1, keepdims=True))
