"""Copy a container of data before a function reads it in a loop that also overwrites its elements.

In a long loop with a run-time branch, stanli records a pointer to the container and replays the call later,
with the elements that were written last.
"""

from collections.abc import Set
from dataclasses import replace
from functools import partial

from workflow.engines.embedded.aliases import get_assigned_name
from workflow.engines.embedded.dependence import BLOCKS, find_dependent_names, is_dependent
from workflow.engines.embedded.forced_copies import force_copy
from workflow.engines.embedded.lateness import SHAPE_QUERIES
from workflow.language import (
    Assign,
    Binary,
    Call,
    Conditional,
    Expr,
    For,
    ForEach,
    If,
    Index,
    Name,
    Node,
    Program,
    Tilde,
    While,
    map_children,
    rewrite,
    walk,
)


def copy_data_buffers(program: Program) -> Program:
    """Takes a typed tree."""
    dependent = find_dependent_names(program)

    def rewrite_loops[N: Node](node: N, owner: str) -> N:
        if isinstance(node, For | ForEach | While):
            buffers = _find_buffers(node, dependent[owner])
            return rewrite(node, partial(_copy_operands, buffers=buffers)) if buffers else node
        return node if isinstance(node, Expr) else map_children(node, partial(rewrite_loops, owner=owner))

    functions = tuple(rewrite_loops(function, function.name) for function in program.functions)
    blocks = rewrite_loops(replace(program, functions=(), transformed_data=()), BLOCKS)
    return replace(blocks, functions=functions, transformed_data=program.transformed_data)


def _find_buffers(loop: For | ForEach | While, dependent_names: Set[str]) -> set[str]:
    nodes = list(walk(loop))
    has_branch = any(
        isinstance(node, While)
        or (isinstance(node, If | Conditional) and is_dependent(node.condition, dependent_names))
        for node in nodes
    )
    stores = [node for node in nodes if isinstance(node, Assign) and isinstance(node.target, Index)]
    written = {get_assigned_name(store) for store in stores if store.target.type.base != "int"}
    return written - dependent_names if has_branch else set()


def _copy_operands(node: Node, buffers: Set[str]) -> Node:
    if not isinstance(node, Call | Binary | Tilde) or (isinstance(node, Call) and node.name in SHAPE_QUERIES):
        return node
    return map_children(
        node, lambda child: force_copy(child) if isinstance(child, Name) and child.name in buffers else child
    )
