"""The built-in functions keep the evaluator's contract on lanes, dtypes and limits. No engine is needed."""

import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest
import scipy.special

from tests.evaluator.function_cases import CASES, build_cases, draw_covariances, draw_matrices, evaluate_case
from workflow.evaluator import RejectionError, ResourceLimitError, evaluate_lanes
from workflow.evaluator.functions import resolve_function
from workflow.language import INT, UNKNOWN, Type

CASES_BY_FUNCTION = defaultdict(list)
for _case in CASES:
    CASES_BY_FUNCTION[_case.text.partition("(")[0] if "(" in _case.text else "operators"].append(_case)


def evaluate_text(text, **values):
    [case] = build_cases(text, **values)
    return evaluate_lanes(case.expression, case.values)


def assert_same_lanes(actual_lanes, expected_lanes, text):
    for actual, expected in zip(actual_lanes, expected_lanes, strict=True):
        assert (actual is None) == (expected is None), text
        if actual is not None:
            np.testing.assert_allclose(actual, expected, rtol=1e-12, atol=1e-14, err_msg=text, strict=True)


@pytest.mark.parametrize("name", CASES_BY_FUNCTION)
def test_result_has_the_return_type(name):
    for case in CASES_BY_FUNCTION[name]:
        expression = case.expression
        dtype = np.int64 if expression.type.base == "int" else np.float64
        for result in evaluate_case(expression, case.values, case.lane_count):
            assert result is None or (result.dtype, result.ndim) == (dtype, expression.type.rank), case.text


@pytest.mark.parametrize("name", CASES_BY_FUNCTION)
def test_an_argument_with_one_lane_broadcasts(name):
    for case in CASES_BY_FUNCTION[name]:
        expression, lane = case.expression, case.lane_count // 2
        for shared_names in [*({variable} for variable in case.values), case.values.keys()]:
            shared = {variable: case.values[variable][lane : lane + 1] for variable in shared_names}
            repeated = {variable: value.repeat(case.lane_count, 0) for variable, value in shared.items()}
            assert_same_lanes(
                evaluate_case(expression, case.values | shared, case.lane_count),
                evaluate_case(expression, case.values | repeated, case.lane_count),
                case.text,
            )


@pytest.mark.parametrize(
    ("text", "values", "name"),
    [
        ("i / j", {"j": [1, 0, 2]}, "divide"),
        ("i %/% j", {"j": [1, 0, 2]}, "divide"),
        ("log1m(u)", {"u": [[0, 1], [0, 2], [-1, 0]]}, "log1m"),
        ("col(A, i)", {"i": [1, 4, 3]}, "col"),
        ("cholesky_decompose(A)", {"A": [np.eye(2), -np.eye(2), np.eye(2)]}, "cholesky_decompose"),
    ],
)
def test_rejection_names_the_function_and_marks_the_failing_lane(text, values, name):
    with pytest.raises(RejectionError, match=f"^{name}: ") as caught:
        evaluate_text(text, **values)
    assert caught.value.lanes.tolist() == [False, True, False]


@pytest.mark.parametrize(
    "text",
    [
        "rep_vector(x, 100000000)",
        "rep_matrix(0, 100000, 100000)",
        "rep_array(u, 100000, 100000)",
        "zeros_vector(1000000000)",
        "identity_matrix(100000)",
        "one_hot_vector(1000000000, 1)",
        "linspaced_vector(1000000000, 0, 1)",
        "linspaced_int_array(1000000000, 0, 1)",
    ],
)
def test_oversized_container_is_not_allocated(text):
    with pytest.raises(ResourceLimitError, match=text.partition("(")[0]):
        evaluate_text(text)


def test_unimplemented_calls_resolve_to_none():
    assert resolve_function("fft", [Type("complex_vector")]) is None
    assert resolve_function("exp", [Type("complex")]) is None
    assert resolve_function("size", [Type("tuple", 1, (INT, INT))]) is None
    assert resolve_function("svd", [Type("matrix")]) is None


def test_size_expressions_accept_unknown_types():
    counts = np.array([[3, 4]])
    assert resolve_function("sum", [UNKNOWN])(counts).tolist() == [7]
    assert resolve_function("size", [UNKNOWN])(counts).tolist() == [2]
    assert resolve_function("/", [UNKNOWN, INT])(np.array([-7]), np.array([2])).tolist() == [-3]


def test_function_of_an_int_array_is_real():
    np.testing.assert_allclose(evaluate_text("sqrt(p)", p=[[2, 9]]), [[2**0.5, 3]])


def test_gamma_functions_agree_with_scipy():
    a, b = np.random.default_rng(1).uniform(0.01, 40, (2, 500))
    np.testing.assert_allclose(evaluate_text("lbeta(x, y)", x=a, y=b), scipy.special.betaln(a, b), atol=1e-12)
    np.testing.assert_allclose(evaluate_text("trigamma(x)", x=a), scipy.special.polygamma(1, a), rtol=2e-8)


def test_decompositions_reconstruct_the_matrix():
    covariances, matrices = draw_covariances(9), draw_matrices(8, 5)
    eigen = "diag_post_multiply(eigenvectors_sym(A), eigenvalues_sym(A)) * eigenvectors_sym(A)'"
    np.testing.assert_allclose(evaluate_text(eigen, A=covariances), covariances, atol=1e-12)
    singular = "diag_post_multiply(svd_U(A), singular_values(A)) * svd_V(A)'"
    np.testing.assert_allclose(evaluate_text(singular, A=matrices), matrices, atol=1e-12)


def test_common_functions_do_not_import_scipy_submodules():
    code = """if True:
        import sys
        import numpy as np
        from workflow.evaluator.functions import resolve_function
        from workflow.language import REAL, Type
        for name in ("lgamma", "Phi", "erf", "erfc", "logit", "inv_logit"):
            resolve_function(name, [REAL])(np.array([0.5]))
        for name in ("lbeta", "lchoose", "log_sum_exp"):
            resolve_function(name, [REAL, REAL])(np.array([30.0]), np.array([2.0]))
        for name in ("cholesky_decompose", "inverse", "chol2inv"):
            resolve_function(name, [Type("matrix")])(np.eye(2)[None])
        assert not {"scipy.special", "scipy.linalg"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", code], check=True)
