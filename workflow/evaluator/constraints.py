"""Stan's constraining transforms with their log Jacobians, and its checks of declared constraints."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from workflow.evaluator.special import inv_logit, log1p_exp, log_sum_exp
from workflow.evaluator.values import Array, align_ranks, flatten_elements, require

# From coordinates (lanes, count) and the sizes of one vector or matrix, to its value and log Jacobian.
type _Transform = Callable[[Array, tuple[int, ...]], tuple[Array, Array]]

# Stan's own tolerance for sums and symmetry.
_TOLERANCE = 1e-8


def count_coordinates(kind: str, shape: tuple[int, ...], array_rank: int) -> int:
    """Return the number of unconstrained coordinates of a variable with `array_rank` array dimensions."""
    sizes = shape[array_rank:]
    count = _TRANSFORMS[kind][0](*sizes) if kind in _TRANSFORMS else math.prod(sizes)
    return math.prod(shape[:array_rank]) * max(count, 0)


def constrain(
    kind: str, shape: tuple[int, ...], array_rank: int, coordinates: Array, bounds: Mapping[str, Array]
) -> tuple[Array, Array]:
    """Return a variable's value and log Jacobian, given its coordinates of shape (lanes, count).

    `bounds` may hold "lower", "upper", "offset" and "multiplier".
    """
    lane_count, element_count, sizes = len(coordinates), math.prod(shape[:array_rank]), shape[array_rank:]
    if not math.prod(shape):
        return np.empty((lane_count, *shape)), np.zeros(lane_count)
    if kind in _TRANSFORMS:
        stacked = coordinates.reshape(lane_count * element_count, coordinates.shape[1] // element_count)
        value, log_jacobian = _TRANSFORMS[kind][1](stacked, sizes)
        return value.reshape(lane_count, *shape), log_jacobian.reshape(lane_count, -1).sum(axis=1)
    # Arrays are stored by row, and matrices by column.
    free = coordinates.reshape(lane_count, *shape[:array_rank], *sizes[::-1])
    value, log_jacobian = apply_bounds(free.mT if len(sizes) == 2 else free, bounds)
    return value, flatten_elements(np.broadcast_to(log_jacobian, value.shape)).sum(axis=1)


def check_constraints(name: str, kind: str, value: Array, bounds: Mapping[str, Array]) -> None:
    """Reject the lanes in which a variable violates its declaration, as Stan does at the end of a block."""
    message = f"{name} violates its declared constraint"
    if "lower" in bounds:
        require(value >= align_bound(bounds["lower"], value), message)
    if "upper" in bounds:
        require(value <= align_bound(bounds["upper"], value), message)
    if value.size:
        for check in _CHECKS.get(kind, ()):
            require(check(value), message)


def align_bound(bound: Array, value: Array) -> Array:
    """A container bound applies to each element of an array of such containers."""
    missing_rank = value.ndim - bound.ndim
    if bound.ndim > 1 and missing_rank:
        require(bound.shape[1:] == value.shape[1 + missing_rank :], "a bound's sizes must match")
        return bound.reshape(len(bound), *(1,) * missing_rank, *bound.shape[1:])
    return align_ranks("constraint", bound, value)[0]


def apply_bounds(free: Array, bounds: Mapping[str, Array]) -> tuple[Array, Array]:
    """Return the constrained value, and the log Jacobian of each element, which may need broadcasting."""
    aligned = {name: align_bound(bound, free) for name, bound in bounds.items()}
    one = np.ones((1,) * free.ndim)
    if "lower" not in aligned and "upper" not in aligned:
        offset, multiplier = aligned.get("offset", 0 * one), aligned.get("multiplier", one)
        require(np.isfinite(offset), "an offset must be finite")
        require((multiplier > 0) & np.isfinite(multiplier), "a multiplier must be positive and finite")
        return offset + multiplier * free, np.log(multiplier)
    lower, upper = aligned.get("lower", -np.inf * one), aligned.get("upper", np.inf * one)
    has_lower, has_upper = lower != -np.inf, upper != np.inf
    require(~(has_lower & has_upper) | (lower < upper), "a lower bound must be less than the upper bound")
    cases = [has_lower & has_upper, has_lower, has_upper]
    values = [lower + (upper - lower) * inv_logit(free), lower + np.exp(free), upper - np.exp(free)]
    log_jacobians = [np.log(upper - lower) - log1p_exp(free) - log1p_exp(-free), free, free]
    return np.select(cases, values, free), np.select(cases, log_jacobians, 0.0)


def _apply_helmert(free: Array) -> Array:
    """Map the last axis isometrically onto vectors that have one more element and sum to zero."""
    index = np.arange(1, free.shape[-1] + 1)
    weights = free / np.sqrt(index * (index + 1))
    result = np.zeros((*free.shape[:-1], len(index) + 1))
    result[..., :-1] = np.cumsum(weights[..., ::-1], axis=-1)[..., ::-1]
    result[..., 1:] -= index * weights
    return result


def _constrain_simplex(free: Array, sizes: tuple[int, ...] = ()) -> tuple[Array, Array]:
    centered = _apply_helmert(free)
    log_value = centered - log_sum_exp(centered)[..., np.newaxis]
    log_jacobian = log_value.sum(axis=-1) + 0.5 * math.log(centered.shape[-1])
    return np.exp(log_value), flatten_elements(log_jacobian).sum(axis=1)


def _reshape_by_column(free: Array, row_count: int, column_count: int) -> Array:
    return free.reshape(len(free), column_count, row_count).mT


def _constrain_column_stochastic(free: Array, sizes: tuple[int, ...]) -> tuple[Array, Array]:
    value, log_jacobian = _constrain_simplex(_reshape_by_column(free, sizes[0] - 1, sizes[1]).mT)
    return value.mT, log_jacobian


def _constrain_sum_to_zero_matrix(free: Array, sizes: tuple[int, ...]) -> tuple[Array, Array]:
    centered_rows = _apply_helmert(_reshape_by_column(free, sizes[0] - 1, sizes[1] - 1))
    # For a matrix, Stan's basis has the first row and column last.
    return np.roll(_apply_helmert(centered_rows.mT).mT, -1, axis=(1, 2)), np.zeros(len(free))


def _constrain_ordered(free: Array, sizes: tuple[int, ...]) -> tuple[Array, Array]:
    return np.cumsum(np.hstack([free[:, :1], np.exp(free[:, 1:])]), axis=1), free[:, 1:].sum(axis=1)


def _constrain_unit_vector(free: Array, sizes: tuple[int, ...]) -> tuple[Array, Array]:
    squared_norm = np.square(free).sum(axis=1)
    require((squared_norm > 0) & np.isfinite(squared_norm), "a unit vector needs a positive, finite norm")
    return free / np.sqrt(squared_norm)[:, np.newaxis], -0.5 * squared_norm


def _constrain_cholesky_factor(free: Array, sizes: tuple[int, ...]) -> tuple[Array, Array]:
    require(sizes[0] >= sizes[1], "a Cholesky factor needs at least as many rows as columns")
    factor, diagonal = np.zeros((len(free), *sizes)), np.arange(sizes[1])
    factor[:, *np.tril_indices(sizes[0], m=sizes[1])] = free
    log_diagonal = factor[:, diagonal, diagonal]
    factor[:, diagonal, diagonal] = np.exp(log_diagonal)
    return factor, log_diagonal.sum(axis=1)


def _constrain_covariance(free: Array, sizes: tuple[int, ...]) -> tuple[Array, Array]:
    factor, _ = _constrain_cholesky_factor(free, sizes)
    log_diagonal = np.log(np.diagonal(factor, axis1=1, axis2=2))
    return factor @ factor.mT, sizes[0] * math.log(2) + log_diagonal @ np.arange(sizes[0] + 1, 1, -1)


def _build_correlation_factor(free: Array, size: int, indices: tuple[Array, Array]) -> tuple[Array, Array]:
    """Return the factor with partial correlations tanh(free) at `indices`, and log(1 - their squares)."""
    partial = np.tile(np.eye(size), (len(free), 1, 1))
    partial[:, *indices] = np.tanh(free)
    log_complement = np.log1p(-np.square(np.tril(partial, -1)))
    log_remaining = np.cumsum(log_complement, axis=2) - log_complement
    return partial * np.exp(0.5 * log_remaining), log_complement


def _constrain_correlation_factor(free: Array, sizes: tuple[int, ...]) -> tuple[Array, Array]:
    rows, columns = np.tril_indices(sizes[0], -1)
    factor, log_complement = _build_correlation_factor(free, sizes[0], (rows, columns))
    return factor, log_complement[:, rows, columns] @ (1 + (rows - columns - 1) / 2)


def _constrain_correlation(free: Array, sizes: tuple[int, ...]) -> tuple[Array, Array]:
    columns, rows = np.triu_indices(sizes[0], 1)
    factor, log_complement = _build_correlation_factor(free, sizes[0], (rows, columns))
    return factor @ factor.mT, log_complement[:, rows, columns] @ (1 + (sizes[0] - columns - 2) / 2)


# For each constrained type: its number of coordinates as a function of its sizes, and its transform.
_TRANSFORMS: dict[str, tuple[Callable[..., int], _Transform]] = {
    "ordered": (lambda n: n, _constrain_ordered),
    "positive_ordered": (lambda n: n, lambda free, _: (np.cumsum(np.exp(free), axis=1), free.sum(axis=1))),
    "simplex": (lambda n: n - 1, _constrain_simplex),
    "unit_vector": (lambda n: n, _constrain_unit_vector),
    "sum_to_zero_vector": (lambda n: n - 1, lambda free, _: (_apply_helmert(free), np.zeros(len(free)))),
    "sum_to_zero_matrix": (lambda m, n: max(m - 1, 0) * (n - 1), _constrain_sum_to_zero_matrix),
    "column_stochastic_matrix": (lambda m, n: (m - 1) * n, _constrain_column_stochastic),
    "row_stochastic_matrix": (
        lambda m, n: m * (n - 1),
        lambda free, sizes: _constrain_simplex(_reshape_by_column(free, sizes[0], sizes[1] - 1)),
    ),
    "cholesky_factor_cov": (lambda m, n: n * (n + 1) // 2 + (m - n) * n, _constrain_cholesky_factor),
    "cholesky_factor_corr": (lambda n, _: n * (n - 1) // 2, _constrain_correlation_factor),
    "cov_matrix": (lambda n, _: n * (n + 1) // 2, _constrain_covariance),
    "corr_matrix": (lambda n, _: n * (n - 1) // 2, _constrain_correlation),
}


def _is_near(value: Array, expected: float) -> Array:
    return np.asarray(np.abs(value - expected) <= _TOLERANCE)


def _get_diagonal(value: Array) -> Array:
    return np.diagonal(value, axis1=-2, axis2=-1)


def _is_positive_definite(value: Array) -> Array:
    """Semidefinite to within rounding, since Stan's factorization may accept such a matrix."""
    eigenvalues = np.linalg.eigvalsh(np.nan_to_num(value))
    return np.asarray(eigenvalues[..., 0] > -1e-14 * eigenvalues[..., -1])


