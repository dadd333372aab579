"""Giving the user's line to stanli's run-time messages, which name no place."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from workflow.engines.embedded.specialise import drop_unused_functions
from workflow.language import (
    Call,
    CallStmt,
    Declare,
    Expr,
    Node,
    Program,
    Span,
    Stmt,
    String,
    Tilde,
    children,
    map_children,
    walk,
)

PREFIX = re.compile(r"stanli(?: compile| write_array| MIR check| MIR)?: ")
_TAG = re.compile(r" \[at (\d+)\]")
_STOPS = ("reject", "fatal_error")


def tag_rejections(program: Program) -> Program:
    """End the message of each `reject` with its offset. A generated one takes that of what encloses it."""

    def tag(node: Node, outer: Span | None) -> Node:
        span = node.span or outer
        if isinstance(node, CallStmt) and node.call.name in _STOPS and span:
            call = replace(node.call, args=(*node.call.args, String(f" [at {span.start}]")))
            return replace(node, call=call, span=span)
        return node if isinstance(node, Expr) else map_children(node, lambda child: tag(child, span))

    return map_children(program, lambda node: tag(node, None))


class Places:
    """Any other message starts with the function or variable that failed, so it lies where that is used."""

    def __init__(self, program: Program) -> None:
        self._by_offset = {node.span.start: node.span for node in walk(program) if node.span}
        self._by_name: dict[str, list[Span]] = defaultdict(list)
        supplied = Program(functions=tuple(function for function in program.functions if not function.span))
        for node, span in _placed(program, None):
            if isinstance(node, Call) and any(node.name == function.name for function in supplied.functions):
                reached = drop_unused_functions(replace(supplied, model=(CallStmt(node),)))
                names = {_subject(each) for each in walk(reached) if isinstance(each, Call)}
            else:
                names = {_subject(node)}
            for name in names:
                self._by_name[name].append(span)

    def locate(self, message: str) -> str:
        message = PREFIX.sub("", message).strip()
        if tag := _TAG.search(message):
            return f"{_TAG.sub('', message)} ({self._by_offset[int(tag[1])]})"
        for word in re.findall(r"\w+", message)[:2]:
            if spans := self._by_name.get(_stem(word)):
                return f"{message} ({' or '.join(dict.fromkeys(map(str, spans)))})"
        return message


def _placed(node: Node, outer: Span | None) -> Iterator[tuple[Node, Span]]:
    """Each node that comes from the user's text, with the span of its statement."""
    span = (node.span or outer) if isinstance(node, Stmt) else outer
    if span:
        yield node, span
    for child in children(node):
        yield from _placed(child, span)


def _subject(node: Node) -> str:
    if isinstance(node, Tilde):
        return _stem(f"{node.family}_lpdf")
    return _stem(node.name) if isinstance(node, Call | Declare) else ""


def _stem(name: str) -> str:
    return re.sub(r"^supplied_", "", re.sub(r"_lu?p[dm]f$", "_lpdf", name))
