"""Refusing a program that is nested too deeply."""

import re

from workflow.errors import SourceError
from workflow.language.limits import MAX_NESTING, MAX_OPERATORS
from workflow.language.nodes import Node, Program, Span
from workflow.language.source import Source
from workflow.language.walk import children

_MARK = re.compile(
    r"""
    //[^\n]* | /\*.*?(?:\*/|\Z) | "[^"\n]*"
    | (?P<open>[(\[{]) | (?P<link>[-+*/%\\^!?'<>=&|] | \b(?:if|for|while)\b | [;}]\s*else\b)
    | (?P<close>[)\]]) | (?P<end>[,;}])
    """,
    re.VERBOSE | re.DOTALL,
)


def check_brackets(source: Source) -> None:
    """Refuse from the text alone what is far too deep, which would keep any parser busy for minutes."""
    links = [0]  # for each open bracket, the operators and branches in a row
    for mark in _MARK.finditer(source.text):
        if mark.lastgroup == "open":
            links.append(0)
        elif mark.lastgroup and mark[0][0] in ")]}" and len(links) > 1:
            links.pop()
        if mark.lastgroup in ("link", "end"):
            links[-1] = links[-1] + 1 if mark.lastgroup == "link" else 0
        if len(links) > 2 * MAX_NESTING or links[-1] > MAX_OPERATORS:
            raise too_deep(Span(*mark.span(), *source.locate(mark.start())))


def check_depth(program: Program) -> None:
    level: list[Node] = [program]
    for _ in range(MAX_NESTING + 1):
        level = [child for node in level for child in children(node)]
    if level:
        raise too_deep(level[0].span)


def too_deep(span: Span | None) -> SourceError:
    return SourceError(
        f"{span}: this is nested more than {MAX_NESTING} levels deep, counting each operator of a long sum "
        "and each `else if`. Split it into several statements."
    )
