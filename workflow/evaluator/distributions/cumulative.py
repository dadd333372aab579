"""The lcdf and lccdf of univariate families."""

import numpy as np
import scipy
from numpy import exp, inf, log, log1p

from workflow.evaluator.distributions.domains import (
    ANGLE,
    FINITE,
    NONNEGATIVE,
    NOT_NAN,
    OPEN_UNIT,
    POSITIVE,
    POSITIVE_FINITE,
    UNIT,
)
from workflow.evaluator.distributions.elementwise import Checks, Formula
from workflow.evaluator.distributions.numerics import LOG_2, SQRT_2, log_beta, log_normal_cdf
from workflow.evaluator.distributions.tails import (
    compute_normal_cdf,
    compute_von_mises_cdf,
    define_tails,
    log_beta_binomial_cdf,
    log_beta_cdf,
    log_beta_neg_binomial_ccdf,
    log_beta_neg_binomial_cdf,
    log_gamma_ccdf,
    log_gamma_ccdf_without_underflow,
    log_gamma_cdf,
)
from workflow.evaluator.special import erfc, log1m_exp, log1p_exp
from workflow.evaluator.values import Array

_LOCATION_SCALE = dict(y=NOT_NAN, mu=FINITE, sigma=POSITIVE_FINITE)
_SHAPE_SCALE = dict(y=NONNEGATIVE, alpha=POSITIVE_FINITE, beta=POSITIVE_FINITE)


def _log_normal_ccdf(z: Array) -> Array:
    return log_normal_cdf(-z)


def _log_laplace_cdf(z: Array, left_mass: Array | float) -> Array:
    return np.where(
        z <= 0, log(left_mass) + 2 * (1 - left_mass) * z, log1p((left_mass - 1) * exp(-2 * left_mass * z))
    )


def _log_skew_normal_cdf(z: Array, alpha: Array) -> Array:
    result: Array = log(np.maximum(compute_normal_cdf(z) - 2 * scipy.special.owens_t(z, alpha), 0))
    return result


def _compute_exponential_shift(z: Array, rate: Array) -> Array:
    """Return the mass that adding an exponential variable to a standard normal moves above z."""
    # Stan Math rounds this factor as 1 + erf. The other factor can amplify that error without bound.
    factor = 1 - (1 - erfc((rate - z) / SQRT_2))
    shift: Array = exp(rate * (rate / 2 - z)) * factor / 2
    return np.where(np.isinf(z), 0, shift)


