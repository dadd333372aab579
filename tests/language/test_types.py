"""The expected types are those that `stanc --debug-decorated-ast` (2.39) gives."""

import pytest

from workflow.language import INT, REAL, UNKNOWN, Name, infer_types, parse, resolve_call, to_stan, walk

PROGRAM = """
functions {
  int twice(int x) { return 2 * x; }
  real twice(real x) { return 2 * x; }
  complex twice(complex x) { return 2 * x; }
  vector spread(real x);
  vector spread(real x) { return [x, -x]'; }
}
data {
  int n; real x; complex z; simplex[2] v; row_vector[2] r; cov_matrix[2] m; complex_matrix[2, 2] cm;
  array[2] int ns; array[2, 2] vector[2] vs; array[2] tuple(int, array[2] real) ts;
}
generated quantities { print(EXPRESSION); }
"""

TYPES = {
    "int": ["n / 2", "n %/% 2", "-n", "!n", "x < 1", "abs(n)", "sum(ns)", "max(n, 1)", "twice(n)", "ts[1].1"],
    "real": [
        *["n ^ 2", "1e3", "r * v", "m[1, 2]", "vs[1, 2, 1]", "n ? n : x", "abs(z)", "fmax(n, 1)", "twice(x)"],
        *["normal_lpdf(v | 0, 1)", "normal_rng(0, 1)", "quad_form(m, v)", "log_sum_exp(v)"],
    ],
    "complex": ["2i", "x * z", "conj(n)", "twice(z)"],
    "vector": [
        "m * v",
        "m \\ v",
        "r'",
        "m[ : , 1]",
        "m[ns, 1]",
        "v[ns]",
        "1 ./ v",
        "spread(n)",
        "fma(x, v, 1)",
    ],
    "row_vector": ["m[1]", "m[1, ns]", "r / m", "[1, 2]", "append_col(1, r)"],
    "matrix": ["v * r", "m[ns]", "m[1 : 1]", "[r, r]", "append_col(v, v)"],
    "complex_matrix": ["add_diag(m, z)", "cm * m", "[[z]]"],
    "array[] int": ["{1, 2}", "ns[ns]", "poisson_rng(v)", "multinomial_rng(v, n)"],
    "array[] real": ["{1, x}", "exp(ns)", "vs[1, : , 2]", "normal_rng(v, 1)", "ts[1].2"],
    "array[] vector": ["vs[1]", "vs[ : , 1]", "multi_normal_rng(vs[1], m)", "rep_array(v, 2)"],
    "tuple(matrix, vector)": ["eigendecompose_sym(m)", "(m, v)"],
}


def typed(expression):
    return infer_types(parse(PROGRAM.replace("EXPRESSION", expression)))


def type_of(expression):
    return typed(expression).generated_quantities[0].call.args[0].type


@pytest.mark.parametrize(("expression", "expected"), [(each, type) for type in TYPES for each in TYPES[type]])
def test_type(expression, expected):
    assert to_stan(type_of(expression)) == expected


@pytest.mark.parametrize("expression", ["mystery(v)", "x + mystery(v)", "undeclared[1]", "v[mystery(n)]"])
def test_what_is_not_known_is_not_guessed(expression):
    assert type_of(expression) == UNKNOWN


def test_a_name_has_the_type_of_the_declaration_in_scope():
    text = """
    functions { void f(row_vector x) { print(x); } }
    data { matrix[2, 2] m; array[2] vector[2] vs; }
    model {
      for (x in m) print(x);
      for (x in vs) print(x);
      for (x in 1 : 2) print(x);
      if (1) { complex x; print(x); } else print(x);
    }
    """
    types = [node.type.base for node in walk(infer_types(parse(text))) if node == Name("x")]
    assert types == ["row_vector", "real", "vector", "int", "complex", "unknown"]


def test_a_call_resolves_to_the_definition_that_needs_the_least_promotion():
    program = typed("1")
    assert resolve_call(program, "twice", [REAL]) is program.functions[1]
    assert resolve_call(program, "spread", [INT]) is program.functions[4]
    assert resolve_call(program, "exp", [REAL]) is None
