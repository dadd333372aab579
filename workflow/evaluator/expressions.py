"""Compiling typed expressions into closures."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from workflow.evaluator.calls import SHAPE_QUERIES, Argument, compile_builtin, compile_call
from workflow.evaluator.context import Context
from workflow.evaluator.errors import DivergenceError, NotImplementedFeatureError
from workflow.evaluator.indexing import IndexValue, read_variable
from workflow.evaluator.lanes import Expression, Lanes, Variable, Variables
from workflow.evaluator.values import Array, broadcast_lanes, require
from workflow.language import (
    INT,
    ArrayLiteral,
    Binary,
    Call,
    Conditional,
    Expr,
    Index,
    Name,
    Number,
    RowLiteral,
    Slice,
    Unary,
    to_stan,
)

# An int or a condition that is the same in all lanes is a Python scalar, which keeps sequential loops fast.
type IntExpression = Callable[[Lanes, Variables], int | Array]
type Condition = Callable[[Lanes, Variables], bool | Array]
type IndexExpression = Callable[[Lanes, Variables], IndexValue]

_UNARY_FUNCTIONS = {"-": "minus", "+": "plus", "!": "logical_negation", "'": "transpose"}
_INT_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}


def compile_expression(node: Expr, context: Context) -> Expression:
    match node:
        case Name(name):
            return _compile_name(name)
        case Number(text) if not text.endswith("i"):
            constant = np.array([int(text) if node.type == INT else float(text)])
            return lambda lanes, variables: constant
        case Index():
            return _compile_read(node, context)
        case Binary("&&" | "||" as symbol, left, right):
            truth = Binary("!=", right, Number("0", type=INT), type=INT)
            shortcut = Number("1" if symbol == "||" else "0", type=INT)
            arms = (shortcut, truth) if symbol == "||" else (truth, shortcut)
            return _compile_conditional(Conditional(left, *arms, type=INT), context)
        case Binary(symbol, left, right):
            return compile_builtin(symbol, _compile_arguments((left, right), context))
        case Unary(symbol, operand):
            return compile_builtin(_UNARY_FUNCTIONS[symbol], _compile_arguments((operand,), context))
        case Conditional():
            return _compile_conditional(node, context)
        case ArrayLiteral(items) | RowLiteral(items):
            return _compile_literal(items, isinstance(node, RowLiteral), context)
        case Call(name, (Name(container) as operand,)) if name in SHAPE_QUERIES:
            # One lane has the sizes, and needs no gathering.
            first_lane = Argument(operand, lambda lanes, variables: variables[container].array[:1])
            return compile_call(node, [first_lane], context)
        case Call(_, operands):
            return compile_call(node, _compile_arguments(operands, context), context)
    raise NotImplementedFeatureError(f"the expression {to_stan(node)}")


def compile_int(node: Expr, context: Context) -> IntExpression:
    match node:
        case Number(text):
            constant = int(text)
            return lambda lanes, variables: constant
        case Binary(symbol, left, right) if symbol in _INT_OPERATORS:
            apply = _INT_OPERATORS[symbol]
            first, second = compile_int(left, context), compile_int(right, context)
            return lambda lanes, variables: apply(first(lanes, variables), second(lanes, variables))
    expression = compile_expression(node, context)

    def evaluate_int(lanes: Lanes, variables: Variables) -> int | Array:
        value = expression(lanes, variables)
        return value.item() if len(value) == 1 else value

    return evaluate_int


def compile_condition(node: Expr, context: Context) -> Condition:
    """The closure returns a bool if all lanes agree, and a mask otherwise."""
    expression = compile_expression(node, context)
    is_recorded = context.may_depend_on_parameters(node)

    def evaluate_condition(lanes: Lanes, variables: Variables) -> bool | Array:
        value = expression(lanes, variables)
        true_count = int(np.count_nonzero(value))
        outcome = value != 0 if 0 < true_count < len(value) else true_count > 0
        if is_recorded:
            lanes.state.profile.record_branch(node, outcome)
        return outcome

    return evaluate_condition


def compile_indices(indices: Sequence[Expr], context: Context) -> list[IndexExpression]:
    return [_compile_index(index, context) for index in indices]


def flatten_indices(node: Expr) -> tuple[Expr, tuple[Expr, ...]]:
    """Return the base and the indices of `node`, with `a[i][j]` as `a[i, j]`."""
    if not isinstance(node, Index):
        return node, ()
    base, outer_indices = flatten_indices(node.base)
    if all(index.type == INT for index in outer_indices):
        return base, outer_indices + node.indices
    return node.base, node.indices


def _compile_arguments(operands: Sequence[Expr], context: Context) -> list[Argument]:
    return [Argument(operand, compile_expression(operand, context)) for operand in operands]


def _compile_name(name: str) -> Expression:
    def read_name(lanes: Lanes, variables: Variables) -> Array:
        variable = variables[name]
        array = variable.array
        if array.ndim == 1 and not variable.is_private and (variable.lanes is lanes or len(array) == 1):
            return array
        return read_variable(variable, (), lanes)

    return read_name


def _compile_index(node: Expr, context: Context) -> IndexExpression:
    if not isinstance(node, Slice):
        return compile_int(node, context) if node.type == INT else compile_expression(node, context)
    lower = compile_int(node.lower or Number("1"), context)
    upper = compile_int(node.upper, context) if node.upper else None
    return lambda lanes, variables: (lower(lanes, variables), upper(lanes, variables) if upper else None)


def _compile_read(node: Index, context: Context) -> Expression:
    base, index_nodes = flatten_indices(node)
    indices = compile_indices(index_nodes, context)
    if isinstance(base, Name):
        name = base.name
        return lambda lanes, variables: read_variable(
            variables[name], [index(lanes, variables) for index in indices], lanes
        )
    container = compile_expression(base, context)
    return lambda lanes, variables: read_variable(
        Variable(container(lanes, variables), lanes), [index(lanes, variables) for index in indices], lanes
    )


def _compile_conditional(node: Conditional, context: Context) -> Expression:
    condition = compile_condition(node.condition, context)
    then, otherwise = compile_expression(node.then, context), compile_expression(node.otherwise, context)
    dtype = np.int64 if node.type.base == "int" else np.float64

    def evaluate_conditional(lanes: Lanes, variables: Variables) -> Array:
        mask = condition(lanes, variables)
        if isinstance(mask, bool):
            return (then if mask else otherwise)(lanes, variables).astype(dtype, copy=False)
        with lanes.create_child(np.flatnonzero(mask)) as child:
            then_value = then(child, variables)
        with lanes.create_child(np.flatnonzero(~mask)) as child:
            otherwise_value = otherwise(child, variables)
        if then_value.shape[1:] != otherwise_value.shape[1:]:
            raise DivergenceError(mask.astype(np.int64))
        result = np.empty((lanes.size, *then_value.shape[1:]), dtype)
        result[mask], result[~mask] = then_value, otherwise_value
        return result

    return evaluate_conditional


def _compile_literal(items: Sequence[Expr], is_real: bool, context: Context) -> Expression:
    expressions = [compile_expression(item, context) for item in items]

    def evaluate_literal(lanes: Lanes, variables: Variables) -> Array:
        values = [expression(lanes, variables) for expression in expressions]
        if not values:
            return np.empty((1, 0))
        require(len({value.shape[1:] for value in values}) == 1, "the items of a literal must have one size")
        return np.stack(broadcast_lanes(*values), axis=1, dtype=np.float64 if is_real else None)

    return evaluate_literal