_CONTINUOUS_TAILS = {
    "std_normal": define_tails(dict(y=NOT_NAN), lambda y: log_normal_cdf(y), lambda y: _log_normal_ccdf(y)),
    "normal": define_tails(
        dict(y=NOT_NAN, mu=FINITE, sigma=POSITIVE),
        lambda y, mu, sigma: log_normal_cdf((y - mu) / sigma),
        lambda y, mu, sigma: _log_normal_ccdf((y - mu) / sigma),
    ),
    "student_t": define_tails(
        dict(y=NOT_NAN, nu=POSITIVE_FINITE, mu=FINITE, sigma=POSITIVE_FINITE),
        lambda y, nu, mu, sigma: log(scipy.special.stdtr(nu, (y - mu) / sigma)),
        lambda y, nu, mu, sigma: log(scipy.special.stdtr(nu, (mu - y) / sigma)),
        below=lambda y: y == -inf,
    ),
    "cauchy": define_tails(
        _LOCATION_SCALE,
        lambda y, mu, sigma: log(np.arctan2(sigma, mu - y) / np.pi),
        lambda y, mu, sigma: log(np.arctan2(sigma, y - mu) / np.pi),
    ),
    "double_exponential": define_tails(
        _LOCATION_SCALE,
        lambda y, mu, sigma: _log_laplace_cdf((y - mu) / sigma, 0.5),
        lambda y, mu, sigma: _log_laplace_cdf((mu - y) / sigma, 0.5),
    ),
    "skew_double_exponential": define_tails(
        dict(_LOCATION_SCALE, tau=UNIT),
        lambda y, mu, sigma, tau: _log_laplace_cdf((y - mu) / sigma, tau),
        lambda y, mu, sigma, tau: _log_laplace_cdf((mu - y) / sigma, 1 - tau),
    ),
    "logistic": define_tails(
        _LOCATION_SCALE,
        lambda y, mu, sigma: -log1p_exp((mu - y) / sigma),
        lambda y, mu, sigma: -log1p_exp((y - mu) / sigma),
        below=lambda y: y == -inf,
    ),
    "gumbel": define_tails(
        dict(y=NOT_NAN, mu=FINITE, beta=POSITIVE),
        lambda y, mu, beta: -exp((mu - y) / beta),
        lambda y, mu, beta: log1m_exp(-exp((mu - y) / beta)),
    ),
    "skew_normal": define_tails(
        dict(y=NOT_NAN, xi=FINITE, omega=POSITIVE, alpha=FINITE),
        lambda y, xi, omega, alpha: _log_skew_normal_cdf((y - xi) / omega, alpha),
        lambda y, xi, omega, alpha: _log_skew_normal_cdf((xi - y) / omega, -alpha),
    ),
    "exp_mod_normal": define_tails(
        dict(_LOCATION_SCALE, rate=POSITIVE_FINITE),
        lambda y, mu, sigma, rate: log(
            np.maximum(
                compute_normal_cdf(z := (y - mu) / sigma) - _compute_exponential_shift(z, rate * sigma), 0
            )
        ),
        lambda y, mu, sigma, rate: log(
            compute_normal_cdf(z := (mu - y) / sigma) + _compute_exponential_shift(-z, rate * sigma)
        ),
        below=lambda y: y == -inf,
        above=lambda y: y == inf,
    ),
    "lognormal": define_tails(
        dict(y=NONNEGATIVE, mu=FINITE, sigma=POSITIVE_FINITE),
        lambda y, mu, sigma: log(erfc((mu - log(y)) / sigma / SQRT_2)) - LOG_2,
        lambda y, mu, sigma: log(erfc((log(y) - mu) / sigma / SQRT_2)) - LOG_2,
        below=lambda y: y == 0,
    ),
    "chi_square": define_tails(
        dict(y=NONNEGATIVE, nu=POSITIVE_FINITE),
        lambda y, nu: log_gamma_cdf(nu / 2, y / 2),
        lambda y, nu: log_gamma_ccdf(nu / 2, y / 2),
        below=lambda y: y == 0,
        above=lambda y: y == inf,
    ),
    "inv_chi_square": define_tails(
        dict(y=NONNEGATIVE, nu=POSITIVE_FINITE),
        lambda y, nu: log_gamma_ccdf(nu / 2, 0.5 / y),
        lambda y, nu: log_gamma_cdf(nu / 2, 0.5 / y),
        below=lambda y: y == 0,
    ),
    "scaled_inv_chi_square": define_tails(
        dict(y=NONNEGATIVE, nu=POSITIVE_FINITE, s=POSITIVE_FINITE),
        lambda y, nu, s: log_gamma_ccdf(nu / 2, nu / 2 * s * s / y),
        lambda y, nu, s: log_gamma_cdf(nu / 2, nu / 2 * s * s / y),
        below=lambda y: y == 0,
    ),
    "exponential": define_tails(
        dict(y=NONNEGATIVE, beta=POSITIVE_FINITE),
        lambda y, beta: log1m_exp(-beta * y),
        lambda y, beta: -beta * y,
    ),
    "gamma": {
        "lcdf": Formula(
            _SHAPE_SCALE,
            lambda y, alpha, beta: log_gamma_cdf(alpha, beta * y),
            zero_if=lambda y: y == 0,
            one_if=lambda y: y == inf,
        ),
        "lccdf": Formula(
            _SHAPE_SCALE, lambda y, alpha, beta: log_gamma_ccdf_without_underflow(alpha, beta * y)
        ),
    },
    "inv_gamma": define_tails(
        _SHAPE_SCALE,
        lambda y, alpha, beta: log_gamma_ccdf(alpha, beta / y),
        lambda y, alpha, beta: log_gamma_cdf(alpha, beta / y),
        below=lambda y: y == 0,
    ),
    "weibull": define_tails(
        dict(y=NONNEGATIVE, alpha=POSITIVE_FINITE, sigma=POSITIVE_FINITE),
        lambda y, alpha, sigma: log1m_exp(-((y / sigma) ** alpha)),
        lambda y, alpha, sigma: -((y / sigma) ** alpha),
    ),
    "frechet": define_tails(
        dict(y=POSITIVE, alpha=POSITIVE_FINITE, sigma=POSITIVE_FINITE),
        lambda y, alpha, sigma: -((sigma / y) ** alpha),
        lambda y, alpha, sigma: log1m_exp(-((sigma / y) ** alpha)),
    ),
    "rayleigh": define_tails(
        dict(y=NONNEGATIVE, sigma=POSITIVE),
        lambda y, sigma: log1m_exp(-0.5 * (y / sigma) ** 2),
        lambda y, sigma: -0.5 * (y / sigma) ** 2,
    ),
    # Stan has only loglogistic_cdf, which is the exponential of this.
    "loglogistic": {"lcdf": Formula(_SHAPE_SCALE, lambda y, alpha, beta: -log1p((alpha / y) ** beta))},
    "pareto": define_tails(
        dict(y=NONNEGATIVE, y_min=POSITIVE_FINITE, alpha=POSITIVE_FINITE),
        lambda y, y_min, alpha: log1m_exp(alpha * log(y_min / y)),
        lambda y, y_min, alpha: alpha * log(y_min / y),
        below=lambda y, y_min: y < y_min,
        above=lambda y: y == inf,
        checks=Checks.IF_NONEMPTY,
    ),
    "pareto_type_2": define_tails(
        dict(y=NONNEGATIVE, mu=NOT_NAN, scale=POSITIVE_FINITE, alpha=POSITIVE_FINITE),
        lambda y, mu, scale, alpha: log1m_exp(-alpha * log1p((y - mu) / scale)),
        lambda y, mu, scale, alpha: -alpha * log1p((y - mu) / scale),
        constraints={"y must be at least mu": lambda y, mu: y >= mu},
        checks=Checks.IF_NONEMPTY,
    ),
    "beta": define_tails(
        dict(y=UNIT, alpha=POSITIVE_FINITE, beta=POSITIVE_FINITE),
        lambda y, alpha, beta: log_beta_cdf(alpha, beta, y, 1 - y),
        lambda y, alpha, beta: log_beta_cdf(beta, alpha, 1 - y, y),
        checks=Checks.IF_NONEMPTY,
    ),
    "beta_proportion": define_tails(
        dict(y=UNIT, mu=OPEN_UNIT, kappa=POSITIVE_FINITE),
        lambda y, mu, kappa: log_beta_cdf(mu * kappa, (1 - mu) * kappa, y, 1 - y),
        lambda y, mu, kappa: log_beta_cdf((1 - mu) * kappa, mu * kappa, 1 - y, y),
        checks=Checks.IF_NONEMPTY,
    ),
    "uniform": define_tails(
        dict(y=NOT_NAN, lower=FINITE, upper=FINITE),
        lambda y, lower, upper: log((y - lower) / (upper - lower)),
        lambda y, lower, upper: log((upper - y) / (upper - lower)),
        constraints={"upper must exceed lower": lambda lower, upper: upper > lower},
        # Stan Math treats y above the support as if it were below.
        below=lambda y, lower, upper: (y < lower) | (y > upper),
    ),
    "von_mises": define_tails(
        dict(y=ANGLE, mu=FINITE, kappa=POSITIVE),
        lambda y, mu, kappa: log(compute_von_mises_cdf(y, mu, kappa)),
        lambda y, mu, kappa: log1p(-compute_von_mises_cdf(y, mu, kappa)),
        constraints={"the Bessel function of kappa must not overflow": lambda kappa: kappa < 713.987},
    ),
}

