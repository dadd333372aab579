"""Covariance kernels and matrix functions that stanli lacks or computes wrongly, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from tests.engines.blocks import BLOCKS, DATA, M, P, S, Y, Z, assert_gradient, assert_values, build_program
from workflow.engines import Inputs

CORRELATIONS = {
    "exp_quad": lambda r: np.exp(-(r**2) / 2),
    "exponential": lambda r: np.exp(-r),
    "matern32": lambda r: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
    "matern52": lambda r: (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r),
}
# Stan arguments, and the two sets of points.
VECTOR_INPUTS = {"P": (P, P), "P[2:3], P": (P[1:], P)}
REAL_INPUTS = {
    "to_array_1d(y[1:3])": (Y[:3, None], Y[:3, None]),
    "{0.1, 2}, to_array_1d(y[1:3])": ([[0.1], [2]], Y[:3, None]),
}


def assert_matrix(expression, compute_matrix, blocks=BLOCKS):
    """Compare a sum of the matrix's elements with distinct weights, and its gradient."""

    def compute_expected(x):
        matrix = compute_matrix(x)
        return matrix.ravel(order="F") @ (Z[: matrix.size] + 2)

    body = f"s = dot_product(to_vector({expression}), z[1:{compute_matrix(1.0).size}] + 2);"
    for block in blocks:
        assert_values(body, block, compute_expected)
    assert_gradient(body, compute_expected)


@pytest.mark.parametrize("inputs", VECTOR_INPUTS)
@pytest.mark.parametrize("kernel", CORRELATIONS)
def test_each_dimension_has_its_length_scale(kernel, inputs):
    def compute_matrix(x):
        first, second = (points / [np.exp(x), 2] for points in VECTOR_INPUTS[inputs])
        return (2 + x) ** 2 * CORRELATIONS[kernel](cdist(first, second))

    assert_matrix(f"gp_{kernel}_cov({inputs}, 2 + x, {{exp(x), 2}})", compute_matrix)


@pytest.mark.parametrize("inputs", VECTOR_INPUTS | REAL_INPUTS)
def test_kernels_with_scalar_parameters(inputs):
    first, second = map(np.array, (VECTOR_INPUTS | REAL_INPUTS)[inputs])
    distances, blocks = cdist(first, second), ("transformed_data", "model", "generated_quantities")
    assert_matrix(
        f"gp_matern32_cov({inputs}, 2 + x, exp(x))",
        lambda x: (2 + x) ** 2 * CORRELATIONS["matern32"](distances / np.exp(x)),
        blocks,
    )
    assert_matrix(
        f"gp_periodic_cov({inputs}, 2, exp(x), 4 + x)",
        lambda x: 4 * np.exp(-2 * (np.sin(np.pi * distances / (4 + x)) / np.exp(x)) ** 2),
        blocks,
    )
    assert_matrix(f"gp_dot_prod_cov({inputs}, exp(x))", lambda x: np.exp(2 * x) + first @ second.T, blocks)


@pytest.mark.parametrize(
    ("length_scales", "message"),
    [("{1, 2, 3}", "number of length scales is 3"), ("{1, x}", "length scale is -1, but must be positive")],
)
def test_invalid_length_scales_are_rejected(length_scales, message):
    program = build_program(f"s = sum(gp_matern32_cov(P, 1, {length_scales}));", "generated_quantities")
    assert message in program.generate(Inputs(DATA), {"x": [-1.0]}, count=1, seed=1).reasons[0]


@pytest.mark.parametrize("block", BLOCKS)
@pytest.mark.parametrize(
    "call",
    [
        "multi_gp_lpdf(M * x | S, [1, exp(x)]')",
        "multi_gp_cholesky_lpdf(M * x | cholesky_decompose(S), [1, exp(x)]')",
    ],
)
def test_multi_gp_on_a_matrix_that_is_not_square(call, block):
    def compute_expected(x):
        return sum(stats.multivariate_normal.logpdf(M[k] * x, cov=S / np.exp(k * x)) for k in (0, 1))

    assert_values(f"s = {call};", block, compute_expected)


def test_multi_gp_in_a_distribution_statement():
    def compute_expected(x):
        return sum(stats.multivariate_normal.logpdf(row, cov=S * np.exp(x)) for row in M)

    assert_gradient("M ~ multi_gp(S * exp(x), [1, 1]');", compute_expected)


@pytest.mark.parametrize(
    ("expression", "compute_expected"),
    [
        ("determinant([[0, x], [2, 1]])", lambda x: -2 * x),
        ("determinant([[x, x], [2, 2]])", lambda x: 0),
        ("determinant(S - 2 * x)", lambda x: np.linalg.det(S - 2 * x)),
        ("norm1(y * x) + norm1({x, -2})", lambda x: 5.5 * abs(x) + 2),
        ("norm2(y' + x)", lambda x: np.linalg.norm(Y + x)),
    ],
)
def test_scalar_functions(expression, compute_expected):
    for block in BLOCKS:
        assert_values(f"s = {expression};", block, compute_expected)
    assert_gradient(f"s = {expression};", compute_expected)


def test_symmetrize_ignores_the_upper_triangle():
    assert_matrix(
        "symmetrize_from_lower_tri([[1, not_a_number()], [x, 3]])", lambda x: np.array([[1, x], [x, 3]])
    )
