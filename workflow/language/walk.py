"""Visiting and rebuilding syntax trees."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, overload

from workflow.language.limits import count_visit
from workflow.language.nodes import Expr, Name, Node

# Where the node stands in a tuple, several nodes or none may take its place.
Rewriter = Callable[[Node], Node | Sequence[Node]]


def _field_names(node: Node) -> tuple[str, ...]:
    """The fields that can hold children: all but the keyword-only span and type."""
    count_visit()
    return node.__match_args__


def children(node: Node) -> Iterator[Node]:
    """The nodes directly inside `node`, in the order of its fields."""
    for name in _field_names(node):
        value = getattr(node, name)
        if isinstance(value, Node):
            yield value
        elif isinstance(value, tuple):
            yield from value


def walk(node: Node | Iterable[Node]) -> Iterator[Node]:
    """Every node of a tree or of several trees, parents before their children."""
    pending = [node] if isinstance(node, Node) else list(node)[::-1]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(list(children(current))[::-1])


def names_in(node: Node | Iterable[Node]) -> set[str]:
    """The names that are used as expressions. Those that are only declared or called do not count."""
    return {each.name for each in walk(node) if isinstance(each, Name)}


def map_children[N: Node](node: N, fn: Rewriter) -> N:
    """`node` with `fn` applied to each direct child. Its span and type are kept."""
    changes: dict[str, Any] = {}
    for name in _field_names(node):
        old = getattr(node, name)
        if isinstance(old, Node):
            new = fn(old)
        elif isinstance(old, tuple):
            new = _map_tuple(old, fn)
        else:
            continue
        if new is not old:
            changes[name] = new
    return replace(node, **changes) if changes else node


def _map_tuple(nodes: tuple[Node, ...], fn: Rewriter) -> tuple[Node, ...]:
    mapped: list[Node] = []
    for node in nodes:
        new = fn(node)
        if isinstance(new, Node):
            mapped.append(new)
        else:
            mapped.extend(new)
    unchanged = len(mapped) == len(nodes) and all(map(operator.is_, mapped, nodes, strict=True))
    return nodes if unchanged else tuple(mapped)


@overload
def rewrite[N: Node](node: N, fn: Rewriter) -> N: ...
@overload
def rewrite[N: Node](node: Sequence[N], fn: Rewriter) -> tuple[N, ...]: ...
def rewrite(node: Node | Sequence[Node], fn: Rewriter) -> Node | Sequence[Node]:
    """Apply `fn` to every node, children before their parents. What `fn` returns is not visited again."""

    def visit(each: Node) -> Node | Sequence[Node]:
        return fn(map_children(each, visit))

    return visit(node) if isinstance(node, Node) else _map_tuple(tuple(node), visit)


@overload
def substitute[N: Node](node: N, replacements: Mapping[str, Expr]) -> N: ...
@overload
def substitute[N: Node](node: Sequence[N], replacements: Mapping[str, Expr]) -> tuple[N, ...]: ...
def substitute(node: Node | Sequence[Node], replacements: Mapping[str, Expr]) -> Node | Sequence[Node]:
    """Replace uses of names by expressions, all at once. Declarations and loop variables are left alone."""
    return rewrite(node, lambda each: replacements.get(each.name, each) if isinstance(each, Name) else each)
