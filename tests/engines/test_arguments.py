"""Calls that stanc's inliner would change, and functions that are supplied in a part of the program only."""

import numpy as np
import pytest
from scipy import special, stats

from tests.engines.programs import embedded
from workflow.engines import Inputs, UnsupportedError

Y = np.array([1.0, -1, 2])
POINTS = np.array([0.2, 0.7])
HEAD = """
functions {
  real gap(real a) { real s = 0; for (i in 1:2) s += (2 * i - 3) * a; return s; }
  real array_gap(array[] real a) { return a[1] - sum(a[1:1]); }
  real vector_gap(vector a) { return a[1] - sum(a[1:1]); }
  real total(vector v) { if (rows(v) == 1) return v[1]; return v[1] + total(v[2:]); }
  real wide_lpdf(real y, real mu) { return normal_lpdf(y | mu, 3); }
  real wide_lpdf(vector y, vector mu) {
    real lp = 0;
    for (i in 1:rows(y)) lp += wide_lpdf(y[i] | mu[i]);
    return lp;
  }
  void add_lp(real a) { target += 1; target += a; }
}
data { vector[3] y; }
parameters { real x; }
"""


def generated(block):
    program = embedded(f"{HEAD} generated quantities {{ {block} }}")
    return program.generate(Inputs({"y": Y}), {"x": POINTS}, count=2, seed=1).values["z"]


def log_density(block):
    return embedded(f"{HEAD} model {{ {block} }}").log_density(Inputs({"y": Y}), {"x": POINTS})


@pytest.mark.parametrize(
    "call",
    [
        "gap(normal_rng(0, 1))",
        "gap(2 * poisson_rng(1000))",
        "array_gap(normal_rng(y, 1))",
        "vector_gap(dirichlet_rng([1, 1]'))",
    ],
)
def test_a_random_argument_is_drawn_once(call):
    assert generated(f"real z = {call};").tolist() == [0, 0]


def test_the_target_is_read_before_the_call():
    assert log_density("target += x; add_lp(target());") == pytest.approx(2 * POINTS + 1)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("total(x * y)", lambda x: 2 * x),
        ("wide_lpdf(y | x * y)", lambda x: stats.norm.logpdf(Y, x * Y, 3).sum()),
        ("log_mix(x, 1, -2)", lambda x: special.logsumexp([1, -2], b=[x, 1 - x])),
        (
            "log_mix([x, 1 - x], {y[1:2], y[2:3]})",
            lambda x: special.logsumexp([Y[:2], Y[1:]], b=[x, 1 - x], axis=1).sum(),
        ),
        ("x + int_step(x - 0.5) + int_step(0)", lambda x: x + (x > 0.5)),
    ],
)
def test_a_function_has_its_value_in_each_block(expression, expected):
    values = [expected(x) for x in POINTS]
    assert log_density(f"target += {expression};") == pytest.approx(values)
    assert generated(f"real z = {expression};") == pytest.approx(values)


def test_log_mix_runs_where_the_block_is_interpreted():
    # stanli compiles no local whose size is random.
    block = "real z; { vector[1 + poisson_rng(3)] v; v[1] = log_mix(x, 1, -2); z = v[1]; }"
    assert generated(block) == pytest.approx(np.log(POINTS * np.e + (1 - POINTS) * np.exp(-2)))


def test_a_density_with_too_many_arguments_is_left_to_cmdstan():
    with pytest.raises(UnsupportedError, match="gaussian_dlm_obs"):
        log_density("to_matrix(y') ~ gaussian_dlm_obs([[1]], [[1]], [[x]], [[1]], [0]', [[1]]);")
