"""Linear systems, inverses, determinants, and powers and exponentials of matrices."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy

from workflow.evaluator.functions.aliases import as_array, where
from workflow.evaluator.functions.checks import require_equal_sizes, require_square, require_symmetric
from workflow.evaluator.functions.products import multiply_by_transpose, multiply_matrices
from workflow.evaluator.functions.resolvers import Function, Resolver, ignore_types, map_table
from workflow.evaluator.values import Array, require

type _Solver = Callable[[Array, Array], Array]


def _build_identity_like(matrix: Array) -> Array:
    return np.eye(matrix.shape[1])[None]


def _factor_by_columns(matrix: Array) -> Array:
    """Return the Cholesky factor. Unlike LAPACK's, a failure only puts NaN on that lane's diagonal."""
    factor = np.zeros(matrix.shape)
    for j in range(matrix.shape[1]):
        column = matrix[:, j:, j] - np.matvec(factor[:, j:, :j], factor[:, j, :j])
        factor[:, j:, j] = column / np.sqrt(column[:, :1])
    return factor


def _factor_cholesky(matrix: Array, name: str = "cholesky_decompose") -> Array:
    require_symmetric(name, matrix)
    try:
        factor: Array = np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        factor = _factor_by_columns(matrix)
    require(factor.diagonal(0, 1, 2) > 0, f"{name}: matrix must be positive definite")
    return factor


def _solve_lower(lower: Array, right: Array) -> Array:
    """Forward substitution, which reads only the lower triangle."""
    solution = np.empty((max(len(lower), len(right)), *right.shape[1:]))
    for i in range(lower.shape[1]):
        known_terms = (lower[:, i : i + 1, :i] @ solution[:, :i])[:, 0]
        solution[:, i] = (right[:, i] - known_terms) / lower[:, i, i, None]
    return solution


def _solve_upper(upper: Array, right: Array) -> Array:
    return _solve_lower(np.ascontiguousarray(upper[:, ::-1, ::-1]), right[:, ::-1])[:, ::-1]


def _solve_general(matrix: Array, right: Array) -> Array:
    try:
        solution = np.linalg.solve(matrix, right)
    except np.linalg.LinAlgError:
        # Stan does not reject a singular matrix: it divides by the zero pivot.
        permutation, lower, upper = scipy.linalg.lu(matrix, check_finite=False)
        solution = _solve_upper(upper, _solve_lower(lower, permutation.mT @ right))
    # LAPACK can skip a NaN pivot, and then returns some finite elements.
    return where(np.isnan(matrix).any(axis=(1, 2), keepdims=True), np.nan, solution)


def _solve_positive_definite(name: str, matrix: Array, right: Array) -> Array:
    factor = _factor_cholesky(matrix, name)
    return _solve_upper(factor.mT, _solve_lower(factor, right))


def _divide_left(name: str, solve: _Solver, matrix: Array, right: Array) -> Array:
    require_square(name, matrix)
    require_equal_sizes(name, matrix.shape[2], right.shape[1])
    if right.ndim == 3:
        return solve(matrix, right)
    if len(matrix) == 1:
        # With the lanes as columns, the matrix is factored once.
        return as_array(solve(matrix, right.T[None])[0].T)
    return solve(matrix, right[:, :, None])[:, :, 0]


def _divide_right(name: str, solve: _Solver, left: Array, matrix: Array) -> Array:
    """`solve` receives the transpose of `matrix`."""
    if left.ndim == 2:
        return _divide_left(name, solve, matrix.mT, left)
    return _divide_left(name, solve, matrix.mT, left.mT).mT


divide_left = partial(_divide_left, "mdivide_left", _solve_general)
divide_right = partial(_divide_right, "mdivide_right", _solve_general)


def _invert_general(matrix: Array) -> Array:
    return _divide_left("inverse", _solve_general, matrix, _build_identity_like(matrix))


def _invert_positive_definite(matrix: Array) -> Array:
    require_symmetric("inverse_spd", matrix)
    return _solve_positive_definite("inverse_spd", 0.5 * (matrix + matrix.mT), _build_identity_like(matrix))


def _invert_from_cholesky(factor: Array) -> Array:
    require_square("chol2inv", factor)
    require(np.triu(factor, 1) == 0, "chol2inv: matrix must be lower triangular")
    return multiply_by_transpose(_solve_lower(factor, _build_identity_like(factor)).mT)


def apply_to_finite_lanes(function: Function, matrix: Array) -> Array:
    """Return NaN in the lanes that have a non-finite element, on which LAPACK's iterations would fail."""
    is_finite = np.isfinite(matrix).all(axis=(1, 2))
    if is_finite.all():
        return function(matrix)
    result = function(where(is_finite[:, None, None], matrix, 0))
    result[~is_finite] = np.nan
    return result


