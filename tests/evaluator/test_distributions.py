"""The probability functions against SciPy and closed forms, and their handling of lanes."""

import math
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, special, stats

from tests.derive.oracle.families import SCALAR, frozen
from tests.evaluator.distribution_cases import (
    UNIVARIATE,
    Signature,
    build_typical_calls,
    convert_arguments,
    evaluate_lane,
    replace_argument,
    sweep_argument,
)
from workflow.evaluator.distributions import (
    DISTRIBUTION_FUNCTION_NAMES,
    is_discrete,
    resolve_distribution,
    resolve_hmm_function,
)
from workflow.evaluator.errors import RejectionError
from workflow.language.nodes import REAL

# Stan Math rejects this overload for all but one set of cutpoints.
REJECTED_SIGNATURE = Signature("ordered_probit_lpmf", ("ints", "real", "vectors"))
CALLS = {key: arguments for key, arguments in build_typical_calls().items() if key != REJECTED_SIGNATURE}
SCIPY_METHODS = {"lpdf": "logpdf", "lpmf": "logpmf", "lcdf": "logcdf", "lccdf": "logsf"}
CONTAINER_CALLS = [
    signature
    for signature in CALLS
    if signature.family in UNIVARIATE and set(signature.kinds) <= {"ints", "vector"}
]


@pytest.fixture(autouse=True)
def ignore_floating_point_errors():
    with np.errstate(all="ignore"):
        yield


def format_signature(signature):
    return "-".join((signature.name, *signature.kinds))


def compute_total(name, *values):
    """Call `name` with Python values, in one lane."""
    arguments = [np.array(value) for value in values]
    kinds = tuple(("real", "vector", "matrix")[argument.ndim] for argument in arguments)
    return evaluate_lane(Signature(name, kinds).resolve(), arguments).sum()


@pytest.mark.parametrize(
    "signature", [signature for signature in CALLS if signature.family in SCALAR], ids=format_signature
)
def test_univariate_terms_match_scipy(signature):
    y, *parameters = CALLS[signature]
    if signature.family == "beta_neg_binomial":
        # SciPy requires a whole number of successes.
        parameters[0] = np.ceil(parameters[0])
    method = getattr(frozen(signature.family, *parameters), SCIPY_METHODS[signature.suffix])
    expected = method(y)
    if signature.family == "von_mises" and signature.suffix != "lpdf":
        # SciPy's cdf starts at mu - pi, and Stan's at -pi.
        cdf = frozen("von_mises", *parameters).cdf
        probability = cdf(y) - cdf(-np.pi)
        expected = np.log(probability if signature.suffix == "lcdf" else 1 - probability)
    terms = evaluate_lane(signature.resolve(), (y, *parameters))
    np.testing.assert_allclose(terms, np.atleast_1d(expected), rtol=1e-11, atol=1e-14, strict=True)


@pytest.mark.parametrize("signature", CONTAINER_CALLS, ids=format_signature)
def test_scalars_broadcast_against_containers(signature):
    containers = CALLS[signature]
    for mask in list(product((False, True), repeat=len(containers)))[1:]:
        mixed = [value if flag else value[0, ...] for value, flag in zip(containers, mask, strict=True)]
        kinds = [
            kind if flag else {"ints": "int", "vector": "real"}[kind]
            for kind, flag in zip(signature.kinds, mask, strict=True)
        ]
        terms = evaluate_lane(Signature(signature.name, tuple(kinds)).resolve(), mixed)
        expected = evaluate_lane(signature.resolve(), np.broadcast_arrays(*mixed))
        np.testing.assert_allclose(terms, expected, rtol=1e-13, strict=True)


@pytest.mark.parametrize("signature", CALLS, ids=format_signature)
def test_lanes_are_independent_and_only_failing_lanes_are_rejected(signature):
    function = signature.resolve()
    typical = CALLS[signature]
    for index, argument in enumerate(typical):
        variants = np.stack([argument, *sweep_argument(argument)][::2])
        expected = [evaluate_lane(function, replace_argument(typical, index, value)) for value in variants]
        shared = [value[None] for value in typical]
        for value in (variants, *shared):
            value.flags.writeable = False
        active = np.arange(len(variants))
        while True:
            try:
                result = function(*replace_argument(shared, index, variants[active]))
                break
            except RejectionError as error:
                assert str(error).startswith(signature.name)
                assert error.lanes.shape == active.shape and error.lanes.any()
                active = active[~error.lanes]
        assert active.tolist() == [lane for lane, terms in enumerate(expected) if terms is not None]
        expected = np.stack([expected[lane] for lane in active])
        np.testing.assert_allclose(np.broadcast_to(result, expected.shape), expected, rtol=1e-9, atol=1e-13)


