"""Distributions over categories, counts of categories, and simplexes."""

import numpy as np

from workflow.evaluator.distributions.calls import Call
from workflow.evaluator.distributions.domains import FINITE, NONNEGATIVE, POSITIVE, POSITIVE_FINITE, UNIT
from workflow.evaluator.distributions.numerics import log_normal_cdf, log_rising_factorial, multiply_log
from workflow.evaluator.special import log1m_exp, log1p_exp, log_diff_exp, log_gamma, log_sum_exp
from workflow.evaluator.values import Array, flatten_elements


def take_columns(table: Array, indices: Array) -> Array:
    """Index the last axis of `(lanes, event_count, size)` by `(lanes, event_count)`, with broadcasting."""
    return np.take_along_axis(table, indices[:, :, None], axis=2)[:, :, 0]


def check_categories(call: Call, y: Array, category_count: int) -> Array:
    """Return `y` as zero-based indices of shape `(lanes, event_count)`."""
    call.require((y >= 1) & (y <= category_count), f"y must be in [1, {category_count}]")
    return flatten_elements(y) - 1


def log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=-1, keepdims=True, initial=-np.inf)
    result: Array = shifted - log_sum_exp(shifted)[..., None]
    return result


def compute_categorical(call: Call, y: Array, theta: Array) -> Array:
    indices = check_categories(call, y, theta.shape[1])
    call.check_simplex("theta", theta)
    return call.select(np.log(take_columns(theta[:, None], indices)), "theta")


def compute_categorical_logit(call: Call, y: Array, beta: Array) -> Array:
    indices = check_categories(call, y, beta.shape[1])
    call.check(FINITE, beta=beta)
    return call.select(take_columns(log_softmax(beta)[:, None], indices), "beta")


def select_cutpoints(call: Call, y: Array, cuts: Array) -> tuple[Array, Array]:
    """Return the cutpoints below and above each category in `y`."""
    (cuts,) = call.align_events(cuts)
    indices = check_categories(call, y, cuts.shape[2] + 1)
    call.check(FINITE, cutpoints=cuts)
    call.require(cuts[:, :, 1:] > cuts[:, :, :-1], "the cutpoints must be increasing")
    infinity = np.full((*cuts.shape[:2], 1), np.inf)
    padded = np.concatenate([-infinity, cuts, infinity], axis=2)
    return take_columns(padded, indices), take_columns(padded, indices + 1)


def log_logistic_interval(eta: Array, lower: Array, upper: Array) -> Array:
    result: Array = log1m_exp(lower - upper) - log1p_exp(eta - upper) - log1p_exp(lower - eta)
    return result


def _check_ordinal(call: Call, y: Array, eta: Array, cuts: Array) -> Array:
    """Return `eta` with shape `(lanes, event_count)`."""
    call.check_sizes(*y.shape[1:], *eta.shape[1:], *cuts.shape[1:-1])
    call.check(FINITE, eta=eta)
    return flatten_elements(eta)


def compute_ordered_logistic(call: Call, y: Array, eta: Array, cuts: Array) -> Array:
    eta = _check_ordinal(call, y, eta, cuts)
    if not eta.size:
        return np.zeros((1, 0))
    return call.select(log_logistic_interval(eta, *select_cutpoints(call, y, cuts)), "eta", "cuts")


def compute_ordered_probit(call: Call, y: Array, eta: Array, cuts: Array) -> Array:
    """Stan Math drops nothing here, even if no argument is an autodiff variable."""
    if y.ndim > eta.ndim:
        # For a scalar eta, Stan Math checks all of y but evaluates only its first element.
        check_categories(call, y, cuts.shape[-1] + 1)
        y = y[:, :1]
    eta = _check_ordinal(call, y, eta, cuts)
    call.require(cuts.size > 0, "the cutpoints must not be empty")
    lower, upper = select_cutpoints(call, y, cuts)
    interior = log_diff_exp(log_normal_cdf(upper - eta), log_normal_cdf(lower - eta))
    return np.where(upper == np.inf, log_normal_cdf(eta - lower), interior)


