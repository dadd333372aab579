"""Finding the table in an Excel or OpenDocument workbook."""

import csv
import io
from collections.abc import Collection, Mapping, Sequence

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from workflow.data.delimited import read_delimited
from workflow.data.table import Table, loosely
from workflow.errors import DataError

_HEADER_ROWS = 20


def read_spreadsheet(name: str, content: bytes, expected: Collection[str]) -> Table:
    """The sheet is read as text, so that titles, comments and blank rows mean what they do in a CSV file."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            title: workbook.get_sheet_by_name(title, load_merged_cells=False)
            for title in workbook.sheet_names
        }
    except CalamineError as error:
        raise DataError(f"Cannot read {name} as a spreadsheet ({error}). Save it again.") from None
    filled = {title: sheet for title, sheet in sheets.items() if sheet.start is not None}
    if not filled:
        raise DataError(f"{name} is empty.")
    return read_delimited(name, _as_text(_choose(name, filled, expected)), expected, separator="\t")


def _choose(name: str, sheets: Mapping[str, CalamineSheet], expected: Collection[str]) -> CalamineSheet:
    """The only sheet, or the only one with an expected header."""
    wanted = set(map(loosely, expected))
    fitting = [
        title
        for title, sheet in sheets.items()
        if any(loosely(str(cell)) in wanted for row in sheet.to_python(nrows=_HEADER_ROWS) for cell in row)
    ] or list(sheets)
    if len(fitting) > 1:
        raise DataError(
            f"{name} has several sheets that could hold the data: {', '.join(map(repr, fitting))}. "
            "Save the right one in a file of its own."
        )
    return sheets[fitting[0]]


def _as_text(sheet: CalamineSheet) -> str:
    """One line for each row, so that a line number in a message is the sheet's row number."""
    text = io.StringIO()
    text.write("\n" * (sheet.start or (0, 0))[0])
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(map(_cells, sheet.to_python(preserve_errors=True)))
    return text.getvalue()


def _cells(row: Sequence[object]) -> list[str]:
    cells = list(map(_cell, row))
    return cells if any(cells) else []


def _cell(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    # A sheet stores every number as a float, but the header 2020 is not "2020.0".
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else " ".join(str(cell).split())
