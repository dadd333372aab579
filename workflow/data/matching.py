"""Deciding which key or column of a source fills which variable."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from workflow.data.cells import looks_like_data
from workflow.data.groups import Given, joined
from workflow.data.sources import open_source
from workflow.data.table import Table, loosely
from workflow.data.values import Array, Place, Text, to_numbers
from workflow.errors import DataError
from workflow.language import Declare

Columns = Mapping[str, str | Sequence[str]]

# What pandas, R and spreadsheets call a column of row numbers.
_INDEX_HEADER = re.compile(r"|#|unnamed:_0|index|id|row|no")


@dataclass(frozen=True)
class Offer:
    """What the user gave for declared variables, and the names in the source that went unused."""

    given: Given
    unused: list[str]
    source: str
    is_table: bool

    def leftovers(self) -> str:
        """A sentence to end a message with."""
        kind = "columns" if self.is_table else "names"
        return f"\nUnused {kind} in {self.source}: {_listed(self.unused)}." if self.unused else ""


def offer(declarations: Sequence[Declare], source: Any, columns: Columns, values: Mapping[str, Any]) -> Offer:
    ranks = {each.name: len(each.type.shape) for each in declarations}
    for name in (*values, *columns):
        if name not in ranks:
            raise DataError(
                f"The data block declares no {name}.{did_you_mean(str(name), ranks)} "
                f"It declares {', '.join(ranks) or 'nothing'}."
            )

    table = open_source(source, [*ranks, *(each for chosen in columns.values() for each in _names(chosen))])
    unset = {name: rank for name, rank in ranks.items() if name not in values}
    chosen = {
        name: [_require(table, each) for each in _names(columns[name])] for name in unset if name in columns
    }
    chosen |= _match_by_name(table, {name: unset[name] for name in unset if name not in chosen}, ranks)
    if table.has_rows and not chosen:
        chosen = _match_only_column(table, unset, ranks)

    given: Given = {}
    for each in declarations:
        if each.name in values:
            given[each.name] = Place(each.name), values[each.name]
        elif each.name in chosen:
            given[each.name] = _take(table, each, chosen[each.name], _is_list(columns.get(each.name)))

    used = {position for positions in chosen.values() for position in positions}
    unused = [header for position, header in enumerate(table.headers) if position not in used]
    return Offer(given, unused, table.name, table.has_rows)


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """A sentence with a space before it, or nothing."""
    by_spelling = {loosely(each): each for each in candidates}
    close = difflib.get_close_matches(loosely(name), by_spelling, n=1)
    return f" Did you mean '{by_spelling[close[0]]}'?" if close else ""


def _is_list(chosen: object) -> bool:
    return isinstance(chosen, Iterable) and not isinstance(chosen, str)


def _names(chosen: str | Sequence[str]) -> list[str]:
    return list(map(str, chosen)) if _is_list(chosen) else [str(chosen)]


def _listed(headers: Sequence[str]) -> str:
    return ", ".join(map(repr, headers[:20])) + ", ..." * (len(headers) > 20)


def _find(table: Table, name: str, reserved: Collection[str] = ()) -> int | None:
    """The column called `name`; failing that, in a table, one that differs only in case or spacing."""
    alike = table.alike(name)
    found = [i for i in alike if table.headers[i] == name]
    if not found and table.has_rows:
        found = [i for i in alike if table.headers[i] not in reserved]
    if len(found) > 1:
        headers = _listed([table.headers[i] for i in found])
        raise DataError(
            f"{table.name} has {len(found)} columns that could be '{name}': {headers}. Rename one."
        )
    return found[0] if found else None


def _require(table: Table, name: str) -> int:
    position = _find(table, name)
    if position is None:
        raise DataError(
            f"There is no column '{name}' in {table.name}.{did_you_mean(name, table.headers)} "
            f"It has {_listed(table.headers) or 'none'}."
        )
    return position


def _match_by_name(table: Table, wanted: Mapping[str, int], ranks: Mapping[str, int]) -> dict[str, list[int]]:
    # Stan tells N from n. So a header that is one array's very name is not another's, and a
    # single number, often a size, takes only a column of its very name that no array wants.
    arrays = [name for name, rank in ranks.items() if rank]
    found = {name: _find(table, name, reserved=arrays) for name, rank in wanted.items() if rank}
    matches = {name: position for name, position in found.items() if position is not None}
    for position in matches.values():
        rivals = [name for name in matches if matches[name] == position]
        if len(rivals) > 1:
            raise DataError(
                f"Column '{table.headers[position]}' of {table.name} could be {' or '.join(rivals)}. "
                "Say which with columns=."
            )
    for name, rank in wanted.items():
        if not rank and name in table.headers and (position := _require(table, name)) not in matches.values():
            matches[name] = position
    return {name: [position] for name, position in matches.items()}


def _match_only_column(
    table: Table, wanted: Mapping[str, int], declared: Collection[str]
) -> dict[str, list[int]]:
    """One column and one array to fill belong together, whatever the header."""
    positions = list(range(len(table.headers)))
    if len(positions) == 2 and _INDEX_HEADER.fullmatch(loosely(table.headers[0])):
        del positions[0]
    arrays = [name for name, rank in wanted.items() if rank]
    if not (len(positions) == len(arrays) == 1 and wanted[arrays[0]] == 1):
        return {}
    header = table.headers[positions[0]]
    if _could_be_a_value(header, table.column(positions[0])):
        raise DataError(
            f"{table.name}: cannot tell whether {header!r} is the header or the first value. "
            f"Correct the value, or name the column with columns={{'{arrays[0]}': {header!r}}}."
        )
    return {} if header in declared else {arrays[0]: positions}


def _could_be_a_value(header: str, column: Any) -> bool:
    """In a file, a first line such as `about 0.4`, or any word above a column of words."""
    if not isinstance(column, Text) or not column.cells:
        return False
    return bool(re.search(r"(?<![\w^/-])\d", header)) or not any(map(looks_like_data, column.cells))


def _place(table: Table, name: str, positions: Sequence[int]) -> Place:
    if not table.has_rows:
        return Place(name)
    headers = _listed([table.headers[position] for position in positions])
    origin = f"column{'s' * (len(positions) > 1)} {headers} of {table.name}"
    return Place(name, origin, table.lines, in_table=True)


def _take(table: Table, wanted: Declare, positions: Sequence[int], listed: bool) -> tuple[Place, Any]:
    place, rank = _place(table, wanted.name, positions), len(wanted.type.shape)
    if table.has_rows and len(positions) > 1 and rank == 1 and wanted.type.kind == "int":
        return place, joined(place, map(table.column, positions))
    if listed and (len(positions) != 1 or rank > 1):
        return place, _matrix(table, wanted.name, positions)
    column = table.column(positions[0])
    return place, _repeated_number(place, column) if table.has_rows and not rank else column


def _repeated_number(place: Place, column: Any) -> Any:
    """A table can hold a single number only by repeating it."""
    distinct = np.unique(to_numbers(place, column))
    if len(distinct) != 1:
        raise DataError(
            f"{place.name} is a single number, but {place.origin} does not hold the same one in every row. "
            f"Pass it as {place.name}=..., or rename the column."
        )
    return distinct[0]


def _matrix(table: Table, name: str, positions: Sequence[int]) -> Array:
    columns = [to_numbers(_place(table, name, [i]), table.column(i)) for i in positions]
    if len({column.shape for column in columns}) != 1:
        raise DataError(f"{name} needs one or more columns of the same length.")
    return np.stack(columns, axis=-1)
