"""Argument checks that several groups of built-in functions share."""

import math

import numpy as np

from workflow.evaluator.errors import ResourceLimitError
from workflow.evaluator.values import Array, get_uniform_int, require

MAX_ELEMENT_COUNT = 2**28
MAX_INT = 2**31 - 1

# Stan's CONSTRAINT_TOLERANCE.
_SYMMETRY_TOLERANCE = 1e-8


def get_size(name: str, size: Array, minimum: int = 0) -> int:
    """Return the size argument of function `name`, which must be at least `minimum`."""
    if len(size) > 1 or size[0] < minimum:
        require(size >= minimum, f"{name}: size must be at least {minimum}")
    return get_uniform_int(size)


def check_allocation(name: str, *shape: int) -> None:
    """Raise ResourceLimitError if an array of `shape`, which includes the lanes, is too large."""
    if math.prod(shape) > MAX_ELEMENT_COUNT:
        raise ResourceLimitError(f"{name}: shape {shape} exceeds the limit of {MAX_ELEMENT_COUNT} elements")


def require_equal_sizes(name: str, left: int | tuple[int, ...], right: int | tuple[int, ...]) -> None:
    if left != right:
        require(False, f"{name}: sizes {left} and {right} must match")


def require_square(name: str, matrix: Array) -> None:
    if matrix.shape[1] != matrix.shape[2]:
        require(False, f"{name}: matrix must be square, but has shape {matrix.shape[1:]}")


def require_symmetric(name: str, matrix: Array) -> None:
    """As in Stan, a non-finite element is an asymmetry unless it is on the diagonal."""
    require_square(name, matrix)
    is_symmetric = np.abs(matrix - matrix.mT) <= _SYMMETRY_TOLERANCE
    require(is_symmetric | np.eye(matrix.shape[1], dtype=bool), f"{name}: matrix must be symmetric")
