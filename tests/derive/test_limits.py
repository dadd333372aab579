"""Programs that multiply as they are written out, and the growth of the work with the size."""

import pytest

import workflow as wf
from workflow.derive import derive, syntax
from workflow.language import parse


def lines(template, count):
    return "\n".join(template.format(i=i, before=i - 1) for i in range(1, count + 1))


def program(model, parameters="", functions=""):
    return f"""functions {{ {functions} }} data {{ int N; vector[N] y; }}
        parameters {{ real a0; {parameters} }} model {{ a0 ~ normal(0, 1); {model} }}"""


def test_calls_that_double_at_each_level_are_refused():
    functions = "real f0(real x) { return x; }"
    functions += lines("real f{i}(real x) {{ return f{before}(x) + f{before}(x); }}", 14)
    with pytest.raises(wf.SourceError, match="f13 leads to more than 10,000 calls"):
        wf.compile_model(code=program("y ~ normal(f14(a0), 1);", functions=functions), engine="embedded")


def test_a_long_chain_of_calls_is_refused():
    functions = "real f0(real x) { return x; }" + lines("real f{i}(real x) {{ return f{before}(x); }}", 500)
    with pytest.raises(wf.SourceError, match="f50 starts a chain of more than 50"):
        wf.compile_model(code=program("", functions=functions), engine="embedded")


def test_a_recursive_function_is_not_refused():
    functions = "int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
    model = wf.compile_model(code=program("y ~ normal(a0, fib(3));", functions=functions), engine="embedded")
    assert list(model.derivation.outcomes) == ["y"]


def test_locals_that_double_at_each_line_end_the_derivation():
    model = "int k0 = 1;" + lines("int k{i} = k{before} * k{before};", 40) + "y[k40] ~ normal(a0, 1);"
    explained = str(wf.explain(wf.compile_model(code=program(model), engine="embedded")))
    assert "too large to derive from" in " ".join(explained.split())


GROWING = {
    "locals": lambda n: program(lines("real a{i} = a{before} / 2;", n) + f"y ~ normal(a{n}, 1);"),
    "priors": lambda n: program(
        lines("a{i} ~ normal(a{before}, 1);", n) + f"y ~ normal(a{n}, 1);", lines("real a{i};", n)
    ),
    "observations": lambda n: program(lines("y[{i}] ~ normal(a0, {i});", n)),
}


@pytest.mark.parametrize("text", GROWING.values(), ids=GROWING)
def test_ten_times_the_statements_are_gone_through_about_ten_times_as_often(text, monkeypatch):
    def visits(count):
        seen = []
        monkeypatch.setattr(syntax, "count_visit", lambda: seen.append(None))
        assert derive(parse(text(count))).outcomes
        return len(seen)

    assert visits(200) < 12 * visits(20)
