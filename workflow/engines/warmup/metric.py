"""An inverse metric from a pilot's points and gradients, each by (chain, iteration, coordinate).

Along any direction, the variance that brings the posterior nearest to a standard normal, in Fisher
divergence, is sd(point) / sd(gradient); see Seyboldt, Carlson and Carpenter, "Preconditioning Hamiltonian
Monte Carlo by minimizing Fisher divergence". For a normal posterior the dense form is exact even from chains
that have not mixed, so a short pilot is enough.
"""

import threading
from dataclasses import dataclass
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from workflow.engines.backend import Table

# The weight of the points' variance against the gradients' precision. Stan's metric has 1. Once the points
# can be trusted, more than a half gives the slowest directions of a hierarchy longer strides.
FISHER, BLENDED = 0.5, 0.75
# Keeps directions that the pilot has not seen at the diagonal metric's scale.
RIDGE = 1e-8

_thread_pools = cache(ThreadpoolController)
_limiting = threading.Lock()


@dataclass(frozen=True)
class Dense:
    """`gain` estimates how many times fewer leapfrog steps it needs than the diagonal metric.

    `normality` is the least correlation between position and restoring force along any of its axes, which
    is 1 for a normal posterior.
    """

    inverse: Table
    gain: float
    normality: float


def diagonal(points: Table, gradients: Table, weight: float, before: Table) -> Table:
    """Pooled over the chains. A coordinate that has not moved keeps the variance that it had `before`."""
    with np.errstate(all="ignore"):
        variance = _variance(_spread(_centred(points)), _spread(_centred(gradients)), weight)
    return np.where(np.isfinite(variance) & (variance > 0), variance, before)


def dense(points: Table, gradients: Table, weight: float, variance: Table) -> Dense | None:
    """A correction to the diagonal `variance`; None if the draws do not give one."""
    # On more threads the rounding, and so a seed's draws, would depend on their number.
    with _limiting, _thread_pools().limit(limits=1), np.errstate(all="raise", under="ignore"):
        try:
            return _cross_fitted(points, gradients, weight, np.sqrt(variance))
        except FloatingPointError, np.linalg.LinAlgError:
            return None


def _cross_fitted(points: Table, gradients: Table, weight: float, scale: Table) -> Dense:
    """Half of the draws give the axes, and the other half the variances along them; then they swap.

    Chance correlations do not hold in the other half, so with few draws this tends to the diagonal metric.
    """
    first, second = (
        (_centred(points[:, half] / scale), _centred(gradients[:, half] * scale))
        for half in np.array_split(np.arange(points.shape[1]), 2)
    )
    logarithm, gains, correlations = np.zeros((len(scale), len(scale))), [], []
    for learnt, held_out in ((first, second), (second, first)):
        axes = _axes(*learnt)
        position, force = (each @ axes for each in held_out)
        spread, slope = _spread(position), _spread(force)
        along = _variance(spread, slope, weight)
        logarithm += axes * np.log(along) / 2 @ axes.T
        gains.append(_steps(spread, slope) / _steps(spread / along, slope * along))
        correlations.append(np.min(-np.mean(position * force, axis=0) / np.sqrt(spread * slope)))
    values, vectors = np.linalg.eigh(logarithm)
    inverse = (vectors * np.exp(values)) @ vectors.T * np.outer(scale, scale)
    return Dense((inverse + inverse.T) / 2, min(gains), float(min(correlations)))


def _centred(values: Table) -> Table:
    """Each chain about its own mean, so that chains in different modes do not widen the metric."""
    rows: Table = (values - values.mean(axis=1, keepdims=True)).reshape(-1, values.shape[-1])
    return rows


def _spread(centred: Table) -> Table:
    return np.asarray(np.mean(centred**2, axis=0))


def _variance(spread: Table, slope: Table, weight: float) -> Table:
    return spread**weight / slope ** (1 - weight)


def _axes(points: Table, gradients: Table) -> Table:
    """The eigenvectors of the S that solves S cov(gradients) S = cov(points)."""
    ridge = RIDGE * np.eye(points.shape[1])
    spread, slope = points.T @ points, gradients.T @ gradients
    values, vectors = np.linalg.eigh(slope / np.trace(slope) + ridge)
    root = vectors * np.sqrt(values)
    inner_values, inner = np.linalg.eigh(root.T @ (spread / np.trace(spread) + ridge) @ root)
    factor = (vectors / np.sqrt(values)) @ (inner * np.abs(inner_values) ** 0.25)
    return np.linalg.eigh(factor @ factor.T).eigenvectors


def _steps(spread: Table, slope: Table) -> float:
    """In proportion to the widest sd over the step size (Langmore et al. 2019, on HMC's condition number)."""
    return float(np.sqrt(spread.max()) * np.sum(slope**2) ** 0.25)
