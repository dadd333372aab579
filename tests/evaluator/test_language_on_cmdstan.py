"""Constraints, truncation, dropped constants and higher-order functions, against CmdStan."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from tests.evaluator.programs import evaluate_program
from workflow.engines import Inputs, get_engine
from workflow.engines.messages import Printed
from workflow.language import parse

pytestmark = pytest.mark.cmdstan

CODE = Path(__file__).with_name("language.stan").read_text()
DIMENSION = 86
POINTS = np.random.default_rng(1).uniform(-1, 1, (8, DIMENSION))


@cache
def build_on_cmdstan():
    return get_engine("cmdstan").build(parse(CODE))


@pytest.mark.parametrize(
    "section",
    range(5),
    ids=["jacobians", "dropped constants", "truncation", "transforms", "transform functions"],
)
def test_log_density_equals_cmdstans(section):
    # The backend takes unconstrained points as they are, so no transform of stanli takes part.
    backend = build_on_cmdstan().bind(Inputs({"section": section}), Printed())
    expected = backend.log_density_at(POINTS).table[:, 0]
    assert np.isfinite(expected).sum() >= 3
    actual = evaluate_program(CODE, POINTS, {"section": section}).values["target"]
    np.testing.assert_allclose(actual, expected, rtol=1e-10)


def test_generated_quantities_equal_cmdstans():
    actual = evaluate_program(CODE, POINTS, {"section": 0}).values
    expected = build_on_cmdstan().generate(Inputs({"section": 0}), actual, count=len(POINTS), seed=1)
    assert not expected.failed.any()
    assert len(expected.values) == 14
    for name, value in expected.values.items():
        # Ten times the loosest default tolerance of Stan's solvers.
        tolerance = 1e-5 if name.startswith("solver") else 1e-12
        np.testing.assert_allclose(actual[name], value, rtol=tolerance, atol=tolerance, err_msg=name)
