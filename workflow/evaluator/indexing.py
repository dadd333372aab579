"""Reading and writing variables, whole or through Stan's indices."""

import math
from collections.abc import Sequence

import numpy as np

from workflow.evaluator.errors import RejectionError
from workflow.evaluator.lanes import Lanes, Variable
from workflow.evaluator.values import Array, get_uniform_int, require

# Indices start at 1. An int or an array (lanes,) is a single index, and an array (lanes, count) a multiple
# one. A tuple holds the inclusive ends of a slice; None is the container's end.
type IndexValue = int | Array | tuple[int | Array, int | Array | None]
type _Key = int | slice | Array

_ALL_LANES = slice(None)
_OUT_OF_RANGE = "index out of range"


def read_variable(variable: Variable, indices: Sequence[IndexValue], lanes: Lanes) -> Array:
    """Return the indexed elements in `lanes`, possibly as a view of the variable."""
    array = variable.array
    keys, is_basic = _convert_indices(indices, array.shape)
    if is_basic:
        value = array[_ALL_LANES, *keys] if keys else array
        if value.ndim > 1:
            lanes.check_element_count(value[0].size)
        if variable.lanes is not lanes and len(value) > 1:
            value = value[lanes.map_to(variable.lanes)]
    else:
        lanes.check_element_count(math.prod(_get_selection_shape(keys, array.shape)))
        lane_key = lanes.map_to(variable.lanes) if len(array) > 1 else None
        value = array[_broadcast_keys(lane_key, keys)]
    if variable.is_private:
        variable.check_assigned(value)
    return value


def write_variable(variable: Variable, indices: Sequence[IndexValue], value: Array, lanes: Lanes) -> None:
    """Assign `value` to the indexed elements, in `lanes` only."""
    array = variable.array
    is_owner = variable.lanes is lanes
    if not indices and is_owner:
        # As in Stan, a container of size zero takes any size.
        require(
            value.shape[1:] == array.shape[1:] or array.shape[1:2] == (0,), "assignment: sizes must match"
        )
        variable.array = value.astype(array.dtype)
        return
    keys, is_basic = _convert_indices(indices, array.shape)
    require(value.shape[1:] == _get_selection_shape(keys, array.shape), "assignment: sizes must match")
    if is_basic and is_owner:
        (_expand_lanes(variable) if len(value) > 1 else array)[_ALL_LANES, *keys] = value
    else:
        # NumPy does not guard a fancy assignment against a value that is a view of its target.
        _expand_lanes(variable)[_broadcast_keys(lanes.map_to(variable.lanes), keys)] = value.copy()


def accumulate_variable(
    variable: Variable, indices: Sequence[IndexValue], value: Array, lanes: Lanes
) -> None:
    """Add `value` to the indexed elements, which several lanes of a vectorized loop may share."""
    if variable.is_private:
        read_variable(variable, indices, lanes)
    keys, _ = _convert_indices(indices, variable.array.shape)
    shape = _get_selection_shape(keys, variable.array.shape)
    require(value.ndim == 1 or value.shape[1:] == shape, "assignment: sizes must match")
    addend = value.reshape(len(value), *(shape if value.ndim > 1 else (1,) * len(shape)))
    addend = np.broadcast_to(addend.astype(variable.array.dtype), (lanes.size, *shape))
    np.add.at(_expand_lanes(variable), _broadcast_keys(lanes.map_to(variable.lanes), keys), addend)


def _expand_lanes(variable: Variable) -> Array:
    if len(variable.array) != variable.lanes.size:
        variable.array = variable.array.repeat(variable.lanes.size, axis=0)
    return variable.array


def _convert_indices(indices: Sequence[IndexValue], shape: tuple[int, ...]) -> tuple[list[_Key], bool]:
    """Return checked NumPy keys, and whether all are ints or slices."""
    keys: list[_Key] = []
    is_basic = True
    for index, size in zip(indices, shape[1:], strict=False):
        if isinstance(index, int):
            if not 0 < index <= size:
                raise RejectionError(_OUT_OF_RANGE)
            keys.append(index - 1)
            continue
        if isinstance(index, tuple):
            lower, upper = index[0], size if index[1] is None else index[1]
            require(index[1] is not None or lower <= size + 1, _OUT_OF_RANGE)
            if isinstance(lower, int) and isinstance(upper, int):
                require(upper < lower or (lower > 0 and upper <= size), _OUT_OF_RANGE)
                keys.append(slice(lower - 1, upper) if upper >= lower else slice(0, 0))
                continue
            count = get_uniform_int(np.maximum(np.atleast_1d(upper - lower + 1), 0))
            index = np.atleast_1d(lower)[:, np.newaxis] + np.arange(count)
        require((index > 0) & (index <= size), _OUT_OF_RANGE)
        keys.append(index - 1)
        is_basic = False
    return keys, is_basic


def _get_selection_shape(keys: Sequence[_Key], shape: tuple[int, ...]) -> tuple[int, ...]:
    sizes = []
    for key in keys:
        if isinstance(key, slice):
            sizes.append(key.stop - key.start)
        elif not isinstance(key, int) and key.ndim == 2:
            sizes.append(key.shape[1])
    return (*sizes, *shape[1 + len(keys) :])


def _broadcast_keys(lane_key: Array | None, keys: Sequence[_Key]) -> tuple[int | Array, ...]:
    """Return keys that select the outer product of the multiple indices, within each lane."""
    arrays = [np.arange(key.start, key.stop)[np.newaxis] if isinstance(key, slice) else key for key in keys]
    axis_count = sum(not isinstance(key, int) and key.ndim == 2 for key in arrays)
    broadcast: list[int | Array] = []
    axis = 0
    for key in (0 if lane_key is None else lane_key, *arrays):
        if isinstance(key, int) or not axis_count:
            broadcast.append(key)
            continue
        shape = [len(key)] + [1] * axis_count
        if key.ndim == 2:
            axis += 1
            shape[axis] = key.shape[1]
        broadcast.append(key.reshape(shape))
    return tuple(broadcast)
