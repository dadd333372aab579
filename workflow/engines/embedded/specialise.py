"""Cutting a program down to what one call needs, so that what stanli lacks in one part spares the others."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from workflow.engines.trees import integer
from workflow.language import (
    Binary,
    Call,
    Conditional,
    Declare,
    Expr,
    Function,
    If,
    Name,
    Node,
    Number,
    Program,
    Scope,
    SizedType,
    Tilde,
    Unary,
    names_in,
    rewrite,
    substitute,
    walk,
)

_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&&": lambda left, right: bool(left and right),
    "||": lambda left, right: bool(left or right),
}
_DENSITY_SUFFIXES = ("_lpdf", "_lupdf", "_lpmf", "_lupmf", "_lcdf", "_lccdf")


def fold_switches(program: Program, switches: Mapping[str, int]) -> Program:
    """Put in the switches' values, and drop the branches and outputs that they turn off."""
    values = {name: integer(value) for name, value in switches.items()}
    # A function cannot see the data, and may have an argument of the same name.
    blocks = replace(program, functions=(), data=tuple(d for d in program.data if d.name not in switches))
    blocks = rewrite(substitute(blocks, values), _fold)
    used = names_in(blocks.generated_quantities)
    outputs = tuple(
        statement
        for statement in blocks.generated_quantities
        if not (isinstance(statement, Declare) and _is_idle(statement) and statement.name not in used)
    )
    return replace(blocks, functions=program.functions, generated_quantities=outputs)


def drop_unused_functions(program: Program) -> Program:
    return replace(program, functions=functions_reached(_callees(replace(program, functions=())), program))


def functions_reached(families: set[str], program: Program) -> tuple[Function, ...]:
    """The functions of these families, and all that they may call."""
    while True:
        functions = tuple(function for function in program.functions if family_of(function.name) in families)
        reached = families.union(*map(_callees, functions))
        if reached == families:
            return functions
        families = reached


def family_of(name: str) -> str:
    """`~ f() T[,]` may call f_lpdf, f_lcdf and f_lccdf, so these are kept or dropped together."""
    return name.rpartition("_")[0] if name.endswith(_DENSITY_SUFFIXES) else name


def _callees(node: Node) -> set[str]:
    """Plain names count, since a function may be passed to another."""
    return {
        each.family if isinstance(each, Tilde) else family_of(each.name)
        for each in walk(node)
        if isinstance(each, Call | Name | Tilde)
    }


def _is_idle(output: Declare) -> bool:
    return output.value is None and any(_constant(size) == 0 for size in output.type.shape)


def _fold(node: Node) -> Node | Sequence[Node]:
    if isinstance(node, If) and (condition := _constant(node.condition)) is not None:
        branch = node.then if condition else node.otherwise
        return Scope(branch, span=node.span) if branch else ()
    if isinstance(node, SizedType):
        # Only in sizes, where both arms are ints: elsewhere the arm that is dropped may decide the type.
        return replace(node, dims=rewrite(node.dims, _choose_arm), sizes=rewrite(node.sizes, _choose_arm))
    return node


def _choose_arm(node: Node) -> Node:
    if isinstance(node, Conditional) and node.type.base == "int":
        condition = _constant(node.condition)
        if condition is not None:
            return node.then if condition else node.otherwise
    return node


def _constant(expr: Expr) -> int | None:
    """The value of an int expression that its literals decide."""
    if isinstance(expr, Number):
        return int(expr.text) if expr.text.isdigit() else None
    if isinstance(expr, Unary) and expr.op in "-!" and (operand := _constant(expr.operand)) is not None:
        return -operand if expr.op == "-" else int(not operand)
    if isinstance(expr, Binary) and expr.op in _OPERATORS and (left := _constant(expr.left)) is not None:
        if expr.op == ("||" if left else "&&"):
            return int(bool(left))
        if (right := _constant(expr.right)) is not None:
            return int(_OPERATORS[expr.op](left, right))
    return None
