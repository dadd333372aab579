"""Exact rewrites into the forms that stanli runs correctly, or quickly. They take typed trees."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from workflow.engines.embedded.specialise import family_of
from workflow.engines.embedded.staleness import looked_up, strike_out
from workflow.engines.trees import ONE, ZERO, Names, draws_at_random, integer
from workflow.errors import EngineError
from workflow.language import (
    INT,
    Assign,
    Binary,
    Call,
    CallStmt,
    Conditional,
    Continue,
    Declare,
    Expr,
    For,
    ForEach,
    If,
    Name,
    Node,
    Number,
    Program,
    Scope,
    SizedType,
    Stmt,
    String,
    Tilde,
    While,
    map_children,
    rewrite,
)

Loop = For | ForEach | While
# The value of the extra parameter at which generated quantities are run. stanli's own trials stay near 0.
LIVE = 1000


def check_shapes(program: Program, data: Mapping[str, Any]) -> Program:
    """Have Stan compare each shape with its declaration: stanli takes any shape of the right total size."""
    checks: list[Stmt] = []
    for variable in program.data:
        if variable.name not in data or np.size(data[variable.name]) == 0:
            continue
        shape, sizes = np.shape(data[variable.name]), variable.type.shape
        found = f"{variable.name} has shape {shape}, but is declared with"
        if len(shape) != len(sizes):
            raise EngineError(f"{found} {len(sizes)} dimensions ({variable.span}).")
        if len(shape) > 1:
            declared = [part for size in sizes for part in (size, String(", "))][:-1]
            reject = CallStmt(Call("reject", (String(f"{found} shape ("), *declared, String(")"))))
            checks += [
                If(Binary("!=", size, integer(length)), (reject,), span=variable.span)
                for size, length in zip(sizes, shape, strict=True)
            ]
    return replace(program, transformed_data=(*checks, *program.transformed_data))


def skip_empty_outcomes(program: Program) -> Program:
    """stanli cannot build a density of an empty int array, even inside a loop that never runs."""

    def has_cells(outcome: Expr) -> Expr | None:
        is_int_array = outcome.type.base == "int" and outcome.type.dims and not draws_at_random(outcome)
        return Binary(">", Call("size", (outcome,)), ZERO) if is_int_array else None

    def guard(node: Node) -> Node:
        if isinstance(node, For) and not draws_at_random((node.lower, node.upper)):
            return If(Binary("<=", node.lower, node.upper), (node,), span=node.span)
        if isinstance(node, Tilde) and (condition := has_cells(node.variate)):
            return If(condition, (node,), span=node.span)
        is_mass = isinstance(node, Call) and node.name.endswith(("_lpmf", "_lupmf"))
        if is_mass and isinstance(node, Call) and (condition := has_cells(node.args[0])):
            return Conditional(condition, node, Number("0.0"), span=node.span, type=node.type)
        return node

    return rewrite(program, guard)


def branch_on_random_choices(program: Program) -> Program:
    """`x = f_rng() ? a : b` as an `if`, which stanli compiles; it interprets the other, 40 times slower."""

    def expand(node: Node) -> Node | Sequence[Node]:
        if not (isinstance(node, Assign | Declare) and isinstance(node.value, Conditional)):
            return node
        choice = node.value
        if not draws_at_random(choice):
            return node
        if isinstance(node, Declare):
            assignment = Assign(Name(node.name), "=", choice, span=node.span)
            return replace(node, value=None), *rewrite((assignment,), expand)
        then, otherwise = (
            rewrite((replace(node, value=arm),), expand) for arm in (choice.then, choice.otherwise)
        )
        return If(choice.condition, then, otherwise, span=node.span)

    return rewrite(program, expand)


def keep_loops_rolled(program: Program) -> Program:
    """Write the `for` loops of generated quantities as `while`.

    stanli unrolls a `for`, which costs time and memory quadratic in its length if it branches at random.
    """
    names = Names(program)
    families = frozenset(family_of(function.name) for function in program.functions)

    def as_while(node: Node) -> Node:
        if not isinstance(node, For):
            return node
        counter = Name(node.variable)
        step = Assign(counter, "+=", ONE)

        def step_first(inner: Node) -> Node | Sequence[Node]:
            if isinstance(inner, Continue):
                return step, inner
            return inner if isinstance(inner, Loop | Expr) else map_children(inner, step_first)

        body = map_children(Scope(node.body), step_first)
        start = Declare(SizedType("int"), node.variable, node.lower)
        is_looked_up = node.variable in looked_up(node, families)
        striking = strike_out(node.variable, INT, names, in_outputs=True) if is_looked_up else ()
        loop = While(Binary("<=", counter, node.upper), (body, step))
        return Scope((start, *striking, loop), span=node.span)

    return replace(program, generated_quantities=rewrite(program.generated_quantities, as_while))


def guard_generated_quantities(program: Program, flag: str) -> Program:
    """Run generated quantities only where a new last parameter, `flag`, is LIVE.

    stanli learns the columns of an interpreted block by running it at three points of its own, and drops the
    block if it throws at all three, as one that overflows on some draws may.
    """
    outputs: list[Stmt] = []
    body: list[Stmt] = []
    for statement in program.generated_quantities:
        if not isinstance(statement, Declare):
            body.append(statement)
            continue
        outputs.append(replace(statement, value=None))
        if statement.value is not None:
            body.append(Assign(Name(statement.name), "=", statement.value, span=statement.span))
    return replace(
        program,
        parameters=(*program.parameters, Declare(SizedType("real"), flag)),
        generated_quantities=(*outputs, If(Binary("==", Name(flag), integer(LIVE)), tuple(body))),
    )
