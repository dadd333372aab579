"""Columns of labels, as index arrays and their counts.

An index is declared as `array[N] int<lower=1, upper=J> group`. Labels in its place are numbered from 1,
and `J` becomes the number of them.
"""

import numbers
import reprlib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from workflow.data.cells import is_missing, is_number
from workflow.data.values import Array, Place, Text, first_cell, missing_value, to_numbers
from workflow.errors import DataError
from workflow.language import Declare, Name, Number, SizedType

Levels = tuple[str, ...]
Given = dict[str, tuple[Place, Any]]


class Data(dict[str, Any]):
    """Checked data. `labels` gives, for a count such as J, what its indices 1, 2, ... stand for."""

    def __init__(self, values: Mapping[str, Any], labels: Mapping[str, Sequence[str]] | None = None) -> None:
        super().__init__(values)
        self.labels: dict[str, Levels] = {count: tuple(each) for count, each in (labels or {}).items()}


def labels_of(data: object) -> dict[str, Levels]:
    """The labels that checked data carries, less those of a count that has since been changed."""
    if not isinstance(data, Data):
        return {}
    return {count: levels for count, levels in data.labels.items() if data.get(count) == len(levels)}


def code_labels(
    declarations: Sequence[Declare], given: Given, earlier: Mapping[str, Any]
) -> tuple[Given, dict[str, Levels]]:
    """`given` with numbers in place of labels, and the levels of each count that has them."""
    types = {each.name: each.type for each in declarations}
    indexes = defaultdict(list)
    for name, type in types.items():
        if count := _count_of(type, types):
            indexes[count].append(name)

    coded, labels = dict(given), {}
    row_codes: dict[str, Array] = {}
    for count, names in indexes.items():
        columns = [_Column(*given[name]) for name in names if name in given and _is_list(given[name][1])]
        key = _row_key(count, columns, types)
        levels = _known_levels(count, columns, given, earlier)
        if levels is None:
            if not any(column.holds_words() for column in columns):
                continue
            levels = _levels_in(count, columns, given, earlier)
            _check_order_is_free(count, levels, types, given, by_row=key is not None)
        labels[count] = levels
        coded[count] = Place(count, "from the number of labels"), len(levels)
        for column in columns:
            coded[column.place.name] = column.place, column.codes(count, levels)
        if key:
            row_codes[count] = coded[key][1]

    per_group = {
        name: _one_per_group(*coded[name], row_codes[count], labels[count], earlier.get(name))
        for count in row_codes
        for name in _sized_by(count, types)
        if name in coded and coded[name][0].in_table
    }
    return coded | per_group, labels


def joined(place: Place, columns: Iterable[Any]) -> list[str]:
    """One label from several columns, such as `north/A` for class A of the school north."""
    parts = [_Column(place, column) for column in columns]
    for part in parts:
        part.check_filled(())
    return ["/".join(row) for row in zip(*(part.cells for part in parts), strict=True)]


def _count_of(type: SizedType, types: Mapping[str, SizedType]) -> str | None:
    match type:
        case SizedType("int", dims=(_,), lower=Number("1"), upper=Name(count)):
            return count if types.get(count) and not types[count].shape else None
    return None


def _sized_by(count: str, types: Mapping[str, SizedType]) -> list[str]:
    return [name for name, type in types.items() if type.shape[:1] == (Name(count),)]


def _row_key(count: str, columns: Sequence[_Column], types: Mapping[str, SizedType]) -> str | None:
    """The index that says which group each row of a table belongs to, if exactly one does."""
    keys = [column.place.name for column in columns if column.place.in_table]
    return keys[0] if len(keys) == 1 and keys[0] not in _sized_by(count, types) else None


def _is_list(value: Any) -> bool:
    return isinstance(value, Text | list | tuple) or len(getattr(value, "shape", ())) == 1


def _spelling(item: Any) -> str:
    """The same label is the same text, whether it came as 7, 7.0 or "7 ", with accents joined or apart."""
    if item is None or type(item).__name__ in ("NAType", "NaTType"):
        return ""
    text = unicodedata.normalize("NFC", " ".join(str(item).split()))
    whole = text.removesuffix(".0")
    return whole if whole == text or whole.isdigit() or isinstance(item, numbers.Real) else text


def _likeness(label: str) -> str:
    """What is left of a label without the differences that are more often slips than meant."""
    folded = unicodedata.normalize("NFKC", label).casefold()
    return "".join(filter(str.isprintable, folded)).removesuffix(".")


