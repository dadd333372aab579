"""Random programs of branches, loops and assignments, each written in Stan and in Python."""

import random

import numpy as np
import pytest
from scipy import stats

from tests.engines.programs import embedded
from workflow.engines import Inputs, UnsupportedError

POINTS = np.array([-1.5, -0.5, 0.5, 1.5])
INTS = ["k", "c[1]", "c[2]"]
REALS = ["r", "v[1]", "v[2]"]
STAN_START = "int k = 1; real r = 0; array[2] int c = {0, 1}; vector[2] v = [1, 0]';"
PYTHON_START = "k, r, c, v = 1, 0, {1: 0, 2: 1}, {1: 1, 2: 0}"
RESULT = "k + 3 * r + 7 * c[1] + 13 * c[2] + 29 * v[1] + 61 * v[2]"
STAN_FUNCTIONS = """
real step_at(real x) { if (x > 0) return 2; return 0; }
int count_below(real x) { int n = 0; for (i in 1:3) { if (i - 2 > x) return n; n += 1; } return 5; }
"""
PYTHON_FUNCTIONS = {
    "step_at": lambda x: 2 if x > 0 else 0,
    "count_below": lambda x: next((i - 1 for i in (1, 2, 3) if i - 2 > x), 5),
}


def condition(rng):
    left = rng.choice(["x", "x", "step_at(x)", *INTS, *REALS])
    return f"{left} {rng.choice(['>', '<', '=='])} {rng.choice([0, 1, 2])}"


def assignment(rng, counters):
    target = rng.choice([*INTS, *REALS, f"c[1 + ({rng.choice(['x', 'k', 'r'])} > 0)]"])
    values = ["0", "1", "2", "count_below(x)", f"({condition(rng)})", *INTS, *counters]
    if target in REALS:
        values += ["x", "step_at(x)", *REALS]
    return f"{target} {rng.choice(['=', '=', '+='])} {rng.choice(values)}"


def statements(rng, depth, counters=()):
    """Stan text, and the same as lines of Python."""
    stan, python = "", []

    def block(stan_head, python_head, inside):
        text, lines = statements(rng, depth - 1, inside)
        python.extend([python_head, *(f"    {line}" for line in lines)])
        return f"{stan_head} {{\n{text}}}\n"

    for _ in range(rng.randint(1, 3)):
        kind = rng.choice(["assign", "if", "if", "for", "jump"] if depth else ["assign"])
        test = condition(rng)
        if kind == "if":
            stan += block(f"if ({test})", f"if {test}:", counters)
            if rng.random() < 0.3:
                stan += block("else", "else:", counters)
        elif kind == "for":
            counter = f"i{depth}"
            stan += block(f"for ({counter} in 1:2)", f"for {counter} in (1, 2):", (*counters, counter))
        elif kind == "jump" and counters:
            jump = rng.choice(["break", "continue"])
            stan += f"if ({test}) {jump};\n"
            python.append(f"if {test}: {jump}")
        else:
            python.append(assignment(rng, counters))
            stan += f"{python[-1]};\n"
    return stan, python


def in_python(lines, x):
    variables = PYTHON_FUNCTIONS | {"x": float(x)}
    exec("\n".join([PYTHON_START, *lines]), variables)
    return eval(RESULT, variables)


PLACES = {
    "model": "{functions} }} {x} model {{ {body} target += {result}; }}",
    "transformed parameters": "{functions} }} {x} {place} {{ real z; {{ {body} z = {result}; }} }}",
    "generated quantities": "{functions} }} {x} {place} {{ {body} real z = {result}; }}",
    "function": "{functions} real f(real x) {{ {body} return {result}; }} }} {x} "
    "generated quantities {{ real z = f(x); }}",
}


