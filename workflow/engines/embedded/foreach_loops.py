"""Write `for (element in container)` as a loop over indices.

In generated quantities the loop can then stay rolled; unrolled, a condition may read the previous iteration's
locals. Elsewhere stanli counts the scalars of an array of containers in place of its elements, confuses
the hidden variables of nested loops, and may crash on a container that is a conditional expression.
"""

from dataclasses import replace
from functools import partial

from workflow.engines.embedded.lateness import targets
from workflow.engines.trees import ONE, Names
from workflow.language import (
    INT,
    Call,
    Conditional,
    For,
    ForEach,
    Index,
    Name,
    Node,
    Program,
    Type,
    map_children,
    names_in,
    rewrite,
    walk,
)


def index_foreach_loops(program: Program) -> Program:
    """Takes a typed tree."""
    if not any(isinstance(node, ForEach) for node in walk(program)):
        return program
    names = Names(program)

    def rewrite_loops[N: Node](node: N, always: bool) -> N | For:
        if isinstance(node, ForEach) and _can_index(node) and (always or _is_miscompiled(node)):
            return rewrite_loops(_index_loop(node, names), always=True)
        return map_children(node, partial(rewrite_loops, always=always))

    outputs = tuple(rewrite_loops(statement, always=True) for statement in program.generated_quantities)
    other_blocks = map_children(
        replace(program, generated_quantities=()), partial(rewrite_loops, always=False)
    )
    return replace(other_blocks, generated_quantities=outputs)


def _can_index(loop: ForEach) -> bool:
    """The container is evaluated at each use of an element, so it must be pure and constant."""
    has_effect = any(
        isinstance(node, Call) and node.name.endswith(("_rng", "_lp", "target"))
        for node in walk(loop.container)
    )
    is_modified = not names_in(loop.container).isdisjoint(targets(loop))
    return loop.container.type.rank > 0 and not has_effect and not is_modified


def _is_miscompiled(loop: ForEach) -> bool:
    container_type = loop.container.type
    has_container_elements = container_type.dims > 0 and container_type.rank > 1
    has_conditional = any(isinstance(node, Conditional) for node in walk(loop.container))
    return (
        has_container_elements
        or has_conditional
        or any(isinstance(node, ForEach) for node in walk(loop.body))
    )


def _index_loop(loop: ForEach, names: Names) -> For:
    """As in CmdStan 2.39, a matrix is traversed by row, and `break` ends only the current row."""
    container = loop.container
    size_functions = ("rows", "cols") if container.type == Type("matrix") else ("size",)
    counters = tuple(Name(names.fresh(loop.variable), type=INT) for _ in size_functions)

    def replace_element(node: Node) -> Node:
        if isinstance(node, Name) and node.name == loop.variable:
            return Index(container, counters, type=node.type)
        return node

    body = rewrite(loop.body, replace_element)
    for counter, size_function in reversed(list(zip(counters, size_functions, strict=True))):
        indexed = For(counter.name, ONE, Call(size_function, (container,), type=INT), body, span=loop.span)
        body = (indexed,)
    return indexed
