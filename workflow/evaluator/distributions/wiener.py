"""The density of the time at which a Wiener diffusion first reaches its upper boundary."""

from functools import cache

import numpy as np

from workflow.evaluator.distributions.domains import (
    FINITE,
    NONNEGATIVE_FINITE,
    NOT_NAN,
    OPEN_UNIT,
    POSITIVE,
    POSITIVE_FINITE,
    UNIT,
)
from workflow.evaluator.distributions.elementwise import Checks, Formula
from workflow.evaluator.distributions.numerics import LOG_PI, LOG_SQRT_2PI, MAX_BLOCK_SIZE
from workflow.evaluator.special import log_sum_exp
from workflow.evaluator.values import Array

# At this standardized time, both series are exact to rounding with the numbers of terms below.
_SERIES_CROSSOVER = 0.5
_BIAS_NODE_COUNT = 24
_TIME_NODE_COUNT = 64


def _log_standard_density(time: Array, distance: Array) -> Array:
    """Navarro and Fuss (2009), for no drift and unit separation. Leading exponents are factored out."""
    images = sum((distance + 2 * k) * np.exp(-2 * k * (k + distance) / time) for k in range(-3, 4))
    small_time = np.log(images) - distance**2 / (2 * time) - LOG_SQRT_2PI - 1.5 * np.log(time)
    decay = np.pi**2 * time / 2
    modes = sum(k * np.sin(k * np.pi * distance) * np.exp((1 - k * k) * decay) for k in range(1, 6))
    result: Array = np.where(time < _SERIES_CROSSOVER, small_time, np.log(modes) - decay + LOG_PI)
    return result


def _log_density(time: Array, a: Array, w: Array, v: Array, sv: Array | float) -> Array:
    """The drift is normal with mean `v` and standard deviation `sv`."""
    distance = a * (1 - w)
    inflation = 1 + sv**2 * time
    drift_term = ((sv * distance) ** 2 + 2 * distance * v - v**2 * time) / (2 * inflation)
    result: Array = _log_standard_density(time / a**2, 1 - w) + drift_term - np.log(a**2 * np.sqrt(inflation))
    return result


def _log_basic_density(time: Array, a: Array, w: Array, v: Array) -> Array:
    """Stan Math sums this form on the probability scale, where it underflows."""
    underflows = np.exp(_log_standard_density(time / a**2, 1 - w)) == 0
    return np.where(underflows | (time == np.inf), -np.inf, _log_density(time, a, w, v, 0.0))


@cache
def _build_quadrature_nodes() -> Array:
    """Return three rows: points in [0, 1] and in [-0.5, 0.5], and their log weights."""
    bias, bias_weights = np.polynomial.legendre.leggauss(_BIAS_NODE_COUNT)
    time, time_weights = np.polynomial.legendre.leggauss(_TIME_NODE_COUNT)
    root = (time[:, None] + 1) / 2
    # Cubing concentrates the nodes at short times, where the density changes fastest.
    weights = 3 * root**2 * np.outer(time_weights, bias_weights) / 4
    return np.stack(np.broadcast_arrays(root**3, bias / 2, np.log(weights))).reshape(3, -1)


def _log_full_density(time: Array, a: Array, w: Array, v: Array, sv: Array, sw: Array, st0: Array) -> Array:
    """Average over a uniform bias of range `sw` and a uniform delay of up to `st0`, by Gauss quadrature."""
    time, a, w, v, sv, sw, st0 = (np.expand_dims(value, -1) for value in (time, a, w, v, sv, sw, st0))
    nodes = _build_quadrature_nodes()
    block_size = max(1, MAX_BLOCK_SIZE // np.broadcast(time, a, w, v, sv, sw, st0).size)
    width = np.minimum(st0, time)
    total: Array = np.array(-np.inf)
    for start in range(0, nodes.shape[1], block_size):
        time_fraction, bias_fraction, log_weight = nodes[:, start : start + block_size]
        densities = _log_density(time - width + width * time_fraction, a, w + sw * bias_fraction, v, sv)
        total = np.logaddexp(total, log_sum_exp(densities + log_weight))
    total = total + np.log(np.minimum(time / st0, 1))[..., 0]
    # Stan Math integrates on the probability scale, where the density underflows.
    is_integral = ((sw > 0) | (st0 > 0))[..., 0]
    result: Array = np.where(is_integral & (np.exp(total) == 0), -np.inf, total)
    return result


_DOMAINS = dict(
    y=POSITIVE_FINITE, a=POSITIVE_FINITE, t0=NONNEGATIVE_FINITE, w=OPEN_UNIT, v=FINITE, sv=NONNEGATIVE_FINITE
)
_AFTER_DELAY = {"y must exceed the nondecision time": lambda y, t0: y > t0}

_BASIC = Formula(
    dict(y=POSITIVE, a=POSITIVE_FINITE, t0=POSITIVE_FINITE, w=UNIT, v=FINITE),
    lambda y, a, t0, w, v: _log_basic_density(y - t0, a, w, v),
    constraints=_AFTER_DELAY,
)
_VARIABLE_DRIFT = Formula(
    _DOMAINS,
    lambda y, a, t0, w, v, sv: _log_density(y - t0, a, w, v, sv),
    constraints=_AFTER_DELAY,
    checks=Checks.IF_ANY_TERM,
)
_FULL = Formula(
    dict(_DOMAINS, sw=UNIT, st0=NONNEGATIVE_FINITE),
    lambda y, a, t0, w, v, sv, sw, st0: _log_full_density(y - t0, a, w, v, sv, sw, st0),
    constraints={
        **_AFTER_DELAY,
        "w +/- sw / 2 must be in (0, 1)": lambda w, sw: (w - sw / 2 > 0) & (w + sw / 2 < 1),
    },
    checks=Checks.IF_ANY_TERM,
)


def _add_precision(formula: Formula) -> Formula:
    """Return the overload with a last argument that sets the precision of Stan Math's algorithm."""
    domains = dict(formula.domains, precision=NOT_NAN)
    return Formula(domains, *formula.terms, constraints=formula.constraints, checks=formula.checks)


WIENER_DENSITIES = (_BASIC, _VARIABLE_DRIFT, _add_precision(_VARIABLE_DRIFT), _FULL, _add_precision(_FULL))
