"""Normal and Student t densities of vectors. Each function returns shape `(lanes, event_count)`."""

import numpy as np

from workflow.evaluator.distributions.calls import Call, solve_lower, sum_log_diagonal, sum_squares
from workflow.evaluator.distributions.domains import FINITE, NOT_NAN, POSITIVE_FINITE
from workflow.evaluator.distributions.numerics import LOG_PI, LOG_SQRT_2PI, log_rising_factorial
from workflow.evaluator.values import Array


def _compute_residuals(call: Call, y: Array, mu: Array, scale: Array) -> Array:
    y, mu = call.align_events(y, mu)
    if not (y.shape[1] and mu.shape[1]):
        return np.zeros((1, 0, scale.shape[1]))
    call.check_sizes(y.shape[2], mu.shape[2], *scale.shape[1:])
    call.check(NOT_NAN, y=y)
    call.check(FINITE, mu=mu)
    residuals: Array = y - mu
    return residuals


def _sum_normal_terms(call: Call, whitened: Array, log_scale: Array) -> Array:
    result: Array = (
        call.select(-LOG_SQRT_2PI * whitened.shape[2])
        - call.select(log_scale, "scale")
        - call.select(sum_squares(whitened) / 2, "y", "mu", "scale")
    )
    return result


def compute_multi_normal(call: Call, y: Array, mu: Array, scale: Array) -> Array:
    residuals = _compute_residuals(call, y, mu, scale)
    if not residuals.shape[1]:
        return np.zeros((1, 0))
    factor = call.factorize("the covariance", scale)
    return _sum_normal_terms(call, solve_lower(factor, residuals), sum_log_diagonal(factor))


def compute_multi_normal_prec(call: Call, y: Array, mu: Array, scale: Array) -> Array:
    residuals = _compute_residuals(call, y, mu, scale)
    if not residuals.shape[1]:
        return np.zeros((1, 0))
    factor = call.factorize("the precision", scale)
    return _sum_normal_terms(call, residuals @ factor, -sum_log_diagonal(factor))


def compute_multi_normal_cholesky(call: Call, y: Array, mu: Array, scale: Array) -> Array:
    residuals = _compute_residuals(call, y, mu, scale)
    # Stan Math checks the factor only in the overload for arrays of vectors.
    if residuals.shape[1] and max(y.ndim, mu.ndim) == 3:
        call.check_cholesky_factor("L", scale)
    return _sum_normal_terms(call, solve_lower(scale, residuals), sum_log_diagonal(scale))


def _sum_student_t_terms(call: Call, residuals: Array, nu: Array, factor: Array) -> Array:
    call.check(POSITIVE_FINITE, nu=nu)
    nu = nu[:, None]
    half_size = residuals.shape[2] / 2
    kernel = (nu / 2 + half_size) * np.log1p(sum_squares(solve_lower(factor, residuals)) / nu)
    result: Array = (
        call.select(-half_size * LOG_PI)
        + call.select(log_rising_factorial(nu / 2, half_size) - half_size * np.log(nu), "nu")
        - call.select(sum_log_diagonal(factor), "scale")
        - call.select(kernel, "y", "nu", "mu", "scale")
    )
    return result


def compute_multi_student_t(call: Call, y: Array, nu: Array, mu: Array, scale: Array) -> Array:
    residuals = _compute_residuals(call, y, mu, scale)
    if not residuals.size:
        call.check(POSITIVE_FINITE, nu=nu)
        return np.zeros((1, 0))
    return _sum_student_t_terms(call, residuals, nu, call.factorize("the scale matrix", scale))


def compute_multi_student_t_cholesky(call: Call, y: Array, nu: Array, mu: Array, scale: Array) -> Array:
    residuals = _compute_residuals(call, y, mu, scale)
    if not residuals.size:
        return np.zeros((1, 0))
    call.check_cholesky_factor("L", scale)
    return _sum_student_t_terms(call, residuals, nu, scale)


def _sum_gp_terms(call: Call, y: Array, factor: Array, w: Array) -> Array:
    """Each row of `y` is an event."""
    call.check_sizes(y.shape[1], w.shape[1])
    call.check_sizes(y.shape[2], factor.shape[1])
    call.check(FINITE, y=y)
    call.check(POSITIVE_FINITE, w=w)
    result: Array = (
        call.select(-LOG_SQRT_2PI * y.shape[2])
        - call.select(sum_log_diagonal(factor), "scale")
        + call.select(y.shape[2] / 2 * np.log(w), "w")
        - call.select(w * sum_squares(solve_lower(factor, y)) / 2, "y", "scale", "w")
    )
    return result


def compute_multi_gp(call: Call, y: Array, scale: Array, w: Array) -> Array:
    call.check(FINITE, Sigma=scale)
    return _sum_gp_terms(call, y, call.factorize("the kernel matrix", scale), w)


def compute_multi_gp_cholesky(call: Call, y: Array, scale: Array, w: Array) -> Array:
    call.check_cholesky_factor("L", scale)
    return _sum_gp_terms(call, y, scale, w)
