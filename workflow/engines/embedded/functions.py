"""User functions, in the form that survives the inliner of stanli's compiler."""

from collections.abc import Sequence
from dataclasses import replace

from workflow.engines.embedded.rewrites import Loop
from workflow.engines.interface import UnsupportedError
from workflow.engines.trees import ONE, ZERO, Names
from workflow.language import (
    INT,
    REAL,
    Assign,
    Break,
    Declare,
    Function,
    If,
    Name,
    Program,
    Return,
    Scope,
    SizedType,
    Stmt,
    Unary,
    walk,
)


def return_outside_loops(program: Program) -> Program:
    """The inliner turns `return` into `break`, which leaves a loop and then wrongly carries on.

    After any other early `return`, stanli may lose an `_lp` function's increments of the target.
    """
    names = Names(program)
    return replace(program, functions=tuple(_single_exit(function, names) for function in program.functions))


def _returns(statement: Stmt) -> list[Return]:
    return [node for node in walk(statement) if isinstance(node, Return)]


def _single_exit(function: Function, names: Names) -> Function:
    in_loops = [exit for node in walk(function) if isinstance(node, Loop) for exit in _returns(node)]
    is_void = function.returns.base == "void"
    has_container_result = not is_void and function.returns not in (INT, REAL)
    loses_target = function.name.endswith("_lp") and any(map(_returns, (function.body or ())[:-1]))
    if function.body is None or not (in_loops or (loses_target and not has_container_result)):
        return function
    if has_container_result:
        # The result would need a declaration, and its size is not known before the function has run.
        raise UnsupportedError.at(in_loops[0].span, "a function that returns a container from inside a loop")
    result, done = Name(names.fresh("result")), Name(names.fresh("done"))

    def convert(body: Sequence[Stmt], in_loop: bool) -> tuple[Stmt, ...]:
        """Record a result in place of returning it, and skip whatever follows once that is done."""
        first = next((index for index, statement in enumerate(body) if _returns(statement)), None)
        if first is None:
            return tuple(body)
        statement, rest = body[first], convert(body[first + 1 :], in_loop)
        leave = (Break(),) if in_loop else ()
        if isinstance(statement, Return):
            record = (
                ()
                if statement.value is None
                else (Assign(result, "=", statement.value, span=statement.span),)
            )
            return (*body[:first], *record, Assign(done, "=", ONE), *leave)
        if isinstance(statement, If):
            then, otherwise = convert(statement.then, in_loop), convert(statement.otherwise, in_loop)
            statement = replace(statement, then=then, otherwise=otherwise)
        elif isinstance(statement, Scope | Loop):
            statement = replace(
                statement, body=convert(statement.body, in_loop or isinstance(statement, Loop))
            )
        after = (If(done, leave), *rest) if in_loop else (If(Unary("!", done), rest),)
        return (*body[:first], statement, *after)

    body = (Declare(SizedType("int"), done.name, ZERO), *convert(function.body, False))
    if not is_void:
        body = (Declare(SizedType(function.returns.base), result.name, ZERO), *body, Return(result))
    return replace(function, body=body)