class _Column:
    """What was given for an index."""

    def __init__(self, place: Place, values: Any) -> None:
        self.place = place
        self.values = values
        if isinstance(values, Text):
            self.items: Sequence[Any] = values.cells
        else:
            self.items = values if isinstance(values, list | tuple) else np.asarray(values).tolist()

    @cached_property
    def cells(self) -> list[str]:
        return list(map(_spelling, self.items))

    @cached_property
    def distinct(self) -> list[str]:
        return list(dict.fromkeys(self.cells))

    def holds_words(self) -> bool:
        """Text and no number: one word among numbers is more likely a slip than a label."""
        if not any(isinstance(item, str) for item in self.items):
            return False
        filled = [cell for cell in self.distinct if not is_missing(cell)]
        return bool(filled) and not any(map(is_number, filled))

    def own_order(self) -> Levels | None:
        """The categories of a polars Enum or a pandas Categorical, unused ones included."""
        dtype = getattr(self.values, "dtype", None)
        if type(dtype).__name__ in ("Enum", "CategoricalDtype"):
            return tuple(map(_spelling, self.values.dtype.categories))
        return None

    def check_filled(self, levels: Levels) -> None:
        for cell in self.distinct:
            if is_missing(cell) and cell not in levels:
                raise missing_value(self.place, (self.cells.index(cell),), repr(cell) if cell else "empty")

    def codes(self, count: str, levels: Levels) -> Array:
        self.check_filled(levels)
        numbering = {level: number for number, level in enumerate(levels, 1)}
        for cell in self.distinct:
            if cell not in numbering:
                raise DataError(
                    f"{self.place.says((self.cells.index(cell),), repr(cell))}, which is not among the "
                    f"labels of {count}, {reprlib.repr(list(levels))}. Correct it, or list every label "
                    f"as {count}=[...] before fitting."
                )
        return np.array([numbering[cell] for cell in self.cells], dtype=np.int64)


def _known_levels(
    count: str, columns: Sequence[_Column], given: Given, earlier: Mapping[str, Any]
) -> Levels | None:
    """Levels that are listed in place of the count, or that the earlier data had."""
    if count in given and _is_list(given[count][1]):
        listed = _Column(*given[count])
        if len(listed.distinct) < len(listed.cells):
            raise DataError(f"{count} lists a label twice: {reprlib.repr(listed.cells)}. List each once.")
        return tuple(listed.cells)
    levels = labels_of(earlier).get(count)
    if levels is None or any(column.holds_words() for column in columns):
        return levels
    # Numbers in new data are indices, unless the labels were numbers too and no count comes with them.
    return levels if any(map(is_number, levels)) and count not in given else None


def _levels_in(count: str, columns: Sequence[_Column], given: Given, earlier: Mapping[str, Any]) -> Levels:
    name = next(column.place.name for column in columns if column.holds_words())
    if count in earlier:
        raise DataError(
            f"{name} holds labels, but in the earlier data it held numbers. "
            f"Give those numbers, or list the labels in their order as {count}=[...]."
        )
    words = {cell for column in columns if column.holds_words() for cell in column.distinct}
    found = sorted((cell for cell in words if not is_missing(cell)), key=lambda cell: (cell.casefold(), cell))
    levels = next(filter(None, (column.own_order() for column in columns)), tuple(found))

    seen: dict[str, str] = {}
    for label in found:
        if (first := seen.setdefault(_likeness(label), label)) != label:
            how = "differ only in case" if first.casefold() == label.casefold() else "are nearly the same"
            raise DataError(
                f"{name} has the labels {first!r} and {label!r}, which {how}. "
                f"Spell them alike or, if they are two groups, list every label as {count}=[...]."
            )
    if count in given and not np.array_equal(stated := to_numbers(*given[count]), len(levels)):
        raise DataError(
            f"{count} is {stated}, but {name} has {len(levels)} labels. "
            f"Leave {count} out, or list every label as {count}=[...]."
        )
    return levels


def _check_order_is_free(
    count: str, levels: Levels, types: Mapping[str, SizedType], given: Given, by_row: bool
) -> None:
    """Values by group that come without their labels are in an order that only the user knows."""
    for name, (place, _) in given.items():
        shape = types[name].shape
        follows_rows = by_row and place.in_table and Name(count) not in shape[1:]
        if Name(count) in shape and not follows_rows:
            raise DataError(
                f"{name} has an entry for each label of {count}, but nothing says in which order. "
                f"List the labels in that order, such as {count}={reprlib.repr(list(levels))}."
            )


def _one_per_group(
    place: Place, column: Any, codes: Array, levels: Levels, earlier: Any
) -> tuple[Place, Any]:
    """A table repeats what belongs to a group in each of its rows. A group with no row keeps `earlier`."""
    rows = to_numbers(place, column)
    present, first_rows, group_of_row = np.unique(codes - 1, return_index=True, return_inverse=True)
    firsts = rows[first_rows[group_of_row]]
    if (cell := first_cell((rows != firsts) & ~(np.isnan(rows) & np.isnan(firsts)))) is not None:
        group = group_of_row[cell[0]]
        raise DataError(
            f"{place.name} has one value for each group, but rows {first_rows[group] + 1} and {cell[0] + 1} "
            f"of {place.origin} differ, and both belong to {levels[present[group]]!r}. Correct them or, if "
            "two groups share this label, list the columns that tell them apart in columns=."
        )

    if len(present) == len(levels):
        lines = [place.lines[row] for row in first_rows.tolist()] if place.lines else ()
        return replace(place, lines=lines, in_table=False), rows[first_rows]
    if np.shape(earlier) != (len(levels), *rows.shape[1:]):
        absent = levels[np.setdiff1d(np.arange(len(levels)), present)[0]]
        raise DataError(f"No row gives {place.name} for {absent!r}. Pass all of it as {place.name}=[...].")
    merged = np.array(earlier, dtype=float)
    merged[present] = rows[first_rows]
    return Place(place.name, place.origin), merged
