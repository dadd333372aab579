"""Keep stanli from counting once a variable that `target +=` adds several times.

When it vectorizes a loop, it keeps one term for each storage slot. A copy has a slot of its own.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace

from workflow.engines.embedded.aliases import find_copy_sources, find_forwarding_functions, get_aliased_names
from workflow.engines.embedded.forced_copies import force_copy
from workflow.engines.embedded.lateness import locals_in, targets
from workflow.language import For, ForEach, Increment, Node, Program, Stmt, While, children, rewrite


def copy_repeated_terms(program: Program) -> Program:
    """Takes a typed tree."""
    forwarding = find_forwarding_functions(program.functions)
    functions = tuple(
        replace(
            function, body=_copy_terms(function.body, [arg.name for arg in function.arguments], forwarding)
        )
        if function.body and function.name.endswith("_lp")
        else function
        for function in program.functions
    )
    # A function adds copies of its arguments, so only the blocks' own increments need to be counted here.
    body = _copy_terms(program.transformed_parameters + program.model, (), forwarding)
    return replace(program, functions=functions, model=body[len(program.transformed_parameters) :])


def _copy_terms(body: Sequence[Stmt], arguments: Iterable[str], forwarding: Set[str]) -> tuple[Stmt, ...]:
    sources = find_copy_sources(body, forwarding)

    def get_added_names(increment: Increment) -> set[str]:
        names = get_aliased_names(increment.value, forwarding)
        return names.union(*(sources[name] for name in names))

    counts = Counter(arguments)
    for increment, loop in _find_increments(body, None):
        if names := get_added_names(increment):
            counts.update(names)
            if loop:
                counts.update(names - locals_in(loop) - set(targets(loop)))
    repeated = {name for name, count in counts.items() if count > 1}

    def copy_term(node: Node) -> Node:
        if isinstance(node, Increment) and get_added_names(node) & repeated:
            return replace(node, value=force_copy(node.value))
        return node

    return rewrite(body, copy_term) if repeated else tuple(body)


def _find_increments(nodes: Iterable[Node], loop: Stmt | None) -> Iterator[tuple[Increment, Stmt | None]]:
    """Yield each increment with the innermost loop around it."""
    for node in nodes:
        if isinstance(node, Increment):
            yield node, loop
        elif isinstance(node, Stmt):
            yield from _find_increments(
                children(node), node if isinstance(node, For | ForEach | While) else loop
            )