def _compute_pseudoinverse(matrix: Array) -> Array:
    """As in Stan, a rectangular matrix must have full rank."""
    _, row_count, column_count = matrix.shape
    if not matrix.size:
        return np.empty((1, 0, 0))
    if row_count == column_count:
        return apply_to_finite_lanes(partial(np.linalg.pinv, rtol=None), matrix)
    if row_count < column_count:
        return _solve_general(multiply_by_transpose(matrix), matrix).mT
    return _solve_general(multiply_by_transpose(matrix.mT), matrix.mT)


def _compute_determinant(matrix: Array) -> Array:
    require_square("determinant", matrix)
    return as_array(np.linalg.det(matrix))


def _compute_log_determinant(matrix: Array) -> Array:
    if not matrix.size:
        return np.zeros(1)
    require_square("log_determinant", matrix)
    return as_array(np.linalg.slogdet(matrix).logabsdet)


def _compute_log_determinant_spd(matrix: Array) -> Array:
    """On data, Stan returns NaN for a matrix with a negative eigenvalue, and does not reject it."""
    require_symmetric("log_determinant_spd", matrix)
    try:
        return as_array(2 * np.log(np.linalg.cholesky(matrix).diagonal(0, 1, 2)).sum(axis=1))
    except np.linalg.LinAlgError:
        return as_array(np.log(apply_to_finite_lanes(np.linalg.eigvalsh, matrix)).sum(axis=1))


def _compute_matrix_power(matrix: Array, exponent: Array) -> Array:
    require_square("matrix_power", matrix)
    require(exponent >= 0, "matrix_power: exponent must be nonnegative")
    require(np.isfinite(matrix), "matrix_power: matrix must be finite")
    result = _build_identity_like(matrix)
    for bit in range(int(exponent.max()).bit_length()):
        result = where((exponent >> bit & 1)[:, None, None], result @ matrix, result)
        matrix = matrix @ matrix
    return result


def _compute_matrix_exponential(matrix: Array, name: str = "matrix_exp") -> Array:
    require_square(name, matrix)
    return apply_to_finite_lanes(scipy.linalg.expm, matrix) if matrix.size else matrix


def _multiply_by_exponential(name: str, matrix: Array, right: Array) -> Array:
    return multiply_matrices(_compute_matrix_exponential(matrix, name), right, name)


_FUNCTIONS: dict[str, Function] = {
    "chol2inv": _invert_from_cholesky,
    "cholesky_decompose": _factor_cholesky,
    "determinant": _compute_determinant,
    "generalized_inverse": _compute_pseudoinverse,
    "inverse": _invert_general,
    "inverse_spd": _invert_positive_definite,
    "log_determinant": _compute_log_determinant,
    "log_determinant_spd": _compute_log_determinant_spd,
    "matrix_exp": _compute_matrix_exponential,
    "matrix_exp_multiply": partial(_multiply_by_exponential, "matrix_exp_multiply"),
    "matrix_power": _compute_matrix_power,
    "mdivide_left": divide_left,
    "mdivide_left_spd": partial(
        _divide_left, "mdivide_left_spd", partial(_solve_positive_definite, "mdivide_left_spd")
    ),
    "mdivide_left_tri_low": partial(_divide_left, "mdivide_left_tri_low", _solve_lower),
    "mdivide_right": divide_right,
    "mdivide_right_spd": partial(
        _divide_right, "mdivide_right_spd", partial(_solve_positive_definite, "mdivide_right_spd")
    ),
    "mdivide_right_tri_low": partial(_divide_right, "mdivide_right_tri_low", _solve_upper),
    "scale_matrix_exp_multiply": lambda scale, matrix, right: _multiply_by_exponential(
        "scale_matrix_exp_multiply", scale[:, None, None] * matrix, right
    ),
}

RESOLVERS: dict[str, Resolver] = map_table(ignore_types, _FUNCTIONS)
