"""Compiling calls of built-in functions, distributions, random number generators and user functions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from workflow.evaluator import distributions
from workflow.evaluator.context import Context, UserFunction
from workflow.evaluator.errors import DivergenceError, NotImplementedFeatureError, RejectionError
from workflow.evaluator.functions import resolve_function
from workflow.evaluator.higher_order import resolve_higher_order
from workflow.evaluator.lanes import Expression, Lanes, Variable, Variables, select_lanes
from workflow.evaluator.transform_functions import resolve_transform
from workflow.evaluator.values import Array, flatten_elements
from workflow.language import Call, Expr, Name, Type, resolve_call

SHAPE_QUERIES = frozenset(("size", "num_elements", "rows", "cols", "dims"))
_UNNORMALIZED_SUFFIXES = ("_lupdf", "_lupmf")
_DISTRIBUTION_SUFFIXES = {
    **{suffix: suffix for suffix in ("lpdf", "lpmf", "lcdf", "lccdf")},
    **{"lupdf": "lpdf", "lupmf": "lpmf", "cdf": "lcdf"},
}
# Functions that only select or rearrange numbers have no rounding error, and programs test their results.
_EXACT_PREFIXES = ("rep_", "to_", "append_", "sort_", "sub_", "logical_", "is_")
_EXACT_NAMES = frozenset(
    """abs block col diag_matrix diagonal fmax fmin head max min minus plus reverse row segment tail transpose
    == != < <= > >=""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Argument:
    node: Expr
    evaluate: Expression

    def bind(self, lanes: Lanes, variables: Variables) -> Variable:
        """Pass a variable by reference, so that a vectorized loop gathers only what the callee reads."""
        if isinstance(self.node, Name):
            return variables[self.node.name]
        return Variable(self.evaluate(lanes, variables), lanes)


def compile_call(node: Call, arguments: Sequence[Argument], context: Context) -> Expression:
    name = node.name
    if function := _resolve_user_function(name, [argument.node for argument in arguments], context):
        return lambda lanes, variables: function(lanes, [item.bind(lanes, variables) for item in arguments])
    if name == "target":
        return lambda lanes, variables: lanes.state.target[lanes.map_to(lanes.root)]
    if any(argument.node.type.base == "function" for argument in arguments):
        return _compile_higher_order(name, arguments, context)
    if name.endswith("_rng"):
        return _compile_random(name, arguments)
    family, _, suffix = name.rpartition("_")
    if suffix in ("constrain", "jacobian", "unconstrain"):
        return _compile_transform(node, arguments)
    if suffix in _DISTRIBUTION_SUFFIXES:
        return _compile_distribution(family, suffix, arguments, context)
    return compile_builtin(name, arguments)


def compile_builtin(name: str, arguments: Sequence[Argument]) -> Expression:
    types = [argument.node.type for argument in arguments]
    function = resolve_function(name, types) or distributions.resolve_hmm_function(name)
    if function is None:
        return _compile_missing(name)
    operands = [argument.evaluate for argument in arguments]
    is_exact = name in _EXACT_NAMES or name.startswith(_EXACT_PREFIXES)
    if len(operands) == 2 and (is_exact or not (name[0].isalpha() or any(type.rank for type in types))):
        # Scalar arithmetic is correctly rounded, and is most of the work of a sequential loop.
        left, right = operands
        return lambda lanes, variables: function(left(lanes, variables), right(lanes, variables))

    def call_builtin(lanes: Lanes, variables: Variables) -> Array:
        values = [operand(lanes, variables) for operand in operands]
        if (noise := lanes.state.noise) is None or is_exact:
            return function(*values)
        # Perturbing a matrix argument shows the condition number of a factorization.
        values = [noise.perturb_rounding(value) if value.ndim > 2 else value for value in values]
        return noise.perturb_rounding(function(*values))

    return call_builtin


def _compile_missing(name: str) -> Expression:
    def raise_not_implemented(lanes: Lanes, variables: Variables) -> Array:
        raise NotImplementedFeatureError(f"the function {name}")

    return raise_not_implemented


def _resolve_user_function(name: str, operands: Sequence[Expr], context: Context) -> UserFunction | None:
    function = resolve_call(context.program, name, [operand.type for operand in operands])
    if function is None:
        return None
    drops_constants = context.drops_constants and name.endswith((*_UNNORMALIZED_SUFFIXES, "_lp"))
    return context.get_function(function, tuple(map(context.is_autodiff, operands)), drops_constants)


