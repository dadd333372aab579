"""Running the blocks of a program on many rows."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, Literal

import numpy as np

from workflow.evaluator import constraints
from workflow.evaluator.context import Context, UserFunction
from workflow.evaluator.desugaring import desugar_program
from workflow.evaluator.errors import DivergenceError, EvaluationError, RejectionError, ResourceLimitError
from workflow.evaluator.expressions import compile_expression
from workflow.evaluator.lanes import Lanes, RestartError, Variable, Variables
from workflow.evaluator.noise import Noise
from workflow.evaluator.state import Profile, RandomStream, State
from workflow.evaluator.statements import compile_block, compile_function, evaluate_shape
from workflow.evaluator.values import Array, require
from workflow.language import Declare, Function, Program, SizedType, infer_types

type BlockName = Literal["transformed_data", "transformed_parameters", "model", "generated_quantities"]

MAX_ITERATIONS = 1_000_000_000
_BOUND_NAMES = ("lower", "upper", "offset", "multiplier")


@dataclass(frozen=True)
class Evaluation:
    """`values` have a leading axis of rows. A row that Stan would reject is NaN, and has one of `errors`."""

    values: dict[str, Array] = field(default_factory=dict)
    errors: dict[int, RejectionError] = field(default_factory=dict)
    profile: Profile = field(default_factory=Profile)


def evaluate_rows(
    row_count: int,
    run: Callable[[Lanes], Mapping[str, Array]],
    *,
    create_stream: Callable[[int], RandomStream] | None = None,
    noise_scale: float = 0,
    iteration_limit: int = MAX_ITERATIONS,
) -> Evaluation:
    """Call `run` on groups of rows, until each row has a result or an error. `lanes.state.rows` is the group.

    A group runs again without its rejected rows, and is split where a size differs between its rows.

    Args:
        create_stream: Returns the random stream of a row, at its start.
        noise_scale: Perturb intermediate results by this multiple of their numerical errors: see `Noise`.
        iteration_limit: The most loop iterations for one row.

    Raises:
        NotImplementedFeatureError, ResourceLimitError: if any row meets one.
    """
    result = Evaluation()
    pending = [np.arange(row_count)]
    while pending:
        if not (rows := pending.pop()).size:
            continue
        noise = Noise(noise_scale) if noise_scale else None
        state = State(rows, result.profile, create_stream, noise, iteration_limit)
        try:
            with np.errstate(all="ignore"):
                values = run(Lanes(state, rows))
        except RestartError:
            pending.append(rows)
        except DivergenceError as error:
            groups = [rows[error.keys == key] for key in np.unique(error.keys)]
            pending += groups if len(groups) > 1 else list(rows[:, np.newaxis])
        except RejectionError as error:
            failed = np.broadcast_to(error.lanes, rows.shape)
            result.errors.update(dict.fromkeys(rows[failed].tolist(), error.with_traceback(None)))
            pending.append(rows[~failed])
        except RecursionError:
            raise ResourceLimitError("recursion that is too deep") from None
        else:
            for name, value in values.items():
                if name not in result.values:
                    result.values[name] = np.full((row_count, *value.shape[1:]), np.nan)
                result.values[name][rows] = value
    return result


@contextmanager
def _locate_errors(declaration: Declare) -> Iterator[None]:
    try:
        yield
    except EvaluationError as error:
        error.span = declaration.span
        raise


class CompiledProgram:
    """A program's blocks as closures. It holds no values, so data sets and threads may share it.

    With `drops_constants`, `~` and `_lupdf` leave out the terms that Stan's sampler does.
    """

    def __init__(self, program: Program, *, drops_constants: bool = True) -> None:
        self.program = program = desugar_program(infer_types(program))
        declarations = (*program.data, *program.transformed_data)
        data_names = frozenset(node.name for node in declarations if isinstance(node, Declare))
        # Functions compare by value, which is slow, so they are cached by position.
        compile_by_index = cache(self._compile_function)
        indices = {id(function): index for index, function in enumerate(program.functions)}
        self._context = Context(
            program,
            lambda function, *flags: compile_by_index(indices[id(function)], *flags),
            data_names=data_names,
            constant_names=data_names,
        )
        density_context = replace(self._context, drops_constants=drops_constants, has_autodiff=True)
        compile_top_level = partial(compile_block, is_top_level=True)
        self._blocks = {
            "transformed_data": compile_top_level(program.transformed_data, self._context),
            "transformed_parameters": compile_top_level(program.transformed_parameters, density_context),
            "model": compile_top_level(program.model, density_context),
            "generated_quantities": compile_top_level(program.generated_quantities, self._context),
        }

    def bind_data(self, data: Mapping[str, Any], lanes: Lanes) -> Variables:
        """Return the variables of the data block, which have one lane. Only their shapes are checked."""
        variables: Variables = {}
        for node in self.program.data:
            shape = evaluate_shape(node.type, self._context, lanes, variables)
            try:
                value = np.asarray(
                    data.get(node.name, ()), np.int64 if node.type.kind == "int" else np.float64
                )
            except TypeError, ValueError, OverflowError:
                raise RejectionError(f"the data {node.name} are not numbers of its type") from None
            is_empty = not value.size and 0 in shape
            require(is_empty or value.shape == shape, f"the data {node.name} do not have the shape {shape}")
            variables[node.name] = Variable(value.reshape(1, *shape), lanes)
        return variables

    def run_block(self, block_name: BlockName, lanes: Lanes, variables: Variables) -> None:
        """Add the block's variables to `variables`, and check their constraints."""
        self._blocks[block_name](lanes, variables)
        for node in getattr(self.program, block_name):
            if isinstance(node, Declare):
                with _locate_errors(node):
                    bounds = self._evaluate_bounds(node.type, lanes, variables)
                    constraints.check_constraints(
                        node.name, node.type.kind, variables[node.name].array, bounds
                    )

    def count_coordinates(self, lanes: Lanes, variables: Variables) -> list[int]:
        """Return the number of unconstrained coordinates of each parameter."""
        counts = []
        for node in self.program.parameters:
            with _locate_errors(node):
                shape = evaluate_shape(node.type, self._context, lanes, variables)
            counts.append(constraints.count_coordinates(node.type.kind, shape, len(node.type.dims)))
        return counts

    def constrain_parameters(self, points: Array, lanes: Lanes, variables: Variables) -> None:
        """Add the parameters at `points` (lanes, coordinate) to `variables`, and their Jacobian to target."""
        counts = self.count_coordinates(lanes, variables)
        if sum(counts) != points.shape[1]:
            raise RejectionError(f"the parameters have {sum(counts)} coordinates, not {points.shape[1]}")
        for node, count, stop in zip(self.program.parameters, counts, np.cumsum(counts), strict=True):
            with _locate_errors(node):
                value, log_jacobian = constraints.constrain(
                    node.type.kind,
                    evaluate_shape(node.type, self._context, lanes, variables),
                    len(node.type.dims),
                    points[:, stop - count : stop],
                    self._evaluate_bounds(node.type, lanes, variables),
                )
            if noise := lanes.state.noise:
                value = noise.perturb_rounding(value)
                if node.type.kind == "cholesky_factor_corr":
                    value, error = noise.perturb_correlation_factor(value)
                    log_jacobian = log_jacobian + error
            variables[node.name] = Variable(value, lanes)
            lanes.increment_target(node.span, log_jacobian)

    def _evaluate_bounds(self, type: SizedType, lanes: Lanes, variables: Variables) -> dict[str, Array]:
        return {
            name: compile_expression(bound, self._context)(lanes, variables)
            for name in _BOUND_NAMES
            if (bound := getattr(type, name)) is not None
        }

    def _compile_function(
        self, index: int, is_autodiff: tuple[bool, ...], drops_constants: bool
    ) -> UserFunction:
        function: Function = self.program.functions[index]
        flagged = zip(function.arguments, is_autodiff, strict=True)
        context = replace(
            self._context,
            drops_constants=drops_constants,
            has_autodiff=any(is_autodiff),
            data_names=frozenset(argument.name for argument, flag in flagged if not flag),
            constant_names=frozenset(),
        )
        return compile_function(function, context)
