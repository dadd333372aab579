"""Swapping the functions of supplements.stan in for the built-in ones that stanli lacks."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from workflow.engines.interface import UnsupportedError
from workflow.language import (
    INT,
    REAL,
    Argument,
    Call,
    Function,
    Node,
    Program,
    Tilde,
    Type,
    infer_types,
    parse,
    parse_statements,
    rewrite,
)

PREFIX = "supplied_"
SOURCE = Path(__file__).with_name("supplements.stan").read_text(encoding="utf-8")
SUPPLIED_NAMES = frozenset(re.findall(rf"{PREFIX}(\w+)\(", SOURCE))


def supply_missing_functions(program: Program) -> Program:
    """Takes a typed tree. Every supplement is added, so drop the unused functions afterwards."""
    missing = SUPPLIED_NAMES - {function.name for function in program.functions}
    vectorised: dict[Function, None] = {}

    def swap(node: Node) -> Node:
        if isinstance(node, Tilde) and f"{node.family}_lpdf" in missing:
            return replace(node, family=PREFIX + node.family)
        if not (isinstance(node, Call) and node.name.replace("_lupdf", "_lpdf") in missing):
            return node
        if node.name.endswith(("_lpdf", "_lupdf")):
            return replace(node, name=PREFIX + node.name)
        if node.name in ("norm1", "norm2"):
            vector = Call("to_vector", node.args, type=Type("vector"))
            return replace(node, name=PREFIX + node.name, args=(vector,))
        if node.name == "log_mix":
            return _log_mix(node, is_sampled=bool(program.model))
        given = [argument.type for argument in node.args]
        candidates = [function for function in _supplements() if function.name == PREFIX + node.name]
        if not any(_accepts(function, given) for function in candidates):
            vectorised[_vectorise(candidates[0], node)] = None
        return replace(node, name=PREFIX + node.name)

    swapped = rewrite(program, swap)
    if swapped is program:
        return program
    return replace(swapped, functions=(*_supplements(), *vectorised, *swapped.functions))


@cache
def _supplements() -> tuple[Function, ...]:
    # Without spans, no message points into this package's file.
    return rewrite(infer_types(parse(SOURCE)).functions, lambda node: replace(node, span=None))


def _fits(given: Type, wanted: Type) -> bool:
    return given == wanted or (given, wanted) == (INT, REAL) or given.base == "unknown"


def _accepts(function: Function, given: list[Type]) -> bool:
    return all(_fits(type, argument.type) for type, argument in zip(given, function.arguments, strict=True))


def _log_mix(call: Call, is_sampled: bool) -> Call:
    """Only the interpreter lacks the form of three scalars, and a model block is never interpreted."""
    if len(call.args) == 3:
        return call if is_sampled else replace(call, name=PREFIX + call.name)
    theta, terms = (Call("to_vector", (arg,)) if arg.type.rank < 2 else arg for arg in call.args)
    return replace(call, name=PREFIX + call.name, args=(theta, terms))


def _vectorise(scalar: Function, call: Call) -> Function:
    """An overload that maps a function of scalars over the call's one-dimensional arguments."""
    takes_scalars = all(argument.type.rank == 0 for argument in scalar.arguments)
    if not takes_scalars or scalar.returns.rank or any(argument.type.rank > 1 for argument in call.args):
        raise UnsupportedError.at(call.span, f"this vectorised form of {call.name}; a loop would work")
    arguments = tuple(Argument(argument.type, f"x{i}") for i, argument in enumerate(call.args))
    sizes = [f"num_elements({argument.name})" for argument in arguments if argument.type.rank]
    cells = [f"{argument.name}[i]" if argument.type.rank else argument.name for argument in arguments]
    checks = [f'if ({size} != {sizes[0]}) reject("{call.name}: sizes must match");' for size in sizes[1:]]
    body = parse_statements(f"""
        array[{sizes[0]}] {scalar.returns.base} result;
        int i = 1;
        {" ".join(checks)}
        while (i <= {sizes[0]}) {{
          result[i] = {scalar.name}({", ".join(cells)});
          i += 1;
        }}
        return result;
    """)
    return Function(Type(scalar.returns.base, 1), scalar.name, arguments, body)
