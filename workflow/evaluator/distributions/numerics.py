"""Special functions that several families share, in forms that avoid cancellation."""

import math

import numpy as np

from workflow.evaluator.special import erfc, log_gamma
from workflow.evaluator.values import Array

LOG_2 = math.log(2)
LOG_PI = math.log(math.pi)
LOG_SQRT_2PI = math.log(2 * math.pi) / 2
SQRT_2 = math.sqrt(2)

# Limits the memory of a sum over a discrete support or over quadrature nodes.
MAX_BLOCK_SIZE = 2**18
# Above this, two terms of Stirling's series are exact to rounding.
_MIN_STIRLING_ARGUMENT = 1000
# Below this, erfc is close to underflow.
_MIN_ERFC_Z = -37


def multiply_log(x: Array, y: Array) -> Array:
    """Return x * log(y), with 0 * log(0) = 0."""
    return np.where((x == 0) & (y == 0), 0, x * np.log(y))


def log_rising_factorial(x: Array, n: Array | float) -> Array:
    """Return log(Gamma(x + n) / Gamma(x)) for n >= 0, accurately also where x is much larger than n."""
    total = x + n
    direct: Array = log_gamma(total) - log_gamma(x)
    is_large = x > _MIN_STIRLING_ARGUMENT
    if not np.count_nonzero(is_large):
        return direct
    correction = (1 / total - 1 / x) / 12 - (total**-3.0 - x**-3.0) / 360
    return np.where(is_large, (x - 0.5) * np.log1p(n / x) - n + n * np.log(total) + correction, direct)


def log_beta(a: Array, b: Array) -> Array:
    smaller = np.minimum(a, b)
    result: Array = log_gamma(smaller) - log_rising_factorial(np.maximum(a, b), smaller)
    return result


def log_choose(total: Array, count: Array) -> Array:
    smaller = np.minimum(count, total - count)
    result: Array = log_rising_factorial(total - smaller + 1, smaller) - log_gamma(smaller + 1)
    return result


def log_multichoose(shape: Array, count: Array) -> Array:
    """Return log(Gamma(count + shape) / (Gamma(shape) * count!))."""
    result: Array = np.where(count == 0, 0, -log_beta(shape, count + 1) - np.log(shape + count))
    return result


def log_normal_cdf(z: Array) -> Array:
    tail = erfc(np.abs(z) / SQRT_2) / 2
    result: Array = np.where(z > 0, np.log1p(-tail), np.log(tail))
    is_extreme = z < _MIN_ERFC_Z
    if not np.count_nonzero(is_extreme):
        return result
    # Laplace's continued fraction for the reciprocal of Mills' ratio.
    fraction = -z
    for index in range(8, 0, -1):
        fraction = index / fraction - z
    asymptote: Array = -z * z / 2 - LOG_SQRT_2PI - np.log(fraction)
    return np.where(is_extreme, asymptote, result)
