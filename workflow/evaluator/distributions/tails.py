"""Building blocks of the cumulative distribution functions."""

from collections.abc import Callable, Mapping

import numpy as np
import scipy

from workflow.evaluator.distributions.domains import Domain
from workflow.evaluator.distributions.elementwise import Checks, Expression, Formula
from workflow.evaluator.distributions.numerics import MAX_BLOCK_SIZE, SQRT_2, log_beta, log_multichoose
from workflow.evaluator.special import erfc, log1m_exp, log_gamma, log_sum_exp
from workflow.evaluator.values import Array

# Below this, an incomplete gamma function is close to underflow.
_MIN_GAMMA_TAIL = 1e-280
# Below this, 1 - cdf has lost too many digits.
_MIN_LOG_COMPLEMENT = -7


def define_tails(
    domains: Mapping[str, Domain],
    lcdf: Expression,
    lccdf: Expression,
    *,
    constraints: Mapping[str, Expression] | None = None,
    below: Expression | None = None,
    above: Expression | None = None,
    checks: Checks = Checks.ALWAYS,
) -> dict[str, Formula]:
    """Return both formulas by suffix.

    If any element is `below` the support, Stan Math returns an lccdf of 0 for the whole container. Some
    families do the same to the lcdf if any element is `above` it.
    """
    return {
        "lcdf": Formula(domains, lcdf, constraints=constraints, zero_if=below, one_if=above, checks=checks),
        "lccdf": Formula(domains, lccdf, constraints=constraints, zero_if=above, one_if=below, checks=checks),
    }


def compute_normal_cdf(z: Array) -> Array:
    return erfc(-z / SQRT_2) / 2


def log_gamma_cdf(shape: Array, x: Array) -> Array:
    result: Array = np.log(scipy.special.gammainc(shape, x))
    return result


def log_gamma_ccdf(shape: Array, x: Array) -> Array:
    """Return -inf where the probability underflows, as most of Stan Math's functions do."""
    result: Array = np.log(scipy.special.gammaincc(shape, x))
    return result


def log_gamma_ccdf_without_underflow(shape: Array, x: Array) -> Array:
    result = log_gamma_ccdf(shape, x)
    is_extreme = (result < np.log(_MIN_GAMMA_TAIL)) & (x > shape + 1) & (x < np.inf)
    if not np.count_nonzero(is_extreme):
        return result
    # Legendre's continued fraction, which converges in a few steps this far from the mode.
    fraction = x
    for index in range(20, 0, -1):
        fraction = x + 2 * index - 1 - shape - index * (index - shape) / fraction
    return np.where(is_extreme, shape * np.log(x) - x - log_gamma(shape) - np.log(fraction), result)


def log_beta_cdf(a: Array, b: Array, x: Array, complement: Array) -> Array:
    """`complement` is 1 - x. The smaller of the two is used, since it has the smaller rounding error."""
    special = scipy.special
    result: Array = np.log(np.where(x < 0.5, special.betainc(a, b, x), special.betaincc(b, a, complement)))
    return result


def _sum_masses(log_mass: Callable[..., Array], last: Array, *parameters: Array) -> Array:
    """Return the log of the sum of `exp(log_mass(n, *parameters))` over n = 0, ..., `last`."""
    total = np.full(np.broadcast(last, *parameters).shape, -np.inf)
    columns = [np.expand_dims(value, -1) for value in parameters]
    block_size = max(1, MAX_BLOCK_SIZE // total.size)
    stop = int(last.max()) + 1
    for start in range(0, stop, block_size):
        counts = np.arange(start, min(start + block_size, stop), dtype=np.float64)
        masses = np.where(counts <= np.expand_dims(last, -1), log_mass(counts, *columns), -np.inf)
        total = np.logaddexp(total, log_sum_exp(masses))
    return np.minimum(total, 0)


def _log_beta_binomial_mass(n: Array, trials: Array, alpha: Array, beta: Array) -> Array:
    numerator = log_multichoose(alpha, n) + log_multichoose(beta, trials - n)
    result: Array = numerator - log_multichoose(alpha + beta, trials)
    return result


def log_beta_binomial_cdf(n: Array, trials: Array, alpha: Array, beta: Array) -> Array:
    last = np.where(n < trials, n, -1)
    return np.where(n < trials, _sum_masses(_log_beta_binomial_mass, last, trials, alpha, beta), 0)


def _log_beta_neg_binomial_mass(n: Array, r: Array, alpha: Array, beta: Array) -> Array:
    result: Array = log_multichoose(beta, n) + log_beta(n + r, alpha + beta) - log_beta(r, alpha)
    return result


def log_beta_neg_binomial_cdf(n: Array, r: Array, alpha: Array, beta: Array) -> Array:
    return _sum_masses(_log_beta_neg_binomial_mass, n, r, alpha, beta)


def _compute_tail_integrand(p: Array, n: Array, r: Array, alpha: Array, beta: Array) -> Array:
    log_density = (alpha - 1) * np.log(p) + (beta - 1) * np.log1p(-p) - scipy.special.betaln(alpha, beta)
    result: Array = np.exp(log_density) * scipy.special.betaincc(r, n + 1, p)
    return result


def log_beta_neg_binomial_ccdf(n: Array, r: Array, alpha: Array, beta: Array) -> Array:
    """The masses decay too slowly to sum, so a small tail is integrated over the success probability."""
    result = np.array(log1m_exp(log_beta_neg_binomial_cdf(n, r, alpha, beta)))
    is_small = result < _MIN_LOG_COMPLEMENT
    if is_small.any():
        arguments = tuple(value[is_small] for value in np.broadcast_arrays(n, r, alpha, beta))
        quadrature = scipy.integrate.tanhsinh(_compute_tail_integrand, 0, 1, args=arguments, minlevel=7)
        result[is_small] = np.log(quadrature.integral)
    return result


def _compute_centered_von_mises_cdf(angle: Array, kappa: Array) -> Array:
    """Return the probability of [-pi, angle] about a mean of 0.

    Stan Math moves from the Fourier series to a normal approximation between kappa = 49 and 50. That is
    reproduced, because a tolerance for the approximation's error would hide real faults.
    """
    series_kappa, normal_kappa = np.minimum(kappa, 49), np.maximum(kappa, 50)
    harmonics = sum(scipy.special.ive(k, series_kappa) * np.sin(k * angle) / k for k in range(1, 70))
    series = np.clip(0.5 + (angle / 2 + harmonics / scipy.special.i0e(series_kappa)) / np.pi, 0, 1)
    normal = compute_normal_cdf(np.sqrt(2 / np.pi) / scipy.special.i0e(normal_kappa) * np.sin(angle / 2))
    weight = np.clip(kappa - 49, 0, 1)
    result: Array = (1 - weight) * series + weight * normal
    return result


def compute_von_mises_cdf(y: Array, mu: Array, kappa: Array) -> Array:
    """Return the probability of [-pi, y]."""
    start_turns, start = np.divmod(-mu, 2 * np.pi)
    stop_turns, stop = np.divmod(y - mu + np.pi, 2 * np.pi)
    start_cdf = start_turns + _compute_centered_von_mises_cdf(start - np.pi, kappa)
    stop_cdf = stop_turns + _compute_centered_von_mises_cdf(stop - np.pi, kappa)
    return np.where(np.abs(y) == np.pi, y > 0, np.clip(stop_cdf - start_cdf, 0, 1))
