"""The data behind an observation, as a line of text."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from workflow.errors import DataError
from workflow.steps.labels import labelled_indexes
from workflow.steps.observations import Outcome, describe_data
from workflow.steps.trees import axis_labels, scored_cells, variables

MAX_LENGTH = 160
MAX_VALUES = 6


def data_rows(outcomes: Sequence[Outcome], tree: xr.DataTree | None, shown: NDArray[np.intp]) -> list[str]:
    """Such as "y = 3, x = 0.5", for the observations at the sorted positions `shown`."""
    rows: list[str] = []
    start = 0
    for outcome in outcomes:
        end = start + len(outcome.cells)
        rows += _rows_of(outcome, tree, shown[(start <= shown) & (shown < end)] - start)
        start = end
    return [textwrap.shorten(row, MAX_LENGTH) if len(row) > MAX_LENGTH else row for row in rows]


def _rows_of(outcome: Outcome, tree: xr.DataTree | None, positions: NDArray[np.intp]) -> Iterator[str]:
    known = {} if tree is None else variables(tree, "observed_data") | variables(tree, "constant_data")
    observed = known.get(outcome.name)
    places = None if observed is None else _places(outcome, observed)
    if observed is None or places is None:
        if outcome.values is None or len(outcome.values) != len(outcome.cells) or outcome.partial:
            yield from ["unknown"] * len(positions)
        else:
            yield from (f"{outcome.name} = {_text(value)}" for value in outcome.values[positions])
        return
    shape = observed.shape
    columns = {outcome.name: observed.values}
    columns |= {name: each.values for name, each in known.items() if each.shape[:1] == shape[:1]}
    for name, index in ({} if tree is None else labelled_indexes(tree)).items():
        if name in columns:
            columns[name] = np.array(index.levels)[index.codes.astype(int) - 1]
    for place in places[positions]:
        cells = (
            (name, values[tuple(place if values.shape == shape else place[:1])])
            for name, values in columns.items()
        )
        yield ", ".join(f"{name} = {_text(value)}" for name, value in cells)


def _places(outcome: Outcome, observed: xr.DataArray) -> NDArray[np.intp] | None:
    """Each observation's indices in the outcome; None if the terms are neither its cells nor its rows."""
    held = describe_data(outcome.name, observed)
    if outcome.values is not None and not np.array_equal(
        np.asarray(held.values), outcome.values, equal_nan=True
    ):
        raise DataError(
            f"the fit has other values of {outcome.name} than this result; pass the fit that gave it"
        )
    if held.cells == outcome.cells:
        return np.argwhere(scored_cells(observed).reshape(observed.shape))
    if (
        observed.ndim
        and not outcome.partial
        and list(outcome.cells) == axis_labels(observed, observed.dims[0])
    ):
        return np.arange(len(outcome.cells))[:, None]
    return None


def _text(value: Any) -> str:
    if np.ndim(value) == 0:
        return f"{value:.6g}" if isinstance(value, float) else str(value)
    return f"[{', '.join(map(_text, value.flat[:MAX_VALUES]))}{', ...' * (value.size > MAX_VALUES)}]"
