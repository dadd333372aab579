"""Telling what stanli cannot run from what is wrong with the program or its data."""

import re

from workflow.engines.embedded.places import PREFIX, Places
from workflow.engines.interface import UnsupportedError
from workflow.engines.messages import StancError, run_error, span_of_line
from workflow.errors import SourceError, WorkflowError
from workflow.language import Call, Increment, Program, SizedType, Span, Tilde, render, walk

# How stanli words what is valid Stan, but beyond it.
_LIMITS = (
    "unsupported",
    "runtime-control region",
    "needs unknown int",
    "an op holds",
    "structured slice",
    "logical view mismatch for inline_",
    "invalid array shape id",
    "is unavailable in write_array",
    "structured varying slice",
    "prepare_data: unknown variable",
)


def refuse_unsupported_types(program: Program) -> None:
    for node in walk(program):
        if isinstance(node, SizedType) and node.kind == "tuple":
            raise UnsupportedError.at(node.span, "tuples")
        if isinstance(node, SizedType) and node.kind.startswith("complex"):
            raise UnsupportedError.at(node.span, "complex numbers")
        if isinstance(node, Increment) and node.accumulator == "jacobian":
            raise UnsupportedError.at(node.span, "`jacobian +=`")


def refuse_if_unsupported(message: str, program: Program) -> None:
    """The interpreter finds that it lacks a function only on a draw that reaches it."""
    if PREFIX.match(message) and "unsupported" in message:
        raise explain(message, program)


def explain(message: str, program: Program) -> WorkflowError:
    if error := StancError.find(message):
        place = span_of_line(error.line, render(program)[1]) or "generated code"
        return SourceError(f"{place}: {error.kind.lower()} error\n{error.words}")
    if lacking := re.search(r"unsupported function (?:kind for )?(\w+)", message):
        return UnsupportedError.at(_first_call(lacking[1], program), f"the function {lacking[1]}")
    words = PREFIX.sub("", message).partition(" | in: ")[0]
    if any(sign in message for sign in _LIMITS):
        return UnsupportedError.at(None, f"this program ({words})")
    return run_error(Places(program).locate(words))


def _first_call(name: str, program: Program) -> Span | None:
    for node in walk(program):
        if isinstance(node, Call) and node.name == name and node.span:
            return node.span
        if isinstance(node, Tilde) and node.family == name.rpartition("_")[0]:
            return node.span
    return None