def _compile_higher_order(name: str, arguments: Sequence[Argument], context: Context) -> Expression:
    callback_name, *operands = (argument.node for argument in arguments)
    resolved = resolve_higher_order(name, operands)
    if resolved is None or not isinstance(callback_name, Name):
        return _compile_missing(name)
    apply, callback_operands = resolved
    callback = _resolve_user_function(callback_name.name, callback_operands, context)
    if callback is None:
        return _compile_missing(callback_name.name)
    return lambda lanes, variables: apply(
        callback, lanes, [argument.bind(lanes, variables) for argument in arguments[1:]]
    )


def _compile_distribution(
    family: str, suffix: str, arguments: Sequence[Argument], context: Context
) -> Expression:
    log_suffix = _DISTRIBUTION_SUFFIXES[suffix]
    drops_constants = context.drops_constants and f"_{suffix}" in _UNNORMALIZED_SUFFIXES
    nodes, operands = zip(*((argument.node, argument.evaluate) for argument in arguments), strict=True)
    is_autodiff = [context.is_autodiff(node) for node in nodes] if drops_constants else None
    function = distributions.resolve_distribution(
        family, log_suffix, [node.type for node in nodes], is_autodiff
    )
    if function is None:
        return _compile_missing(f"{family}_{suffix}")
    absolute_error = distributions.get_absolute_error(family, log_suffix)
    log_error = distributions.get_log_error(family, log_suffix)

    def evaluate_distribution(lanes: Lanes, variables: Variables) -> Array:
        values = [operand(lanes, variables) for operand in operands]
        if (noise := lanes.state.noise) is None:
            terms = function(*values)
        else:
            terms = function(*(noise.perturb_rounding(item) if item.ndim > 2 else item for item in values))
            terms = noise.perturb_log_probability(terms, absolute_error, log_error)
        if drops_constants:
            lanes.state.profile.drops_constants = True
        total = terms[:, 0] if terms.shape[1] == 1 else terms.sum(axis=1)
        return np.exp(total) if suffix == "cdf" else total

    return evaluate_distribution


def _compile_transform(node: Call, arguments: Sequence[Argument]) -> Expression:
    transform = resolve_transform(node.name, arguments[0].node.type)
    if transform is None:
        return _compile_missing(node.name)

    def apply_transform(lanes: Lanes, variables: Variables) -> Array:
        value, log_jacobian = transform(*(argument.evaluate(lanes, variables) for argument in arguments))
        if node.name.endswith("_jacobian"):
            lanes.increment_target(node.span, log_jacobian)
        return value

    return apply_transform


def _compile_random(name: str, arguments: Sequence[Argument]) -> Expression:
    types = tuple(argument.node.type for argument in arguments)
    operands: list[Callable[..., Array]] = [argument.evaluate for argument in arguments]

    def draw_values(lanes: Lanes, variables: Variables) -> Array:
        values = [operand(lanes, variables) for operand in operands] or [np.zeros(1)]
        if lanes.size == 1 and not lanes.loop_depth:
            return _draw(name, types, values, lanes, int(lanes.map_to(lanes.root)[0]))
        # A second call in a vectorized loop would take the stream's numbers out of iteration order.
        for loop_lanes in reversed(lanes.get_loop_lanes()):
            if loop_lanes.has_drawn:
                raise loop_lanes.make_sequential()
            loop_lanes.has_drawn = True
        root_lanes = lanes.map_to(lanes.root)
        starts = [0, *(np.flatnonzero(root_lanes[1:] != root_lanes[:-1]) + 1).tolist()]
        results = []
        for start, stop in zip(starts, [*starts[1:], lanes.size], strict=True):
            indices = np.arange(start, stop)
            selected = [select_lanes(value, indices) for value in values]
            selected = [value.repeat(len(indices) // len(value), axis=0) for value in selected]
            try:
                results.append(_draw(name, types, selected, lanes, int(root_lanes[start])))
            except RejectionError as error:
                error.lanes = root_lanes == root_lanes[start]
                raise
        if len({flatten_elements(result).shape[1] for result in results}) > 1:
            raise DivergenceError(root_lanes)
        return np.concatenate(results)

    return draw_values


def _draw(name: str, types: Sequence[Type], values: Sequence[Array], lanes: Lanes, root_lane: int) -> Array:
    if (stream := lanes.state.get_stream(root_lane)) is None:
        raise NotImplementedFeatureError(f"the function {name} without a random stream")
    return stream(name, types, values)
