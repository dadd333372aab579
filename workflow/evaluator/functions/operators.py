"""Operators, under their symbols and under the names of the equivalent functions."""

from collections.abc import Sequence

import numpy as np

from workflow.evaluator.functions.linear_algebra import divide_left, divide_right
from workflow.evaluator.functions.products import MATRIX_PRODUCTS
from workflow.evaluator.functions.resolvers import (
    Function,
    Resolver,
    align_arguments,
    ignore_types,
    select_by_base,
)
from workflow.evaluator.values import Array, require
from workflow.language import Type


def _divide_ints(dividend: Array, divisor: Array) -> Array:
    """Truncate toward zero, as C++ does."""
    require(divisor != 0, "divide: integer divisor must not be 0")
    quotient: Array = (dividend - np.fmod(dividend, divisor)) // divisor
    return quotient


def _compute_modulus(dividend: Array, divisor: Array) -> Array:
    require(divisor != 0, "modulus: divisor must not be 0")
    remainder: Array = np.fmod(dividend, divisor)
    return remainder


def _divide_by_dtype(dividend: Array, divisor: Array) -> Array:
    return (
        _divide_ints(dividend, divisor) if dividend.dtype == divisor.dtype == np.int64 else dividend / divisor
    )


def _resolve_scalar_division(types: Sequence[Type]) -> Function:
    bases = {type.base for type in types}
    return _divide_ints if bases == {"int"} else _divide_by_dtype if "unknown" in bases else np.true_divide


def _resolve_division(types: Sequence[Type]) -> Function | None:
    if types[0].rank and types[1].base == "matrix":
        return divide_right
    return align_arguments("divide", _resolve_scalar_division)(types)


def _resolve_multiplication(types: Sequence[Type]) -> Function | None:
    left, right = types
    if left.rank and right.rank:
        return MATRIX_PRODUCTS.get((left.base, right.base))
    return _resolve_elementwise("multiply", np.multiply)(types)


def _resolve_elementwise(name: str, function: Function) -> Resolver:
    return align_arguments(name, ignore_types(function))


def _resolve_predicate(predicate: Function) -> Resolver:
    return ignore_types(lambda *arguments: predicate(*arguments).astype(np.int64))


def _return_argument(x: Array) -> Array:
    return x


_RESOLVERS_BY_ALIASES: dict[str, Resolver] = {
    "+ add": _resolve_elementwise("add", np.add),
    "- subtract": _resolve_elementwise("subtract", np.subtract),
    "* multiply": _resolve_multiplication,
    "/ divide": _resolve_division,
    "\\": ignore_types(divide_left),
    "% modulus": ignore_types(_compute_modulus),
    "%/%": ignore_types(_divide_ints),
    ".* elt_multiply": _resolve_elementwise("elt_multiply", np.multiply),
    "./ elt_divide": align_arguments("elt_divide", _resolve_scalar_division),
    "^ .^ pow": _resolve_elementwise("pow", np.float_power),
    "== logical_eq": _resolve_predicate(np.equal),
    "!= logical_neq": _resolve_predicate(np.not_equal),
    "< logical_lt": _resolve_predicate(np.less),
    "<= logical_lte": _resolve_predicate(np.less_equal),
    "> logical_gt": _resolve_predicate(np.greater),
    ">= logical_gte": _resolve_predicate(np.greater_equal),
    "logical_and": _resolve_predicate(np.logical_and),
    "logical_or": _resolve_predicate(np.logical_or),
    "logical_negation": _resolve_predicate(np.logical_not),
    "minus": ignore_types(np.negative),
    "plus": ignore_types(_return_argument),
    "transpose": select_by_base(
        0, {"vector": _return_argument, "row_vector": _return_argument, "matrix": lambda matrix: matrix.mT}
    ),
}

RESOLVERS = {name: resolver for names, resolver in _RESOLVERS_BY_ALIASES.items() for name in names.split()}
