"""Compiling statements and user functions into closures."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from workflow.evaluator.context import Context, UserFunction
from workflow.evaluator.dependence import find_private_names, has_varying_bound, is_accumulation
from workflow.evaluator.errors import (
    DivergenceError,
    EvaluationError,
    NotImplementedFeatureError,
    RejectionError,
    ResourceLimitError,
)
from workflow.evaluator.expressions import (
    compile_condition,
    compile_expression,
    compile_indices,
    compile_int,
    flatten_indices,
)
from workflow.evaluator.indexing import accumulate_variable, write_variable
from workflow.evaluator.lanes import Lanes, Variable, Variables, create_unassigned
from workflow.evaluator.loops import (
    BREAK,
    CONTINUE,
    NORMAL,
    RETURN,
    Exit,
    ForLoop,
    Statement,
    run_while,
    run_with_varying_bound,
)
from workflow.evaluator.values import Array, get_uniform_int, require
from workflow.language import (
    Assign,
    Binary,
    Break,
    Call,
    CallStmt,
    Continue,
    Declare,
    For,
    Function,
    If,
    Increment,
    Name,
    Return,
    Scope,
    SizedType,
    Stmt,
    String,
    While,
    to_stan,
    walk,
)

MAX_CONTAINER_ELEMENTS = 100_000_000
# No Stan variable can have this name.
_RESULT = "return"


def compile_block(body: Sequence[Stmt], context: Context, *, is_top_level: bool = False) -> Statement:
    """Each statement is compiled when it is first reached, so that code that never runs costs nothing.

    The variables that a top-level block declares outlive it.
    """
    statements: list[Statement | None] = [None] * len(body)

    def run_block(lanes: Lanes, variables: Variables, start: int = 0, stop: int = len(body)) -> Exit | None:
        for index in range(start, stop):
            try:
                if (statement := statements[index]) is None:
                    statement = statements[index] = _compile_statement(body[index], context)
                codes = statement(lanes, variables)
            except DivergenceError as error:
                # Run the statement again on each group of lanes. A declaration takes its scope along.
                node, keys = body[index], np.unique(error.keys)
                is_declaration = isinstance(node, Declare)
                if len(keys) < 2 or not _can_repeat(node) or (is_declaration and is_top_level):
                    raise
                run_group = partial(run_block, start=index, stop=stop if is_declaration else index + 1)
                groups = [(run_group, np.flatnonzero(error.keys == key)) for key in keys]
                codes = _run_in_groups(groups, lanes, variables)
                if is_declaration:
                    return codes
            except EvaluationError as error:
                error.span = error.span or body[index].span
                raise
            if codes is None:
                continue
            if isinstance(codes, int) or not (remaining := np.flatnonzero(codes == NORMAL)).size:
                return codes
            if remaining.size < lanes.size:
                with lanes.create_child(remaining) as child:
                    later_codes = run_block(child, variables, index + 1, stop)
                codes[remaining] = NORMAL if later_codes is None else later_codes
                return codes
        return None

    return run_block


def compile_function(function: Function, context: Context) -> UserFunction:
    body = compile_block(function.body or (), context)
    names = [argument.name for argument in function.arguments]
    real_names = [argument.name for argument in function.arguments if argument.type.base != "int"]
    dtype = np.int64 if function.returns.base == "int" else np.float64

    def call_function(lanes: Lanes, arguments: Sequence[Variable]) -> Array:
        variables = dict(zip(names, arguments, strict=True))
        for name in real_names:
            if (variable := variables[name]).array.dtype.kind == "i":
                if variable.is_private:
                    variable.check_assigned(variable.array)
                variables[name] = Variable(variable.array.astype(np.float64), variable.lanes)
        # An array with no lanes stands for a result that no lane has returned yet.
        result = variables[_RESULT] = Variable(np.empty(0, dtype), lanes)
        body(lanes, variables)
        return result.array

    return call_function


def _is_supported(type: SizedType) -> bool:
    return type.kind != "tuple" and not type.kind.startswith("complex")


def evaluate_shape(type: SizedType, context: Context, lanes: Lanes, variables: Variables) -> tuple[int, ...]:
    if not _is_supported(type):
        raise NotImplementedFeatureError(f"the type {type.kind}")
    return _check_shape([compile_int(size, context)(lanes, variables) for size in type.shape])


def _can_repeat(node: Stmt) -> bool:
    """Whether a statement that failed part of the way has had no effect."""
    called_names = (call.name for call in walk(node) if isinstance(call, Call))
    return isinstance(node, Declare | Assign | Increment) and not any(
        name.endswith(("_rng", "_lp", "_jacobian")) for name in called_names
    )


def _run_in_groups(
    groups: Sequence[tuple[Statement, Array]], lanes: Lanes, variables: Variables
) -> Exit | None:
    """Run each statement in the lanes that it is paired with."""
    exits = None
    for statement, source in groups:
        with lanes.create_child(source) as child:
            codes = statement(child, variables)
        if codes is not None:
            exits = np.zeros(lanes.size, dtype=np.int8) if exits is None else exits
            exits[source] = codes
    return exits


def _check_shape(sizes: Sequence[int | Array]) -> tuple[int, ...]:
    shape = tuple(size if isinstance(size, int) else get_uniform_int(size) for size in sizes)
    require(min(shape, default=0) >= 0, "a declared size is negative")
    if math.prod(shape) > MAX_CONTAINER_ELEMENTS:
        raise ResourceLimitError(f"a container of more than {MAX_CONTAINER_ELEMENTS:,} elements")
    return shape


def _compile_statement(node: Stmt, context: Context) -> Statement:
    match node:
        case Declare():
            return _compile_declaration(node, context)
        case Assign():
            return _compile_assignment(node, context)
        case Increment(value):
            expression = compile_expression(value, context)
            return lambda lanes, variables: lanes.increment_target(node.span, expression(lanes, variables))
        case CallStmt(call):
            return _compile_call_statement(call, context)
        case If():
            return _compile_branch(node, context)
        case For(counter_name, lower, upper, body) if has_varying_bound(node):
            bounds = compile_int(lower, context), compile_int(upper, context)
            return partial(run_with_varying_bound, counter_name, *bounds, compile_block(body, context))
        case For(counter_name, lower, upper, body):
            called_names = (call.name for call in walk(body) if isinstance(call, Call))
            return ForLoop(
                counter_name,
                compile_int(lower, context),
                compile_int(upper, context),
                compile_block(body, replace(context, constant_names=context.constant_names | {counter_name})),
                find_private_names(node, context.program),
                any(name.endswith("_rng") for name in called_names),
            )
        case While(condition, body):
            return partial(run_while, compile_condition(condition, context), compile_block(body, context))
        case Scope(body):
            return compile_block(body, context)
        case Return():
            return _compile_return(node, context)
        case Break():
            return lambda lanes, variables: BREAK
        case Continue():
            return lambda lanes, variables: CONTINUE
    return lambda lanes, variables: None


def _compile_declaration(node: Declare, context: Context) -> Statement:
    sizes = [compile_int(size, context) for size in node.type.shape]
    initializer = compile_expression(node.value, context) if node.value else None
    name, is_int, is_supported = node.name, node.type.kind == "int", _is_supported(node.type)
    dtype = np.int64 if is_int else np.float64

    def declare_variable(lanes: Lanes, variables: Variables) -> None:
        if initializer and not sizes and is_supported:
            variables[name] = Variable(initializer(lanes, variables).astype(dtype), lanes)
            return
        shape = _check_shape([size(lanes, variables) for size in sizes])
        # A switch turns an output off by giving it size zero.
        if not is_supported and 0 not in shape:
            raise NotImplementedFeatureError(f"the type {node.type.kind}")
        lanes.check_element_count(math.prod(shape))
        lanes.state.profile.element_count += math.prod(shape) * lanes.size
        variable = variables[name] = Variable(create_unassigned((1, *shape), is_int), lanes)
        if initializer:
            write_variable(variable, (), initializer(lanes, variables), lanes)

    return declare_variable


def _compile_assignment(node: Assign, context: Context) -> Statement:
    base, index_nodes = flatten_indices(node.target)
    if not isinstance(base, Name):
        raise NotImplementedFeatureError(f"assignment to {to_stan(node.target)}")
    name, indices = base.name, compile_indices(index_nodes, context)
    combined = Binary(node.op[:-1], node.target, node.value, type=node.target.type)
    new_value = compile_expression(node.value if node.op == "=" else combined, context)
    addend = compile_expression(node.value, context) if is_accumulation(node) else None

    def assign_value(lanes: Lanes, variables: Variables) -> None:
        variable = variables[name]
        if addend and lanes.loop_depth > variable.lanes.loop_depth:
            value, write = addend(lanes, variables), accumulate_variable
            value = -value if node.op == "-=" else value
        else:
            value, write = new_value(lanes, variables), write_variable
        write(variable, [index(lanes, variables) for index in indices], value, lanes)

    return assign_value


def _compile_call_statement(call: Call, context: Context) -> Statement:
    if call.name in ("reject", "fatal_error"):
        message = "".join(part.text for part in call.args if isinstance(part, String))

        def raise_rejection(lanes: Lanes, variables: Variables) -> None:
            raise RejectionError(message or call.name)

        return raise_rejection
    # What is printed is evaluated too, since it may draw random numbers or fail.
    operands = (
        [part for part in call.args if not isinstance(part, String)] if call.name == "print" else [call]
    )
    expressions = [compile_expression(operand, context) for operand in operands]

    def evaluate_operands(lanes: Lanes, variables: Variables) -> None:
        for expression in expressions:
            expression(lanes, variables)

    return evaluate_operands


def _compile_branch(node: If, context: Context) -> Statement:
    condition = compile_condition(node.condition, context)
    then, otherwise = compile_block(node.then, context), compile_block(node.otherwise, context)

    def run_branch(lanes: Lanes, variables: Variables) -> Exit | None:
        mask = condition(lanes, variables)
        if isinstance(mask, bool):
            return (then if mask else otherwise)(lanes, variables)
        groups = [(then, np.flatnonzero(mask)), (otherwise, np.flatnonzero(~mask))]
        return _run_in_groups(groups, lanes, variables)

    return run_branch


def _compile_return(node: Return, context: Context) -> Statement:
    if node.value is None:
        return lambda lanes, variables: RETURN
    expression = compile_expression(node.value, context)

    def store_result(lanes: Lanes, variables: Variables) -> Exit:
        value, result = expression(lanes, variables), variables[_RESULT]
        if result.lanes is lanes:
            result.array = value.astype(result.array.dtype, copy=False)
            return RETURN
        if not len(result.array):
            result.array = np.empty((result.lanes.size, *value.shape[1:]), result.array.dtype)
        if value.shape[1:] != result.array.shape[1:]:
            # These lanes get a key of their own: any other lane of an ancestor has -1.
            raise DivergenceError(np.zeros(lanes.size, dtype=np.int64))
        result.array[lanes.map_to(result.lanes)] = value
        return RETURN

    return store_result
