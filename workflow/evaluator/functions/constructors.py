"""Functions that build a container from size arguments."""

from functools import partial

import numpy as np

from workflow.evaluator.functions.aliases import as_array, where
from workflow.evaluator.functions.checks import check_allocation, get_size
from workflow.evaluator.functions.resolvers import (
    Function,
    Resolver,
    ignore_types,
    map_table,
    select_by_base,
    select_by_count,
)
from workflow.evaluator.values import Array, require, to_real


def _repeat_value(name: str, x: Array, *size_arguments: Array) -> Array:
    sizes = [get_size(name, size) for size in size_arguments]
    shape = (len(x), *sizes, *x.shape[1:])
    check_allocation(name, *shape)
    result = np.empty(shape, x.dtype)
    result[...] = x.reshape(len(x), *[1] * len(sizes), *x.shape[1:])
    return result


def _repeat_real(name: str, x: Array, *size_arguments: Array) -> Array:
    return _repeat_value(name, to_real(x), *size_arguments)


def _build_one_hot(name: str, dtype: type, size_argument: Array, index: Array) -> Array:
    size = get_size(name, size_argument, minimum=1)
    require((index >= 1) & (index <= size), f"{name}: index must be in [1, {size}]")
    check_allocation(name, len(index), size)
    return np.asarray(np.arange(1, size + 1) == index[:, None], dtype=dtype)


def _build_linspaced_reals(name: str, size_argument: Array, low: Array, high: Array) -> Array:
    size = get_size(name, size_argument)
    require(np.isfinite(low) & np.isfinite(high) & (low <= high), f"{name}: low <= high must be finite")
    check_allocation(name, max(len(low), len(high)), size)
    low, high = to_real(low)[:, None], to_real(high)[:, None]
    if size == 1:
        return high
    index, step = np.arange(size), (high - low) / (size - 1)
    # Eigen steps from the bound of smaller magnitude, and sets the other bound exactly.
    from_high = where(index == 0, low, high - (size - 1 - index) * step)
    from_low = where(index == size - 1, high, low + index * step)
    return where(np.abs(high) < np.abs(low), from_high, from_low)


def _build_linspaced_ints(size_argument: Array, low: Array, high: Array) -> Array:
    """The spacing is an int, so the last element can be below `high`. A short range repeats its values."""
    size = get_size("linspaced_int_array", size_argument)
    require(low <= high, "linspaced_int_array: low must be at most high")
    check_allocation("linspaced_int_array", max(len(low), len(high)), size)
    low, high = low[:, None], high[:, None]
    if size == 1:
        return high
    index, width = np.arange(size), high - low
    repeat_count = (size + width) // (width + 1)
    return as_array(low + where(width + 1 < size, index // repeat_count, index * (width // (size - 1))))


def _build_identity_matrix(size_argument: Array) -> Array:
    size = get_size("identity_matrix", size_argument)
    check_allocation("identity_matrix", size, size)
    return np.eye(size)[None]


def _build_uniform_simplex(size_argument: Array) -> Array:
    size = get_size("uniform_simplex", size_argument, minimum=1)
    return _repeat_value("uniform_simplex", np.array([1 / size]), size_argument)


_DTYPES = {"array": np.float64, "int_array": np.int64, "row_vector": np.float64, "vector": np.float64}

_FUNCTIONS: dict[str, Function] = {
    **{
        f"{prefix}_{suffix}": partial(_repeat_value, f"{prefix}_{suffix}", np.array([value], dtype))
        for prefix, value in (("zeros", 0), ("ones", 1))
        for suffix, dtype in _DTYPES.items()
    },
    **{
        f"one_hot_{suffix}": partial(_build_one_hot, f"one_hot_{suffix}", dtype)
        for suffix, dtype in _DTYPES.items()
    },
    "identity_matrix": _build_identity_matrix,
    "linspaced_array": partial(_build_linspaced_reals, "linspaced_array"),
    "linspaced_int_array": _build_linspaced_ints,
    "linspaced_row_vector": partial(_build_linspaced_reals, "linspaced_row_vector"),
    "linspaced_vector": partial(_build_linspaced_reals, "linspaced_vector"),
    "rep_array": partial(_repeat_value, "rep_array"),
    "rep_row_vector": partial(_repeat_real, "rep_row_vector"),
    "rep_vector": partial(_repeat_real, "rep_vector"),
    "uniform_simplex": _build_uniform_simplex,
}

_repeat_to_matrix = partial(_repeat_real, "rep_matrix")

RESOLVERS: dict[str, Resolver] = {
    **map_table(ignore_types, _FUNCTIONS),
    "rep_matrix": select_by_count(
        {
            2: select_by_base(
                0, {"row_vector": _repeat_to_matrix, "vector": lambda x, size: _repeat_to_matrix(x, size).mT}
            ),
            3: ignore_types(_repeat_to_matrix),
        }
    ),
}
