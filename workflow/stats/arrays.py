"""Small array routines that the statistics share. Draws run along the last axes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# A correlation matrix's diagonal is 1 only up to the rounding of a sum of squares.
ROUNDING = 64 * np.finfo(float).eps
# Temporary arrays of this many values stay in the processor's cache.
BLOCK_VALUES = 2**18


def is_constant(values: Floats, axis: int | tuple[int, ...] = -1) -> Flags:
    """Whether the values along `axis` are finite and differ by no more than rounding."""
    low, high = values.min(axis), values.max(axis)
    with np.errstate(invalid="ignore", over="ignore"):
        spread = high - low
    return np.asarray(np.isfinite(spread) & (spread <= ROUNDING * np.abs(high)))


def log_sum_exp(values: Floats) -> Floats:
    """Along the last axis, whose largest value must be finite. Several times quicker than SciPy's."""
    peak = values.max(axis=-1, keepdims=True)
    shifted = np.subtract(values, peak, dtype=float)
    return np.asarray(peak[..., 0] + np.log(np.exp(shifted, out=shifted).sum(axis=-1)))


def softmax(values: Floats) -> Floats:
    """Along the last axis."""
    shifted = np.exp(values - values.max(axis=-1, keepdims=True))
    return np.asarray(shifted / shifted.sum(axis=-1, keepdims=True))


def row_blocks(rows: int, values_per_row: int) -> Iterator[slice]:
    """Slices that cover `rows`, so that the work on each needs little memory."""
    step = max(1, BLOCK_VALUES // max(1, values_per_row))
    for start in range(0, rows, step):
        yield slice(start, min(start + step, rows))
