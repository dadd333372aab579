"""Run the same Stan statements in each kind of block. They compute `s` from the data and a parameter `x`."""

import numpy as np

from tests.engines.programs import embedded
from workflow.engines import Inputs

POINTS = np.array([-0.7, 0.9])
Y = np.array([1.0, -1, 2, 0.5])
Z = np.sin(np.arange(40.0))
M = np.array([[1.0, 2, 3], [4, 5, 6]])
S = np.array([[2, 0.5, 0.1], [0.5, 1, 0.2], [0.1, 0.2, 1.5]])
P = np.array([[0, 1], [0.5, -1], [2, 0.3]])
DATA = {"y": Y, "k": np.array([2, 3, 1, 4]), "z": Z, "M": M, "S": S, "P": P, "zero": 0}
DECLARATIONS = """
    vector[4] y; array[4] int k; vector[40] z; matrix[2, 3] M; matrix[3, 3] S; array[3] vector[2] P; int zero;
"""
ARGUMENTS = "real x, vector y, array[] int k, vector z, matrix M, matrix S, array[] vector P, int zero"
CALL = "compute(x, y, k, z, M, S, P, zero)"
BLOCKS = {
    "transformed_data": "transformed data { real s = 0; BODY } generated quantities { real result = s; }",
    "transformed_parameters": "transformed parameters { real s = 0; BODY real result = s; }",
    "model": "model { real s = 0; BODY target += s; }",
    "model_function": f"model {{ target += {CALL}; }}",
    "generated_quantities": "generated quantities { real s = 0; BODY real result = s; }",
    "generated_loop": """generated quantities {
        real result = 0;
        for (repetition in 1:2) { real s = 0; BODY result += s / 2 * bernoulli_rng(1); }
    }""",
    "generated_function": f"generated quantities {{ real result = {CALL}; }}",
}


def build_program(body, block, functions=""):
    if block.endswith("function"):
        functions += f"real compute({ARGUMENTS}) {{ real s = 0; {body} return s; }}"
    if block == "transformed_parameters" and "int " in body:
        body = f"{{ {body} }}"
    is_data = block == "transformed_data"
    variables = f"{DECLARATIONS} real x;" if is_data else f"{DECLARATIONS} }} parameters {{ real x;"
    return embedded(
        f"functions {{ {functions} }} data {{ {variables} }} {BLOCKS[block].replace('BODY', body)}"
    )


def evaluate(body, block, functions=""):
    """Return `s` at each of POINTS; in the model block, the log density."""
    program = build_program(body, block, functions)
    if block == "transformed_data":
        simulations = [program.simulate(Inputs(DATA | {"x": x}), count=1, seed=1) for x in POINTS]
        return np.concatenate([simulation.values["result"] for simulation in simulations])
    if block.startswith("model"):
        return program.log_density(Inputs(DATA), {"x": POINTS})
    return program.generate(Inputs(DATA), {"x": POINTS}, count=len(POINTS), seed=1).values["result"]


def assert_values(body, block, compute_expected, functions=""):
    expected = [compute_expected(x) for x in POINTS]
    np.testing.assert_allclose(evaluate(body, block, functions), expected, rtol=1e-11, atol=1e-13)


def assert_gradient(body, compute_expected, functions=""):
    """Compare with a five-point finite difference of `compute_expected`, whose error is about 1e-11."""
    step, weights = 1e-3, {-2: 1, -1: -8, 1: 8, 2: -1}
    expected = [
        sum(weight * compute_expected(x + offset * step) for offset, weight in weights.items()) / (12 * step)
        for x in POINTS
    ]
    density = build_program(body, "model", functions).density(Inputs(DATA))
    _, gradients = density.with_gradient(POINTS[:, None], jacobian=True)
    np.testing.assert_allclose(gradients.ravel(), expected, rtol=1e-7, atol=1e-9)