@pytest.mark.parametrize("signature", CALLS, ids=format_signature)
def test_all_arguments_may_have_lanes(signature):
    function = signature.resolve()
    result = function(*(np.stack([argument] * 5) for argument in CALLS[signature]))
    np.testing.assert_allclose(
        result, [evaluate_lane(function, CALLS[signature])] * 5, rtol=1e-12, strict=True
    )


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("student_t_lpdf", (0.4, 1e15, 0, 1), stats.norm.logpdf(0.4)),
        ("multi_student_t_lpdf", ([0.4, 1], 1e15, [0, 0], np.eye(2)), stats.norm.logpdf([0.4, 1]).sum()),
        ("neg_binomial_2_lpmf", (3, 2.6, 1e15), stats.poisson.logpmf(3, 2.6)),
        ("neg_binomial_2_log_lpmf", (3, 0.6, 1e15), stats.poisson.logpmf(3, math.exp(0.6))),
        ("neg_binomial_2_lccdf", (30, 2.6, 1e15), stats.poisson.logsf(30, 2.6)),
        ("neg_binomial_2_log_glm_lpmf", ([3], [[1]], 0, [0], 1e15), stats.poisson.logpmf(3, 1)),
        ("beta_binomial_lpmf", (3, 8, 1e15, 3e15), stats.binom.logpmf(3, 8, 0.25)),
        ("bernoulli_logit_lpmf", (0, 700.0), -700),
        ("binomial_logit_lpmf", (2, 2, -800.0), -1600),
        ("ordered_logistic_lpmf", (2, 700.0, [0, math.log(2)]), -700),
        ("categorical_logit_lpmf", (1, [-700.0, 700.0]), -1400),
        ("normal_lcdf", (-37.5, 0, 1), special.log_ndtr(-37.5)),
        ("normal_lcdf", (-1e4, 0, 1), special.log_ndtr(-1e4)),
        ("normal_lccdf", (8, 0, 1), special.log_ndtr(-8)),
        ("cauchy_lcdf", (-1e20, 0, 1), -math.log(1e20 * math.pi)),
        ("logistic_lccdf", (700, 0, 1), -700),
        ("exponential_lcdf", (1e-30, 1), math.log(1e-30)),
        ("gamma_lccdf", (5000, 2, 1), math.log(5001) - 5000),
        (
            "beta_neg_binomial_lccdf",
            (200, 2, 30, 1.7),
            special.logsumexp(stats.betanbinom.logpmf(np.arange(201, 3000), 2, 30, 1.7)),
        ),
    ],
)
def test_accuracy_at_extreme_arguments(name, arguments, expected):
    assert compute_total(name, *arguments) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("suffix", ["lpmf", "lcdf", "lccdf"])
def test_poisson_binomial_matches_scipy(suffix):
    counts, theta = convert_arguments(("ints", "vector"), (range(5), [0.1, 0.7, 0.4, 0.95]))
    terms = evaluate_lane(
        Signature(f"poisson_binomial_{suffix}", ("ints", "vector")).resolve(), (counts, theta)
    )
    expected = getattr(stats.poisson_binom(theta), SCIPY_METHODS[suffix])(counts)
    np.testing.assert_allclose(terms, expected, rtol=1e-12, atol=1e-14)


def test_multivariate_densities_match_scipy():
    y, mu = [0.5, 1.2], [0.3, -0.2]
    scale, matrix = [[2.0, 0.5], [0.5, 1.4]], [[1.1, -0.3], [-0.3, 0.8]]
    for actual, expected in [
        (compute_total("multi_normal_lpdf", y, mu, scale), stats.multivariate_normal.logpdf(y, mu, scale)),
        (
            compute_total("multi_student_t_lpdf", y, 3, mu, scale),
            stats.multivariate_t.logpdf(y, mu, scale, 3),
        ),
        (compute_total("wishart_lpdf", matrix, 3, scale), stats.wishart.logpdf(matrix, 3, scale)),
        (compute_total("inv_wishart_lpdf", matrix, 3, scale), stats.invwishart.logpdf(matrix, 3, scale)),
        (compute_total("dirichlet_lpdf", [0.3, 0.7], y), stats.dirichlet.logpdf([0.3, 0.7], y)),
        (compute_total("lkj_corr_lpdf", [[1, 0.3], [0.3, 1]], 2), stats.beta.logpdf(0.3, 2, 2, -1, 2)),
    ]:
        assert actual == pytest.approx(expected, rel=1e-12)


def test_wiener_integrates_to_the_probability_of_the_upper_boundary():
    separation, delay, bias, drift = 1.6, 0.3, 0.4, 0.7
    probability, _ = integrate.quad(
        lambda y: math.exp(compute_total("wiener_lpdf", y, separation, delay, bias, drift)), delay, 50
    )
    expected = math.expm1(-2 * drift * separation * bias) / math.expm1(-2 * drift * separation)
    assert probability == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("is_autodiff", "expected"),
    [([False, False, False], 0), ([False, True, False], -0.5), ([False, False, True], -0.5 - math.log(2))],
)
def test_propto_drops_terms_but_not_checks(is_autodiff, expected):
    function = resolve_distribution("normal", "lpdf", [REAL] * 3, is_autodiff)
    y, mu, sigma = np.array([[3.0], [1.0], [2.0]])
    np.testing.assert_allclose(function(y, mu, sigma), [[expected]])
    with pytest.raises(RejectionError, match="normal_lpdf: sigma must be positive"):
        function(y, mu, -sigma)


def test_container_sizes():
    function = Signature("normal_lcdf", ("vector", "vector", "real")).resolve()
    assert function(np.zeros((4, 0)), np.zeros((1, 0)), np.ones(1)).shape[1] == 0
    with pytest.raises(RejectionError, match="sizes must match"):
        function(np.zeros((1, 1)), np.zeros((1, 3)), np.ones(1))


def test_lookup_by_name():
    assert "normal_lpdf" in DISTRIBUTION_FUNCTION_NAMES
    assert is_discrete("ordered_logistic_glm") and not is_discrete("dirichlet")
    assert resolve_distribution("normal", "lpmf", [REAL] * 3) is None
    assert resolve_hmm_function("hmm_latent_rng") is None


def test_common_families_do_not_import_scipy_special():
    code = """
import sys
from tests.evaluator.distribution_cases import build_typical_calls, evaluate_lane
common = ("normal", "lognormal", "exponential", "weibull", "logistic", "cauchy")
for signature, arguments in build_typical_calls().items():
    if signature.family in common or ("cdf" not in signature.name and signature.family != "von_mises"):
        evaluate_lane(signature.resolve(), arguments)
assert "scipy.special" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])
