"""Finding the table in a CSV or TSV file: its separator, its header and its rows.

The csv module splits the lines because it shows each row's line and true length. Polars pads a short
row, which would hide a shifted cell.
"""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from workflow.data.cells import SPREADSHEET_ERROR, Cells, looks_like_data
from workflow.data.table import Table, loosely
from workflow.data.values import Text
from workflow.errors import DataError

_SAMPLE = 200  # rows looked at to find the separator and the header
_NO_SEPARATOR = "\0"
# A spreadsheet quotes a comment that holds a comma. Excel takes a line such as `sep=;` as a setting.
_COMMENT = re.compile(r'#|"# (?:[^"]|"")*"[\t;,|]*$|sep=.$')
_COMMA_NUMBER = re.compile(r"\W?\d+,\d+([eE][+-]?\d+)?")
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average)\s*:?", re.IGNORECASE)
_BELOW_A_SUMMARY = re.compile(r"(s[de]m?|std?\.? ?(dev|err)?\.?|var(iance)?|median|min|max|count|n):?", re.I)

Lines = Mapping[int, str]  # by their numbers in the file


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def is_blank(self) -> bool:
        return not "".join(self.cells).strip()

    def is_empty_cell(self) -> bool:
        """A lone "" is how pandas and R write a missing value in a table of one column."""
        return self.cells == [""]


def read_delimited(name: str, text: str, expected: Collection[str], separator: str | None = None) -> Table:
    """Without a header, the columns are called column_1, column_2 and so on."""
    lines, comments = _separate_comments(text)
    separator = separator or _find_separator(list(islice(filter(None, lines.values()), _SAMPLE)))
    rows = _split(name, lines, separator)
    top = _top(name, rows)

    wanted = set(map(loosely, expected))
    header, body = _find_header(name, top, wanted)
    header = header or _commented_header(comments, body[0], separator, wanted)
    if header is None:
        _check_headless(name, body, separator, wanted)
    headers = _headers(header, body, separator)
    numbers, columns, gap = _observations(name, chain(body, rows), headers)

    # Separators at the ends of lines make columns that have neither a name nor a value.
    kept = [i for i, cells in enumerate(columns) if (header and headers[i]) or any(map(str.strip, cells))]
    if gap and len(kept) == 1:
        raise DataError(
            f"{name}, line {gap}: a blank row in a file of one column could be a missing value. "
            "Fill it in, or remove the line."
        )
    _check_summaries(name, numbers, columns)
    _check_comments(name, comments, numbers, columns, separator)

    cells = Cells(columns, separator)
    texts = [Text(columns[i], partial(cells.numbers, i)) for i in kept]
    return Table(name, [headers[i] for i in kept], texts.__getitem__, lines=numbers)


# Lines


def _separate_comments(text: str) -> tuple[Lines, Lines]:
    lines: dict[int, str] = {}
    comments: dict[int, str] = {}
    for number, line in enumerate(text.split("\n"), 1):
        line = "" if line.isspace() else line.strip(" ")
        is_comment = _COMMENT.match(line) and not SPREADSHEET_ERROR.match(line)
        (comments if is_comment else lines)[number] = line
    return lines, comments


def _cells(text: str, separator: str) -> list[str]:
    return [
        cell.strip()
        for cell in next(csv.reader([text[:100_000]], delimiter=separator, skipinitialspace=True))
    ]


def _find_separator(sample: Sequence[str]) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    if _is_one_column_with_decimal_commas(sample):
        return _NO_SEPARATOR

    def agreement(separator: str) -> int:
        widths = Counter(len(_cells(line, separator)) for line in sample)
        last_is_split = bool(sample) and len(_cells(sample[-1], separator)) > 1
        unsplit = widths.pop(1, 0)
        agreeing = max(widths.values(), default=0)
        return agreeing if agreeing > unsplit or (last_is_split and agreeing > 1) else 0

    # A tie goes to the first, because semicolons come with decimal commas.
    best = max("\t;,|", key=agreement)
    return best if agreement(best) else " " if agreement(" ") else _NO_SEPARATOR


