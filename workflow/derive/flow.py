"""Which variables can influence which: through values, indices, loop bounds and branch conditions."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from workflow.derive.syntax import Block, Context, own_parts, situated, written_by
from workflow.language import (
    Assign,
    Break,
    Continue,
    Declare,
    Expr,
    For,
    If,
    Index,
    Name,
    Node,
    Stmt,
    While,
    children,
    names_in,
)


def conditions(context: Context) -> list[Expr]:
    """What decides whether, and how often, a statement in this context runs."""
    found: list[Expr] = []
    for each in context:
        if isinstance(each, If | While):
            found.append(each.condition)
        elif isinstance(each, For):
            found += [each.lower, each.upper]
        if isinstance(each, For | While):
            for inner, inside in situated(each.body):
                if isinstance(inner, Break | Continue):
                    found += [guard.condition for guard in inside if isinstance(guard, If)]
    return found


def value_names(node: Node) -> set[str]:
    """The names that are read for their values, and not only to index something."""
    if isinstance(node, Name):
        return {node.name}
    parts = [node.base] if isinstance(node, Index) else children(node)
    return {name for part in parts for name in value_names(part)}


class Flow:
    """Dependence between whole variables, whatever the order of statements. It may overstate, never miss.

    Nothing is traced past the variables in `fixed`.
    """

    def __init__(self, body: Block, parameters: Collection[str] = (), fixed: Collection[str] = ()) -> None:
        self.writes: dict[str, list[tuple[Stmt, Context]]] = defaultdict(list)
        self._inputs: dict[str, set[str]] = defaultdict(set)
        self._values: dict[str, set[str]] = defaultdict(set)
        for statement, context in situated(body):
            for name in written_by(statement) - set(fixed):
                self.writes[name].append((statement, context))
                self._inputs[name] |= names_in([own_parts(statement), *conditions(context)])
                if isinstance(statement, Assign | Declare) and statement.value is not None:
                    self._values[name] |= value_names(statement.value)
        self._parameters = set(parameters)

    def varies(self, nodes: Node | Iterable[Node]) -> bool:
        """Whether `nodes` depend on a parameter."""
        return bool(self.reach(nodes) & self._parameters)

    def reach(self, nodes: Node | Iterable[Node]) -> set[str]:
        """The variables that `nodes` read, and all that those depend on."""
        return _closure(names_in(nodes), self._inputs)

    def value_reach(self, node: Node) -> set[str]:
        """The variables whose values go into `node` by arithmetic."""
        return _closure(value_names(node), self._values)

    def behind(self, nodes: Iterable[Node]) -> list[Node]:
        """`nodes`, and all the code that computes what they read."""
        found = list(nodes)
        for name in sorted(self.reach(found)):
            for statement, context in self.writes.get(name, ()):
                found += [own_parts(statement), *conditions(context)]
        return found


def _closure(names: set[str], edges: dict[str, set[str]]) -> set[str]:
    pending = list(names)
    while pending:
        new = edges.get(pending.pop(), set()) - names
        names |= new
        pending += new
    return names
