"""The model block in functions, as CmdStan compiles it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from workflow.engines import Inputs, Nuts, get_engine
from workflow.engines.cmdstan.outlining import outlined
from workflow.errors import EngineError
from workflow.language import CallStmt, parse

PARTS = """functions {
  void part_lp(real x) { target += -abs(x); }
  real shifted(data real by, real x) { return x + by; }
}
data { int part; vector[2] y; real by; tuple(real, real) prior; }
parameters { real mu; }
transformed parameters { real twice = 2 * mu; }
model {
  if (part == 1) { target += normal_lupdf(y | shifted(by, twice), 1); part_lp(mu); }
  if (part == 2) { target += 3 * normal_lupdf(y | mu, 1); }
  if (part == 3) { real local = by; y ~ normal(local, 1); }
  if (part == 4) { mu ~ normal(prior.1, prior.2); }
  if (part == 5) { y ~ normal(mu, -1); }
}"""
Y, MU = np.array([0.5, -1.0]), np.array([-0.3, 0.8])


def switched():
    """As in a private program, the switches are on no line of the user's."""
    program = parse(PARTS)
    return replace(program, model=tuple(replace(each, span=None) for each in program.model))


def inputs(part):
    return Inputs({"part": part, "y": Y, "by": 0.25, "prior": (1.0, 2.0)})


def kernel(y, mean, sd=1):
    return stats.norm.logpdf((y - mean) / sd) - stats.norm.logpdf(0)


def test_a_part_moves_unless_a_function_would_change_its_meaning():
    moved = [isinstance(each.then[0], CallStmt) for each in outlined(switched()).model]
    assert moved == [True, False, False, False, True]


@pytest.mark.cmdstan
def test_each_part_keeps_its_density_and_its_lines():
    built = get_engine("cmdstan").build(switched())
    expected = {
        1: kernel(Y, 2 * MU[:, None] + 0.25).sum(axis=1) - np.abs(MU),
        2: 3 * kernel(Y, MU[:, None]).sum(axis=1),
        3: [kernel(Y, 0.25).sum()] * 2,
        4: kernel(MU, 1, 2),
    }
    for part, density in expected.items():
        np.testing.assert_allclose(built.log_density(inputs(part), {"mu": MU}), density, rtol=1e-12)
    with pytest.raises(EngineError, match=r"must be positive! \([^()]*line 13\)\n"):
        built.sample(inputs(5), Nuts(), progress=False)
