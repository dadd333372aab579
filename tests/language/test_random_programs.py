import random
import re
from contextlib import suppress

import pytest

from workflow.errors import SourceError
from workflow.language import infer_types, parse, to_stan
from workflow.language import nodes as n
from workflow.language.syntax import BINARY_PRECEDENCE

BINARY = list(BINARY_PRECEDENCE)
LEAVES = [*map(n.Name, ["a", "T", "i", "e1", "jacobian", "lower"]), *map(n.Number, ["1", "2.", ".5", "1e3i"])]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def several(self, make, depth, least=0):
        return tuple(make(depth - 1) for _ in range(self.random.randint(least, 2)))

    def maybe(self, depth):
        return self.expression(depth) if self.random.random() < 0.5 else None

    def index(self, depth):
        return self.maybe(depth) or n.Slice(self.maybe(depth - 1), self.maybe(depth - 1))

    def expression(self, depth):
        choose = self.random.choice

        def inner():
            return self.expression(depth - 1)

        forms = [
            *[lambda: n.Binary(choose(BINARY), inner(), inner())] * 5,
            *[lambda: n.Unary(choose("-+!'"), inner())] * 2,
            lambda: n.Conditional(inner(), inner(), inner()),
            lambda: n.Index(inner(), self.several(self.index, depth, 1)),
            lambda: n.Projection(inner(), 1),
            lambda: n.Call(choose(["f", "f_lpdf"]), self.several(self.expression, depth)),
            lambda: choose([n.ArrayLiteral, n.RowLiteral, n.TupleLiteral])(
                self.several(self.expression, depth, 1)
            ),
        ]
        return choose(forms)() if depth > 0 else choose(LEAVES)

    def statement(self, depth):
        def value():
            return self.expression(3)

        def body():
            return self.several(self.statement, depth) if depth else ()

        forms = [
            lambda: n.Declare(n.SizedType("vector", (value(),), lower=self.maybe(2), upper=value()), "v"),
            lambda: n.Assign(
                n.Index(n.Name("T"), (self.index(2),)), self.random.choice(["=", ".*="]), value()
            ),
            lambda: n.Tilde(value(), "f", self.several(self.expression, 3), self.maybe(2), self.maybe(2)),
            lambda: n.Increment(value()),
            lambda: n.If(value(), body(), body()),
            lambda: n.For("i", value(), value(), body()),
            lambda: n.ForEach("i", value(), body()),
            lambda: n.While(value(), body()),
            lambda: n.Scope(body()),
        ]
        return self.random.choice(forms)()

    def program(self):
        return n.Program(model=self.several(self.statement, 3, 1))


def test_a_printed_tree_parses_to_itself():
    for seed in range(400):
        program = Generator(seed).program()
        assert parse(to_stan(program)) == program, f"seed {seed}"


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_program_gives_a_tree_or_a_source_error(seed):
    generator = Generator(seed)
    for _ in range(100):
        tokens = re.findall(r"\w+|\s+|.", to_stan(generator.program()))
        tokens[generator.random.randrange(len(tokens))] = generator.random.choice(
            [*tokens, "", '"', "/*", "#"]
        )
        program = None
        with suppress(SourceError):
            program = infer_types(parse("".join(tokens)))
        assert program is None or parse(to_stan(program)) == program
