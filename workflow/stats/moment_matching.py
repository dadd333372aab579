"""Importance sampling from draws that are first moved toward the target. Paananen et al. (2021)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from workflow.stats.arrays import Floats, log_sum_exp, softmax
from workflow.stats.bridge import LogDensity, relative_error
from workflow.stats.psis import pareto_smooth

MAX_MOVES = 30
# The effective share of the draws at which moving them further is not worth its cost.
ENOUGH_SHARE = 0.7
# A move must add this much to the median log ratio, or to the log of the effective share.
LEAST_GAIN = 0.05
# Effective draws for each coordinate, below which a weighted covariance is mostly noise.
DRAWS_PER_COORDINATE = 10
WIDENING = 1.5
# Below this effective share, the weighted mean is little more than the best draw.
FAR_SHARE = 0.05
STRIDES = (1, 0.25, 0.05)
# One move widens the variance at most this many times, since the draws' own is known only so well.
MOST_STRETCH = 10


@dataclass(frozen=True)
class MeanRatio:
    """The log of a mean of importance ratios, its standard error, and their Pareto k."""

    log_value: float
    error: float
    pareto_k: float


def mean_ratio(log_ratios: Floats) -> MeanRatio:
    """From log ratios by (chain, draw), of which the largest is finite."""
    flat = log_ratios.ravel()
    return MeanRatio(
        float(log_sum_exp(flat)) - math.log(flat.size),
        relative_error(np.exp(log_ratios - flat.max())),
        float(pareto_smooth(flat[None], np.ones(1)).pareto_k[0]),
    )


def is_unbounded(points: Floats, log_density: LogDensity) -> bool:
    """Whether the density is positive all round its draws, by (chain, draw, coordinate).

    Moved draws carry the edge of their support with them, and would miss the target's mass beyond it.
    """
    if not points.size or not np.isfinite(points).all():
        return False
    rows = points.reshape(-1, points.shape[2])
    return bool(np.isfinite(log_density(rows + (WIDENING - 1) * (rows - rows.mean(axis=0)))).all())


def matched_ratio(points: Floats, log_ratios: Floats, log_target: LogDensity) -> MeanRatio | None:
    """The ratio of the target's integral to that of the draws' density; None if moved draws have no ratio.

    `points` are by (chain, draw, coordinate), and `log_ratios`, of the target to their density, by
    (chain, draw). `log_target` may be off by a constant. Half of the draws choose the move and the other
    half give the estimate, so that neither it nor its Pareto k flatters the choice.
    """
    if not np.isfinite(log_ratios).all():
        return None
    (early, late), ratios = np.array_split(points, 2, axis=1), np.array_split(log_ratios, 2, axis=1)
    choosing, judging = (_Sample(*half, log_target) for half in zip((early, late), ratios, strict=True))
    moved = judging.log_ratios(_best_move(choosing, ratios[0].ravel()))
    return mean_ratio(moved.reshape(late.shape[:2])) if np.isfinite(moved).all() else None


@dataclass(frozen=True)
class _Move:
    """Takes a row x to x @ matrix + shift."""

    matrix: Floats
    shift: Floats

    def __call__(self, rows: Floats) -> Floats:
        return np.asarray(rows @ self.matrix + self.shift)

    def then(self, matrix: Floats, old_mean: Floats, new_mean: Floats) -> _Move:
        return _Move(self.matrix @ matrix, (self.shift - old_mean) @ matrix + new_mean)


class _Sample:
    def __init__(self, points: Floats, log_ratios: Floats, log_target: LogDensity) -> None:
        self.rows, self.log_target = points.reshape(-1, points.shape[2]), log_target
        self.log_base = log_target(self.rows) - log_ratios.ravel()

    def log_ratios(self, move: _Move) -> Floats:
        log_volume = np.linalg.slogdet(move.matrix)[1]
        return np.asarray(self.log_target(move(self.rows)) + log_volume - self.log_base)


def _best_move(sample: _Sample, log_ratios: Floats) -> _Move:
    dimension = sample.rows.shape[1]
    move = _Move(np.eye(dimension), np.zeros(dimension))
    for _ in range(MAX_MOVES):
        if _effective_share(log_ratios) >= ENOUGH_SHARE:
            break
        tried = ((each, sample.log_ratios(each)) for each in _next_moves(move, sample.rows, log_ratios))
        better = next((each for each in tried if _improves(each[1], log_ratios)), None)
        if better is None:
            break
        move, log_ratios = better
    return move


def _next_moves(move: _Move, rows: Floats, log_ratios: Floats) -> Iterator[_Move]:
    """Shifts, which are the least noisy; then the weighted variances too; then the covariance too."""
    rows, weights = move(rows), np.exp(pareto_smooth(log_ratios[None], np.ones(1)).log_weights[0])
    old_mean, new_mean = rows.mean(axis=0), weights @ rows
    identity = np.eye(rows.shape[1])
    if _effective_share(log_ratios) < FAR_SHARE:
        if stretch := _stretch(rows - old_mean, log_ratios):
            yield move.then(stretch.matrix, old_mean, old_mean + stretch.shift)
        # This covariance, which rests on all the draws, is the shift of a normal under a linear log ratio.
        slope = (log_ratios - log_ratios.mean()) @ (rows - old_mean) / len(rows)
        yield from (move.then(identity, old_mean, old_mean + stride * slope) for stride in STRIDES)
    yield move.then(identity, old_mean, new_mean)
    effective = 1 / (weights**2).sum()
    if effective < DRAWS_PER_COORDINATE:
        return
    old, new = (rows - old_mean) / math.sqrt(len(rows)), (rows - new_mean) * np.sqrt(weights)[:, None]
    if not (old.any(axis=0) & new.any(axis=0)).all():
        return
    yield move.then(np.diag(np.linalg.norm(new, axis=0) / np.linalg.norm(old, axis=0)), old_mean, new_mean)
    if effective >= DRAWS_PER_COORDINATE * rows.shape[1]:
        try:
            old_root, new_root = (np.linalg.cholesky(each.T @ each).T for each in (old, new))
        except np.linalg.LinAlgError:
            return
        yield move.then(np.linalg.solve(old_root, new_root), old_mean, new_mean)


def _stretch(centred: Floats, log_ratios: Floats) -> _Move | None:
    """The move of a normal under a log ratio that is quadratic along one axis, as one observation's often is.

    Shifts alone would creep toward a much wider target, and never reach it.
    """
    if len(centred) < DRAWS_PER_COORDINATE * centred.shape[1]:
        return None
    axis = np.linalg.lstsq(centred, log_ratios - log_ratios.mean(), rcond=None)[0]
    if not (sd := (centred @ axis).std()) > 0:
        return None
    along = centred @ axis / sd
    curvature, slope, _ = np.linalg.lstsq(np.vander(along, 3), log_ratios, rcond=None)[0]
    precision, direction = max(1 - 2 * curvature, 1 / MOST_STRETCH), along @ centred / len(centred)
    matrix = np.eye(len(axis)) + np.outer(axis / sd, direction) * (precision**-0.5 - 1)
    return _Move(matrix, direction * slope / precision)


def _improves(new: Floats, old: Floats) -> bool:
    """Far from the target one draw has all the weight, so only the typical ratio shows progress."""
    if not np.isfinite(new).all():
        return False
    gains = np.median(new) - np.median(old), math.log(_effective_share(new) / _effective_share(old))
    return bool(sum(gains) > LEAST_GAIN)


def _effective_share(log_ratios: Floats) -> float:
    return float(1 / (softmax(log_ratios) ** 2).sum() / len(log_ratios))
