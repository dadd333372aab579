"""Values that stanli would keep from before a branch or loop. Each expected value is worked out by hand."""

import time

import numpy as np
import pytest

from tests.engines.programs import embedded
from workflow.engines import Inputs

DATA = {"y": np.array([1.0, -1, 2]), "k": np.array([2, 3, 1])}
POINTS = np.array([-1.0, 1.0])
HEAD = "data { vector[3] y; array[3] int k; } parameters { real x; }"
FUNCTION = "functions {{ real f(real x, vector y, array[] int k) {{ real s = 0; {body} return s; }} }} {head}"
PLACES = {
    "model": "{head} model {{ real s = 0; {body} target += s; }}",
    "function in the model": FUNCTION + "model {{ target += f(x, y, k); }}",
    "transformed parameters": "{head} transformed parameters {{ real s = 0; {{ {body} }} }}",
    "generated quantities": "{head} generated quantities {{ real s = 0; {body} }}",
    "function in generated quantities": FUNCTION + "generated quantities {{ real s = f(x, y, k); }}",
}


def total(body, place):
    program = embedded(PLACES[place].format(head=HEAD, body=body))
    if "model" in place:
        return program.log_density(Inputs(DATA), {"x": POINTS}).tolist()
    return program.generate(Inputs(DATA), {"x": POINTS}, count=2, seed=1).values["s"].tolist()


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("int n = 1; if (x > 0) { n = 2; if (y[n] < 0) s += 1; s += 2; }", [0, 3]),
        ("int n = 1; while (n < 3 && y[n] > x - 0.5) n += 1; s = n;", [3, 2]),
        ("real r = 0; while (r < 2.5) r += 2 + x; s = r;", [3, 3]),
        ("vector[3] v = y; for (i in 1:2) if (x > 0) v[1] = sum(v); if (v[1] > 2) s = 1;", [0, 1]),
        ("vector[3] v = y; for (i in 2:3) if (v[i - 1] > 0) v[i] = x; s = v[3];", [2, 1]),
        ("array[3] int c = k; for (i in 1:2) if (x > 0) c[i + 1] = c[i] + 2; s = c[3];", [1, 6]),
        ("{ real t = y[1]; s += t; } if (x > 0) { real t = y[2]; if (t < 0) s += 2; }", [1, 3]),
        ("for (i in 1:3) { real t = exp(x * 0); if (abs(t - 1) > 0.5) s += 9; s += y[i]; }", [2, 2]),
        ("for (i in 1:2) if (x > 0) { vector[3] v = y * i; if (v[3] > 3) s += 1; s += 2; }", [0, 5]),
        (
            "for (i in 1:2) if (x > 0) { array[2] int c = {i, 3}; if (y[c[1]] > x - 1) s += 1; s += 2; }",
            [0, 5],
        ),
        ("for (t in y) { if (t > 0) s += 1; { real u = x; if (u > 0) s += 2; } }", [2, 8]),
        ("for (i in 1:3) { real t = 1; if (x > 0) t = 0; if (t > 0) s += 1; }", [3, 0]),
        ("{ real i = x; s += i; } for (i in 1:3) s += i;", [5, 7]),
        ("array[0, 2] int c; for (i in 1:size(c)) if (x > 0) c[i, 1] = c[i, 2]; s = x;", [-1, 1]),
    ],
)
def test_a_variable_has_its_latest_value(body, expected, place):
    assert total(body, place) == expected


@pytest.mark.parametrize("place", ["model", "function in the model"])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("int at = 1; for (i in 1:2) { if (x > 0) s += 1; s += sum(head(y, at)); at += i; }", [1, 3]),
        (
            """array[3] int done = {0, 0, 0};
            int i = 1;
            while (i <= 3) {
              vector[k[i]] v = x * head(y, k[i]);
              s += sum(v);
              done[i] = 1;
              while (i <= 3 && done[i] == 1) i += 1;
            }""",
            [-3, 3],
        ),
    ],
)
def test_a_size_that_the_data_decide_stays_known(body, expected, place):
    assert total(body, place) == expected


def test_a_local_of_a_loop_that_draws_is_not_taken_for_a_constant():
    body = "for (i in 1:3) { real t = x * x; if (abs(t - 1) > 0.5) s += 9; s += bernoulli_rng(1); }"
    assert total(body, "generated quantities") == [3, 3]


def test_a_copy_has_the_latest_value_of_its_original():
    body = "real r = 0; for (i in 1:3) { r += 1; real t = r; s += bernoulli_rng(1); if (t > 1) s += 10; }"
    assert total(body, "generated quantities") == [23, 23]


def test_a_series_that_overwrites_its_data_takes_linear_time():
    block = "vector[N] r = y; for (n in 2:N) r[n] = normal_rng(r[n - 1] > 0 ? -5 : 5, 0.1);"
    program = embedded(f"data {{ int N; vector[N] y; }} generated quantities {{ {block} }}")
    seconds = []
    for size in (4_000, 64_000):
        start = time.process_time()
        series = program.simulate(Inputs({"N": size, "y": np.ones(size)}), count=2, seed=1).values["r"]
        seconds.append(time.process_time() - start)
        assert (np.sign(series) == (-1) ** np.arange(size)).all()
    # Sixteen times the cells: quadratic time would be 256 times as long.
    assert seconds[1] < 64 * max(seconds[0], 0.02)
