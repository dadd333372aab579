"""Bessel, Lambert W and hypergeometric functions, with the domains of their Boost implementations."""

import math
from functools import partial

import numpy as np
import scipy

from workflow.evaluator.functions.aliases import as_array, where
from workflow.evaluator.functions.checks import require_equal_sizes
from workflow.evaluator.functions.resolvers import Function, Resolver, promote_ints, vectorize_table
from workflow.evaluator.special import log_gamma
from workflow.evaluator.values import Array, broadcast_lanes, require

_EPSILON = float(np.finfo(np.float64).eps)
# Boost's limit.
_MAX_TERM_COUNT = 1_000_000
# SciPy's modified Bessel functions return NaN from about 1e9 on.
_MIN_ASYMPTOTIC_ARGUMENT = 1e8


def _compute_bessel(name: str, scipy_name: str, order: Array, x: Array) -> Array:
    if "first" in name:
        require(~np.isnan(x), f"{name}: x must not be NaN")
    else:
        require(~(x <= 0), f"{name}: x must be positive")
    result: Array = getattr(scipy.special, scipy_name)(order, x)
    require(~np.isinf(result), f"{name}: result overflows")
    return result


def _sum_log_bessel_series(order: Array, x: Array) -> Array:
    log_half_x = np.log(x / 2)
    term, total, index = np.zeros_like(x), np.zeros_like(x), 0
    while (term > total + math.log(_EPSILON)).any():
        index += 1
        term = term + 2 * log_half_x - np.log(index * (order + index))
        total = np.logaddexp(total, term)
    return as_array(total + order * log_half_x - log_gamma(order + 1))


def _compute_log_modified_bessel(order: Array, x: Array) -> Array:
    require(
        (order >= -1) & (x >= 0),
        "log_modified_bessel_first_kind: order must be at least -1, and x must be nonnegative",
    )
    at_zero = where(order == 0, 0, where(order > 0, -np.inf, np.inf))
    order, x = np.broadcast_arrays(where(order == -1, 1, order), x)
    scaled = scipy.special.ive(order, x)
    asymptotic = -0.5 * np.log(2 * np.pi * x) - (4 * order**2 - 1) / (8 * x)
    result = x + where(x < _MIN_ASYMPTOTIC_ARGUMENT, np.log(scaled), asymptotic)
    # The scaled function underflows for a large order, and its logarithm cancels against a small x.
    needs_series = (x > 0) & ((x < 1) | (scaled < 1e-280))
    result[needs_series] = _sum_log_bessel_series(order[needs_series], x[needs_series])
    return where(x == 0, at_zero, where(x == np.inf, np.inf, result))


def _compute_lambert_w(name: str, branch: int, x: Array) -> Array:
    branch_point = -math.exp(-1)
    upper = 0 if branch else math.inf
    # Boost's principal branch takes either infinity for an overflow.
    x = x if branch else where(x == -np.inf, np.inf, x)
    require((x >= branch_point) & (x <= upper), f"{name}: x must be in [-1/e, {upper}]")
    # SciPy's iteration fails near the branch point, where a Puiseux series converges fast.
    root = (-1 if branch else 1) * np.sqrt(2 * math.e * (x - branch_point))
    series = np.polyval((-221 / 8505, 769 / 17280, -43 / 540, 11 / 72, -1 / 3, 1, -1), root)
    return where(np.abs(root) < 0.02, series, scipy.special.lambertw(x, branch).real)


def _compute_1f0(a: Array, z: Array) -> Array:
    require(np.abs(z) < 1, "hypergeometric_1F0: abs(z) must be less than 1")
    return as_array((1 - z) ** -a)


def _compute_2f1(a1: Array, a2: Array, b: Array, z: Array) -> Array:
    require(np.isfinite(a1 + a2 + b + z), "hypergeometric_2F1: arguments must be finite")
    is_power = (a1 == b) | (a2 == b)
    result = where(is_power, (1 - z) ** -where(a1 == b, a2, a1), scipy.special.hyp2f1(a1, a2, b, z))
    require(is_power | ((z <= 1) & np.isfinite(result)), "hypergeometric_2F1: series does not converge")
    return as_array(result)


def _sum_hypergeometric_series(a: Array, b: Array, z: float) -> float:
    """Return the sum for one lane, or NaN if it does not converge."""
    total, term, start = 1.0, 1.0, 0
    while start < _MAX_TERM_COUNT and math.isfinite(total):
        index = np.arange(start, 2 * start + 64)[:, None]
        ratios = z * (a + index).prod(axis=1) / ((b + index).prod(axis=1) * (index[:, 0] + 1))
        terms = term * ratios.cumprod()
        # A polynomial ends at its first zero term, even if a later denominator is 0.
        terms[np.maximum.accumulate(terms == 0)] = 0
        total, term, start = total + terms.sum(), terms[-1], start + len(index)
        if abs(term) <= _EPSILON * abs(total) and start > -b.min(initial=0):
            return float(total)
    return math.nan


def _compute_pfq(a: Array, b: Array, z: Array, name: str = "hypergeometric_pFq") -> Array:
    for argument in (a, b, z):
        require(np.isfinite(argument), f"{name}: arguments must be finite")
    excess = a.shape[1] - b.shape[1]
    require((excess < 1) | ((excess == 1) & (np.abs(z) <= 1)), f"{name}: series does not converge")
    result = np.array(list(map(_sum_hypergeometric_series, *broadcast_lanes(a, b, z), strict=True)))
    require(np.isfinite(result), f"{name}: series does not converge")
    return result


def _compute_3f2(a: Array, b: Array, z: Array) -> Array:
    require_equal_sizes("hypergeometric_3F2", (a.shape[1], b.shape[1]), (3, 2))
    return _compute_pfq(a, b, z, "hypergeometric_3F2")


_SCIPY_BESSEL_NAMES = {
    "bessel_first_kind": "jv",
    "bessel_second_kind": "yv",
    "modified_bessel_first_kind": "iv",
    "modified_bessel_second_kind": "kv",
}

_FUNCTIONS: dict[str, Function] = {
    **{name: partial(_compute_bessel, name, scipy_name) for name, scipy_name in _SCIPY_BESSEL_NAMES.items()},
    "hypergeometric_1F0": _compute_1f0,
    "hypergeometric_2F1": _compute_2f1,
    "lambert_w0": partial(_compute_lambert_w, "lambert_w0", 0),
    "lambert_wm1": partial(_compute_lambert_w, "lambert_wm1", -1),
    "log_modified_bessel_first_kind": _compute_log_modified_bessel,
}

RESOLVERS: dict[str, Resolver] = {
    **vectorize_table(_FUNCTIONS),
    "hypergeometric_3F2": promote_ints(_compute_3f2),
    "hypergeometric_pFq": promote_ints(_compute_pfq),
}
