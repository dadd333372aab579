"""Bringing a mixture's components next to its term, when the program stores them for all observations."""

from workflow.derive.definitions import Definitions
from workflow.derive.elements import element_at, shape
from workflow.derive.flow import Flow
from workflow.derive.symbols import Symbols
from workflow.derive.syntax import ONE, Block, Context, calls_in, cell, replaced, transform
from workflow.derive.terms import densities_in
from workflow.language import Assign, For, Increment, Index, Name, Node, SizedType, Stmt, rewrite

MIXERS = ("log_mix", "log_sum_exp")


def gather_components(symbols: Symbols, body: Block, flow: Flow) -> Block:
    definitions = Definitions(symbols, body, flow)

    def change(statement: Stmt, _: Context) -> Block | None:
        if not isinstance(statement, Increment):
            return None

        def opened(node: Node) -> Node:
            value = definitions.value(node, statement) if isinstance(node, Index | Name) else None
            return value if value and symbols.rank(value) == 0 and densities_in(value) else node

        term = rewrite(statement, opened)
        before: list[Stmt] = []
        for mixer in calls_in(term):
            if (
                mixer.name not in MIXERS
                or symbols.rank(rows := mixer.args[-1]) != 1
                or isinstance(rows, Name)
            ):
                continue
            counter = symbols.counter("k")
            stored = element_at(symbols, rows, [Name(counter)])
            component = rewrite(stored, opened) if stored else None
            if component and component != stored:
                sizes = shape(symbols, rows)
                array = symbols.local("components", SizedType("vector", sizes))
                fill = Assign(cell(array.name, [Name(counter)]), "=", component, span=statement.span)
                before += [array, For(counter, ONE, sizes[0], (fill,), span=statement.span)]
                term = replaced(term, rows, Name(array.name))
        return (*before, term)

    return transform(body, change)