type _Check = Callable[[Array], Array]
_SIMPLEX: tuple[_Check, ...] = (lambda x: x >= 0, lambda x: _is_near(x.sum(axis=-1), 1))
_ORDERED: tuple[_Check, ...] = (lambda x: np.diff(x, axis=-1) > 0,)
_CHOLESKY_FACTOR: tuple[_Check, ...] = (lambda x: np.triu(x, 1) == 0, lambda x: _get_diagonal(x) > 0)
_COVARIANCE: tuple[_Check, ...] = (lambda x: _is_near(x - x.mT, 0), _is_positive_definite)
_UNIT_NORM: tuple[_Check, ...] = (lambda x: _is_near(np.square(x).sum(axis=-1), 1),)
_SUM_TO_ZERO: tuple[_Check, ...] = (lambda x: _is_near(x.sum(axis=-1), 0),)
_CHECKS: dict[str, tuple[_Check, ...]] = {
    "ordered": _ORDERED,
    "positive_ordered": (*_ORDERED, lambda x: x >= 0),
    "simplex": _SIMPLEX,
    "unit_vector": _UNIT_NORM,
    "sum_to_zero_vector": _SUM_TO_ZERO,
    "sum_to_zero_matrix": (*_SUM_TO_ZERO, lambda x: _is_near(x.sum(axis=-2), 0)),
    "column_stochastic_matrix": (lambda x: x >= 0, lambda x: _is_near(x.sum(axis=-2), 1)),
    "row_stochastic_matrix": _SIMPLEX,
    "cholesky_factor_cov": _CHOLESKY_FACTOR,
    "cholesky_factor_corr": (*_CHOLESKY_FACTOR, *_UNIT_NORM),
    "cov_matrix": _COVARIANCE,
    "corr_matrix": (*_COVARIANCE, lambda x: _is_near(_get_diagonal(x), 1)),
}