def in_stan(body, place):
    program = embedded(
        PLACES[place].format(
            functions=f"functions {{ {STAN_FUNCTIONS}",
            x="parameters { real x; }",
            place=place,
            body=STAN_START + body,
            result=RESULT,
        )
    )
    if place == "model":
        return program.log_density(Inputs({}), {"x": POINTS})
    return program.generate(Inputs({}), {"x": POINTS}, count=len(POINTS), seed=1).values["z"]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("if (x > 0) c[1] = 2; k = c[1];", ["if x > 0: c[1] = 2", "k = c[1]"]),
        ("if (x > 0) r = 2; if (r == 2) k = 0;", ["if x > 0: r = 2", "if r == 2: k = 0"]),
        ("if (x > 0) { r = x; k = r < 1; }", ["if x > 0: r = x; k = r < 1"]),
        ("if (k) { v[1] += x; if (v[2] < 2) r += x; }", ["v[1] += x", "r += x"]),
        ("for (i in 1:2) { if (x == 0) v[2] = 0; r = i; } c[1 + (r > 0)] = 2;", ["r = 2", "c[2] = 2"]),
    ],
)
def test_a_constant_that_a_branch_overwrites_is_not_used_again(body, lines, place):
    assert in_stan(body, place).tolist() == [in_python(lines, x) for x in POINTS]


@pytest.mark.parametrize("place", PLACES)
def test_the_embedded_engine_is_right_or_refuses(place):
    refused = 0
    for seed in range(60):
        rng = random.Random(seed)
        (first, first_lines), (second, second_lines) = statements(rng, 2), statements(rng, 2)
        expected = [in_python(first_lines + second_lines, x) for x in POINTS]
        try:
            assert in_stan(first + second, place).tolist() == expected, first + second
        except UnsupportedError:
            refused += 1
    assert refused < 10


def generated(block, count=1):
    program = embedded(f"data {{ vector[4] y; }} parameters {{ real x; }} generated quantities {{ {block} }}")
    return program.generate(Inputs({"y": [1.0, 2, -1, 2]}), {"x": np.full(count, 5.0)}, count=count, seed=1)


@pytest.mark.parametrize(
    "loop", ["for (n in 1:4) {{ {} }}", "{{ int n = 1; while (n <= 4) {{ {} n += 1; }} }}"]
)
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (y[n] != 2) r[n] = normal_rng(x, 1e-9); else r[n] = 7;", [5, 7, 5, 7]),
        ("r[n] = normal_rng(y[1 + (y[n] < 2)], 1e-9);", [2, 1, 2, 1]),
        ("r[n] = normal_rng(is_nan(sqrt(y[n])) ? x : 0, 1e-9);", [0, 0, 5, 0]),
        ("if (n > 1) r[n] = normal_rng(r[n - 1] > 0 ? -x : x, 1e-9);", [1, -5, 5, -5]),
        ("if (r[1] > 0) r[1] = normal_rng(r[1] - 0.75, 1e-9);", [-0.5, 2, -1, 2]),
    ],
)
def test_a_loop_that_draws_tests_its_data_anew_in_each_turn(loop, body, expected):
    assert generated("vector[4] r = y; " + loop.format(body)).values["r"][0] == pytest.approx(
        expected, abs=1e-6
    )


def test_a_rejection_loop_runs_until_it_accepts():
    block = "real m; { int ok = 0; while (!ok) { ok = 1; m = normal_rng(0, 1); if (m < 0) ok = 0; } }"
    assert (generated(block, count=100).values["m"] > 0).all()


@pytest.mark.parametrize("statement", ["y ~ normal(0, 1) T[x, ];", "y + 0 ~ std_normal() T[x, ];"])
def test_each_cell_of_a_vector_is_truncated(statement):
    program = embedded(f"data {{ vector[3] y; }} parameters {{ real x; }} model {{ {statement} }}")
    found = program.log_density(Inputs({"y": [2.0, 3, 4]}), {"x": POINTS})
    assert np.diff(found) == pytest.approx(np.diff(-3 * stats.norm.logsf(POINTS)))


def test_a_loop_over_cells_runs_under_a_parameters_condition():
    model = "if (x > 0) for (cell in y) target += cell * x;"
    program = embedded(f"data {{ vector[3] y; }} parameters {{ real x; }} model {{ {model} }}")
    found = program.log_density(Inputs({"y": [2.0, 3, 4]}), {"x": POINTS})
    assert found == pytest.approx(9 * np.maximum(POINTS, 0))
