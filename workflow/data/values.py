"""What the user gave for one variable, as an array of the declared kind of number."""

import numbers
import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workflow.errors import DataError
from workflow.language import SizedType, to_stan

Array = NDArray[Any]
Cell = tuple[int, ...]

_INT32 = np.iinfo(np.int32)


@dataclass(frozen=True)
class Place:
    """How messages speak of a value: its name and, if it came from a file, the line of each row."""

    name: str
    origin: str = ""
    lines: Sequence[int] = ()
    in_table: bool = False  # whether it has one entry for each row of a table

    def element(self, cell: Cell) -> str:
        """Such as `X[3, 2]`, counted from 1."""
        return f"{self.name}[{', '.join(str(i + 1) for i in cell)}]" if cell else self.name

    def says(self, cell: Cell, value: object) -> str:
        """Such as `y[3] is 2.5 (row 3, line 7, column 'count' of cells.csv)`."""
        row = f"row {cell[0] + 1}" if cell else ""
        line = f"line {self.lines[cell[0] if cell else 0]}" if self.lines else ""
        place = ", ".join(filter(None, (row, line, self.origin)))
        return f"{self.element(cell)} is {value}" + (f" ({place})" if place else "")


@dataclass(frozen=True)
class Text:
    """A column of a file, which is read as numbers or as labels once it is known what it fills."""

    cells: Sequence[str]
    numbers: Callable[[Place], Array]


@dataclass(frozen=True)
class Value:
    """A value whose shape and bounds are still to be checked.

    For a tuple type, `array` has the array dimensions, and each of its cells is a tuple of Values.
    """

    place: Place
    type: SizedType
    array: Array

    def parts(self) -> Iterator[Value]:
        """This value, and those inside it if it holds tuples."""
        yield self
        if self.type.kind == "tuple":
            for items in self.array.flat:
                for item in items:
                    yield from item.parts()

    def plain(self) -> Any:
        """A Python number, an array, or (nested lists of) tuples."""
        if self.type.kind != "tuple":
            return self.array if self.array.ndim else self.array.item()
        tuples = np.empty(self.array.shape, dtype=object)
        for cell in np.ndindex(tuples.shape):
            tuples[cell] = tuple(item.plain() for item in self.array[cell])
        return tuples.tolist()


def first_cell(mask: Array) -> Cell | None:
    """Where `mask` is first true."""
    return tuple(map(int, np.unravel_index(np.argmax(mask), np.shape(mask)))) if np.any(mask) else None


def convert(place: Place, type: SizedType, given: Any, allow_nan: bool) -> Value:
    """Copy `given` into an int64, float64 or complex array, or say which cell cannot go there."""
    if type.kind == "tuple":
        return Value(place, type, _tuples(place, type, given, allow_nan))
    array = to_numbers(place, given)
    if not (allow_nan and type.kind != "int") and (cell := first_cell(np.isnan(array))) is not None:
        raise missing_value(place, cell, "NaN")

    if type.kind.startswith("complex"):
        # Stan's JSON writes a complex number as a pair.
        if array.dtype.kind != "c" and array.shape[len(type.shape) :] == (2,):
            array = array.astype(np.float64, order="C").view(np.complex128)[..., 0]
        return Value(place, type, array.astype(np.complex128, order="C"))
    if array.dtype.kind == "c":
        raise DataError(f"{place.name} holds complex numbers, but is declared as {to_stan(type)}.")
    if type.kind == "int":
        return Value(place, type, _ints(place, array))
    return Value(place, type, array.astype(np.float64, order="C"))


def missing_value(place: Place, cell: Cell, shown: str) -> DataError:
    return DataError(
        f"{place.says(cell, shown)}. Stan has no missing values: fill it in, or remove the observation."
    )


def not_a_number(place: Place, cell: Cell, item: object) -> DataError:
    return DataError(
        f"{place.says(cell, reprlib.repr(item))}, which is not a number. "
        "Leave out units and thousands separators. A column of labels needs an index, "
        "declared like `array[N] int<lower=1, upper=J>`."
    )


