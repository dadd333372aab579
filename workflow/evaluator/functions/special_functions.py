"""The gamma, beta and error functions and their relatives.

Functions that common models call avoid `scipy.special`, whose import is slow. Where Stan Math's approximation
is less accurate than 1e-9, the same approximation is used, since the reference is Stan's value.
"""

import math

import numpy as np
import scipy

from workflow.evaluator.functions.aliases import as_array, where
from workflow.evaluator.functions.checks import MAX_INT
from workflow.evaluator.functions.resolvers import (
    Function,
    Resolver,
    align_arguments,
    ignore_types,
    vectorize_table,
)
from workflow.evaluator.special import erfc, log_gamma
from workflow.evaluator.values import Array, require, to_real

# From here on, six terms of Stirling's series give log Gamma to double precision.
_STIRLING_THRESHOLD = 10
_STIRLING_COEFFICIENTS = (-691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)

_erf_to_objects = np.frompyfunc(math.erf, 1, 1)


def _compute_erf(x: Array) -> Array:
    return np.asarray(_erf_to_objects(x), dtype=np.float64)


def _compute_normal_cdf(x: Array) -> Array:
    require(~np.isnan(x), "Phi: x must not be NaN")
    scaled = x * math.sqrt(0.5)
    result = 0.5 * (1 + _compute_erf(scaled))
    is_tail = x < -5
    result[is_tail] = 0.5 * erfc(-scaled[is_tail])
    return where(x < -37.5, 0.0, where(x > 8.25, 1.0, result))


def _compute_normal_quantile(p: Array) -> Array:
    require((p >= 0) & (p <= 1), "inv_Phi: p must be in [0, 1]")
    # Stan scales by 2e9 to take the complement, and the rounding error of that dominates near 1.
    upper_tail = -scipy.special.ndtri((2e9 - 2e9 * p) / 2e9)
    return as_array(where(p >= 0.9999, upper_tail, where(p < 8e-311, -np.inf, scipy.special.ndtri(p))))


def _compute_normal_log_quantile(log_p: Array) -> Array:
    require(log_p <= 0, "std_normal_log_qf: log_p must be at most 0")
    return as_array(scipy.special.ndtri_exp(log_p))


def _compute_inverse_erfc(x: Array) -> Array:
    require(~((x <= 0) | (x >= 2)), "inv_erfc: x must be in (0, 2)")
    return as_array(scipy.special.erfcinv(x))


def _is_gamma_pole(x: Array) -> Array:
    return as_array((x <= 0) & (x == np.floor(x)))


def _compute_gamma(x: Array) -> Array:
    require(~_is_gamma_pole(x), "tgamma: x must not be 0 or a negative integer")
    return as_array(scipy.special.gamma(x))


def _compute_digamma(x: Array) -> Array:
    return where(_is_gamma_pole(x), np.nan, scipy.special.digamma(x))


def _compute_trigamma(x: Array) -> Array:
    """Stan's recurrence and asymptotic series. Its relative error reaches 2e-8."""
    positive = where(x <= 0, 1 - x, x)
    shifted, total = positive, np.zeros_like(x)
    for _ in range(5):
        total = total + where(shifted < 5, shifted**-2, 0)
        shifted = shifted + (shifted < 5)
    y = shifted**-2
    total = total + y / 2 + np.polyval((-1 / 30, 1 / 42, -1 / 30, 1 / 6, 1), y) / shifted
    total = where(positive <= 1e-4, positive**-2, total)
    reflected = np.square(np.pi / np.sin(np.pi * x)) - total
    return where(_is_gamma_pole(x), np.inf, where(x <= 0, reflected, total))


def _compute_log_multivariate_gamma(dimension: Array, x: Array) -> Array:
    total: Array = dimension * (dimension - 1) * math.log(math.pi) / 4 + np.zeros_like(x)
    for index in range(int(dimension.max(initial=0))):
        total = total + where(index < dimension, log_gamma(x - index / 2), 0)
    return total


def _compute_stirling_error(x: Array) -> Array:
    return as_array(np.polyval(_STIRLING_COEFFICIENTS, x**-2) / x)


def _compute_log_beta(a: Array, b: Array) -> Array:
    """Large arguments use Stirling's series, because a difference of log-gammas would cancel."""
    require(np.isnan(a) | np.isnan(b) | ((a >= 0) & (b >= 0)), "lbeta: arguments must be nonnegative")
    small, large = np.minimum(a, b), np.maximum(a, b)
    total = small + large
    log_gamma_small = log_gamma(small)
    result = log_gamma_small + log_gamma(large) - log_gamma(total)
    if (large >= _STIRLING_THRESHOLD).any():
        ratio = small / total
        shared = (large - 0.5) * np.log1p(-ratio) + _compute_stirling_error(large)
        shared -= _compute_stirling_error(total)
        one_large = log_gamma_small + small * (1 - np.log(total))
        both_large = small * np.log(ratio) + 0.5 * np.log(2 * np.pi / small) + _compute_stirling_error(small)
        asymptotic = shared + where(small < _STIRLING_THRESHOLD, one_large, both_large)
        result = where(large < _STIRLING_THRESHOLD, result, asymptotic)
    return where(small == 0, np.inf, where(large == np.inf, -np.inf, result))


