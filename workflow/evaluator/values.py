"""The representation of Stan values, and the argument checks that built-in functions share.

A value is an array of shape `(lanes, *sizes)`: int64 for Stan's int, float64 for real. A lane is one
independent evaluation, such as one draw or one loop iteration. A value that is the same in all lanes has one
lane, and broadcasts. Vectors and row vectors both have one axis after the lanes. Values are never modified.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workflow.evaluator.errors import DivergenceError, RejectionError

type Array = NDArray[Any]


def require(condition: Array | np.bool_ | bool, message: str) -> None:
    """Reject the lanes in which any element of `condition` is false. A plain bool applies to all lanes."""
    if not isinstance(condition, np.ndarray):
        if not condition:
            raise RejectionError(message)
    # Several times faster than `all` on the small arrays of a sequential loop.
    elif np.count_nonzero(condition) != condition.size:
        raise RejectionError(message, ~flatten_elements(condition).all(axis=1))


def get_uniform_int(value: Array) -> int:
    """Return an int scalar that determines a size, and so must be the same in all lanes."""
    if len(value) > 1 and (value != value[0]).any():
        raise DivergenceError(value)
    return int(value[0])


def flatten_elements(value: Array) -> Array:
    """Return shape `(lanes, element_count)`, in row-major order."""
    return value.reshape(len(value), math.prod(value.shape[1:]))


def to_real(value: Array) -> Array:
    """Promote int to real."""
    return value.astype(np.float64, copy=False)


def align_ranks(name: str, *values: Array) -> tuple[Array, ...]:
    """Prepare the arguments of the elementwise function `name` for broadcasting.

    Scalars gain trailing axes. Containers must agree in the sizes that they share.
    """
    largest = max(values, key=lambda value: value.ndim)
    if largest.ndim == 1:
        return values
    for value in values:
        require(value.shape[1:] == largest.shape[1 : value.ndim], f"{name}: sizes must match")
    return tuple(value.reshape(value.shape + (1,) * (largest.ndim - value.ndim)) for value in values)


def broadcast_lanes(*values: Array) -> tuple[Array, ...]:
    """Return the values with the same number of lanes, as read-only views."""
    lane_count = max(map(len, values))
    return tuple(np.broadcast_to(value, (lane_count, *value.shape[1:])) for value in values)
