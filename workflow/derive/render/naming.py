"""Plain names for the locals of derived code."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import count

from workflow.derive.syntax import Block, bodies, own_parts, stem, with_bodies
from workflow.language import Declare, Expr, For, Function, Name, Program, Stmt, substitute


def top_level_names(program: Program) -> set[str]:
    blocks = (
        program.data + program.transformed_data + program.parameters
        + program.transformed_parameters + program.generated_quantities
    )  # fmt: skip
    return {each.name for each in blocks if isinstance(each, Declare)} | {
        each.name for each in program.functions
    }


def with_plain_names(program: Program) -> Program:
    taken = top_level_names(program)
    return replace(
        program,
        functions=tuple(plain_function(each, program.functions) for each in program.functions),
        transformed_data=plain_names(program.transformed_data, taken),
        transformed_parameters=plain_names(program.transformed_parameters, taken),
        model=plain_names(program.model, taken),
        generated_quantities=plain_names(program.generated_quantities, taken),
    )


def plain_names(block: Block, taken: Collection[str], names: dict[str, Expr] | None = None) -> Block:
    """Give each `name@1` the shortest name that nothing in sight has."""
    taken, names = set(taken), dict(names or {})
    result: list[Stmt] = []
    for original in block:
        statement = substitute(own_parts(original), names)
        inner_taken, inner_names = taken, names
        if isinstance(statement, Declare):
            statement = replace(statement, name=_claim(statement.name, taken, names))
        elif isinstance(statement, For):
            inner_taken, inner_names = set(taken), dict(names)
            statement = replace(statement, variable=_claim(statement.variable, inner_taken, inner_names))
        inner = iter([plain_names(body, inner_taken, inner_names) for body in bodies(original)])
        result.append(with_bodies(statement, lambda _: next(inner)))  # noqa: B023
    return tuple(result)


def plain_function(function: Function, others: Iterable[Function]) -> Function:
    taken, names = {each.name for each in others}, dict[str, Expr]()
    arguments = tuple(replace(each, name=_claim(each.name, taken, names)) for each in function.arguments)
    return replace(
        function, arguments=arguments, body=function.body and plain_names(function.body, taken, names)
    )


def _claim(name: str, taken: set[str], names: dict[str, Expr]) -> str:
    chosen = (
        name if name == stem(name) else next(each for each in _candidates(stem(name)) if each not in taken)
    )
    taken.add(chosen)
    if chosen != name:
        names[name] = Name(chosen)
    return chosen


def _candidates(name: str) -> Iterator[str]:
    yield name
    if name in ("n", "i", "j", "k"):
        yield from "ijkn"
    yield from (f"{name}_{number}" for number in count(2))
