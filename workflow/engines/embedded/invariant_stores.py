"""Hoist a loop-invariant value that is stored in each element, or make it depend on the loop counter.

When stanli vectorizes `for (n in 1:N) { ...; sigma[n] = exp(a); }`, it computes `exp(a)` once and then stores
it in only one element.
"""

from collections.abc import Set
from dataclasses import replace

from workflow.engines.embedded.aliases import get_assigned_name
from workflow.engines.embedded.dependence import BLOCKS, find_dependent_names, is_dependent
from workflow.engines.embedded.lateness import locals_in, targets
from workflow.engines.trees import ZERO, Names
from workflow.language import (
    INT,
    REAL,
    Assign,
    Binary,
    Break,
    Call,
    Continue,
    Declare,
    Expr,
    For,
    If,
    Index,
    Name,
    Node,
    Program,
    Return,
    SizedType,
    Stmt,
    children,
    names_in,
    rewrite,
    walk,
)


def rewrite_invariant_stores(program: Program) -> Program:
    """Takes a typed tree. Loops in generated quantities stay rolled, so stanli does not vectorize them."""
    dependent = find_dependent_names(program)
    names = Names(program)

    def rewrite_loops[N: Node](nodes: tuple[N, ...], owner: str) -> tuple[N, ...]:
        return rewrite(
            nodes,
            lambda node: _rewrite_stores(node, dependent[owner], names) if isinstance(node, For) else node,
        )

    return replace(
        program,
        functions=tuple(rewrite_loops((function,), function.name)[0] for function in program.functions),
        transformed_parameters=rewrite_loops(program.transformed_parameters, BLOCKS),
        model=rewrite_loops(program.model, BLOCKS),
    )


def _rewrite_stores(loop: For, dependent_names: Set[str], names: Names) -> Stmt:
    variant_names = _find_variant_names(loop)
    loop_names = locals_in(loop).union(targets(loop))
    unconditional = {id(statement) for statement in loop.body}
    can_hoist = not any(isinstance(node, Break | Continue | Return) for node in walk(loop)) and not any(
        _is_variant(bound, set()) for bound in (loop.lower, loop.upper)
    )
    hoisted: list[Stmt] = []

    def rewrite_store(node: Node) -> Node:
        match node:
            case Assign(Index() as target, "=", value) if (
                value.type == REAL
                and loop.variable in names_in(target)
                and not (isinstance(value, Name) and value.name not in loop_names)
                and is_dependent(value, dependent_names)
                and not _is_variant(value, variant_names)
            ):
                # Hoisting builds faster, but must not evaluate what the loop would skip.
                if id(node) not in unconditional or not can_hoist or names_in(value) & loop_names:
                    return replace(node, value=_add_zero(value, Name(loop.variable, type=INT)))
                temporary = Name(names.fresh("invariant"), type=REAL)
                hoisted.append(Declare(SizedType("real"), temporary.name, value, span=node.span))
                return replace(node, value=temporary)
        return node

    rewritten = rewrite(loop, rewrite_store)
    if not hoisted:
        return rewritten
    return If(Binary("<=", loop.lower, loop.upper, type=INT), (*hoisted, rewritten), span=loop.span)


def _find_variant_names(loop: For) -> set[str]:
    """Start from all that the loop writes, and remove the variables that get only invariant values."""
    writes = [
        (node.name if isinstance(node, Declare) else get_assigned_name(node), node)
        for node in walk(loop)
        if isinstance(node, Assign) or (isinstance(node, Declare) and node.value)
    ]
    counters = {node.variable for node in walk(loop) if isinstance(node, For)}
    names = locals_in(loop).union(targets(loop))
    while True:
        remaining = counters | {name for name, write in writes if _writes_variant(write, names)}
        if remaining == names:
            return names
        names = remaining


def _writes_variant(write: Assign | Declare, variant_names: Set[str]) -> bool:
    is_update = isinstance(write, Assign) and (write.op != "=" or isinstance(write.target, Index))
    return is_update or (write.value is not None and _is_variant(write.value, variant_names))


def _is_variant(node: Node, variant_names: Set[str]) -> bool:
    if isinstance(node, Name):
        return node.name in variant_names
    has_effect = isinstance(node, Call) and node.name.endswith(("_rng", "_lp", "target"))
    return has_effect or any(_is_variant(child, variant_names) for child in children(node))


def _add_zero(value: Expr, counter: Name) -> Expr:
    """`0 * step(value - counter)` is 0 even if `value` is infinite."""
    indicator = Call("step", (Binary("-", value, counter, type=REAL),), type=REAL)
    return Binary("+", value, Binary("*", replace(ZERO, type=INT), indicator, type=REAL), type=REAL)
