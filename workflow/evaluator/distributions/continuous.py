"""The log densities of univariate continuous families, split into the terms that Stan Math can drop."""

import numpy as np
import scipy
from numpy import exp, log, log1p

from workflow.evaluator.distributions.domains import (
    FINITE,
    NONNEGATIVE,
    NONNEGATIVE_FINITE,
    NOT_NAN,
    OPEN_UNIT,
    POSITIVE,
    POSITIVE_FINITE,
    UNIT,
)
from workflow.evaluator.distributions.elementwise import Checks, Formula
from workflow.evaluator.distributions.numerics import (
    LOG_2,
    LOG_PI,
    LOG_SQRT_2PI,
    SQRT_2,
    log_rising_factorial,
)
from workflow.evaluator.special import erfc, log_gamma

CONTINUOUS_DENSITIES = {
    "std_normal": Formula(dict(y=NOT_NAN), lambda: -LOG_SQRT_2PI, lambda y: -0.5 * y * y),
    "normal": Formula(
        dict(y=NOT_NAN, mu=FINITE, sigma=POSITIVE),
        lambda: -LOG_SQRT_2PI,
        lambda sigma: -log(sigma),
        lambda y, mu, sigma: -0.5 * ((y - mu) / sigma) ** 2,
    ),
    "student_t": Formula(
        dict(y=NOT_NAN, nu=POSITIVE_FINITE, mu=FINITE, sigma=POSITIVE_FINITE),
        lambda: -LOG_PI / 2,
        lambda nu: log_rising_factorial(nu / 2, 0.5) - log(nu) / 2,
        lambda sigma: -log(sigma),
        lambda y, nu, mu, sigma: -(nu + 1) / 2 * log1p(((y - mu) / sigma) ** 2 / nu),
    ),
    "cauchy": Formula(
        dict(y=NOT_NAN, mu=FINITE, sigma=POSITIVE_FINITE),
        lambda: -LOG_PI,
        lambda sigma: -log(sigma),
        lambda y, mu, sigma: -log1p(((y - mu) / sigma) ** 2),
        checks=Checks.IF_ANY_TERM,
    ),
    "double_exponential": Formula(
        dict(y=FINITE, mu=FINITE, sigma=POSITIVE_FINITE),
        lambda: -LOG_2,
        lambda sigma: -log(sigma),
        lambda y, mu, sigma: -abs(y - mu) / sigma,
        checks=Checks.IF_ANY_TERM,
    ),
    "skew_double_exponential": Formula(
        dict(y=NOT_NAN, mu=FINITE, sigma=POSITIVE_FINITE, tau=UNIT),
        lambda: LOG_2,
        lambda sigma: -log(sigma),
        lambda tau: log(tau) + log1p(-tau),
        lambda y, mu, sigma, tau: -2 * np.where(y < mu, 1 - tau, tau) * abs(y - mu) / sigma,
        checks=Checks.IF_ANY_TERM,
    ),
    "logistic": Formula(
        dict(y=FINITE, mu=FINITE, sigma=POSITIVE_FINITE),
        lambda sigma: -log(sigma),
        lambda y, mu, sigma: -(distance := abs(y - mu) / sigma) - 2 * log1p(exp(-distance)),
    ),
    "gumbel": Formula(
        dict(y=NOT_NAN, mu=FINITE, beta=POSITIVE),
        lambda beta: -log(beta),
        lambda y, mu, beta: (z := (mu - y) / beta) - exp(z),
    ),
    # In the next two, erfc underflows to give -inf where it does in Stan Math.
    "skew_normal": Formula(
        dict(y=NOT_NAN, xi=FINITE, omega=POSITIVE, alpha=FINITE),
        lambda: -LOG_SQRT_2PI,
        lambda omega: -log(omega),
        lambda y, xi, omega: -0.5 * ((y - xi) / omega) ** 2,
        lambda y, xi, omega, alpha: log(erfc(alpha * (xi - y) / omega / SQRT_2)),
    ),
    "exp_mod_normal": Formula(
        dict(y=NOT_NAN, mu=FINITE, sigma=POSITIVE_FINITE, rate=POSITIVE_FINITE),
        lambda: -LOG_2,
        lambda rate: log(rate),
        lambda y, mu, sigma, rate: rate * (mu - y + rate * sigma**2 / 2),
        lambda y, mu, sigma, rate: log(erfc(((mu - y) / sigma + rate * sigma) / SQRT_2)),
    ),
    "lognormal": Formula(
        dict(y=NONNEGATIVE, mu=FINITE, sigma=POSITIVE_FINITE),
        lambda y: -log(y),
        lambda sigma: -log(sigma),
        # Stan Math keeps the constant.
        lambda y, mu, sigma: -0.5 * ((log(y) - mu) / sigma) ** 2 - LOG_SQRT_2PI,
        zero_if=lambda y: y == 0,
    ),
    "chi_square": Formula(
        dict(y=NONNEGATIVE, nu=POSITIVE_FINITE),
        lambda nu: -nu / 2 * LOG_2 - log_gamma(nu / 2),
        lambda y: -y / 2,
        lambda y, nu: (nu / 2 - 1) * log(y),
    ),
    "inv_chi_square": Formula(
        dict(y=NOT_NAN, nu=POSITIVE_FINITE),
        lambda nu: -nu / 2 * LOG_2 - log_gamma(nu / 2),
        lambda y: -0.5 / y,
        lambda y, nu: -(nu / 2 + 1) * log(y),
        zero_if=lambda y: y <= 0,
    ),
    "scaled_inv_chi_square": Formula(
        dict(y=NOT_NAN, nu=POSITIVE_FINITE, s=POSITIVE_FINITE),
        lambda nu: nu / 2 * log(nu / 2) - log_gamma(nu / 2),
        lambda nu, s: nu * log(s),
        lambda y, nu: -(nu / 2 + 1) * log(y),
        lambda y, nu, s: -nu / 2 * s * s / y,
        zero_if=lambda y: y <= 0,
    ),
    "exponential": Formula(
        dict(y=NONNEGATIVE, beta=POSITIVE_FINITE), lambda beta: log(beta), lambda y, beta: -beta * y
    ),
    "gamma": Formula(
        dict(y=POSITIVE_FINITE, alpha=POSITIVE_FINITE, beta=POSITIVE_FINITE),
        lambda alpha: -log_gamma(alpha),
        lambda alpha, beta: alpha * log(beta),
        lambda y, alpha: (alpha - 1) * log(y),
        lambda y, beta: -beta * y,
    ),
    "inv_gamma": Formula(
        dict(y=NOT_NAN, alpha=POSITIVE_FINITE, beta=POSITIVE_FINITE),
        lambda alpha: -log_gamma(alpha),
        lambda alpha, beta: alpha * log(beta),
        lambda y, alpha: -(alpha + 1) * log(y),
        lambda y, beta: -beta / y,
        zero_if=lambda y: y <= 0,
    ),
    "weibull": Formula(
        dict(y=FINITE, alpha=POSITIVE_FINITE, sigma=POSITIVE_FINITE),
        lambda alpha: log(alpha),
        lambda alpha, sigma: -alpha * log(sigma),
        lambda y, alpha: (alpha - 1) * log(y),
        lambda y, alpha, sigma: -((y / sigma) ** alpha),
        zero_if=lambda y: y < 0,
    ),
    "frechet": Formula(
        dict(y=POSITIVE, alpha=POSITIVE_FINITE, sigma=POSITIVE_FINITE),
        lambda alpha: log(alpha),
        lambda alpha, sigma: alpha * log(sigma),
        lambda y, alpha: -(alpha + 1) * log(y),
        lambda y, alpha, sigma: -((sigma / y) ** alpha),
    ),
    "rayleigh": Formula(
        dict(y=POSITIVE, sigma=POSITIVE),
        lambda sigma: -2 * log(sigma),
        lambda y: log(y),
        lambda y, sigma: -0.5 * (y / sigma) ** 2,
    ),
    "loglogistic": Formula(
        dict(y=POSITIVE_FINITE, alpha=POSITIVE_FINITE, beta=POSITIVE_FINITE),
        lambda alpha, beta: log(beta) - beta * log(alpha),
        lambda y, alpha, beta: (beta - 1) * log(y) - 2 * log1p((y / alpha) ** beta),
    ),
    "pareto": Formula(
        dict(y=NOT_NAN, y_min=POSITIVE_FINITE, alpha=POSITIVE_FINITE),
        lambda alpha: log(alpha),
        lambda y_min, alpha: alpha * log(y_min),
        lambda y, alpha: -(alpha + 1) * log(y),
        zero_if=lambda y, y_min: y < y_min,
        checks=Checks.IF_NONEMPTY,
    ),
    "pareto_type_2": Formula(
        dict(y=NOT_NAN, mu=NOT_NAN, scale=POSITIVE_FINITE, alpha=POSITIVE_FINITE),
        lambda alpha: log(alpha),
        lambda scale: -log(scale),
        lambda y, mu, scale, alpha: -(alpha + 1) * log1p((y - mu) / scale),
        constraints={"y must be at least mu": lambda y, mu: y >= mu},
        checks=Checks.IF_NONEMPTY,
    ),
    "beta": Formula(
        dict(y=UNIT, alpha=POSITIVE_FINITE, beta=POSITIVE_FINITE),
        lambda alpha, beta: log_gamma(alpha + beta),
        lambda alpha: -log_gamma(alpha),
        lambda beta: -log_gamma(beta),
        lambda y, alpha: (alpha - 1) * log(y),
        lambda y, beta: (beta - 1) * log1p(-y),
        checks=Checks.IF_NONEMPTY,
    ),
    "beta_proportion": Formula(
        dict(y=UNIT, mu=OPEN_UNIT, kappa=POSITIVE_FINITE),
        lambda kappa: log_gamma(kappa),
        lambda mu, kappa: -log_gamma(mu * kappa) - log_gamma((1 - mu) * kappa),
        lambda y, mu, kappa: (mu * kappa - 1) * log(y) + ((1 - mu) * kappa - 1) * log1p(-y),
        checks=Checks.IF_NONEMPTY,
    ),
    "uniform": Formula(
        dict(y=NOT_NAN, lower=FINITE, upper=FINITE),
        lambda lower, upper: -log(upper - lower),
        # Keeps the test of the support when only y is an autodiff variable.
        lambda y: 0.0,
        constraints={"upper must exceed lower": lambda lower, upper: upper > lower},
        zero_if=lambda y, lower, upper: (y < lower) | (y > upper),
    ),
    "von_mises": Formula(
        dict(y=FINITE, mu=FINITE, kappa=NONNEGATIVE_FINITE),
        lambda: -2 * LOG_SQRT_2PI,
        lambda kappa: -kappa - log(scipy.special.i0e(kappa)),
        lambda y, mu, kappa: kappa * np.cos(y - mu),
    ),
}
