"""Built-in functions that take a user function: solvers, quadrature and parallel maps."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from workflow.evaluator.context import UserFunction
from workflow.evaluator.errors import DivergenceError, SolverError
from workflow.evaluator.indexing import read_variable
from workflow.evaluator.lanes import Lanes, Variable
from workflow.evaluator.values import Array, broadcast_lanes, require, to_real
from workflow.language import INT, REAL, Expr, Number, Type

type HigherOrderFunction = Callable[[UserFunction, Lanes, Sequence[Variable]], Array]
type _Tolerances = tuple[float, float]

_MAX_DERIVATIVE_CALLS = 50_000
# All lanes are solved as one system, whose cost grows with the square of their number if their times differ.
_MAX_SOLVER_LANES = 512
# The evaluator's solutions are this much more precise than the program asks for.
_PRECISION_GAIN = 100


def resolve_higher_order(
    name: str, operands: Sequence[Expr]
) -> tuple[HigherOrderFunction, list[Expr]] | None:
    """Return the function, and expressions that have the types of its callback's arguments.

    `operands` are the arguments after the callback.
    """
    real, index = Number("0.0", type=REAL), Number("1", type=INT)
    if name in ("reduce_sum", "reduce_sum_static"):
        return _reduce_sum, [operands[0], index, index, *operands[2:]]
    if name == "map_rect":
        shards = (replace(item, type=replace(item.type, dims=item.type.dims - 1)) for item in operands[1:])
        return _map_rect, [operands[0], *shards]
    if name == "integrate_1d":
        return _integrate, [real, real, *operands[2:5]]
    # Stiff solvers have tighter defaults.
    ode_defaults = (1e-10, 1e-10) if "_bdf" in name or "_adams" in name else (1e-6, 1e-6)
    if name.startswith("integrate_ode"):
        controls = slice(6, 8) if len(operands) > 6 else None
        solve = partial(_solve_ode, slice(3, 6), controls, ode_defaults)
        return solve, [real, operands[0], *operands[3:6]]
    if name.startswith("ode_"):
        start = 14 if name == "ode_adjoint_tol_ctl" else 6 if name.endswith("_tol") else 3
        solve = partial(_solve_ode, slice(start, None), slice(3, 5) if start > 3 else None, ode_defaults)
        return solve, [real, operands[0], *operands[start:]]
    if name.startswith(("algebra_solver", "solve_")):
        extra = slice(1, 4) if name.startswith("algebra") else slice(4 if name.endswith("_tol") else 1, None)
        return partial(_find_root, extra), [replace(operands[0], type=Type("vector")), *operands[extra]]
    return None


def _read_all(arguments: Sequence[Variable], lanes: Lanes) -> list[Array]:
    """Return real arrays with one lane for each of `lanes`."""
    values = [to_real(read_variable(argument, (), lanes)) for argument in arguments]
    return list(broadcast_lanes(np.empty(lanes.size), *values)[1:])


def _finish_solution(value: Array, lanes: Lanes, tolerances: _Tolerances) -> Array:
    lanes.state.profile.uses_solver = True
    return lanes.state.noise.perturb_solution(value, *tolerances) if lanes.state.noise else value


def _reduce_sum(callback: UserFunction, lanes: Lanes, arguments: Sequence[Variable]) -> Array:
    """Use one slice, which Stan's result may not depend on."""
    sliced, _, *shared = arguments
    if not (size := sliced.array.shape[1]):
        return np.zeros(1)
    return callback(
        lanes, [sliced, Variable(np.array([1]), lanes), Variable(np.array([size]), lanes), *shared]
    )


def _map_rect(callback: UserFunction, lanes: Lanes, arguments: Sequence[Variable]) -> Array:
    shared, *sharded = arguments
    require(len({argument.array.shape[1] for argument in sharded}) == 1, "map_rect: sizes must match")
    results = [
        callback(lanes, [shared, *(Variable(read_variable(item, [shard], lanes), lanes) for item in sharded)])
        for shard in range(1, sharded[0].array.shape[1] + 1)
    ]
    return np.concatenate(broadcast_lanes(np.empty((1, 0)), *results), axis=1)


