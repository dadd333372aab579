"""Functions of all the elements of a container: sums, moments, norms, mixtures and softmax."""

from collections.abc import Sequence

import numpy as np

from workflow.evaluator.functions.aliases import as_array, where
from workflow.evaluator.functions.checks import require_equal_sizes
from workflow.evaluator.functions.resolvers import (
    Function,
    Resolver,
    ignore_types,
    map_table,
    promote_ints,
    select_by_count,
    vectorize_real,
)
from workflow.evaluator.special import log_sum_exp
from workflow.evaluator.values import Array, flatten_elements, require, to_real
from workflow.language import Type


def _resolve_reduction(reduce_rows: Function) -> Resolver:
    """`reduce_rows` takes shape `(lanes, element_count)`."""

    def resolve(types: Sequence[Type]) -> Function:
        return reduce_rows if types[0].rank == 1 else lambda x: reduce_rows(flatten_elements(x))

    return resolve


def _resolve_extremum(name: str, select: np.ufunc, identity: float) -> Resolver:
    def reduce_rows(x: Array) -> Array:
        if x.shape[1]:
            # Eigen's comparisons keep a NaN that comes first, and skip later ones.
            return where(x[:, 0] == x[:, 0], select.reduce(x, 1), x[:, 0])
        require(x.dtype != np.int64, f"{name}: an int array must not be empty")
        return np.array([identity])

    return select_by_count({1: _resolve_reduction(reduce_rows), 2: ignore_types(select)})


def _compute_mean(x: Array) -> Array:
    require(x.shape[1] > 0, "mean: argument must not be empty")
    return as_array(np.add.reduce(x, 1) / x.shape[1])


def _compute_variance(x: Array, name: str = "variance") -> Array:
    require(x.shape[1] > 0, f"{name}: argument must not be empty")
    return np.zeros(1) if x.shape[1] == 1 else as_array(x.var(axis=1, ddof=1))


def _compute_squared_distance(x: Array, y: Array, name: str = "squared_distance") -> Array:
    if x.ndim == 1:
        require(np.isfinite(x) & np.isfinite(y), f"{name}: scalar arguments must be finite")
        return as_array(np.square(x - y))
    require_equal_sizes(name, x.shape[1], y.shape[1])
    difference = x - y
    return as_array(np.vecdot(difference, difference))


def _mix_two_components(theta: Array, first: Array, second: Array) -> Array:
    require(
        (theta >= 0) & (theta <= 1) & (first == first) & (second == second),
        "log_mix: theta must be in [0, 1], and the log densities must not be NaN",
    )
    return as_array(np.logaddexp(np.log(theta) + first, np.log1p(-theta) + second))


def _mix_components(theta: Array, log_densities: Array) -> Array:
    """An array of vectors holds one observation in each vector, and gives the sum over observations."""
    require((theta >= 0) & (theta <= 1), "log_mix: theta must be in [0, 1]")
    if log_densities.ndim == 2:
        log_densities = log_densities[:, None]
    if not log_densities.shape[1]:
        return np.zeros(1)
    require_equal_sizes("log_mix", theta.shape[1], log_densities.shape[2])
    require(np.isfinite(log_densities), "log_mix: the log densities must be finite")
    return as_array(log_sum_exp(np.log(theta)[:, None] + log_densities).sum(axis=1))


def _compute_softmax(x: Array) -> Array:
    weights = np.exp(x - np.maximum.reduce(x, 1, keepdims=True, initial=-np.inf))
    return as_array(weights / np.add.reduce(weights, 1, keepdims=True))


def _compute_log_softmax(x: Array) -> Array:
    require(x.shape[1] > 0, "log_softmax: argument must not be empty")
    return as_array(x - log_sum_exp(x)[:, None])


_REDUCTIONS: dict[str, Function] = {
    "mean": _compute_mean,
    "norm1": lambda x: np.add.reduce(np.abs(to_real(x)), 1),
    "norm2": lambda x: np.sqrt(np.add.reduce(np.square(to_real(x)), 1)),
    "prod": lambda x: np.multiply.reduce(x, 1),
    "sd": lambda x: np.sqrt(_compute_variance(x, "sd")),
    "sum": lambda x: np.add.reduce(x, 1),
    "variance": _compute_variance,
}

RESOLVERS: dict[str, Resolver] = {
    **map_table(_resolve_reduction, _REDUCTIONS),
    "cumulative_sum": ignore_types(lambda x: np.add.accumulate(x, 1)),
    "distance": promote_ints(lambda x, y: np.sqrt(_compute_squared_distance(x, y, "distance"))),
    "log_mix": select_by_count({2: promote_ints(_mix_components), 3: promote_ints(_mix_two_components)}),
    "log_softmax": ignore_types(_compute_log_softmax),
    "log_sum_exp": select_by_count(
        {
            1: _resolve_reduction(lambda x: log_sum_exp(to_real(x))),
            2: vectorize_real("log_sum_exp", np.logaddexp),
        }
    ),
    "max": _resolve_extremum("max", np.fmax, -np.inf),
    "min": _resolve_extremum("min", np.fmin, np.inf),
    "softmax": ignore_types(_compute_softmax),
    "squared_distance": promote_ints(_compute_squared_distance),
}
