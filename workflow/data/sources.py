"""Opening a dict, a frame, an array or a file."""

import json
import os
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from workflow.data.delimited import read_delimited
from workflow.data.spreadsheets import read_spreadsheet
from workflow.data.table import Table
from workflow.decoding import decode
from workflow.errors import DataError

_SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
_UNSUPPORTED = (".arrow", ".feather", ".gz", ".nc", ".npy", ".npz", ".r", ".rdata", ".rds", ".zip")


def open_source(source: Any, expected: Collection[str]) -> Table:
    """`expected` are the names to look for in a file, which tell its header from a title."""
    if source is None:
        return _from_mapping("the data", {})
    if isinstance(source, str | os.PathLike):
        return _from_file(Path(source), expected)
    # Objects are told by their methods, so that no library is imported for another's sake.
    kind = type(source)
    if isinstance(source, Mapping):
        # An xarray Dataset lists its coordinates only among its variables.
        return _from_mapping("the data", source.variables if hasattr(source, "variables") else source)
    if hasattr(kind, "collect"):
        return _from_polars("the table", source.collect())
    if hasattr(kind, "get_columns"):
        return _from_polars("the table", source)
    if hasattr(kind, "iloc") and source.ndim == 2:
        table = Table("the table", list(map(str, source.columns)), lambda position: source.iloc[:, position])
        return _with_coordinates(table, source, expected)
    if len(getattr(source, "shape", ())) in (1, 2):
        return _with_coordinates(_from_array(source), source, expected)
    raise DataError(
        f"Cannot take data from this {kind.__name__}. Give a dict such as {{'y': values}}, a DataFrame, "
        "or the path of a CSV, TSV, xlsx, Parquet or JSON file."
    )


def _from_mapping(name: str, mapping: Mapping[Any, Any]) -> Table:
    keys = list(mapping)
    return Table(name, list(map(str, keys)), lambda position: mapping[keys[position]], has_rows=False)


def _from_polars(name: str, frame: Any) -> Table:
    return Table(name, frame.columns, frame.to_series)


def _from_array(array: Any) -> Table:
    """A series, a record array, or a matrix, whose columns are called column_1, column_2 and so on."""
    if isinstance(array, np.ndarray) and (fields := array.dtype.names):
        return Table("the array", list(fields), lambda position: array[fields[position]])
    if len(array.shape) == 1:
        return Table("the array", [str(getattr(array, "name", None) or "column_1")], lambda _: array)
    headers = [f"column_{position + 1}" for position in range(array.shape[1])]
    return Table("the array", headers, lambda position: array[:, position])


def _with_coordinates(table: Table, source: Any, expected: Collection[str]) -> Table:
    """A pandas index or an xarray coordinate along the rows is a column too, if it has an expected name."""
    if hasattr(type(source), "iloc"):
        along = {name: source.index.get_level_values(at) for at, name in enumerate(source.index.names)}
    else:
        coords = getattr(source, "coords", {})
        along = {name: each for name, each in coords.items() if each.dims == source.dims[:1]}
    names = [name for name in along if name in expected and not table.alike(name)]
    width = len(table.headers)
    return replace(
        table,
        headers=[*table.headers, *names],
        column=lambda at: table.column(at) if at < width else along[names[at - width]],
    )


def _from_file(path: Path, expected: Collection[str]) -> Table:
    name, suffix = str(path), path.suffix.lower()
    if suffix in _UNSUPPORTED:
        raise DataError(
            f"Cannot read {name}: {path.suffix} files are not supported. "
            "Save it as CSV or JSON, or load it yourself and pass the result."
        )
    content = _read(path)
    if suffix in _SPREADSHEETS:
        return read_spreadsheet(name, content, expected)
    if suffix == ".parquet":
        return _from_polars(name, _parse_parquet(name, content))
    text = decode(content, name, DataError)
    if suffix == ".json" or text.lstrip().startswith("{"):
        values = _parse_json(name, text)
        if not isinstance(values, dict):
            raise DataError(f'{name} must hold one JSON object, such as {{"N": 2, "y": [1.5, 0.3]}}.')
        return _from_mapping(name, values)
    return read_delimited(name, text, expected)


def read_json(path: Path) -> Any:
    return _parse_json(str(path), decode(_read(path), str(path), DataError))


def _read(path: Path) -> bytes:
    try:
        return path.expanduser().read_bytes()
    except OSError as error:
        raise DataError(f"Cannot read the data file {path}: {error.strerror}.") from None


def _parse_parquet(name: str, content: bytes) -> Any:
    import polars as pl

    try:
        return pl.read_parquet(content)
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise DataError(f"Cannot read {name} as a Parquet file ({error}). Save it again.") from None


def _parse_json(name: str, text: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                raise DataError(f"{name} gives '{key}' {count} times. Keep one.")
        return dict(pairs)

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise DataError(f"{name}, line {error.lineno}: this is not valid JSON: {error.msg}.") from None
    except RecursionError, ValueError:
        raise DataError(f"{name} is not Stan data: it has too deep a list or too long a number.") from None
