"""Pareto-smoothed importance sampling. Vehtari, Simpson, Gelman, Yao and Gabry (2024)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workflow.stats.arrays import Floats, is_constant, log_sum_exp, softmax

MIN_TAIL = 5
MAX_GOOD_K = 0.7
# The estimate of k is drawn toward this value, as if by so many draws.
PRIOR_K, PRIOR_WEIGHT = 0.5, 10


@dataclass(frozen=True)
class Smoothed:
    """Normalised log weights by (observation, draw), and the Pareto k of each observation."""

    log_weights: Floats
    pareto_k: Floats


def good_k(draws: int) -> float:
    """The largest Pareto k at which this many draws give a reliable estimate."""
    return min(1 - 1 / math.log10(draws), MAX_GOOD_K)


def pareto_smooth(log_ratios: Floats, reff: Floats) -> Smoothed:
    """Smooth finite log ratios by (observation, draw), given each observation's relative efficiency.

    Constant ratios are exact weights, and their k is 0. A tail that cannot be fitted, for too few draws or
    too many ties, is left as it is, and its k is infinite.
    """
    draws = log_ratios.shape[1]
    log_weights = log_ratios - log_ratios.max(axis=1, keepdims=True)
    tail_lengths = np.ceil(np.minimum(0.2 * draws, 3 * np.sqrt(draws / reff))).astype(int)
    constant = is_constant(log_ratios)
    pareto_k = np.where(constant, 0.0, np.inf)
    for length in np.unique(tail_lengths[tail_lengths >= MIN_TAIL]):
        rows = np.flatnonzero(~constant & (tail_lengths == length))
        largest = _largest(log_weights if len(rows) == len(constant) else log_weights[rows], length + 1)
        ordered = log_weights[rows[:, None], largest]
        smoothed, k = _smooth_tails(ordered[:, :1], ordered[:, 1:])
        fitted = (ordered[:, 1] < ordered[:, -1]) & np.isfinite(k) & np.isfinite(smoothed).all(axis=1)
        log_weights[rows[fitted, None], largest[fitted, 1:]] = smoothed[fitted]
        pareto_k[rows[fitted]] = k[fitted]
    log_weights -= log_sum_exp(log_weights)[:, None]
    return Smoothed(log_weights, pareto_k)


def _largest(values: Floats, count: int) -> NDArray[np.intp]:
    """The positions of each row's largest values, from the smallest of those upward."""
    positions = np.argpartition(values, -count, axis=1)[:, -count:]
    order = np.argsort(np.take_along_axis(values, positions, axis=1), axis=1)
    return np.take_along_axis(positions, order, axis=1)


def _smooth_tails(cutoff: Floats, tails: Floats) -> tuple[Floats, Floats]:
    """Rows of sorted log ratios, which end in 0, as quantiles of a generalised Pareto law; and its k.

    ArviZ fits one tail at a time, which takes ten times as long.
    """
    length = tails.shape[1]
    with np.errstate(all="ignore"):
        k, scale = _fit_pareto(np.exp(tails) - np.exp(cutoff))
        k = (length * k + PRIOR_WEIGHT * PRIOR_K) / (length + PRIOR_WEIGHT)
        log_survival = np.log1p(-np.arange(0.5, length) / length)
        excess = np.where(scale > 0, scale, np.nan) * np.expm1(-k * log_survival) / k
        return np.minimum(np.log(np.exp(cutoff) + excess), 0), k[:, 0]


def _fit_pareto(excess: Floats) -> tuple[Floats, Floats]:
    """The shape and scale of each sorted row, as columns. Zhang and Stephens (2009); theta is -k / scale."""
    length = excess.shape[1]
    points = 30 + math.isqrt(length)
    quartile = excess[:, [int(length / 4 + 0.5) - 1]]
    thetas = 1 / excess[:, -1:] + (1 - np.sqrt(points / np.arange(0.5, points))) / (3 * quartile)

    def shape(theta: Floats) -> Floats:
        return np.asarray(np.log1p(-theta * excess).mean(axis=1, keepdims=True))

    shapes = np.hstack([shape(thetas[:, [point]]) for point in range(points)])
    weights = softmax(length * (np.log(-thetas / shapes) - shapes - 1))
    theta = (weights * thetas).sum(axis=1, keepdims=True)
    k = shape(theta)
    return k, -k / theta
