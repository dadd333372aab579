"""Add `target += 0` to a loop whose every increment of the target the data may switch off.

If such a loop branches at run time and never increments the target, stanli adds uninitialized memory to it.
"""

from collections.abc import Iterable, Set
from dataclasses import replace
from functools import partial

from workflow.engines.embedded.dependence import BLOCKS, find_dependent_names, is_dependent
from workflow.language import (
    REAL,
    Conditional,
    For,
    If,
    Increment,
    Node,
    Number,
    Program,
    Tilde,
    While,
    children,
    rewrite,
    walk,
)


def initialize_loop_targets(program: Program) -> Program:
    dependent = find_dependent_names(program)

    def initialize_target(node: Node, names: Set[str]) -> Node:
        if not isinstance(node, For) or _always_increments(node.body, names):
            return node
        nodes = list(walk(node.body))
        has_branch = any(
            isinstance(inner, If | Conditional | While) and is_dependent(inner.condition, names)
            for inner in nodes
        )
        if has_branch and any(isinstance(inner, Increment | Tilde) for inner in nodes):
            return replace(node, body=(Increment(Number("0.0", type=REAL)), *node.body))
        return node

    functions = tuple(
        rewrite(function, partial(initialize_target, names=dependent[function.name]))
        for function in program.functions
    )
    model = rewrite(program.model, partial(initialize_target, names=dependent[BLOCKS]))
    return replace(program, functions=functions, model=model)


def _always_increments(body: Iterable[Node], dependent_names: Set[str]) -> bool:
    """Return whether an increment remains after stanli has resolved the branches on data."""
    for node in body:
        if isinstance(node, If) and not is_dependent(node.condition, dependent_names):
            if all(_always_increments(branch, dependent_names) for branch in (node.then, node.otherwise)):
                return True
        elif isinstance(node, Increment | Tilde) or _always_increments(children(node), dependent_names):
            return True
    return False
