"""Matrix products, dot products and quadratic forms."""

from functools import partial

import numpy as np

from workflow.evaluator.functions.aliases import as_array
from workflow.evaluator.functions.checks import require_equal_sizes, require_square, require_symmetric
from workflow.evaluator.functions.containers import view_as_matrix
from workflow.evaluator.functions.resolvers import Function, Resolver, ignore_types, map_table, promote_ints
from workflow.evaluator.values import Array


def _compute_dot_product(left: Array, right: Array, name: str = "dot_product") -> Array:
    require_equal_sizes(name, left.shape[1], right.shape[1])
    return as_array(np.vecdot(left, right))


def _multiply_row_by_matrix(row: Array, matrix: Array) -> Array:
    require_equal_sizes("multiply", row.shape[1], matrix.shape[1])
    # A matrix that all lanes share needs only one BLAS call.
    return as_array(row @ matrix[0] if len(matrix) == 1 else (row[:, None] @ matrix)[:, 0])


def multiply_matrices(left: Array, right: Array, name: str = "multiply") -> Array:
    require_equal_sizes(name, left.shape[2], right.shape[1])
    return as_array(left @ right)


MATRIX_PRODUCTS: dict[tuple[str, str], Function] = {
    ("matrix", "matrix"): multiply_matrices,
    ("matrix", "vector"): lambda matrix, vector: _multiply_row_by_matrix(vector, matrix.mT),
    ("row_vector", "matrix"): _multiply_row_by_matrix,
    ("row_vector", "vector"): lambda row, vector: _compute_dot_product(row, vector, "multiply"),
    ("vector", "row_vector"): lambda vector, row: vector[:, :, None] * row[:, None],
}


def _resolve_axis_products(name: str, axis: int) -> Resolver:
    """The dot products along `axis` of two arguments, or of one argument with itself."""

    def compute_products(base: str, *arguments: Array) -> Array:
        left, right = view_as_matrix(arguments[0], base), view_as_matrix(arguments[-1], base)
        require_equal_sizes(name, left.shape[1:], right.shape[1:])
        return as_array((left * right).sum(axis=axis))

    return lambda types: partial(compute_products, types[0].base)


def _scale_rows(vector: Array, matrix: Array, name: str = "diag_pre_multiply") -> Array:
    require_equal_sizes(name, vector.shape[1], matrix.shape[1])
    return as_array(vector[:, :, None] * matrix)


def _scale_columns(matrix: Array, vector: Array) -> Array:
    require_equal_sizes("diag_post_multiply", matrix.shape[2], vector.shape[1])
    return as_array(matrix * vector[:, None])


def _compute_diagonal_quadratic_form(matrix: Array, vector: Array) -> Array:
    require_square("quad_form_diag", matrix)
    return _scale_columns(_scale_rows(vector, matrix, "quad_form_diag"), vector)


def _compute_quadratic_form(a: Array, b: Array, name: str = "quad_form") -> Array:
    require_square(name, a)
    columns = view_as_matrix(b, "vector")
    result: Array = columns.mT @ multiply_matrices(a, columns, name)
    return result[:, 0, 0] if b.ndim == 2 else result


def _compute_symmetric_quadratic_form(a: Array, b: Array) -> Array:
    require_symmetric("quad_form_sym", a)
    result = _compute_quadratic_form(a, b, "quad_form_sym")
    return result if b.ndim == 2 else 0.5 * (result + result.mT)


def _trace_product(left: Array, right: Array, name: str = "trace_dot") -> Array:
    require_equal_sizes(name, left.shape[1:], right.mT.shape[1:])
    return as_array((left * right.mT).sum(axis=(1, 2)))


def _trace_quadratic_form(a: Array, b: Array) -> Array:
    require_square("trace_quad_form", a)
    columns = view_as_matrix(b, "vector")
    return _trace_product(columns.mT, multiply_matrices(a, columns, "trace_quad_form"))


def _trace_general_quadratic_form(d: Array, a: Array, b: Array) -> Array:
    return _trace_product(d, _compute_quadratic_form(a, b, "trace_gen_quad_form"), "trace_gen_quad_form")


def multiply_by_transpose(matrix: Array) -> Array:
    return as_array(matrix @ matrix.mT)


_FUNCTIONS: dict[str, Function] = {
    "crossprod": lambda matrix: multiply_by_transpose(matrix.mT),
    "diag_post_multiply": _scale_columns,
    "diag_pre_multiply": _scale_rows,
    "dot_self": lambda x: np.vecdot(x, x),
    "multiply_lower_tri_self_transpose": lambda matrix: multiply_by_transpose(np.tril(matrix)),
    "quad_form": _compute_quadratic_form,
    "quad_form_diag": _compute_diagonal_quadratic_form,
    "quad_form_sym": _compute_symmetric_quadratic_form,
    "tcrossprod": multiply_by_transpose,
    "trace": lambda matrix: matrix.trace(0, 1, 2),
    "trace_dot": _trace_product,
    "trace_gen_quad_form": _trace_general_quadratic_form,
    "trace_quad_form": _trace_quadratic_form,
}

RESOLVERS: dict[str, Resolver] = {
    **map_table(ignore_types, _FUNCTIONS),
    "columns_dot_product": _resolve_axis_products("columns_dot_product", 1),
    "columns_dot_self": _resolve_axis_products("columns_dot_self", 1),
    "dot_product": promote_ints(_compute_dot_product),
    "rows_dot_product": _resolve_axis_products("rows_dot_product", 2),
    "rows_dot_self": _resolve_axis_products("rows_dot_self", 2),
}
