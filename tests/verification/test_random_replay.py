"""Code that draws random numbers is verified in whatever order stanli draws them."""

import numpy as np
import pytest
from scipy import stats

from workflow.engines import Inputs, get_engine
from workflow.language import parse

FUNCTIONS = """functions {
  real shifted_rng(real mean) { real u = normal_rng(mean, 1); return u; }
  real nested_rng(real mean) { return normal_rng(normal_rng(mean, 1), 1); }
}"""
# Each sets `z` to a normal variable of this mean and variance.
CASES = {
    "unused draw": ("real u = normal_rng(0, 1); z = normal_rng(1, 1);", 1, 1),
    "overwritten draw": ("z = normal_rng(0, 1); z = normal_rng(2, 1);", 2, 1),
    "overwritten local": ("real u = normal_rng(0, 1); u = normal_rng(2, 1); z = u;", 2, 1),
    "nested draws": ("z = normal_rng(normal_rng(normal_rng(1, 1), 1), 1);", 1, 3),
    "nested draws in a function": ("z = nested_rng(1);", 1, 2),
    "two user draws": ("z = shifted_rng(1) - 2 * shifted_rng(2);", -3, 5),
    "built-in and user draws": ("z = normal_rng(0, 2) - shifted_rng(2);", -2, 5),
    "random argument": ("z = shifted_rng(normal_rng(0, 2)) + shifted_rng(shifted_rng(1));", 1, 7),
    "interleaved draws": (
        "z = 0; for (i in 1:6) { if (i % 2) z += normal_rng(1, 1); else z += std_normal_rng(); }",
        3,
        6,
    ),
    "random condition": ("z = 2 * (bernoulli_rng(0.4) ? shifted_rng(1) : normal_rng(1, 1));", 2, 4),
    "interpreted block": ("z = normal_rng(normal_rng(1, 1), 1) + (bernoulli_rng(0.5) ? 0 : 0.0);", 1, 2),
    "nested loops": ("z = 0; for (i in 1:4) for (j in 1:2) z += normal_rng(j, 1);", 12, 8),
}


@pytest.mark.parametrize("case", CASES)
def test_generated_draws_are_verified_and_have_their_distribution(case):
    body, mean, variance = CASES[case]
    program = get_engine("embedded").build(
        parse(f"{FUNCTIONS} generated quantities {{ real z; {{ {body} }} }}")
    )
    draws = program.simulate(Inputs({}), count=2000, seed=1).values["z"]
    assert stats.kstest(draws, stats.norm(mean, np.sqrt(variance)).cdf).pvalue > 1e-6


@pytest.mark.parametrize("case", CASES)
def test_random_transformed_data_is_verified(case):
    code = f"""{FUNCTIONS}
        transformed data {{ real z; {{ {CASES[case][0]} }} real later = normal_rng(0, 1); }}
        generated quantities {{ real total = z + later; }}"""
    program = get_engine("embedded").build(parse(code))
    verified, unverified = (
        program.simulate(Inputs({}, {}, 7, verify), count=1, seed=1) for verify in (True, False)
    )
    assert verified.values["total"] == unverified.values["total"]