def _sum_count_terms(call: Call, y: Array, terms: Array) -> Array:
    """Add the multinomial coefficient to the sum of the categories' `terms`."""
    coefficient = log_gamma(y.sum(axis=1) + 1) - log_gamma(y + 1).sum(axis=1)
    result: Array = call.select(coefficient) + call.select(terms.sum(axis=1), "theta")
    return result[:, None]


def _check_counts(call: Call, y: Array, theta: Array) -> None:
    call.check_sizes(y.shape[1], theta.shape[1])
    call.check(NONNEGATIVE, y=y)


def compute_multinomial(call: Call, y: Array, theta: Array) -> Array:
    _check_counts(call, y, theta)
    call.check_simplex("theta", theta)
    return _sum_count_terms(call, y, multiply_log(y, theta))


def compute_multinomial_logit(call: Call, y: Array, theta: Array) -> Array:
    _check_counts(call, y, theta)
    call.check(FINITE, gamma=theta)
    return _sum_count_terms(call, y, y * log_softmax(theta))


def compute_dirichlet_multinomial(call: Call, y: Array, alpha: Array) -> Array:
    _check_counts(call, y, alpha)
    call.check(POSITIVE_FINITE, alpha=alpha)
    total = y.sum(axis=1)
    denominator = np.where(total == 0, 0, log_rising_factorial(alpha.sum(axis=1), total))
    kernel = log_rising_factorial(alpha, y).sum(axis=1) - denominator
    # Stan Math works with beta functions, and so keeps all of the coefficient but the counts' own logs.
    kept = log_gamma(np.maximum(total, 1)) - log_gamma(np.maximum(y, 1)).sum(axis=1)
    constant = np.log(np.maximum(total, 1)) - np.log(np.maximum(y, 1)).sum(axis=1)
    result: Array = call.select(constant) + call.select(kernel + kept, "alpha")
    return result[:, None]


def compute_dirichlet(call: Call, theta: Array, alpha: Array) -> Array:
    theta, alpha = call.align_events(theta, alpha)
    call.check_sizes(theta.shape[2], alpha.shape[2])
    call.check(POSITIVE, alpha=alpha)
    call.check_simplex("theta", theta)
    normalizer = log_gamma(alpha.sum(axis=2)) - log_gamma(alpha).sum(axis=2)
    kernel = ((alpha - 1) * np.log(theta)).sum(axis=2)
    result: Array = call.select(normalizer, "alpha") + call.select(kernel, "theta", "alpha")
    return result


def _tabulate_poisson_binomial(call: Call, y: Array, theta: Array) -> Array:
    """Return the log masses of 0, 1, ... successes along the last axis. Stan Math drops no terms."""
    call.check_sizes(*y.shape[1:], *theta.shape[1:-1])
    (theta,) = call.align_events(theta)
    trial_count = theta.shape[2]
    call.require((y >= 0) & (y <= trial_count), f"y must be in [0, {trial_count}]")
    call.check(UNIT, theta=theta)
    masses = np.full((*theta.shape[:2], trial_count + 1), -np.inf)
    masses[:, :, 0] = 0
    for probability in np.moveaxis(theta[..., None], 2, 0):
        successes = masses[:, :, :-1] + np.log(probability)
        masses += np.log1p(-probability)
        masses[:, :, 1:] = np.logaddexp(masses[:, :, 1:], successes)
    return masses


def compute_poisson_binomial(call: Call, y: Array, theta: Array) -> Array:
    return take_columns(_tabulate_poisson_binomial(call, y, theta), flatten_elements(y))


def compute_poisson_binomial_lcdf(call: Call, y: Array, theta: Array) -> Array:
    masses = _tabulate_poisson_binomial(call, y, theta)
    return take_columns(np.logaddexp.accumulate(masses, axis=2), flatten_elements(y))


def compute_poisson_binomial_lccdf(call: Call, y: Array, theta: Array) -> Array:
    masses = _tabulate_poisson_binomial(call, y, theta)
    # Column k sums the k largest counts.
    tails = np.logaddexp.accumulate(np.insert(masses[:, :, :0:-1], 0, -np.inf, axis=2), axis=2)
    return take_columns(tails, theta.shape[-1] - flatten_elements(y))
