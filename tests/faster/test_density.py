"""The faster block, in all its forms, against the program as it was written. stanli evaluates both."""

import numpy as np
import pytest

from tests.faster.programs import PROGRAMS, program, random_program, values
from workflow.derive import FASTER, Refusal, faster_model, private_program, underived
from workflow.engines import Inputs, get_engine
from workflow.language import parse

ENGINE = get_engine("embedded")


def densities(code, data):
    """The original's, and that of the private program with the faster block on."""
    tree = parse(code)
    private = private_program(underived(tree, Refusal(None, "not needed")), faster=faster_model(tree))
    rewritten = ENGINE.build(private.program).density(Inputs(data, private.switches(FASTER)))
    return ENGINE.build(tree).density(Inputs(data)), rewritten


def assert_alike(code, data, points=None, tolerance=1e-8):
    original, rewritten = densities(code, data)
    if points is None:
        points = np.random.default_rng(1).uniform(-1.5, 1.5, (12, original.dimension))
    expected, slopes = original.with_gradient(points, jacobian=True)
    found, found_slopes = rewritten.with_gradient(points, jacobian=True)
    valid = np.isfinite(expected)
    assert valid.sum() >= 2
    np.testing.assert_array_equal(np.isfinite(found), valid)
    gaps = expected[valid] - found[valid]
    assert np.ptp(gaps) <= tolerance + 1e-12 * np.abs(expected[valid]).max()
    # Stan's own logistic gradient is off by 4e-9 for each row past a predictor of 20.
    np.testing.assert_allclose(found_slopes[valid], slopes[valid], rtol=tolerance, atol=100 * tolerance)


@pytest.mark.parametrize("name", PROGRAMS)
def test_each_form(name):
    case = PROGRAMS[name]
    faster = faster_model(parse(case.code))
    if case.gains is None:
        assert faster is None
    else:
        assert case.gains in {kind for each in faster.rewrites for kind in each.kinds}
        assert_alike(case.code, values(90))


@pytest.mark.parametrize("rows", [0, 1, 2, 5])
@pytest.mark.parametrize("name", ["matrix", "varying slopes", "bernoulli by group", "inflated"])
def test_few_rows_or_none(name, rows):
    assert_alike(PROGRAMS[name].code, values(rows))


def test_a_program_of_very_many_statements_is_left_as_written():
    def repeated(times):
        return faster_model(parse(program("y ~ normal(a + b * x, s);" * times)))

    assert len(repeated(10).rewrites) == 10
    assert repeated(11) is None


def test_a_design_without_full_rank():
    data = values(60)
    data["X"] = np.column_stack([np.full(60, 3.0), np.zeros(60), data["x"]])
    assert_alike(program("y ~ normal(a + X * beta + b * x, s);"), data)


def test_data_far_from_zero_keep_their_digits():
    data = values(500)
    data["y"] = data["y"] + 1e9
    points = np.random.default_rng(2).normal(0, 0.1, (8, 3)) + np.array([1e9, 0, 0])
    # A double near 1e9 is good to 1e-7. Raw sums of squares would be off by 1e4.
    assert_alike(program("y ~ normal(a + b * x, s);"), data, points, tolerance=1e-4)


@pytest.mark.parametrize("seed", range(30))
def test_random_programs(seed):
    rng = np.random.default_rng(seed)
    code = next(each for each in iter(lambda: random_program(rng), None) if faster_model(parse(each)))
    assert_alike(code, values(40, seed))
