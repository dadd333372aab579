"""Functions that measure, slice, join and reshape containers."""

import math
from collections.abc import Sequence

import numpy as np

from workflow.evaluator.functions.aliases import as_array, where
from workflow.evaluator.functions.checks import get_size, require_equal_sizes, require_square
from workflow.evaluator.functions.resolvers import Function, Resolver, ignore_types, map_table
from workflow.evaluator.values import Array, broadcast_lanes, flatten_elements, require, to_real
from workflow.language import Type

_ONE = np.ones(1, dtype=np.int64)


def view_as_matrix(x: Array, base: str) -> Array:
    """Give a value of base type `base` a row axis and a column axis."""
    if x.ndim == 2:
        return x[:, None, :] if base == "row_vector" else x[:, :, None]
    return x[:, None, None] if x.ndim == 1 else x


# Sizes


def _resolve_dims(types: Sequence[Type]) -> Function:
    base = types[0].base
    vector_dims = types[0].dims if base.endswith("vector") else None

    def get_dims(x: Array) -> Array:
        sizes = list(x.shape[1:])
        if vector_dims is not None:
            sizes.insert(vector_dims + (base == "vector"), 1)
        # An empty array has no element whose sizes Stan could report.
        if 0 in sizes[: types[0].dims]:
            sizes = sizes[: sizes.index(0) + 1]
        return np.array([sizes], dtype=np.int64)

    return get_dims


def _count_elements(x: Array) -> Array:
    return np.array([math.prod(x.shape[1:])])


def _resolve_size(types: Sequence[Type]) -> Function:
    if types[0].base == "matrix" and not types[0].dims:
        return _count_elements
    return lambda x: np.array([x.shape[1]]) if x.ndim > 1 else _ONE


def _resolve_axis_size(axis: int) -> Resolver:
    return lambda types: lambda x: np.array([view_as_matrix(x, types[0].base).shape[axis]])


# Slices


def _require_range(name: str, start: Array, count: int, size: int) -> None:
    """As in Stan, `start` must be a valid index even if `count` is 0."""
    require((start >= 1) & (start <= size + 1 - max(count, 1)), f"{name}: indices must be in [1, {size}]")


def _take_segment(x: Array, start: Array, size_argument: Array) -> Array:
    count = get_size("segment", size_argument)
    _require_range("segment", start, count, x.shape[1])
    if len(start) == 1:
        return x[:, start[0] - 1 : start[0] - 1 + count]
    return x[np.arange(len(x))[:, None], start[:, None] + np.arange(-1, count - 1)]


def _take_end(name: str, x: Array, size_argument: Array) -> Array:
    require(size_argument <= x.shape[1], f"{name}: size must be at most {x.shape[1]}")
    count = get_size(name, size_argument)
    return x[:, :count] if name == "head" else x[:, x.shape[1] - count :]


def _take_submatrix(name: str, x: Array, row: Array, column: Array, height: int, width: int) -> Array:
    _require_range(name, row, height, x.shape[1])
    _require_range(name, column, width, x.shape[2])
    if len(row) == len(column) == 1:
        return x[:, row[0] - 1 : row[0] - 1 + height, column[0] - 1 : column[0] - 1 + width]
    rows = row[:, None, None] + np.arange(-1, height - 1)[:, None]
    columns = column[:, None, None] + np.arange(-1, width - 1)
    return as_array(x[np.arange(len(x))[:, None, None], rows, columns])


def _take_block(x: Array, row: Array, column: Array, row_count: Array, column_count: Array) -> Array:
    height, width = get_size("block", row_count), get_size("block", column_count)
    # Stan checks the last index of an empty block too.
    require((row + height > 1) & (column + width > 1), "block: last indices must be at least 1")
    return _take_submatrix("block", x, row, column, height, width)


def _take_row(name: str, x: Array, index: Array) -> Array:
    _require_range(name, index, 1, x.shape[1])
    return x[:, index[0] - 1] if len(index) == 1 else x[np.arange(len(x)), index - 1]


def _take_sub_column(x: Array, row: Array, column: Array, size: Array) -> Array:
    return _take_submatrix("sub_col", x, row, column, get_size("sub_col", size), 1)[:, :, 0]


def _take_sub_row(x: Array, row: Array, column: Array, size: Array) -> Array:
    return _take_submatrix("sub_row", x, row, column, 1, get_size("sub_row", size))[:, 0]


# Concatenation


def _concatenate(left: Array, right: Array, axis: int) -> Array:
    return np.concatenate((left, right) if len(left) == len(right) else broadcast_lanes(left, right), axis)


