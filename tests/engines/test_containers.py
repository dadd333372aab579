"""Copies, slices and loops over containers, in every block. Expected values are closed forms."""

from contextlib import suppress

import numpy as np
import pytest
from scipy import stats

from tests.engines.blocks import BLOCKS, Z, assert_gradient, assert_values
from workflow.engines import UnsupportedError

WEIGHTED = "s = dot_product(v, [1, 3, 9, 27]);"
FUNCTIONS = """
    vector identity(vector v) { return v; }
    real forward(real value) { return value; }
    real twice(real value) { real product = 2 * value; return product; }
    vector doubled(vector v) { vector[rows(v)] w = 2 * v; return w; }
    vector with_last_one(vector v) { vector[rows(v)] w = v; w[rows(v)] = 1; return w; }
"""


def simulate_lags(x):
    lags, total = [x] * 3, 0
    for z in Z:
        lags = [z + np.dot([0.3, 0.2, 0.1], lags), *lags[:2]]
        total += lags[0]
    return total


CASES = {
    "shifted_slice": (
        f"vector[4] v = y * x; if (x > 0) v[2:4] = v[1:3]; {WEIGHTED}",
        lambda x: x * (49 if x > 0 else 29.5),
    ),
    "shifted_slice_through_a_local": (
        f"vector[4] v = y * x; if (x > 0) {{ vector[3] t = v[1:3]; v[2:4] = t; }} {WEIGHTED}",
        lambda x: x * (49 if x > 0 else 29.5),
    ),
    "compound_slice": (
        f"vector[4] v = y * x; if (x > 0) v[2:4] += v[1:3]; {WEIGHTED}",
        lambda x: x * (77.5 if x > 0 else 29.5),
    ),
    "lags": (
        """vector[3] lags = rep_vector(x, 3);
        for (t in 1:40) {
          real next = z[t] + [0.3, 0.2, 0.1] * lags;
          lags[2:3] = lags[1:2];
          lags[1] = next;
          s += next;
        }""",
        simulate_lags,
    ),
    "gather": (
        f"vector[4] v = y * x; if (x > 0) v = v[k]; {WEIGHTED}",
        lambda x: x * (27.5 if x > 0 else 29.5),
    ),
    "scatter": (
        f"vector[4] v = y * x; if (x > 0) v[k] = v; {WEIGHTED}",
        lambda x: x * (9.5 if x > 0 else 29.5),
    ),
    "scatter_of_a_copy": (
        f"vector[4] v = y * x; if (x > 0) {{ vector[4] t = v; v[k] = identity(t); }} {WEIGHTED}",
        lambda x: x * (9.5 if x > 0 else 29.5),
    ),
    "array_scatter": (
        "array[3] real a = {x, 2, 3}; if (x > 0) a[{3, 2, 1}] = a; s = a[1] + 10 * a[3];",
        lambda x: 3 + 10 * x if x > 0 else x + 30,
    ),
    "matrix_rows": (
        "matrix[2, 3] m = M * x; if (x > 0) m[{2, 1}] = m; s = m[1, 1] + 10 * m[2, 3];",
        lambda x: x * (34 if x > 0 else 61),
    ),
    "matrix_column_to_row": (
        "matrix[3, 3] m = S * x; if (x > 0) m[2] = m[:, 1]'; s = m[2, 1] + 10 * m[2, 2];",
        lambda x: x * (7 if x > 0 else 10.5),
    ),
    "vector_swap": (
        "vector[4] p = y * x; vector[4] q = 2 * y; { vector[4] t = p; p = q; q = t; } s = p[1] + 10 * q[1];",
        lambda x: 2 + 10 * x,
    ),
    "conditional_swap": (
        """vector[4] p = y * x;
        vector[4] q = 2 * y;
        if (x > 0) { vector[4] t = p; p = q; q = t; }
        s = p[1] + 10 * q[1];""",
        lambda x: 2 + 10 * x if x > 0 else x + 20,
    ),
    "array_swap": (
        """array[3] vector[2] p = P;
        array[3] vector[2] q = rep_array([x, 1]', 3);
        { array[3] vector[2] t = p; p = q; q = t; }
        s = p[1, 1] + 10 * q[3, 1];""",
        lambda x: x + 20,
    ),
    "int_array_swap": (
        """array[2] int p = {5, 1};
        array[2] int q = {2, 3};
        { array[2] int t = p; p = q; q = t; }
        s = q[1] * x;""",
        lambda x: 5 * x,
    ),
    "previous_state": (
        """vector[4] state = y * x;
        vector[4] change;
        { vector[4] previous = state; state = doubled(state); change = state - previous; }
        s = change[1];""",
        lambda x: x,
    ),
    "copy_between_stores": (
        """vector[3] v = rep_vector(0, 3);
        v[2] = x;
        v[1] = 2 * x;
        vector[3] w = with_last_one(v);
        v[1] = 3 * x;
        s = dot_self(w) + 10 * dot_self(v);""",
        lambda x: 105 * x**2 + 1,
    ),
    "history_of_states": (
        """matrix[3, 2] history;
        row_vector[2] state = [0, 0];
        state[2] = x;
        for (t in 1:3) { state[1] = t * x; history[t] = state; }
        s = [1, 5, 25] * history * [1, 2]';""",
        lambda x: 148 * x,
    ),
    "data_buffer": (
        """vector[2] buffer = [0, 0]';
        for (n in 1:40) {
          if (x > 100) s += 1;
          buffer[1] = z[n];
          s += normal_lpdf(buffer | x, 1);
          buffer[2] = 2 * z[n];
        }""",
        lambda x: stats.norm.logpdf([*Z, 0, *(2 * Z[:-1])], x).sum(),
    ),
    "int_rows": (
        """array[2, 2] int layout;
        for (g in 1:2) layout[g] = {20, g};
        for (g in 1:2) for (i in 1:layout[g, 1]) s += x * layout[g, 2];""",
        lambda x: 60 * x,
    ),
    "overwritten_int_row": (
        "array[2, 4] int table = rep_array(1, 2, 4); table[2] = k; s = y[table[2, 1]] + x * sum(table[2]);",
        lambda x: 10 * x - 1,
    ),
    # CmdStan 2.39 traverses a matrix by row.
    "foreach_matrix": ("for (v in M) s = 2 * s + v * x;", lambda x: 120 * x),
    "foreach_vectors": ("for (v in P) s = 2 * s + sum(v) * x;", lambda x: 5.3 * x),
    "nested_foreach": ("for (m in {M, 2 * M}) for (v in m) s = 2 * s + v * x;", lambda x: 7920 * x),
    "reused_local_name": (
        "{ real t = x; s += t; } if (x > 0) { vector[3] t = y[1:3] * x; s += sum(t); }",
        lambda x: x * (3 if x > 0 else 1),
    ),
    "invariant_store": (
        """vector[40] mu;
        vector[40] sigma = rep_vector(1, 40);
        matrix[40, 2] X = append_col(z, z);
        vector[2] b = [x, 2 * x]';
        for (n in 1:40) { mu[n] = X[n] * b; sigma[n] = exp(x); }
        s = normal_lpdf(z | mu, sigma);""",
        lambda x: stats.norm.logpdf(Z, 3 * x * Z, np.exp(x)).sum(),
    ),
    "conditional_invariant_store": (
        """vector[40] mu;
        vector[40] sigma;
        for (n in 1:40) {
          if (n < 20) { mu[n] = z[n] * x; sigma[n] = exp(x); } else { mu[n] = x; sigma[n] = exp(2 * x); }
        }
        s = normal_lpdf(z | mu, sigma);""",
        lambda x: (
            sum(stats.norm.logpdf(Z[:19], Z[:19] * x, np.exp(x)))
            + sum(stats.norm.logpdf(Z[19:], x, np.exp(2 * x)))
        ),
    ),
    "scalar_swap": (
        "real p = x; real q = 2; { real t = p; p = q; q = t; } s = p + 10 * q;",
        lambda x: 2 + 10 * x,
    ),
    "branch_on_a_state_that_starts_constant": (
        """real level = 0;
        for (t in 1:4) { if (level >= 0) { real m = x * t; s += m * m; } level = x * y[t]; }""",
        lambda x: x**2 * (21 if x > 0 else 10),
    ),
    "conditional_call_on_a_state_that_starts_constant": (
        "real level = 0; for (t in 1:4) { s += level >= 0 ? twice(x) : 0; level = x * y[t]; }",
        lambda x: 2 * x * (3 if x > 0 else 2),
    ),
    "student_t_tails": (
        "s = student_t_lccdf(y | 3, x, 2) + student_t_lccdf(k | {3, 4, 5, 6}, x, 2);",
        lambda x: stats.t.logsf([1, -1, 2, 0.5, 2, 3, 1, 4], [3] * 5 + [4, 5, 6], x, 2).sum(),
    ),
}