def _is_one_column_with_decimal_commas(sample: Sequence[str]) -> bool:
    """Whether lines such as `1,5` stand under a header of one name."""
    start = next((i for i, line in enumerate(sample) if looks_like_data(line)), 0)
    if start == 0 or any(len(_cells(sample[start - 1], separator)) > 1 for separator in "\t;,|"):
        return False
    values = [line for line in sample[start:] if "," in line]
    row_numbers = [line.partition(",")[0] for line in sample[start:]]
    return bool(values) and not _counts_rows(row_numbers) and all(map(_COMMA_NUMBER.fullmatch, values))


def _counts_rows(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and any(
        list(cells) == list(map(str, range(first, first + len(cells)))) for first in (0, 1)
    )


def _split(name: str, lines: Lines, separator: str) -> Iterator[_Row]:
    numbers = list(lines)
    reader = csv.reader(
        (line + "\n" for line in lines.values()), delimiter=separator, skipinitialspace=True, strict=True
    )
    start = 0
    try:
        for cells in reader:
            yield _Row(numbers[start], cells)
            start = reader.line_num
    except csv.Error as error:
        raise DataError(
            f"{name}, line {numbers[start]}: cannot split this row into cells ({error}). Check its quotes."
        ) from None


def _top(name: str, rows: Iterator[_Row]) -> list[_Row]:
    """Takes enough rows to find the header among."""
    top, filled = [], 0
    for row in rows:
        top.append(row)
        filled += not row.is_blank()
        if filled == _SAMPLE:
            break
    if not filled:
        raise DataError(f"{name} is empty.")
    return top


# The header


def _find_header(name: str, rows: list[_Row], wanted: Collection[str]) -> tuple[_Row | None, list[_Row]]:
    """The header, if there is one, and the rows below it. What stands above it is a title."""
    top = [(i, [cell.strip() for cell in row.cells]) for i, row in enumerate(rows) if not row.is_blank()]
    is_data = {
        i: any(looks_like_data(cell) and loosely(cell) not in wanted for cell in cells) for i, cells in top
    }

    # Nothing that is all values can be a title, so the header is above the first such row.
    first_values = next(
        (i for i, cells in top if is_data[i] and all(map(looks_like_data, filter(None, cells)))), len(rows)
    )
    matches = {
        i: len(set(map(loosely, cells)).intersection(wanted))
        for i, cells in top
        if i < first_values and not is_data[i]
    }
    if any(matches.values()):
        position = max(matches, key=lambda i: matches[i])
        return rows[position], rows[position + 1 :]

    width = Counter(len(cells) for _, cells in reversed(top)).most_common(1)[0][0]
    start = next(
        (i for i, cells in top if is_data[i] and (len(cells) >= width or i == first_values)), len(rows)
    )
    above = [i for i, _ in top if i < start]
    if not above:
        # Some headers are numbers, such as years: then a wanted name has a value under it.
        below = next((cells for i, cells in top if i > start), [])
        pairs = zip(rows[start].cells, below, strict=False)
        is_named = any(loosely(cell) in wanted and looks_like_data(under) for cell, under in pairs)
        # Beside its index, which starts at 0, pandas calls unnamed columns 0, 1 and so on.
        first, *others = rows[start].cells
        if is_named or (not first and others and _are_positions(others) and below[:1] == ["0"]):
            return rows[start], rows[start + 1 :]
        return None, [row for row in rows[:start] if row.is_empty_cell()] + rows[start:]
    position = above[-1] if start < len(rows) else above[0]
    if width == 1 and position - 1 in above:
        raise DataError(
            f"{name}, line {rows[position].line}: cannot tell whether {rows[position].cells[0]!r} is the "
            "header or a value. Start title lines with #, or name the header with columns=."
        )
    return rows[position], rows[position + 1 :]


def _are_positions(cells: Sequence[str]) -> bool:
    return all(cell == str(position) for position, cell in enumerate(cells))


def _commented_header(comments: Lines, first: _Row, separator: str, wanted: Collection[str]) -> _Row | None:
    """A header that starts with #, as NumPy's savetxt writes it."""
    cells = _cells(comments.get(first.line - 1, "").lstrip("# ") or "#", separator)
    if len(cells) == len(first.cells) and any(loosely(cell) in wanted for cell in cells):
        return _Row(first.line - 1, cells)
    return None


def _check_headless(name: str, rows: Sequence[_Row], separator: str, wanted: set[str]) -> None:
    """Refuse the files that seem to have no header, and can be read in two ways."""
    first, *rest = (row for row in rows if row.cells)
    text = separator.join(first.cells)
    below = [cell for row in rest for cell in row.cells if cell]
    if _are_positions(first.cells) and below and all("." in cell for cell in below):
        raise DataError(
            f"{name}, line {first.line}: cannot tell whether {text!r} is data, or the header that pandas "
            "gives to unnamed columns. Put a row of names in its place, or above it."
        )
    in_doubt = separator == "," and wanted.isdisjoint(("column_1", "column_2"))
    if in_doubt and all(_COMMA_NUMBER.fullmatch(",".join(row.cells)) for row in (first, *rest)):
        raise DataError(
            f"{name}, line {first.line}: cannot tell whether the comma in {text!r} marks decimals or "
            "separates two columns. Add a header row."
        )


def _headers(header: _Row | None, body: Sequence[_Row], separator: str) -> list[str]:
    if header is None:
        return [f"column_{position + 1}" for position in range(len(body[0].cells))]
    headers = [cell.strip() for cell in header.cells]
    # R's write.table leaves the column of row numbers out of the header.
    filled = [row.cells for row in body if not row.is_blank()]
    one_more = all(len(cells) == len(headers) + 1 and cells[-1] for cells in filled)
    if one_more and separator != "," and _counts_rows([cells[0] for cells in filled]):
        return ["", *headers]
    return headers


# The rows


def _observations(
    name: str, rows: Iterable[_Row], headers: Sequence[str]
) -> tuple[list[int], list[list[str]], int | None]:
    """The lines and the columns of the filled rows, and the first blank row that is not the file's end."""
    width = len(headers)
    needed = max((position + 1 for position, header in enumerate(headers) if header), default=1)
    numbers: list[int] = []
    cells: list[str] = []
    blank = gap = None
    for row in rows:
        if row.is_blank():
            blank = blank or row.line
            gap = blank if row.is_empty_cell() else gap
            continue
        if len(row.cells) != width:
            if len(row.cells) < needed or "".join(row.cells[width:]).strip():
                raise DataError(
                    f"{name}, line {row.line}: this row has {len(row.cells)} cell(s), but the table has "
                    f"{width} column(s). Look for a lost or stray separator, a decimal comma, "
                    "or a note that should start with #."
                )
            row.cells[:] = (row.cells + [""] * width)[:width]
        gap = blank
        numbers.append(row.line)
        cells += row.cells
    return numbers, [cells[position::width] for position in range(width)], gap


def _check_summaries(name: str, numbers: Sequence[int], columns: Sequence[list[str]]) -> None:
    """Refuse a row of totals or means at the foot, also where rows such as SD follow it."""
    for column in columns:
        for number, cell in zip(reversed(numbers), reversed(column), strict=True):
            if _SUMMARY.fullmatch(cell.strip()) and column.count(cell) == 1:
                raise DataError(
                    f"{name}, line {number}: the row {cell!r} looks like a summary of the others. "
                    "Remove it or, if it is an observation, give it another label."
                )
            if not _BELOW_A_SUMMARY.fullmatch(cell.strip()):
                break


def _check_comments(
    name: str, comments: Lines, numbers: Sequence[int], columns: Sequence[list[str]], separator: str
) -> None:
    """Refuse to skip a line that may be a row whose first cell is a label such as #12."""
    if not numbers or looks_like_data(columns[0][0].strip()):
        return
    for number, text in comments.items():
        cells = _cells(text, separator)
        has_values = any(map(looks_like_data, cells[1:])) if cells[1:] else number >= numbers[0] - 1
        if len(cells) == len(columns) and has_values and re.match(r"#\w", text):
            raise DataError(
                f"{name}, line {number}: cannot tell whether this is a comment, or a row that starts with "
                f"{cells[0]!r}. Put a space after the # of a comment, or quotes round a label."
            )
