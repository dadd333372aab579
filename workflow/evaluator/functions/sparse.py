"""Compressed sparse row matrices: `values`, their 1-based `columns`, and the 1-based `row_starts`."""

import numpy as np

from workflow.evaluator.functions.checks import check_allocation, get_size, require_equal_sizes
from workflow.evaluator.functions.resolvers import Function, Resolver, ignore_types, map_table
from workflow.evaluator.values import Array, get_uniform_int, require


def _find_nonzeros(matrix: Array) -> tuple[Array, ...]:
    """Return the lane, row and column indices, each with shape `(lanes, nonzero_count)`."""
    count = get_uniform_int(np.count_nonzero(matrix, axis=(1, 2)))
    return tuple(index.reshape(len(matrix), count) for index in np.nonzero(matrix))


def _extract_row_starts(matrix: Array) -> Array:
    return np.cumulative_sum(np.count_nonzero(matrix, axis=2), axis=1, include_initial=True) + 1


def _expand_rows(
    name: str, height: int, width: int, values: Array, columns: Array, row_starts: Array
) -> Array:
    """Validate the representation, and return the 0-based row of each value."""
    require_equal_sizes(name, values.shape[1], columns.shape[1])
    require_equal_sizes(name, height + 1, row_starts.shape[1])
    require((columns >= 1) & (columns <= width), f"{name}: column indices must be in [1, {width}]")
    counts = np.diff(row_starts)
    require(
        (row_starts[:, 0] == 1) & (row_starts[:, -1] == values.shape[1] + 1) & (counts >= 0).all(axis=1),
        f"{name}: row starts must increase from 1 to {values.shape[1] + 1}",
    )
    return (
        np.tile(np.arange(height), len(counts)).repeat(counts.ravel()).reshape(len(counts), values.shape[1])
    )


def _convert_to_dense(
    row_count: Array, column_count: Array, values: Array, columns: Array, row_starts: Array
) -> Array:
    name = "csr_to_dense_matrix"
    height, width = get_size(name, row_count, minimum=1), get_size(name, column_count, minimum=1)
    rows = _expand_rows(name, height, width, values, columns, row_starts)
    lane_count = max(len(values), len(columns), len(rows))
    check_allocation(name, lane_count, height, width)
    result = np.zeros((lane_count, height, width))
    result[np.arange(lane_count)[:, None], rows, columns - 1] = values
    return result


def _multiply_by_vector(
    row_count: Array, column_count: Array, values: Array, columns: Array, row_starts: Array, vector: Array
) -> Array:
    name = "csr_matrix_times_vector"
    height, width = get_size(name, row_count, minimum=1), get_size(name, column_count, minimum=1)
    require_equal_sizes(name, width, vector.shape[1])
    rows = _expand_rows(name, height, width, values, columns, row_starts)
    rows, terms = np.broadcast_arrays(rows, values * np.take_along_axis(vector, columns - 1, 1))
    bins = rows + height * np.arange(len(terms))[:, None]
    sums = np.bincount(bins.ravel(), terms.ravel(), len(terms) * height)
    return sums.reshape(len(terms), height).astype(np.float64, copy=False)


_FUNCTIONS: dict[str, Function] = {
    "csr_extract_u": _extract_row_starts,
    "csr_extract_v": lambda matrix: _find_nonzeros(matrix)[2] + 1,
    "csr_extract_w": lambda matrix: matrix[_find_nonzeros(matrix)],
    "csr_matrix_times_vector": _multiply_by_vector,
    "csr_to_dense_matrix": _convert_to_dense,
}

RESOLVERS: dict[str, Resolver] = map_table(ignore_types, _FUNCTIONS)
