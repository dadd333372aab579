"""Limit the iterations of a `while` loop that may be endless at some parameter values or random draws.

Nothing can interrupt stanli during an evaluation. A loop that reaches the limit rejects, and first prints the
same message, because the sampler hides a rejection.
"""

import re
from collections.abc import Set
from dataclasses import replace
from functools import partial
from urllib.parse import quote, unquote

from workflow.engines.embedded.dependence import BLOCKS, find_dependent_names, is_dependent, split_conjunction
from workflow.engines.embedded.lateness import targets
from workflow.engines.trees import ONE, ZERO, Names, integer
from workflow.errors import EngineError
from workflow.language import (
    INT,
    Assign,
    Binary,
    Break,
    Call,
    CallStmt,
    Continue,
    Declare,
    Expr,
    If,
    Name,
    Node,
    Number,
    Program,
    Return,
    Scope,
    SizedType,
    Stmt,
    String,
    While,
    names_in,
    rewrite,
    walk,
)

# A gradient records every iteration, at up to some hundred bytes for each operation.
MAX_ITERATIONS = 1_000_000
LIMIT_MARK = "[loop-limit]"
_LOCATION = re.compile(re.escape(LIMIT_MARK) + r"\S* (\S+)")


def limit_while_loops(program: Program) -> Program:
    """Takes a typed tree. Other loops stay as they are, since stanli can then run them while it builds."""
    if not any(isinstance(node, While) for node in walk(program)):
        return program
    names = Names(program)
    dependent = find_dependent_names(program)

    def limit_loop(node: Node, owner: str) -> Node:
        if isinstance(node, While) and node.span and _needs_limit(node, dependent[owner]):
            return _add_limit(node, Name(names.fresh("iteration"), type=INT))
        return node

    functions = tuple(rewrite(f, partial(limit_loop, owner=f.name)) for f in program.functions)
    blocks = rewrite(replace(program, functions=()), partial(limit_loop, owner=BLOCKS))
    return replace(blocks, functions=functions)


def raise_if_limit_reached(message: str) -> None:
    if match := _LOCATION.search(message):
        raise EngineError(
            f"{unquote(match[1])}: this while loop did not end within {MAX_ITERATIONS:,} iterations at some "
            "parameter values or random draws. Add a bound on the number of iterations to its condition."
        )


def _needs_limit(loop: While, dependent_names: Set[str]) -> bool:
    exit_branches = [
        branch
        for branch in walk(loop.body)
        if isinstance(branch, If)
        and any(isinstance(node, Break | Continue | Return) for node in walk(branch))
    ]
    has_dependent_exit = any(is_dependent(node, dependent_names) for node in (loop, *exit_branches))
    return has_dependent_exit and not any(
        _is_counter_bound(test, loop) for test in split_conjunction(loop.condition)
    )


def _is_counter_bound(test: Expr, loop: While) -> bool:
    """Return whether `test` compares a fixed int with a counter that every iteration moves towards it."""
    if not (isinstance(test, Binary) and isinstance(test.left, Name) and test.op in ("<", "<=", ">", ">=")):
        return False
    counter, assigned = test.left, list(targets(loop.body))
    return (
        counter.type == test.right.type == INT
        and assigned.count(counter.name) == 1
        and names_in(test.right).isdisjoint(assigned)
        and not any(isinstance(node, Continue) for node in walk(loop.body))
        and any(_is_step(statement, counter, "+" if "<" in test.op else "-") for statement in loop.body)
    )


def _is_step(statement: Stmt, counter: Name, operator: str) -> bool:
    match statement:
        case Assign(target, op, Number() as step) if op == f"{operator}=":
            return target == counter and step != ZERO
        case Assign(target, "=", Binary(op, left, Number() as step)) if op == operator:
            return target == left == counter and step != ZERO
    return False


def _add_limit(loop: While, counter: Name) -> Stmt:
    # The file name may contain characters that a Stan string cannot.
    message = (String(f"{LIMIT_MARK} {quote(str(loop.span))}"),)
    stop = (CallStmt(Call("print", message)), CallStmt(Call("reject", message)))
    check = If(Binary(">", counter, integer(MAX_ITERATIONS), type=INT), stop)
    body = (Assign(counter, "+=", ONE), check, *loop.body)
    return Scope((Declare(SizedType("int"), counter.name, ZERO), replace(loop, body=body)), span=loop.span)
