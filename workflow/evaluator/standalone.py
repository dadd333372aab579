"""The value of one expression, outside any program."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workflow.evaluator.context import Context, UserFunction
from workflow.evaluator.errors import EvaluationError
from workflow.evaluator.expressions import compile_expression
from workflow.evaluator.lanes import Lanes, Variable
from workflow.evaluator.program import MAX_ITERATIONS
from workflow.evaluator.state import Profile, State
from workflow.evaluator.values import Array
from workflow.language import Expr, Index, Name, Node, Program, Projection, Type, map_children, with_type


def evaluate_lanes(expression: Expr, values: Mapping[str, Array]) -> Array:
    """Evaluate a typed expression. The `values` and the result have a leading axis of lanes."""

    def get_function(*arguments: object) -> UserFunction:
        raise AssertionError("an empty program has no function")

    rows = np.arange(max(map(len, values.values()), default=1))
    lanes = Lanes(State(rows, Profile(), None, None, MAX_ITERATIONS), rows)
    variables = {name: Variable(value, lanes) for name, value in values.items()}
    with np.errstate(all="ignore"):
        return compile_expression(expression, Context(Program(), get_function))(lanes, variables)


def evaluate_on_data(expression: Expr | None, data: Mapping[str, Any]) -> Any:
    """Return the value of a size or bound in a data block, as a NumPy scalar or array.

    The result is None if the expression is None, reads a variable that `data` lacks, calls a user function,
    or fails. Stan reports such a failure itself.
    """
    if expression is None:
        return None
    values: dict[str, Array] = {}

    def bind_variable(node: Node) -> Node:
        """Replace a variable, or a part of a tuple, by a name whose type fits its value."""
        if not isinstance(node, Name | Projection):
            return map_children(node, bind_variable)
        value = np.asarray(_look_up(node, data))
        if value.dtype.kind not in "iuf":
            raise LookupError(node)
        base = "real" if value.dtype.kind == "f" else "int"
        name = str(len(values))
        values[name] = value.astype(np.float64 if base == "real" else np.int64)[np.newaxis]
        return Name(name, type=node.type if node.type.base != "unknown" else Type(base, value.ndim))

    try:
        bound = bind_variable(expression)
        assert isinstance(bound, Expr)
        return evaluate_lanes(with_type(bound, {}), values)[0]
    except EvaluationError, LookupError:
        return None


def _look_up(node: Expr, data: Mapping[str, Any]) -> Any:
    match node:
        case Name(name):
            return data[name]
        case Projection(base, position):
            return _look_up(base, data)[position - 1]
        case Index(base, indices):
            value = _look_up(base, data)
            for index in indices:
                if (position := evaluate_on_data(index, data)) is None or np.ndim(position) or position < 1:
                    raise LookupError(node)
                value = value[position - 1]
            return value
    raise LookupError(node)