def _compute_log_choose(n: Array, k: Array) -> Array:
    k = where((n > -1) & (k > n / 2 + 1e-8), n - k, k)
    is_nan = np.isnan(n) | np.isnan(k)
    remainder = n + 1 - k
    require(
        is_nan | ((n >= -1) & (k >= -1) & (remainder >= 0)), "lchoose: n, k and n - k must be at least -1"
    )
    result = where(
        n + 1 < _STIRLING_THRESHOLD,
        log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(remainder),
        -_compute_log_beta(remainder, k + 1) - np.log1p(n),
    )
    return where(is_nan, np.nan, where(k == 0, 0.0, result))


def _compute_choose(n: Array, k: Array) -> Array:
    require((n >= 0) & (k >= 0), "choose: n and k must be nonnegative")
    # The relative error is near 1e-14, so rounding is exact for every 32-bit result.
    count = np.rint(np.exp(_compute_log_choose(to_real(n), to_real(np.minimum(k, n)))))
    require(count <= MAX_INT, "choose: result must be in the range of a 32-bit int")
    return where(k > n, 0, count.astype(np.int64))


def _resolve_factorial(name: str, step: int) -> Resolver:
    """The product x (x + step) (x + 2 step) ... of n factors, which is an int if x is."""

    def multiply_factors(x: Array, n: Array) -> Array:
        require(~np.isnan(x) & (n >= 0), f"{name}: x must not be NaN, and n must be nonnegative")
        product = np.ones(np.broadcast_shapes(x.shape, n.shape))
        # Any 400 consecutive factors overflow, unless one is 0.
        for index in range(min(int(n.max(initial=0)), 400)):
            product *= where(index < n, x + step * index, 1)
        # Boost's falling factorial of 0 is 0 even if n is 0.
        is_zero = (_is_gamma_pole(step * x) & (np.abs(x) < n)) | ((x == 0) & (step < 0))
        return where(is_zero, 0, product).astype(x.dtype)

    return align_arguments(name, ignore_types(multiply_factors))


def _compute_log_falling_factorial(x: Array, n: Array) -> Array:
    require(np.isnan(n) | ~(x <= 0), "log_falling_factorial: x must be positive")
    return as_array(log_gamma(x + 1) - log_gamma(x - n + 1))


def _compute_log_rising_factorial(x: Array, n: Array) -> Array:
    require(np.isnan(n) | ~(x <= 0), "log_rising_factorial: x must be positive")
    return as_array(log_gamma(x + n) - log_gamma(x))


def _compute_gamma_p(a: Array, z: Array) -> Array:
    is_valid = np.isnan(a) | np.isnan(z) | ((a > 0) & (z >= 0))
    require(is_valid, "gamma_p: a must be positive, and z must be nonnegative")
    return as_array(scipy.special.gammainc(a, z))


def _compute_gamma_q(a: Array, z: Array) -> Array:
    require(~((a <= 0) | (z < 0)), "gamma_q: a must be positive, and z must be nonnegative")
    return as_array(scipy.special.gammaincc(a, z))


def _compute_incomplete_beta(a: Array, b: Array, x: Array) -> Array:
    require((a >= 0) & (b >= 0) & (a + b > 0), "inc_beta: a and b must be nonnegative, and not both 0")
    require((x >= 0) & (x <= 1), "inc_beta: x must be in [0, 1]")
    return where(a == 0, 1.0, where(b == 0, 0.0, scipy.special.betainc(a, b, x)))


def _invert_incomplete_beta(a: Array, b: Array, p: Array) -> Array:
    require((a > 0) & (b > 0), "inv_inc_beta: a and b must be positive")
    require((p >= 0) & (p <= 1), "inv_inc_beta: p must be in [0, 1]")
    return as_array(scipy.special.betaincinv(a, b, p))


def _compute_owens_t(h: Array, a: Array) -> Array:
    require((h != 0) | ~np.isinf(a), "owens_t: a must be finite if h is 0")
    return as_array(scipy.special.owens_t(h, a))


_FUNCTIONS: dict[str, Function] = {
    "beta": lambda a, b: np.exp(log_gamma(a) + log_gamma(b) - log_gamma(a + b)),
    "digamma": _compute_digamma,
    "erf": _compute_erf,
    "erfc": erfc,
    "gamma_p": _compute_gamma_p,
    "gamma_q": _compute_gamma_q,
    "inc_beta": _compute_incomplete_beta,
    "inv_erfc": _compute_inverse_erfc,
    "inv_inc_beta": _invert_incomplete_beta,
    "inv_Phi": _compute_normal_quantile,
    "lbeta": _compute_log_beta,
    "lchoose": _compute_log_choose,
    "lgamma": log_gamma,
    "lmgamma": _compute_log_multivariate_gamma,
    "log_falling_factorial": _compute_log_falling_factorial,
    "log_rising_factorial": _compute_log_rising_factorial,
    "owens_t": _compute_owens_t,
    "Phi": _compute_normal_cdf,
    "std_normal_log_qf": _compute_normal_log_quantile,
    "std_normal_qf": _compute_normal_quantile,
    "tgamma": _compute_gamma,
    "trigamma": _compute_trigamma,
}

RESOLVERS: dict[str, Resolver] = {
    **vectorize_table(_FUNCTIONS),
    "choose": align_arguments("choose", ignore_types(_compute_choose)),
    "falling_factorial": _resolve_factorial("falling_factorial", -1),
    "rising_factorial": _resolve_factorial("rising_factorial", 1),
}
