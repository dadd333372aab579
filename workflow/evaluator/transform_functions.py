"""Stan's `_constrain`, `_jacobian` and `_unconstrain` functions."""

from collections.abc import Callable
from functools import partial

import numpy as np

from workflow.evaluator import constraints
from workflow.evaluator.values import Array, broadcast_lanes, flatten_elements, get_uniform_int, to_real
from workflow.language import Type

# Returns the value and the log Jacobian of each lane.
type TransformFunction = Callable[..., tuple[Array, Array]]

_BOUND_NAMES = {
    "lower_bound": ("lower",),
    "upper_bound": ("upper",),
    "lower_upper_bound": ("lower", "upper"),
    "offset_multiplier": ("offset", "multiplier"),
}
# For each transform and the rank of its input: the declared type, and how much longer each output axis is.
_RESIZING_KINDS = {
    ("ordered", 1): ("ordered", (0,)),
    ("positive_ordered", 1): ("positive_ordered", (0,)),
    ("unit_vector", 1): ("unit_vector", (0,)),
    ("simplex", 1): ("simplex", (1,)),
    ("sum_to_zero", 1): ("sum_to_zero_vector", (1,)),
    ("sum_to_zero", 2): ("sum_to_zero_matrix", (1, 1)),
    ("stochastic_column", 2): ("column_stochastic_matrix", (1, 0)),
    ("stochastic_row", 2): ("row_stochastic_matrix", (0, 1)),
}
_SIZED_KINDS = ("cholesky_factor_corr", "cholesky_factor_cov", "corr_matrix", "cov_matrix")


def resolve_transform(name: str, input_type: Type) -> TransformFunction | None:
    """Of the `_unconstrain` functions, only those of bounds and offsets are implemented."""
    transform, _, suffix = name.rpartition("_")
    if transform in _BOUND_NAMES:
        return partial(_remove_bounds if suffix == "unconstrain" else _apply_bounds, _BOUND_NAMES[transform])
    if suffix == "unconstrain":
        return None
    if transform in _SIZED_KINDS:
        return partial(_constrain_to_sizes, transform)
    kind = _RESIZING_KINDS.get((transform, input_type.rank - input_type.dims))
    return partial(_constrain_and_resize, *kind) if kind else None


def _apply_bounds(names: tuple[str, ...], free: Array, *bounds: Array) -> tuple[Array, Array]:
    value, log_jacobian = constraints.apply_bounds(to_real(free), dict(zip(names, bounds, strict=True)))
    return value, flatten_elements(np.broadcast_to(log_jacobian, value.shape)).sum(axis=1)


def _remove_bounds(names: tuple[str, ...], value: Array, *bounds: Array) -> tuple[Array, Array]:
    named = dict(zip(names, bounds, strict=True))
    constraints.check_constraints("the argument", "real", value, named)
    aligned = {name: constraints.align_bound(bound, value) for name, bound in named.items()}
    if "offset" in aligned:
        return (value - aligned["offset"]) / aligned["multiplier"], np.zeros(1)
    lower, upper = aligned.get("lower", -np.inf), aligned.get("upper", np.inf)
    above, below = broadcast_lanes(np.log(value - lower), np.log(upper - value))
    cases = [(above < np.inf) & (below < np.inf), above < np.inf, below < np.inf]
    return np.select(cases, [above - below, above, below], to_real(value)), np.zeros(1)


def _constrain_to_sizes(kind: str, free: Array, *sizes: Array) -> tuple[Array, Array]:
    shape = (*free.shape[1:-1], get_uniform_int(sizes[0]), get_uniform_int(sizes[-1]))
    return constraints.constrain(kind, shape, free.ndim - 2, flatten_elements(free), {})


def _constrain_and_resize(kind: str, growth: tuple[int, ...], free: Array) -> tuple[Array, Array]:
    array_rank = free.ndim - 1 - len(growth)
    shape = tuple(np.add(free.shape[1:], (0,) * array_rank + growth).tolist())
    return constraints.constrain(
        kind, shape, array_rank, flatten_elements(free.mT if len(growth) == 2 else free), {}
    )