def _append_arrays(left: Array, right: Array) -> Array:
    if not left.shape[1] or not right.shape[1]:
        return (left if left.shape[1] else right).astype(np.result_type(left, right), copy=False)
    require_equal_sizes("append_array", left.shape[2:], right.shape[2:])
    return _concatenate(left, right, 1)


def _resolve_append(name: str, axis: int, vector_base: str) -> Resolver:
    """Scalars and vectors of `vector_base` join into a longer vector; other arguments make a matrix."""

    def resolve(types: Sequence[Type]) -> Function:
        is_vector = all(type.rank == 0 or type.base == vector_base for type in types)

        def append(left: Array, right: Array) -> Array:
            left, right = view_as_matrix(left, types[0].base), view_as_matrix(right, types[1].base)
            require_equal_sizes(name, left.shape[3 - axis], right.shape[3 - axis])
            result = to_real(_concatenate(left, right, axis))
            return flatten_elements(result) if is_vector else result

        return append

    return resolve


# Conversion


def _flatten_column_major(x: Array) -> Array:
    return to_real(flatten_elements(x.mT) if x.ndim == 3 else x)


def _reshape_to_matrix(
    x: Array, row_count: Array, column_count: Array, is_column_major: Array = _ONE
) -> Array:
    height, width = get_size("to_matrix", row_count), get_size("to_matrix", column_count)
    elements = _flatten_column_major(x)
    require_equal_sizes("to_matrix", height * width, elements.shape[1])
    by_column, by_row = elements.reshape(len(x), width, height).mT, elements.reshape(len(x), height, width)
    if len(is_column_major) == 1:
        return by_column if is_column_major[0] else by_row
    return where(is_column_major[:, None, None], by_column, by_row)


def _resolve_to_matrix(types: Sequence[Type]) -> Function:
    if len(types) > 1:
        return _reshape_to_matrix
    if types[0].dims:
        return lambda x: to_real(x) if x.shape[1] else np.empty((1, 0, 0))
    return lambda x: view_as_matrix(x, types[0].base)


def _resolve_to_array_1d(types: Sequence[Type]) -> Function:
    return _flatten_column_major if types[0].base == "matrix" else flatten_elements


def _build_diagonal_matrix(x: Array) -> Array:
    return where(np.eye(x.shape[1], dtype=bool), x[:, None], 0.0)


def _add_to_diagonal(matrix: Array, addend: Array) -> Array:
    index = np.arange(min(matrix.shape[1:]))
    if addend.ndim == 2:
        require_equal_sizes("add_diag", len(index), addend.shape[1])
    result = broadcast_lanes(matrix, addend)[0].copy()
    result[:, index, index] += flatten_elements(addend)
    return result


def _symmetrize_from_lower(matrix: Array) -> Array:
    require_square("symmetrize_from_lower_tri", matrix)
    return where(np.tri(matrix.shape[1], dtype=bool), matrix, matrix.mT)


_FUNCTIONS: dict[str, Function] = {
    "add_diag": _add_to_diagonal,
    "append_array": _append_arrays,
    "block": _take_block,
    "col": lambda matrix, index: _take_row("col", matrix.mT, index),
    "diag_matrix": _build_diagonal_matrix,
    "diagonal": lambda matrix: matrix.diagonal(0, 1, 2),
    "head": lambda x, size: _take_end("head", x, size),
    "num_elements": _count_elements,
    "reverse": lambda x: x[:, ::-1],
    "row": lambda matrix, index: _take_row("row", matrix, index),
    "segment": _take_segment,
    "sub_col": _take_sub_column,
    "sub_row": _take_sub_row,
    "symmetrize_from_lower_tri": _symmetrize_from_lower,
    "tail": lambda x, size: _take_end("tail", x, size),
    "to_array_2d": lambda matrix: matrix,
    "to_row_vector": _flatten_column_major,
    "to_vector": _flatten_column_major,
}

RESOLVERS: dict[str, Resolver] = {
    **map_table(ignore_types, _FUNCTIONS),
    "append_col": _resolve_append("append_col", 2, "row_vector"),
    "append_row": _resolve_append("append_row", 1, "vector"),
    "cols": _resolve_axis_size(2),
    "dims": _resolve_dims,
    "rows": _resolve_axis_size(1),
    "size": _resolve_size,
    "to_array_1d": _resolve_to_array_1d,
    "to_matrix": _resolve_to_matrix,
}
