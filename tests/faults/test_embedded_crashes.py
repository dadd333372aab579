"""Mistakes that must not take the user's process along, and that the guards against them change no result."""

import sys

import numpy as np
import pytest
from scipy import special, stats

import workflow as wf
from tests.engines.programs import embedded
from workflow.engines import Inputs

DATA = {"zero": 0, "minus": -1, "y": [1.0, 2.0, 3.0]}
PROGRAM = """
functions {{ real deeper(real x) {{ return deeper(x) + 1; }} }}
data {{ int zero; int minus; vector[3] y; }}
parameters {{ real m; }}
model {{ m ~ std_normal(); {} }}
"""
MISTAKES = {
    "target += deeper(m);": "recursion too deep",
    "vector[minus] v;  target += sum(v);": "negative",
    "matrix[2000000000 + zero, 2000000000] v; v[1, 1] = m; target += v[1, 1];": "max_size",
    "target += 1 %/% zero;": "denominator is 0",
    "target += y[m < 100 ? 2000000000 : 1];": "out of range",
    "int i = 1; while (i <= 3) target += m * y[i];": "line 5: once this while loop starts it never ends",
    "target += sum(diag_post_multiply(rep_matrix(m, 3, 40), y));": r"each column \(<code>, line 5\)",
    "target += sum(diag_pre_multiply(y, rep_matrix(m, 40, 3)));": "entry for each row",
    "target += sum(quad_form_diag(rep_matrix(m, 3, 9), y));": "entry for each row and column",
    "{1} ~ binomial_logit_glm({2}, rep_matrix(1, 1, 9), m, m * y);": r"each coefficient \(<code>, line 5\)",
    "{1} ~ categorical_logit_glm(rep_matrix(1, 1, zero), y, rep_matrix(m, zero, 3));": "x needs a column",
    "vector[zero] v; target += mean(v);": r"mean: the argument has size 0 \(<code>, line 5\)",
    "target += sum(gp_exp_quad_cov({y, y}, 1, rep_array(exp(m), zero)));": "number of length scales is 0",
}


def make_mistakes():
    for statements, words in MISTAKES.items():
        print(statements, file=sys.stderr, flush=True)
        model = wf.compile_model(code=PROGRAM.format(statements), engine="embedded")
        with pytest.raises(wf.WorkflowError):
            wf.sample(model, DATA, chains=1)
        # Verification refuses some of these before stanli runs them, which would leave the guards untested.
        with pytest.raises(wf.WorkflowError, match=words):
            wf.sample(model, DATA, chains=1, verify=False)
    empty = embedded(
        "data { int zero; } generated quantities { vector[zero] p = dirichlet_rng(ones_vector(zero)); }"
    )
    assert "needs an entry" in empty.simulate(Inputs(DATA, verify=False), count=1, seed=1).reasons[0]
    least = "data { int minus; } generated quantities { int u; int r = u % minus; real q = u %/% minus; }"
    assert embedded(least).simulate(Inputs(DATA, verify=False), count=1, seed=1).values["r"] == 0


def test_each_mistake_gives_an_error_and_the_process_lives(start):
    child = start(make_mistakes)
    assert child.status() == 0, child.errors()


def test_ints_are_still_divided_towards_zero():
    program = embedded("""
        data { int a; int b; }
        transformed data { int early = a %/% b; }
        parameters { vector[abs(a %/% b) + abs(a % b)] sized; }
        generated quantities { int q = a %/% b; int r = a % b; int same = early; int by = a; by /= b; }
    """)
    for a, b in np.random.default_rng(1).choice([-7, -3, -2, -1, 1, 2, 3, 7], (12, 2)).tolist():
        values = program.simulate(Inputs({"a": a, "b": b}), count=1, seed=1).values
        assert [values[name] for name in ("q", "same", "by", "r")] == [int(a / b)] * 3 + [np.fmod(a, b)]


@pytest.mark.parametrize(
    "form", ["k ~ binomial_logit_glm(n, x, 0, b);", "target += binomial_logit_glm_lpmf(k | n, x, 0, b);"]
)
def test_checked_functions_keep_their_values_and_constants(form):
    program = embedded(f"""
        data {{ array[2] int k; array[2] int n; matrix[2, 2] x; }}
        parameters {{ vector[2] b; }}
        model {{
          {form}
          target += diag_pre_multiply(b, x)[1, 2] + diag_post_multiply(x, b')[1, 2];
          target += quad_form_diag(x, b)[2, 1];
        }}
    """)
    k, n, x, b = [1, 3], [4, 5], np.array([[1.0, 2.0], [0.5, -1.0]]), np.array([0.3, -0.2])
    expected = stats.binom.logpmf(k, n, special.expit(x @ b)).sum() + 2 * b.sum() + 0.5 * b.prod()
    expected -= np.log(special.comb(n, k)).sum() if "~" in form else 0
    assert program.log_density(Inputs({"k": k, "n": n, "x": x}), {"b": b[None]}) == pytest.approx([expected])


def write_call_chain(argument):
    functions = "".join(f"void f{n + 1}_lp(vector v) {{ f{n}_lp({argument}); }}\n" for n in range(30))
    return f"""functions {{ void f0_lp(vector v) {{ target += sum(v); }} {functions} }}
        parameters {{ vector[1] x; }} model {{ f30_lp(x); }}"""


def test_a_chain_of_30_lp_functions_runs():
    log_density = embedded(write_call_chain("2 * v")).log_density(Inputs({}), {"x": np.ones((1, 1))})
    assert log_density == [2**30]


def test_a_chain_that_doubles_its_argument_at_each_call_is_refused():
    with pytest.raises(wf.SourceError, match="line 14: inlining f14_lp repeats one of its arguments"):
        wf.compile_model(code=write_call_chain("v + v"), engine="embedded")
