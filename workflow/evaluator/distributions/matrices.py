"""Densities of covariance and correlation matrices. Each function returns shape `(lanes, 1)`."""

import numpy as np

from workflow.evaluator.distributions.calls import (
    CONSTRAINT_TOLERANCE,
    Call,
    get_diagonal,
    solve_lower,
    sum_log_diagonal,
    sum_squares,
)
from workflow.evaluator.distributions.domains import FINITE, POSITIVE, POSITIVE_FINITE
from workflow.evaluator.distributions.numerics import LOG_2, LOG_PI, LOG_SQRT_2PI, log_rising_factorial
from workflow.evaluator.special import log_gamma
from workflow.evaluator.values import Array, flatten_elements


def _sum_elements(value: Array) -> Array:
    result: Array = flatten_elements(value).sum(axis=1, keepdims=True)
    return result


def _compute_trace(denominator: Array, numerator: Array) -> Array:
    """Return the trace of `inverse(A) @ B`, from the Cholesky factors of A and B."""
    return _sum_elements(sum_squares(solve_lower(denominator, numerator.mT)))


def _log_multivariate_gamma(size: int, x: Array) -> Array:
    return size * (size - 1) / 4 * LOG_PI + _sum_elements(log_gamma(x - np.arange(size) / 2))


def _check_wishart(call: Call, y: Array, nu: Array, scale: Array) -> tuple[int, Array]:
    """Return the size of the matrices, and `nu` as a column."""
    call.check_sizes(*y.shape[1:], *scale.shape[1:])
    size = y.shape[1]
    call.require(nu > size - 1, f"nu must exceed {size - 1}")
    return size, nu[:, None]


def compute_wishart(call: Call, y: Array, nu: Array, scale: Array) -> Array:
    size, nu = _check_wishart(call, y, nu, scale)
    y_factor, scale_factor = call.factorize("y", y), call.factorize("the scale matrix", scale)
    result: Array = (
        call.select((nu - size - 1) * sum_log_diagonal(y_factor), "y", "nu")
        - call.select(nu * size / 2 * LOG_2 + _log_multivariate_gamma(size, nu / 2), "nu")
        - call.select(nu * sum_log_diagonal(scale_factor), "nu", "scale")
        - call.select(_compute_trace(scale_factor, y_factor) / 2, "y", "scale")
    )
    return result


def compute_inv_wishart(call: Call, y: Array, nu: Array, scale: Array) -> Array:
    size, nu = _check_wishart(call, y, nu, scale)
    y_factor, scale_factor = call.factorize("y", y), call.factorize("the scale matrix", scale)
    result: Array = (
        call.select(nu * (sum_log_diagonal(scale_factor) - size / 2 * LOG_2), "nu", "scale")
        - call.select(_log_multivariate_gamma(size, nu / 2), "nu")
        - call.select((nu + size + 1) * sum_log_diagonal(y_factor), "y", "nu", "scale")
        - call.select(_compute_trace(y_factor, scale_factor) / 2, "y", "scale")
    )
    return result


def _sum_wishart_cholesky_terms(call: Call, y: Array, nu: Array, scale: Array, is_inverse: bool) -> Array:
    size, nu = _check_wishart(call, y, nu, scale)
    call.check_cholesky_factor("y", y)
    call.check_cholesky_factor("the scale factor", scale)
    signed_nu = -nu if is_inverse else nu
    kernel = (
        _sum_elements((signed_nu - 1 - np.arange(size)) * np.log(get_diagonal(y)))
        - signed_nu * sum_log_diagonal(scale)
        - (_compute_trace(y, scale) if is_inverse else _compute_trace(scale, y)) / 2
    )
    normalizer = size * LOG_2 * (1 - nu / 2) - _log_multivariate_gamma(size, nu / 2)
    result: Array = call.select(normalizer, "nu") + call.select(kernel, "y", "nu", "scale")
    return result


def compute_wishart_cholesky(call: Call, y: Array, nu: Array, scale: Array) -> Array:
    return _sum_wishart_cholesky_terms(call, y, nu, scale, is_inverse=False)


def compute_inv_wishart_cholesky(call: Call, y: Array, nu: Array, scale: Array) -> Array:
    return _sum_wishart_cholesky_terms(call, y, nu, scale, is_inverse=True)


def _sum_lkj_terms(call: Call, factor: Array, eta: Array, jacobian_powers: Array | int) -> Array:
    """Lewandowski, Kurowicka and Joe (2009). `jacobian_powers` has one entry for each row after the first."""
    eta = eta[:, None]
    size = factor.shape[1]
    half_orders = np.arange(1, size) / 2
    log_ratios = log_rising_factorial(eta + ((size - 1) / 2 - half_orders), half_orders)
    normalizer = _sum_elements(log_ratios - half_orders * LOG_PI)
    kernel = _sum_elements((2 * eta - 2 + jacobian_powers) * np.log(get_diagonal(factor)[:, 1:]))
    result: Array = call.select(normalizer, "eta") + call.select(kernel, "y", "eta")
    return result


def compute_lkj_corr(call: Call, y: Array, eta: Array) -> Array:
    call.check(POSITIVE, eta=eta)
    call.require(np.abs(get_diagonal(y) - 1) <= CONSTRAINT_TOLERANCE, "y must have a unit diagonal")
    if y.shape[1:] == (0, 0):
        return np.zeros((1, 0))
    return _sum_lkj_terms(call, call.factorize("y", y), eta, 0)


def compute_lkj_corr_cholesky(call: Call, y: Array, eta: Array) -> Array:
    call.check(POSITIVE, eta=eta)
    call.check_cholesky_factor("y", y)
    return _sum_lkj_terms(call, y, eta, np.arange(y.shape[1] - 1)[::-1])


def compute_lkj_cov(call: Call, y: Array, mu: Array, sigma: Array, eta: Array) -> Array:
    """Lognormal standard deviations and an LKJ correlation matrix, with no Jacobian."""
    call.check_sizes(*y.shape[1:], *mu.shape[1:], *sigma.shape[1:])
    call.check(FINITE, y=y, mu=mu)
    call.check(POSITIVE_FINITE, sigma=sigma)
    mu, sigma, deviations = flatten_elements(mu), flatten_elements(sigma), np.sqrt(get_diagonal(y))
    correlation = y / (deviations[:, :, None] * deviations[:, None, :])
    # For a constant eta of 1, Stan Math passes y without scaling it, and so demands a unit diagonal.
    if call.autodiff_names is not None and not call.includes("eta"):
        correlation = np.where(eta[:, None, None] == 1, y, correlation)
    lognormal = (
        call.select(-(((np.log(deviations) - mu) / sigma) ** 2) / 2 - LOG_SQRT_2PI, "y", "mu", "sigma")
        - call.select(np.log(sigma), "sigma")
        - call.select(np.log(deviations), "y")
    )
    result: Array = _sum_elements(lognormal) + compute_lkj_corr(call, correlation, eta)
    return result
