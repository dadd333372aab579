import pytest

from workflow.errors import SourceError
from workflow.language import infer_types, parse, rewrite, to_stan

NESTED = {
    "sum": lambda n: f"model {{ x = 1{' + 1' * n}; }}",
    "signs": lambda n: f"model {{ x = {'-' * n}1; }}",
    "calls": lambda n: f"model {{ x = {'exp(' * n}1{')' * n}; }}",
    "indices": lambda n: f"model {{ x = {'a[' * n}1{']' * n}; }}",
    "unpacking": lambda n: f"model {{ {'(a, ' * n}a{')' * n} = x; }}",
    "braces": lambda n: f"model {{ {'{' * n}{'}' * n} }}",
    "loops": lambda n: f"model {{ {'for (i in 1:2) ' * n}; }}",
    "else if": lambda n: f"model {{ {'if (1) x = 1; else ' * n}; }}",
    "sized tuples": lambda n: f"data {{ {'tuple(int, ' * n}int{')' * n} x; }}",
    "unsized tuples": lambda n: f"functions {{ void f({'tuple(int, ' * n}int{')' * n} x); }}",
}


@pytest.mark.parametrize("nested", NESTED.values(), ids=NESTED)
def test_every_pass_copes_with_a_program_at_the_limit(nested):
    program = infer_types(parse(nested(148)))
    assert parse(to_stan(rewrite(program, lambda node: node))) == program


@pytest.mark.parametrize("depth", [151, 2000, 30_000])
@pytest.mark.parametrize("nested", NESTED.values(), ids=NESTED)
def test_a_deeper_program_is_refused(nested, depth):
    with pytest.raises(SourceError, match="line 1: this is nested more than 150 levels deep"):
        parse(nested(depth))
