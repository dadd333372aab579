import pytest

from workflow.errors import SourceError
from workflow.language import (
    Binary,
    Call,
    Comment,
    Conditional,
    If,
    Increment,
    Index,
    Name,
    Number,
    Projection,
    Slice,
    Tilde,
    TupleLiteral,
    Unary,
    parse,
    parse_expression,
    parse_statements,
    render,
    substitute,
    to_stan,
    walk,
)

a, b, c, one = Name("a"), Name("b"), Name("c"), Number("1")


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("-a^b", Unary("-", Binary("^", a, b))),
        ("a^b^c", Binary("^", a, Binary("^", b, c))),
        ("a^-b", Binary("^", a, Unary("-", b))),
        ("a - b - c", Binary("-", Binary("-", a, b), c)),
        ("a * b \\ c", Binary("*", a, Binary("\\", b, c))),
        ("a * b %/% c", Binary("*", a, Binary("%/%", b, c))),
        ("a || b && c", Binary("||", a, Binary("&&", b, c))),
        ("a == b < c", Binary("==", a, Binary("<", b, c))),
        ("-a' * b", Binary("*", Unary("-", Unary("'", a)), b)),
        ("a ? b : c ? a : b", Conditional(a, b, Conditional(c, a, b))),
        ("a[b ? c : 1]", Index(a, (Conditional(b, c, one),))),
        ("a[b ? c : 1 : b]", Index(a, (Slice(Conditional(b, c, one), b),))),
        ("a[, :1, 1:]", Index(a, (Slice(), Slice(None, one), Slice(one)))),
        ("a.1.2", Projection(Projection(a, 1), 2)),
        ("a * .1", Binary("*", a, Number(".1"))),
        ("(a,)", TupleLiteral((a,))),
        ("f_lpdf(a || b | c)", Call("f_lpdf", (Binary("||", a, b), c))),
        ("real_part + data_", Binary("+", Name("real_part"), Name("data_"))),
    ],
)
def test_expressions_group_as_the_reference_manual_says(text, tree):
    assert parse_expression(text) == tree


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("T[1] ~ f(T) T[T, ];", Tilde(Index(Name("T"), (one,)), "f", (Name("T"),), lower=Name("T"))),
        ("jacobian += jacobian;", Increment(Name("jacobian"), "jacobian")),
        ("if (a) if (b) ; else target += c;", If(a, (If(b, (), (Increment(c),)),))),
    ],
)
def test_statements(text, tree):
    assert parse_statements(text) == (tree,)


def test_the_first_bare_greater_than_closes_a_bound():
    first, second = parse("data { real<upper=(a > b), lower=-a> x, y; }").data
    assert (first.type.lower, first.type.upper) == (Unary("-", a), Binary(">", a, b))
    assert (first.name, second.name, second.type) == ("x", "y", first.type)


def test_comments_are_skipped_except_inside_strings():
    commented = 'model { /* a; // */ print("// no /* comment"); // } /*\n }'
    assert to_stan(parse(commented).model) == 'print("// no /* comment");'


CANONICAL = """\
functions {
  real f(data array[,] real x, tuple(int,) t);
  void g() {
    return;
  }
}
data {
  array[2] tuple(real<lower=0>, cholesky_factor_cov[3, 2]) t;
}
parameters {
  vector<offset=1, multiplier=2e-3>[1_000] v;
}
model {
  profile("fit") {
    for (x in v) {
      x ~ normal(0, 1) T[, 2];
    }
  }
  while (1) {
    if (a) {
      break;
    } else if (b) {
      continue;
    } else {
      (a, b.1) = ({1}, [[2i]]');
    }
  }
  target += normal_lpdf(v[2 : 3] | (a + b) * c, target());
}
"""


def test_a_tidy_program_prints_as_it_was_written():
    assert to_stan(parse(CANONICAL)) == CANONICAL


def test_a_long_line_is_wrapped_and_each_part_maps_to_the_line_it_came_from():
    program = parse(f'model {{\n\n\nprint("{"a, " * 20}", {" + ".join(["coefficient"] * 30)});\n}}')
    text, spans = render(program)
    assert parse(text) == program
    assert max(map(len, text.splitlines())) <= 100
    assert [span.line for span in spans[1:-1]] == [4] * (text.count("\n") - 2)


def test_a_generated_comment_cannot_spill_into_code():
    assert to_stan(Comment("one\ntwo"), indent=1) == "  // one\n  // two"


def test_a_span_covers_the_text_of_its_node():
    text = "model {\n  // µ\n  y ~ normal((a + b) * c,\n    s[1]);\n}"
    (statement,) = parse(text).model
    covered = {text[node.span.start : node.span.end]: node.span.line for node in walk(statement.args)}
    assert covered == {"(a + b) * c": 3, "(a + b)": 3, "a": 3, "b": 3, "c": 3, "s[1]": 4, "s": 4, "1": 4}


def test_substitution_is_simultaneous_and_printed_with_parentheses():
    assert to_stan(substitute(parse_expression("a * b"), {"a": Binary("+", b, c), "b": a})) == "(b + c) * a"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("model {\n real x\n real y; }", "line 3: syntax error: unexpected 'real'; is a ';' missing"),
        ("model {\n x = 1;", "line 2: syntax error: unexpected end of the program"),
        ("model {\n x = $; }", "line 2: syntax error: unexpected character '$'"),
        ("model { }\ndata { }", "line 2: syntax error: blocks come once each"),
        ("data {\n int n = 1; }", "line 2: syntax error: the data block holds only declarations"),
        ("data { matrix[2] m; }", "matrix takes 2 size"),
        ("data { real<low=0> x; }", "expected lower and upper"),
        ("model { (a, 1) = b; }", "must be a variable"),
        ("model { a + b; }", "not a statement"),
    ],
)
def test_a_syntax_error_names_its_line(text, expected):
    with pytest.raises(SourceError) as caught:
        parse(text)
    assert expected in str(caught.value)
