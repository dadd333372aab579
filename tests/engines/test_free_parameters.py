"""Many draws are unconstrained by a shorter way than a few are, and to the same points."""

import numpy as np
import pytest

from workflow.engines import Inputs, get_engine
from workflow.engines.embedded.free_parameters import LEAST_VALUES
from workflow.language import parse

DECLARATIONS = [
    "real a;",
    "vector[3] b;",
    "array[2] row_vector[3] c;",
    "array[2, 2] matrix[2, 3] d;",
    "vector[0] e;",
    "real<lower=0> f;",
    "array[2] simplex[3] g;",
    "cholesky_factor_corr[3] h;",
    "real i; vector<lower=i>[2] j;",
    "real k; array[2] real<offset=k, multiplier=2> l;",
    "sum_to_zero_vector[3] m;",
]


def built(declarations):
    return get_engine("embedded").build(parse(f"parameters {{ {' '.join(declarations)} }}"))


def assert_round_trip(declarations, random):
    program, inputs = built(declarations), Inputs({})
    dimension = program.density(inputs).dimension
    points = random.uniform(-1, 1, (LEAST_VALUES // dimension + 1, dimension))
    found = program.unconstrain(inputs, program.constrain(inputs, points))
    np.testing.assert_allclose(found, points, atol=1e-10)


@pytest.mark.parametrize("seed", range(6))
def test_any_declarations_in_any_order(seed):
    random = np.random.default_rng(seed)
    assert_round_trip(random.permutation(DECLARATIONS)[: random.integers(4, 12)], random)


@pytest.mark.parametrize("declarations", [DECLARATIONS[:5], DECLARATIONS[5:]], ids=["all free", "none free"])
def test_one_sort_alone(declarations):
    assert_round_trip(declarations, np.random.default_rng(1))


def test_bounds_that_cross_near_zero():
    program = built(["real free; real top; real<lower=1, upper=top> x;"])
    draws = {
        name: np.full(LEAST_VALUES, value) for name, value in {"free": 7.0, "top": 3.0, "x": 2.0}.items()
    }
    np.testing.assert_allclose(program.unconstrain(Inputs({}), draws), [[7, 3, 0]] * LEAST_VALUES, atol=1e-12)


def test_a_draw_outside_its_bounds_fails_alone_and_as_a_whole():
    free, scale = np.arange(float(LEAST_VALUES)), np.full(LEAST_VALUES, np.e)
    scale[5] = -1
    expected = np.column_stack([free, np.ones_like(free)])
    expected[5] = np.nan
    program = built(["real free; real<lower=0> scale;"])
    np.testing.assert_allclose(program.unconstrain(Inputs({}), {"free": free, "scale": scale}), expected)