_DISCRETE_TAILS = {
    "bernoulli": define_tails(
        dict(n=NOT_NAN, theta=UNIT),
        # Stan Math returns 0, not -inf, for n = 0 and theta = 1.
        lambda n, theta: np.where((n == 0) & (theta < 1), log1p(-theta), 0),
        lambda n, theta: np.where(n == 0, log(theta), -inf),
        below=lambda n: n < 0,
    ),
    "binomial": define_tails(
        dict(n=NOT_NAN, trials=NONNEGATIVE, theta=UNIT),
        lambda n, trials, theta: np.where(n < trials, log_beta_cdf(trials - n, n + 1, 1 - theta, theta), 0),
        lambda n, trials, theta: np.where(
            n < trials, log_beta_cdf(n + 1, trials - n, theta, 1 - theta), -inf
        ),
        below=lambda n: n < 0,
    ),
    "beta_binomial": define_tails(
        dict(n=NOT_NAN, trials=NONNEGATIVE, alpha=POSITIVE_FINITE, beta=POSITIVE_FINITE),
        lambda n, trials, alpha, beta: log_beta_binomial_cdf(n, trials, alpha, beta),
        lambda n, trials, alpha, beta: log_beta_binomial_cdf(trials - n - 1, trials, beta, alpha),
        below=lambda n: n < 0,
        checks=Checks.IF_NONEMPTY,
    ),
    "discrete_range": define_tails(
        dict(n=NOT_NAN, lower=NOT_NAN, upper=NOT_NAN),
        lambda n, lower, upper: log(np.clip((n - lower + 1) / (upper - lower + 1), 0, 1)),
        lambda n, lower, upper: log(np.clip((upper - n) / (upper - lower + 1), 0, 1)),
        constraints={"upper must be at least lower": lambda lower, upper: upper >= lower},
    ),
    "poisson": define_tails(
        dict(n=NOT_NAN, rate=NONNEGATIVE),
        lambda n, rate: log_gamma_ccdf(n + 1, rate),
        lambda n, rate: log_gamma_cdf(n + 1, rate),
        below=lambda n: n < 0,
    ),
    "neg_binomial": define_tails(
        dict(n=NOT_NAN, alpha=POSITIVE_FINITE, beta=POSITIVE_FINITE),
        lambda n, alpha, beta: log_beta_cdf(alpha, n + 1, beta / (1 + beta), 1 / (1 + beta)),
        lambda n, alpha, beta: log_beta_cdf(n + 1, alpha, 1 / (1 + beta), beta / (1 + beta)),
        below=lambda n: n < 0,
    ),
    "neg_binomial_2": define_tails(
        dict(n=NOT_NAN, mu=POSITIVE_FINITE, phi=POSITIVE_FINITE),
        lambda n, mu, phi: log_beta_cdf(phi, n + 1, phi / (mu + phi), mu / (mu + phi)),
        lambda n, mu, phi: log_beta_cdf(n + 1, phi, mu / (mu + phi), phi / (mu + phi)),
        below=lambda n: n < 0,
    ),
    "beta_neg_binomial": define_tails(
        dict(n=NOT_NAN, r=POSITIVE_FINITE, alpha=POSITIVE_FINITE, beta=POSITIVE_FINITE),
        lambda n, r, alpha, beta: log_beta_neg_binomial_cdf(n, r, alpha, beta),
        lambda n, r, alpha, beta: log_beta_neg_binomial_ccdf(n, r, alpha, beta),
        below=lambda n: n < 0,
        checks=Checks.IF_NONEMPTY,
    ),
    "yule_simon": define_tails(
        dict(n=NOT_NAN, alpha=POSITIVE_FINITE),
        lambda n, alpha: log1m_exp(log(n) + log_beta(n, alpha + 1)),
        lambda n, alpha: log(n) + log_beta(n, alpha + 1),
        below=lambda n: n < 1,
        checks=Checks.IF_NONEMPTY,
    ),
}

TAILS = _CONTINUOUS_TAILS | _DISCRETE_TAILS
