"""The integral of a density, from draws of it, by bridge sampling.

Meng and Wong (1996) give the optimal bridge, Meng and Schilling (2002) the warp that removes skew, and
Frühwirth-Schnatter (2004) the error.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workflow.stats.arrays import Floats
from workflow.stats.convergence import mean_ess

# Of rows of points; NaN where the density is zero.
LogDensity = Callable[[Floats], Floats]

# Proposals are added until the error is this small, or they are this many times the draws.
ENOUGH_ERROR = 0.005
PROPOSALS_PER_DRAW = (1, 4, 16)
# The shares by which correlations may be pulled toward zero.
SHRINKAGES = np.array([1e-12, 1e-6, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0])
# exp() of less than minus this is zero, so the bridge's root lies no further from the log ratios.
UNDERFLOW = 750.0


@dataclass(frozen=True)
class Integral:
    """The log of an integral and its standard error; NaN and infinity if the draws support no estimate."""

    log_value: float
    error: float


UNKNOWN = Integral(math.nan, math.inf)


def bridge_sample(points: Floats, log_density: LogDensity, rng: np.random.Generator) -> Integral:
    """`points` are draws from the density, by (chain, draw, coordinate), and it is defined on all of space.

    A normal fitted to the draws that then judge it would bias the estimate, so each half of the chains
    fits the normal for the other.
    """
    early, late = np.array_split(points, 2, axis=1)
    normals = _fit_normal(late), _fit_normal(early)
    if normals[0] is None or normals[1] is None:
        return UNKNOWN
    bridges = [_Bridge(early, normals[0], log_density), _Bridge(late, normals[1], log_density)]
    for factor in PROPOSALS_PER_DRAW:
        values, from_draws, from_proposals = np.transpose([each.estimate(factor, rng) for each in bridges])
        # The halves' proposals are independent. Their draws' errors are not, as each fits the other.
        error = math.hypot(from_draws.mean(), *(from_proposals / 2))
        if error <= ENOUGH_ERROR:
            break
    if not np.isfinite(values).all():
        return UNKNOWN
    # Where the overlap is too thin for the formula to hold, the halves fall apart.
    return Integral(float(values.mean()), max(error, abs(values[0] - values[1]) / 4))


@dataclass(frozen=True)
class _Normal:
    mean: Floats
    scales: Floats
    axes: Floats
    axis_scales: Floats

    def to_standard(self, points: Floats) -> Floats:
        return np.asarray((points - self.mean) / self.scales @ self.axes / self.axis_scales)

    def from_standard(self, standard: Floats) -> Floats:
        return np.asarray(self.mean + (standard * self.axis_scales) @ self.axes.T * self.scales)

    def log_density(self, standard: Floats) -> Floats:
        log_volume = np.log(self.scales * self.axis_scales * math.sqrt(2 * math.pi)).sum()
        return np.asarray(-0.5 * (standard**2).sum(axis=1) - log_volume)


def _fit_normal(points: Floats) -> _Normal | None:
    """With many coordinates most correlations are noise; held-out draws choose how far to shrink them."""
    rows = points.reshape(-1, points.shape[2])
    rows = rows[np.isfinite(rows).all(axis=1)]
    if len(rows) < 4 or not np.ptp(rows, axis=0).all():
        return None
    mean, scales = rows.mean(axis=0), rows.std(axis=0)
    standard = (rows - mean) / scales
    fitted, held_out = np.split(standard, [len(rows) * 3 // 4])
    variances, axes = _principal_axes(fitted)
    candidates = np.outer(1 - SHRINKAGES, variances) + SHRINKAGES[:, None]
    loss = (np.log(candidates) + ((held_out @ axes) ** 2).mean(axis=0) / candidates).sum(axis=1)
    shrinkage = SHRINKAGES[np.argmin(loss)]
    variances, axes = _principal_axes(standard)
    return _Normal(mean, scales, axes, np.sqrt((1 - shrinkage) * variances + shrinkage))


def _principal_axes(centred: Floats) -> tuple[Floats, Floats]:
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    return np.maximum(variances, 0), axes


class _Bridge:
    """Between a normal and the density, once that is made symmetric about the normal's mean."""

    def __init__(self, points: Floats, normal: _Normal, log_density: LogDensity) -> None:
        self.normal, self.log_density = normal, log_density
        rows = points.reshape(-1, points.shape[2])
        # A draw that has rounded onto a bound is where no proposal counts, as if the normal were zero there.
        inside = np.isfinite(rows).all(axis=1)
        at_draws = np.full(len(rows), np.inf)
        at_draws[inside] = self._log_ratios(normal.to_standard(rows[inside]))
        self.at_draws = np.where(at_draws == -np.inf, np.inf, at_draws).reshape(points.shape[:2])
        self.at_proposals = np.empty(0)

    def estimate(self, proposals_per_draw: int, rng: np.random.Generator) -> tuple[float, float, float]:
        """The log integral, and the standard errors that the draws and the proposals each give it."""
        count = self.at_draws.size
        while len(self.at_proposals) < proposals_per_draw * count:
            more = self._log_ratios(rng.standard_normal((count, len(self.normal.mean))))
            self.at_proposals = np.concatenate([self.at_proposals, more])
        return _solve(self.at_draws, self.at_proposals)

    def _log_ratios(self, standard: Floats) -> Floats:
        both = self.log_density(self.normal.from_standard(np.concatenate([standard, -standard])))
        here, mirrored = np.split(np.where(np.isfinite(both), both, -np.inf), 2)
        return np.asarray(np.logaddexp(here, mirrored) - math.log(2) - self.normal.log_density(standard))


def _solve(at_draws: Floats, at_proposals: Floats) -> tuple[float, float, float]:
    """The optimal bridge, from log(density / normal) at draws by (chain, draw) and at proposals."""
    from scipy.optimize import brentq
    from scipy.special import expit

    finite = [each[np.isfinite(each)] for each in (at_draws, at_proposals)]
    if not all(each.size for each in finite):
        return math.nan, math.inf, math.inf
    centre = float(np.median(finite[0]))
    log_odds = math.log(_effective_size(expit(centre - at_draws)) / len(at_proposals))

    def terms(log_value: float) -> tuple[Floats, Floats]:
        return expit(log_value - log_odds - at_draws), expit(at_proposals + log_odds - log_value)

    def imbalance(log_value: float) -> float:
        of_draws, of_proposals = terms(log_value)
        return float(math.exp(log_odds) * of_draws.mean() - of_proposals.mean())

    lowest, highest = min(each.max() for each in finite), max(each.max() for each in finite)
    log_value = brentq(imbalance, min(lowest, finite[0].min()) - UNDERFLOW, highest + UNDERFLOW, maxiter=2000)
    of_draws, of_proposals = terms(log_value)
    if not (of_draws.any() and of_proposals.any()):
        return math.nan, math.inf, math.inf
    return log_value, relative_error(of_draws), _spread(of_proposals) / math.sqrt(len(of_proposals))


def relative_error(terms: Floats) -> float:
    """The standard error of the log of the mean of terms by (chain, draw), none of them negative."""
    return _spread(terms) / math.sqrt(_effective_size(terms))


def _spread(terms: Floats) -> float:
    return float((terms / terms.mean()).std())


def _effective_size(terms: Floats) -> float:
    return float(np.nan_to_num(mean_ess(terms[None])[0], nan=terms.size))
