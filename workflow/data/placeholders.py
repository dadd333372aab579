"""Stand-ins for an absent outcome: Stan reads its whole data block, even to draw from the prior."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from workflow.data.sizes import declared_shape
from workflow.data.values import Array
from workflow.evaluator import evaluate_on_data
from workflow.language import Declare, SizedType


def placeholder(declaration: Declare, data: Mapping[str, Any]) -> Any:
    """A value of the declared shape that meets the declared constraints, in the form that `bind` gives.

    Where the bounds allow, ints are 1 and reals are distinct and inside (0, 1), which is in the support
    of most distributions. A bound that cannot be worked out from `data` is passed over.
    """
    return _placeholder(declaration.name, declaration.type, data)


def _placeholder(name: str, type: SizedType, data: Mapping[str, Any]) -> Any:
    shape = declared_shape(name, type, data)
    if type.kind == "tuple":
        tuples = np.empty(shape, dtype=object)
        for cell in np.ndindex(shape):
            tuples[cell] = tuple(_placeholder(name, item, data) for item in type.items)
        return tuples.tolist()

    lower, upper = evaluate_on_data(type.lower, data), evaluate_on_data(type.upper, data)
    lower, upper = -np.inf if lower is None else lower, np.inf if upper is None else upper
    array: Array
    if type.kind == "int":
        array = np.asarray(np.clip(np.ones(shape), lower, upper), dtype=np.int64)
    else:
        count = math.prod(shape)
        fractions = np.arange(1, count + 1).reshape(shape) / (count + 1)
        array = _structured(type.kind, _within(fractions, lower, upper)) if count else np.zeros(shape)
        array = np.asarray(array, dtype=complex if type.kind.startswith("complex") else float)
    return array if shape else array.item()


def _within(fractions: Array, lower: Any, upper: Any) -> Any:
    """Spread over the part of (0, 1) within the bounds or, if there is none, the nearest unit interval."""
    start = np.maximum(lower, np.where(upper > 0, 0, upper - 1))
    end = np.minimum(upper, np.where(lower < 1, 1, lower + 1))
    return start + (end - start) * fractions


def _structured(kind: str, x: Array) -> Any:
    """Increasing values inside (0, 1), made to fit a constrained type."""
    match kind:
        case "simplex" | "row_stochastic_matrix":
            return x / x.sum(-1, keepdims=True)
        case "column_stochastic_matrix":
            return x / x.sum(-2, keepdims=True)
        case "unit_vector":
            return x / np.linalg.norm(x, axis=-1, keepdims=True)
        case "sum_to_zero_vector":
            return x - x.mean(-1, keepdims=True)
        case "sum_to_zero_matrix":
            return np.zeros_like(x)
        case "cov_matrix" | "corr_matrix" | "cholesky_factor_cov" | "cholesky_factor_corr":
            return np.zeros_like(x) + np.eye(x.shape[-2], x.shape[-1])
    return x