def _solve_ode(
    extra: slice,
    controls: slice | None,
    tolerances: _Tolerances,
    callback: UserFunction,
    lanes: Lanes,
    arguments: Sequence[Variable],
) -> Array:
    """Solve all lanes as one banded system, with each lane's time scaled to run from 0 to 1."""
    if lanes.loop_depth and lanes.size > _MAX_SOLVER_LANES:
        raise lanes.make_sequential()
    lanes.state.profile.uses_solver = True
    initial, start, times = _read_all(arguments[:3], lanes)
    if controls:
        relative, absolute = _read_all(arguments[controls], lanes)
        tolerances = float(relative.max()), float(absolute.max())
    require(bool(initial.size and times.size), "ode: the state and the times must not be empty")
    for value in (initial, start, times, *_read_all(arguments[extra], lanes)):
        require(np.isfinite(value), "ode: all arguments must be finite")
    require(start < times[:, 0], "ode: the initial time must precede the output times")
    require(np.diff(times, axis=1) >= 0, "ode: the output times must be sorted")
    duration = times[:, -1] - start
    fractions, positions = np.unique((times - start[:, None]) / duration[:, None], return_inverse=True)
    call_count = 0
    drift = lanes.state.noise.draw_drift_factors(initial).ravel() if lanes.state.noise else None

    def compute_derivative(fraction: float, flat_state: Array) -> Array:
        nonlocal call_count
        if (call_count := call_count + 1) > _MAX_DERIVATIVE_CALLS or not np.isfinite(flat_state).all():
            raise _build_solver_error(lanes)
        state = Variable(flat_state.reshape(initial.shape), lanes)
        derivative = callback(lanes, [Variable(start + fraction * duration, lanes), state, *arguments[extra]])
        require(derivative.shape[1:] == initial.shape[1:], "ode: the derivative must have the state's size")
        scaled = np.asarray(derivative * duration[:, None]).ravel()
        return scaled if drift is None else scaled + drift * (tolerances[0] * flat_state + tolerances[1])

    bandwidth = initial.shape[1] - 1
    relative_tolerance, absolute_tolerance = np.array(tolerances) / _PRECISION_GAIN
    solution = scipy.integrate.solve_ivp(
        compute_derivative,
        (0, 1),
        initial.flatten(),
        method="LSODA",
        t_eval=fractions,
        rtol=max(relative_tolerance, 1e-12),
        atol=absolute_tolerance,
        lband=bandwidth,
        uband=bandwidth,
    )
    if not solution.success:
        raise _build_solver_error(lanes)
    # Below the tolerance a sign is arbitrary, and a decayed state is often declared to be positive.
    states = np.where(np.abs(solution.y) < tolerances[1], np.abs(solution.y), solution.y)
    states = states.reshape(*initial.shape, len(fractions))
    return _finish_solution(states[np.arange(lanes.size)[:, None], :, positions], lanes, tolerances)


def _build_solver_error(lanes: Lanes) -> Exception:
    """One lane may have stopped the joint system, so each is solved alone before any fails."""
    return DivergenceError(np.arange(lanes.size)) if lanes.size > 1 else SolverError("ode: no convergence")


def _find_root(extra: slice, callback: UserFunction, lanes: Lanes, arguments: Sequence[Variable]) -> Array:
    (guesses,) = _read_all(arguments[:1], lanes)
    roots = np.empty(guesses.shape)

    def compute_residual(point: Array, lane: Lanes) -> Array:
        return np.asarray(callback(lane, [Variable(point[np.newaxis], lane), *arguments[extra]])[0])

    for index, guess in enumerate(guesses):
        with lanes.create_child(np.array([index])) as lane:
            solution = scipy.optimize.root(compute_residual, guess, args=(lane,), tol=1e-12)
            if not np.abs(solution.fun).max() < 1e-6:
                raise SolverError("algebraic solver: no convergence")
            roots[index] = solution.x
    return _finish_solution(roots, lanes, (1e-6, 1e-6))


def _integrate(callback: UserFunction, lanes: Lanes, arguments: Sequence[Variable]) -> Array:
    lower, upper, *tolerance = _read_all([*arguments[:2], *arguments[5:]], lanes)
    require(lower <= upper, "integrate_1d: the lower limit must not exceed the upper limit")

    def compute_integrand(x: Array, lane_index: Array) -> Array:
        source, points = np.broadcast_to(lane_index, x.shape).ravel().astype(np.intp), x.ravel()
        to_lower, to_upper = lower[source] - points, upper[source] - points
        # Stan's `xc` is the distance to the nearer limit, and NaN on an infinite interval.
        complement = np.where(-to_lower < to_upper, to_lower, to_upper) + 0 * (to_upper - to_lower)
        with lanes.create_child(source) as child:
            value = callback(child, [Variable(points, child), Variable(complement, child), *arguments[2:5]])
        return np.broadcast_to(value, x.size).reshape(x.shape).copy()

    result = scipy.integrate.tanhsinh(
        compute_integrand, lower, upper, args=(np.arange(lanes.size),), rtol=1e-10, minlevel=4
    )
    if (failed := ~(result.error <= 1e-6 * np.abs(result.integral) + 1e-12)).any():
        raise SolverError("integrate_1d: no convergence", failed)
    relative_tolerance = max(float(tolerance[0].max()) if tolerance else 0, 1e-7)
    return _finish_solution(result.integral, lanes, (relative_tolerance, 0))