def _ints(place: Place, array: Array) -> Array:
    if array.dtype.kind == "f" and (cell := first_cell(array != np.floor(array))) is not None:
        raise DataError(
            f"{place.says(cell, array[cell])}, but is declared as an int. "
            "Correct the value, or declare the variable as real."
        )
    wide = array.astype(np.float64)
    if (cell := first_cell((wide < _INT32.min) | (wide > _INT32.max))) is not None:
        raise DataError(
            f"{place.says(cell, f'{array[cell].item():.0f}')}, which does not fit in Stan's 32-bit int "
            f"({_INT32.min} to {_INT32.max}). Rescale it, or declare the variable as real."
        )
    return array.astype(np.int64, order="C")


def to_numbers(place: Place, given: Any) -> Array:
    """An array of any kind of number, from lists, arrays, series or frames."""
    if isinstance(given, Text):
        return given.numbers(place)
    if isinstance(given, np.ma.MaskedArray) and (cell := first_cell(np.ma.getmaskarray(given))) is not None:
        raise missing_value(place, cell, "masked")
    # NumPy would turn a polars null into NaN, and cannot stack a column of lists.
    if hasattr(given, "has_nulls") and (given.has_nulls() or given.dtype.is_nested()):
        given = given.to_list()
    try:
        array = np.asarray(given)
        if array.dtype.kind == "O":
            array = np.asarray(array.tolist()) if array.size else np.zeros(array.shape)
    except ValueError:
        raise DataError(
            f"The rows of {place.name} differ in length; Stan's arrays are rectangular."
        ) from None

    if array.dtype.kind in "biufc":
        return array
    if array.dtype.kind in "mM":
        raise DataError(f"{place.name} holds dates or times. Turn them into numbers, such as days elapsed.")
    items = np.asarray(given, dtype=object) if isinstance(given, list) else array.astype(object)
    converted = [_number(place, cell, item) for cell, item in np.ndenumerate(items)]
    return np.array(converted).reshape(items.shape)


def _number(place: Place, cell: Cell, item: Any) -> float | complex:
    if item is None or type(item).__name__ == "NAType" or (isinstance(item, str) and not item.strip()):
        raise missing_value(place, cell, "missing")
    if isinstance(item, complex):
        return item
    # Text is how Stan's JSON writes infinities. Python alone would read the label "1_2" as 12.
    if isinstance(item, numbers.Real | Decimal | np.bool_) or (isinstance(item, str) and "_" not in item):
        try:
            return float(item)
        except ValueError, OverflowError:
            pass
    raise not_a_number(place, cell, item)


def _tuples(place: Place, type: SizedType, given: Any, allow_nan: bool) -> Array:
    shape: list[int] = []
    level = [given]
    for _ in type.dims:
        lengths = {len(each) if isinstance(each, list | tuple) else -1 for each in level}
        if len(lengths) > 1 or -1 in lengths:
            raise DataError(f"{place.name} is declared as {to_stan(type)}: give rectangular lists of tuples.")
        if not lengths:
            break
        shape.append(lengths.pop())
        level = [item for each in level for item in each]

    tuples = np.empty(shape, dtype=object)
    for cell, each in zip(np.ndindex(*shape), level, strict=True):
        name = place.element(cell)
        tuples[cell] = tuple(
            convert(replace(place, name=f"{name}.{position}"), item_type, item, allow_nan)
            for position, (item_type, item) in enumerate(
                zip(type.items, _items(name, type, each), strict=True), 1
            )
        )
    return tuples


def _items(name: str, type: SizedType, given: Any) -> Sequence[Any]:
    """A tuple's items, from Python's form or from that of Stan's JSON, `{"1": ..., "2": ...}`."""
    keys = [str(position + 1) for position in range(len(type.items))]
    if isinstance(given, Mapping) and set(given) == set(keys):
        return [given[key] for key in keys]
    if isinstance(given, list | tuple) and len(given) == len(keys):
        return given
    raise DataError(f"{name} is {reprlib.repr(given)}, but is declared as a tuple of {len(keys)} items.")
