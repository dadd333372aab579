"""The covariance functions of Gaussian processes. Their inputs are arrays of reals or of vectors."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from workflow.evaluator.functions.aliases import as_array
from workflow.evaluator.functions.checks import check_allocation, require_equal_sizes
from workflow.evaluator.functions.resolvers import Function, Resolver, promote_ints
from workflow.evaluator.values import Array, require
from workflow.language import Type


def _view_as_points(x: Array) -> Array:
    """Return shape `(lanes, point_count, dimension)`."""
    return x[:, :, None] if x.ndim == 2 else x


def _is_empty(x1: Array, x2: Array) -> bool:
    return not (x1.shape[1] and x2.shape[1])


def _compute_squared_distances(name: str, x1: Array, x2: Array, *parameters: Array) -> Array:
    """`parameters` only determine the number of lanes of the covariance matrix."""
    check_allocation(name, max(map(len, (x1, x2, *parameters))), x1.shape[1], x2.shape[1])
    total = np.zeros((max(len(x1), len(x2)), x1.shape[1], x2.shape[1]))
    if _is_empty(x1, x2):
        return total
    for x in (x1, x2):
        require(np.isfinite(x) if x.ndim == 2 else ~np.isnan(x), f"{name}: inputs must be finite")
    x1, x2 = _view_as_points(x1), _view_as_points(x2)
    require_equal_sizes(name, x1.shape[2], x2.shape[2])
    for axis in range(x1.shape[2]):
        total += np.square(x1[:, :, None, axis] - x2[:, None, :, axis])
    return total


def _compute_stationary_covariance(
    name: str, correlate: Function, x1: Array, x2: Array, sigma: Array, length_scale: Array
) -> Array:
    """`correlate` maps the squared distance, in units of the length scale, to the correlation."""
    # Only this overload accepts infinite parameters. It checks them even if there are no inputs.
    is_isotropic_exp_quad = name == "gp_exp_quad_cov" and length_scale.ndim == 1
    if _is_empty(x1, x2) and not is_isotropic_exp_quad:
        return np.empty((1, x1.shape[1], x2.shape[1]))
    for label, value in (("sigma", sigma), ("length scale", length_scale)):
        is_valid = (value > 0) & (is_isotropic_exp_quad | np.isfinite(value))
        require(is_valid, f"{name}: {label} must be positive and finite")
    if length_scale.ndim == 1:
        squared = _compute_squared_distances(name, x1, x2, sigma, length_scale)
        squared = squared / np.square(length_scale)[:, None, None]
    else:
        for x in (x1, x2):
            require_equal_sizes(name, x.shape[2], length_scale.shape[1])
        scale = length_scale[:, None]
        squared = _compute_squared_distances(name, x1 / scale, x2 / scale, sigma)
    return as_array(np.square(sigma)[:, None, None] * correlate(squared))


def _correlate_matern32(squared_distance: Array) -> Array:
    scaled = np.sqrt(3 * squared_distance)
    return as_array((1 + scaled) * np.exp(-scaled))


def _correlate_matern52(squared_distance: Array) -> Array:
    scaled = np.sqrt(5 * squared_distance)
    return as_array((1 + scaled + 5 / 3 * squared_distance) * np.exp(-scaled))


def _compute_periodic_covariance(x1: Array, x2: Array, *parameters: Array) -> Array:
    sigma, length_scale, period = (parameter[:, None, None] for parameter in parameters)
    require(
        (sigma > 0) & (length_scale > 0) & (period > 0),
        "gp_periodic_cov: sigma, length scale and period must be positive",
    )
    distance = np.sqrt(_compute_squared_distances("gp_periodic_cov", x1, x2, *parameters))
    return as_array(sigma**2 * np.exp(-2 * np.square(np.sin(math.pi / period * distance) / length_scale)))


def _compute_dot_product_covariance(x1: Array, x2: Array, sigma: Array) -> Array:
    require((sigma >= 0) & np.isfinite(sigma), "gp_dot_prod_cov: sigma must be nonnegative and finite")
    for x in (x1, x2):
        require(np.isfinite(x), "gp_dot_prod_cov: inputs must be finite")
    if _is_empty(x1, x2):
        return np.empty((1, x1.shape[1], x2.shape[1]))
    check_allocation("gp_dot_prod_cov", max(len(x1), len(x2), len(sigma)), x1.shape[1], x2.shape[1])
    x1, x2 = _view_as_points(x1), _view_as_points(x2)
    require_equal_sizes("gp_dot_prod_cov", x1.shape[2], x2.shape[2])
    return as_array(np.square(sigma)[:, None, None] + x1 @ x2.mT)


def _resolve_kernel(kernel: Function) -> Resolver:
    """`kernel` takes two inputs; a call with one input passes it twice."""

    def resolve(types: Sequence[Type]) -> Function | None:
        function = kernel if types[1].dims else lambda x, *parameters: kernel(x, x, *parameters)
        return promote_ints(function)(types)

    return resolve


_CORRELATIONS: dict[str, Function] = {
    "gp_exp_quad_cov": lambda squared_distance: np.exp(-0.5 * squared_distance),
    "gp_exponential_cov": lambda squared_distance: np.exp(-np.sqrt(squared_distance)),
    "gp_matern32_cov": _correlate_matern32,
    "gp_matern52_cov": _correlate_matern52,
}

RESOLVERS: dict[str, Resolver] = {
    **{
        name: _resolve_kernel(partial(_compute_stationary_covariance, name, correlate))
        for name, correlate in _CORRELATIONS.items()
    },
    "gp_dot_prod_cov": _resolve_kernel(_compute_dot_product_covariance),
    "gp_periodic_cov": _resolve_kernel(_compute_periodic_covariance),
}