@pytest.mark.parametrize("block", BLOCKS)
@pytest.mark.parametrize("case", CASES)
def test_value(case, block):
    body, compute_expected = CASES[case]
    assert_values(body, block, compute_expected, FUNCTIONS)


@pytest.mark.parametrize("case", CASES)
def test_gradient(case):
    assert_gradient(*CASES[case], FUNCTIONS)


@pytest.mark.parametrize("block", BLOCKS)
def test_break_ends_only_the_current_row_of_a_matrix_or_is_refused(block):
    """As in CmdStan 2.39."""
    with suppress(UnsupportedError):
        assert_values("for (v in M) { if (v == 2) break; s = 2 * s + v * x; }", block, lambda x: 40 * x)


@pytest.mark.parametrize(
    ("increments", "count"),
    [
        ("target += lp; target += lp;", 2),
        ("real copy = lp; target += lp; target += copy;", 2),
        ("for (j in 1:3) target += lp;", 3),
        ("target += forward(lp); target += zero ? 0 : lp;", 2),
        ("add_lp(lp); add_lp(lp);", 2),
    ],
)
def test_a_repeated_term_counts_each_time(increments, count):
    def compute_expected(x):
        return count * stats.norm.logpdf(Z, x).sum()

    body = f"for (n in 1:40) {{ real lp = normal_lpdf(z[n] | x, 1); {increments} }}"
    functions = FUNCTIONS + "void add_lp(real term) { target += term; }"
    assert_values(body, "model", compute_expected, functions)
    assert_gradient(body, compute_expected, functions)
