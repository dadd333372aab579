"""Deciding whether the iterations of a `for` loop can run side by side."""

from collections.abc import Iterator, Sequence

from workflow.evaluator.calls import SHAPE_QUERIES
from workflow.evaluator.expressions import flatten_indices
from workflow.language import (
    INT,
    Assign,
    Break,
    Call,
    Declare,
    Expr,
    For,
    ForEach,
    Index,
    Name,
    Node,
    Program,
    Return,
    Slice,
    Stmt,
    While,
    children,
    names_in,
    walk,
)

type _Indices = tuple[Expr, ...]


def find_private_names(loop: For, program: Program) -> list[str] | None:
    """Return the outer variables of which each iteration needs its own copy; None if the loop is sequential.

    An outer variable that the body assigns needs no copy if it is only accumulated into, or if one of its
    indices is always the loop variable. Whether a copy suffices is found at run time: see `Variable`.
    """
    if _may_exit(loop.body) or _reads_target(loop.body, program):
        return None
    private_names = []
    for name in sorted(find_outer_assigned_names(loop.body)):
        uses = [use for statement in loop.body for use in _find_uses(statement, name)]
        if all(is_accumulation for _, is_accumulation in uses):
            continue
        counter_axes = (
            {axis for axis, index in enumerate(indices) if index == Name(loop.variable)}
            for indices, _ in uses
        )
        if set.intersection(*counter_axes):
            continue
        if any(loop.variable in names_in(indices) for indices, _ in uses):
            return None
        private_names.append(name)
    return private_names


def has_varying_bound(loop: For) -> bool:
    """CmdStan evaluates the upper bound before each iteration, so the body can change it."""
    is_random = any(isinstance(node, Call) and node.name.endswith("_rng") for node in walk(loop.upper))
    assigned_names = find_outer_assigned_names(loop.body) & names_in(loop.upper)
    return is_random or any(any(_find_uses(loop.upper, name)) for name in assigned_names)


def find_outer_assigned_names(body: Sequence[Stmt]) -> set[str]:
    """Return the variables that `body` assigns but does not declare."""
    nodes = list(walk(body))
    targets = (_get_base(node.target) for node in nodes if isinstance(node, Assign))
    declared_names = {node.name for node in nodes if isinstance(node, Declare)}
    return {name for target in targets for name in names_in(target)} - declared_names


def is_accumulation(statement: Assign) -> bool:
    """Whether the order of such statements affects only rounding. A repeated multiple index would not add."""
    base, indices = flatten_indices(statement.target)
    is_plain = all(index.type == INT or isinstance(index, Slice) for index in indices)
    return statement.op in ("+=", "-=") and isinstance(base, Name) and is_plain


def _get_base(target: Expr) -> Expr:
    return _get_base(target.base) if isinstance(target, Index) else target


def _find_uses(node: Node, name: str) -> Iterator[tuple[_Indices, bool]]:
    """Yield the indices of each use of the variable, and whether the use is the target of an accumulation."""
    if isinstance(node, Call) and node.name in SHAPE_QUERIES and node.args == (Name(name),):
        return
    is_target = isinstance(node, Assign) and is_accumulation(node)
    access = node.target if isinstance(node, Assign) and is_target else node
    base, indices = flatten_indices(access) if isinstance(access, Expr) else (None, ())
    remaining: Sequence[Node] = list(children(node))
    if base == Name(name):
        yield indices, is_target
        remaining = [*indices, node.value] if isinstance(node, Assign) else indices
    for child in remaining:
        yield from _find_uses(child, name)


def _may_exit(body: Sequence[Node]) -> bool:
    def has_break(node: Node) -> bool:
        is_inner_loop = isinstance(node, For | ForEach | While)
        return isinstance(node, Break) or (not is_inner_loop and any(map(has_break, children(node))))

    return any(map(has_break, body)) or any(isinstance(node, Return) for node in walk(body))


def _reads_target(body: Sequence[Stmt], program: Program) -> bool:
    called_names = {node.name for node in walk(body) if isinstance(node, Call)}
    if any(name.endswith(("_lp", "_jacobian")) for name in called_names):
        called_names |= {node.name for node in walk(program.functions) if isinstance(node, Call)}
    return "target" in called_names
