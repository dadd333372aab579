"""Checking values against their declared bounds and constrained types, as Stan would."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from workflow.data.values import Array, Value, first_cell
from workflow.errors import DataError
from workflow.evaluator import evaluate_on_data
from workflow.language import to_stan

_TOLERANCE = 1e-8  # Stan's own


def check_constraints(value: Value, data: Mapping[str, Any]) -> None:
    for part in value.parts():
        _check_bounds(part, data)
        _check_structure(part)


def _check_bounds(value: Value, data: Mapping[str, Any]) -> None:
    array = value.array
    for side, expr, holds in (
        ("lower", value.type.lower, np.greater_equal),
        ("upper", value.type.upper, np.less_equal),
    ):
        bound = evaluate_on_data(expr, data)
        if expr is None or bound is None or array.dtype.kind == "c":
            continue
        if np.ndim(bound) and np.shape(bound) != array.shape[-np.ndim(bound) :]:
            raise DataError(
                f"{value.place.name} has shape {array.shape}, but its {side} bound {to_stan(expr)} "
                f"has shape {np.shape(bound)}. Make the sizes agree."
            )
        if (cell := first_cell(~holds(array, bound))) is not None:
            written, limit = to_stan(expr), str(np.broadcast_to(bound, array.shape)[cell])
            raise DataError(
                f"{value.place.says(cell, array[cell])}, which breaks its declared bound {side}={written}"
                f"{'' if written == limit else f' (here {limit})'}. Correct the data, or change the bound."
            )


def _check_structure(value: Value) -> None:
    if not value.array.size:
        return
    for requirement, holds in _REQUIREMENTS.get(value.type.kind, ()):
        with np.errstate(all="ignore"):
            cell = first_cell(~holds(value.array))
        if cell is not None:
            shown = np.array2string(value.array[cell], threshold=20, precision=10, separator=", ")
            raise DataError(
                f"{value.place.says(cell, ' '.join(shown.split()))}, but a {value.type.kind} must "
                f"{requirement}. Correct the data, or change the declaration."
            )


# A test takes an array of vectors or matrices and gives one answer for each.

Requirement = tuple[str, Callable[[Array], Any]]
_MATRIX = (-2, -1)


def _near(values: Any, target: Any) -> Any:
    return np.abs(values - target) <= _TOLERANCE


def _diagonal(x: Array) -> Array:
    return np.diagonal(x, axis1=-2, axis2=-1)


def _rows_sum_to(total: int) -> Requirement:
    return f"have rows that sum to {total}", lambda x: _near(x.sum(-1), total).all(-1)


def _columns_sum_to(total: int) -> Requirement:
    return f"have columns that sum to {total}", lambda x: _near(x.sum(-2), total).all(-1)


def _is_positive_definite(x: Array) -> Any:
    # Scaled to a unit diagonal, so that variances of very different sizes do not drown in rounding.
    scale = np.sqrt(_diagonal(x))
    correlation = x / scale[..., :, None] / scale[..., None, :]
    finite = np.isfinite(correlation)
    return finite.all(_MATRIX) & (np.linalg.eigvalsh(np.where(finite, correlation, 0)) > 0).all(-1)


_NO_NEGATIVE_ELEMENT: Requirement = "have no negative element", lambda x: (x >= 0).all(-1)
_NO_NEGATIVE_ENTRY: Requirement = "have no negative entry", lambda x: (x >= 0).all(_MATRIX)
_INCREASING: Requirement = "be strictly increasing", lambda x: (x[..., 1:] > x[..., :-1]).all(-1)
_COVARIANCE: list[Requirement] = [
    ("be symmetric", lambda x: _near(x, x.swapaxes(-2, -1)).all(_MATRIX)),
    ("be positive definite", _is_positive_definite),
]
_CHOLESKY: list[Requirement] = [
    ("be lower triangular", lambda x: (np.triu(x, 1) == 0).all(_MATRIX)),
    ("have a positive diagonal", lambda x: (_diagonal(x) > 0).all(-1)),
]

_REQUIREMENTS: dict[str, list[Requirement]] = {
    "simplex": [_NO_NEGATIVE_ELEMENT, ("sum to 1, within 1e-8", lambda x: _near(x.sum(-1), 1))],
    "unit_vector": [("have length 1, within 1e-8", lambda x: _near((x**2).sum(-1), 1))],
    "ordered": [_INCREASING],
    "positive_ordered": [_NO_NEGATIVE_ELEMENT, _INCREASING],
    "sum_to_zero_vector": [("sum to 0, within 1e-8", lambda x: _near(x.sum(-1), 0))],
    "sum_to_zero_matrix": [_rows_sum_to(0), _columns_sum_to(0)],
    "row_stochastic_matrix": [_NO_NEGATIVE_ENTRY, _rows_sum_to(1)],
    "column_stochastic_matrix": [_NO_NEGATIVE_ENTRY, _columns_sum_to(1)],
    "cov_matrix": _COVARIANCE,
    "corr_matrix": [("have ones on its diagonal", lambda x: _near(_diagonal(x), 1).all(-1)), *_COVARIANCE],
    "cholesky_factor_cov": _CHOLESKY,
    "cholesky_factor_corr": [
        *_CHOLESKY,
        ("have rows of length 1", lambda x: _near((x**2).sum(-1), 1).all(-1)),
    ],
}
