"""Small helpers for the rewrites that both engines make."""

from collections.abc import Iterable

from workflow.language import (
    Argument,
    Call,
    Declare,
    Expr,
    For,
    ForEach,
    Function,
    Node,
    Number,
    Program,
    Stmt,
    Unary,
    walk,
)

ZERO, ONE = Number("0"), Number("1")


class Names:
    """Makes names that nothing in a program has."""

    def __init__(self, program: Program) -> None:
        self._taken = {
            node.variable if isinstance(node, For | ForEach) else node.name
            for node in walk(program)
            if isinstance(node, Declare | Argument | Function | For | ForEach)
        }

    def fresh(self, stem: str, ending: str = "") -> str:
        # Stan reserves names that end in two underscores.
        stem = stem.rstrip("_")
        name = f"{stem}_{ending}"
        count = 1
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}_{ending}"
        self._taken.add(name)
        return name


def declared_names(block: Iterable[Stmt]) -> set[str]:
    return {statement.name for statement in block if isinstance(statement, Declare)}


def integer(value: int) -> Expr:
    return Number(str(int(value))) if value >= 0 else Unary("-", Number(str(-int(value))))


def draws_at_random(node: Node | Iterable[Node]) -> bool:
    return any(isinstance(each, Call) and each.name.endswith("_rng") for each in walk(node))
