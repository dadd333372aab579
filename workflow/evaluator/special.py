"""The special functions of common models. Importing `scipy.special` takes longer than a small fit."""

import math
from collections.abc import Callable

import numpy as np

from workflow.evaluator.values import Array

# math.lgamma raises OverflowError above this.
_MAX_LOG_GAMMA_ARGUMENT = 2.5e305


def _map_elements(function: Callable[[float], float], x: Array) -> Array:
    return np.fromiter(map(function, x.ravel().tolist()), np.float64, x.size).reshape(x.shape)


def log_gamma(x: Array) -> Array:
    """Return log |Gamma(x)|, which is infinite at the poles."""
    try:
        return _map_elements(math.lgamma, x)
    except ValueError, OverflowError:
        is_infinite = ((x <= 0) & (x == np.floor(x))) | (np.abs(x) > _MAX_LOG_GAMMA_ARGUMENT)
        return np.where(is_infinite, np.inf, _map_elements(math.lgamma, np.where(is_infinite, 1, x)))


def erfc(x: Array) -> Array:
    return _map_elements(math.erfc, x)


def log1p_exp(x: Array) -> Array:
    return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))))


def inv_logit(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def log1m_exp(x: Array) -> Array:
    return np.where(x > -math.log(2), np.log(-np.expm1(x)), np.log1p(-np.exp(x)))


def log_diff_exp(x: Array, y: Array) -> Array:
    return np.where(y == -np.inf, x, x + log1m_exp(y - x))


def log_sum_exp(x: Array, axis: int = -1) -> Array:
    """Return -inf for an empty axis."""
    largest = x.max(axis=axis, keepdims=True, initial=-np.inf)
    shift = np.where(np.isfinite(largest), largest, 0)
    return np.asarray(np.log(np.exp(x - shift).sum(axis=axis)) + shift.squeeze(axis))
