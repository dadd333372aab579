"""Control flow, indexing and assignment. Each expected value is worked out in plain Python or by hand."""

import numpy as np
import pytest
from scipy import stats

from tests.evaluator.programs import evaluate_program
from workflow.evaluator import NotImplementedFeatureError, ResourceLimitError, loops

X = np.array([-1.0, 0.5, 2.0])
Y = np.array([3.0, -1, 4, 1, -5, 9])
GROUP = np.array([1, 2, 2, 3, 1, 3])
FUNCTIONS = """
  real first_above(vector v, real limit) { for (e in v) if (e > limit) return e; return -99; }
  int count_down(int n) { if (n == 0) return 0; return 1 + count_down(n - 1); }
  vector prefix(vector v, real x) { if (x > 0) return v[1:2]; return v[1:3]; }
"""


def evaluate_body(body, **options):
    code = f"""
        functions {{ {FUNCTIONS} }}
        data {{ vector[6] y; array[6] int group; }}
        parameters {{ real x; }}
        generated quantities {{ real s = 0; {{ {body} }} }}"""
    return evaluate_program(code, X[:, None], {"y": Y, "group": GROUP}, **options)


CASES = {
    "accumulator": ("for (i in 1:6) s += x * y[i];", X * Y.sum()),
    "spelled-out accumulator": ("for (i in 1:6) s = s + y[i];", Y.sum()),
    "recurrence": ("for (i in 1:6) s = 2 * s + y[i];", np.polyval(Y, 2)),
    "lagged element": ("vector[6] v = y; for (i in 2:6) v[i] += v[i - 1]; s = v[6];", Y.sum()),
    "scatter": ("vector[3] v = zeros_vector(3); for (i in 1:6) v[group[i]] += y[i]; s = v[3];", 10),
    "last write": ("vector[3] v; for (i in 1:6) v[group[i]] = y[i]; s = v[1];", -5),
    "outer temporary": ("real t; for (i in 1:6) { t = x * y[i]; s += t; } s += t;", X * (Y.sum() + 9)),
    "carried temporary": ("real t = 0; for (i in 1:6) { if (y[i] > 3) t = y[i]; s += t; }", 21),
    "outer vector": ("vector[2] t; for (i in 1:6) { for (k in 1:2) t[k] = k * y[i]; s += sum(t); }", 33),
    "counter": ("int k = 0; for (i in 1:6) if (y[i] > x) { k += 1; s += k; }", [10, 10, 6]),
    "continue": ("for (i in 1:6) { if (y[i] < x) continue; s += y[i]; }", [16, 17, 16]),
    "break": ("for (i in 1:6) { if (y[i] < x) break; s += y[i]; }", [7, 3, 3]),
    "while": ("real t = x; while (t < 2) { t += 1; s += 1; }", [3, 2, 0]),
    "varying bound": ("int n = 6; for (i in 1:n) { if (x > 0) n -= 1; s += 1; }", [6, 3, 3]),
    "ragged loop": ("for (i in 1:6) for (j in 1:group[i]) s += j;", 20),
    "ragged slice": ("for (i in 1:6) s += sum(y[1:group[i]]);", 22),
    "ragged local": ("for (i in 1:6) { vector[group[i]] v = head(y, group[i]); s += x * sum(v); }", 22 * X),
    "size by row": ("vector[x > 0 ? 2 : 3] v = prefix(y, x); s = sum(v);", [6, 2, 2]),
    "return in a loop": ("s = first_above(y, 5 * x);", [3, 3, -99]),
    "recursion": ("for (i in 1:6) s += count_down(group[i]);", GROUP.sum()),
    "overlapping slices": ("vector[6] v = y; v[2:4] = v[1:3]; s = v[4];", 4),
    "overlap in a branch": ("vector[6] v = y; if (x > 0) v[2:4] = v[1:3]; s = v[4];", [1, 4, 4]),
    "swap": ("vector[6] a = y; vector[6] b = 2 * y; vector[6] t = a; a = b; b = t; s = b[1] - a[1];", -3),
    "copy of an element": ("vector[6] v = y; real t = v[1]; v[1] = 0; s = t;", 3),
    "multiple indices": ("matrix[2, 3] m = [[1, 2, 3], [4, 5, 6]]; s = m[{2, 1}, {3, 1}][1, 2];", 4),
    "matrix by row": ("for (e in [[1, 2], [3, 4]]) s = 10 * s + e;", 1234),
    "short circuit": ("for (i in 1:7) if (i <= 6 && y[i] > 0) s += 1;", 4),
    "int division": ("s = -7 %/% 2 + 10 * (-7 % 2);", -13),
}


@pytest.mark.parametrize("chunk_size", [4, 2**14])
@pytest.mark.parametrize("case", CASES)
def test_statement_has_stans_meaning(case, chunk_size, monkeypatch):
    monkeypatch.setattr(loops, "_CHUNK_LANES", chunk_size)
    body, expected = CASES[case]
    np.testing.assert_allclose(evaluate_body(body).values["s"], np.broadcast_to(expected, 3))


@pytest.mark.parametrize("case", ["accumulator", "scatter", "outer temporary", "continue", "ragged slice"])
def test_independent_iterations_are_vectorized(case):
    assert evaluate_body(CASES[case][0]).profile.step_count == 0


@pytest.mark.parametrize(
    ("body", "rejected_rows"),
    [
        ('for (i in 1:6) if (y[i] * x > 10) reject("too large");', [2]),
        ("s = y[x > 0 ? 1 : 7];", [0]),
        ("s = normal_lpdf(0 | 0, x);", [0]),
        ("vector[2] v; if (x > 1) v = y;", [2]),
    ],
)
def test_rejection_costs_only_its_row(body, rejected_rows):
    evaluation = evaluate_body(body)
    assert sorted(evaluation.errors) == rejected_rows
    assert np.flatnonzero(np.isnan(evaluation.values["s"])).tolist() == rejected_rows


@pytest.mark.parametrize(
    "body", ["for (i in 1:2000000000) s += 1;", "matrix[100000, 100000] m;", "s = count_down(-1);"]
)
def test_excessive_program_is_stopped(body):
    with pytest.raises(ResourceLimitError):
        evaluate_body(body)


def test_missing_function_is_named_only_when_reached():
    evaluate_body("if (x > 9) s = get_real(fft(y)[1]);")
    with pytest.raises(NotImplementedFeatureError, match="get_real"):
        evaluate_body("s = get_real(fft(y)[1]);")


def test_tilde_drops_the_constants_of_its_own_branch():
    code = (
        "parameters { real x; } model { if (x > 0) x ~ normal(0, 3); else target += normal_lpdf(x | 0, 3); }"
    )
    expected = np.where(X > 0, -0.5 * (X / 3) ** 2, stats.norm.logpdf(X, 0, 3))
    np.testing.assert_allclose(evaluate_program(code, X[:, None]).values["target"], expected)
