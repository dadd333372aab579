"""The text in a file's cells, as numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from workflow.data.values import Array, Place, missing_value, not_a_number
from workflow.errors import DataError

SPREADSHEET_ERROR = re.compile(r"#(N/A|NV|[A-Z/0]+[!?])|#{3,}$")
_MISSING = ("", "na", "n/a", "n.a.", "nan", "null", "missing", "-", "--", ".", "?")

# 1,234 and 1.234 are each a little over one in some countries, and over a thousand in others.
_COULD_BE_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_FRACTION = r"^[+-]?[0-9]*[{mark}][0-9]+([eE][+-]?[0-9]+)?$"
_WITH_THOUSANDS = r"^[+-]?[0-9]{{1,3}}([^{mark}0-9][0-9]{{3}})+[{mark}][0-9]+$"


def is_missing(cell: str) -> bool:
    """Whether a cell stands for no value, even among labels, where "none" may well be one."""
    return cell.lower() in _MISSING or bool(SPREADSHEET_ERROR.match(cell))


def is_number(cell: str) -> bool:
    return cell.lower() in ("true", "false") or bool(re.fullmatch(r"[+-]?[\d.,]*\d\.?([eE][+-]?\d+)?", cell))


def looks_like_data(cell: str) -> bool:
    """Whether a cell is more likely a value, even a faulty one such as `<0.1` or `NA`, than a header."""
    words = (*_MISSING[1:], "none", "inf", "+inf", "-inf", "infinity", "-infinity", "true", "false")
    return bool(re.match(r"\W{0,3}\d", cell) or cell.lower() in words or SPREADSHEET_ERROR.match(cell))


@dataclass(frozen=True)
class Cells:
    """The columns of a file. Each is evidence of which mark is the decimal one in the others."""

    columns: Sequence[Sequence[str]]
    separator: str

    def numbers(self, position: int, place: Place) -> Array:
        import polars as pl

        cells = self.columns[position]
        text = pl.Series(cells, dtype=pl.String)
        plain = text.cast(pl.Float64, strict=False)
        if not plain.has_nulls() and self._marks_decimals("."):
            return plain.to_numpy()

        text = text.str.strip_chars().str.to_lowercase()
        text = text.str.replace("\N{MINUS SIGN}", "-", literal=True).replace({"true": "1", "false": "0"})

        for mark in ",.":
            marked = text.str.contains(mark, literal=True)
            doubtful = marked.any() and text.filter(marked).str.contains(_COULD_BE_THOUSANDS).all()
            if doubtful and not self._marks_decimals(mark):
                row = marked.arg_true()[0]
                raise DataError(
                    f"{place.says((row,), repr(cells[row]))}, where '{mark}' could mark decimals or "
                    "thousands. Save the file with commas between cells, decimal points and no thousands "
                    "separators."
                )
        commas, points = (text.str.contains(_FRACTION.format(mark=mark)) for mark in ",.")
        if commas.any() and points.any():
            first, second = sorted((commas.arg_true()[0], points.arg_true()[0]))
            raise DataError(
                f"{place.says((second,), repr(cells[second]))}, but row {first + 1} is {cells[first]!r}. "
                "Use one decimal mark throughout, and no thousands separators."
            )

        numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        if numbers.has_nulls():
            row = numbers.is_null().arg_true()[0]
            if is_missing(cells[row].strip()):
                raise missing_value(place, (row,), repr(cells[row]) if text[row] else "empty")
            raise not_a_number(place, (row,), cells[row])
        return numbers.to_numpy()

    def _marks_decimals(self, mark: str) -> bool:
        """A point does, unless semicolons or decimal commas say that the file has the other convention."""
        by_default = mark == "." and self.separator != ";" and "," not in self._shown_marks
        return by_default or mark in self._shown_marks

    @cached_property
    def _shown_marks(self) -> set[str]:
        """The marks that some number, such as 0,5 or 1.234,5, has where only a decimal mark can stand."""
        import polars as pl

        text = pl.Series(list(chain.from_iterable(self.columns)), dtype=pl.String).str.strip_chars()
        certain = text.filter(~text.str.contains(_COULD_BE_THOUSANDS))
        either = f"{_FRACTION}|{_WITH_THOUSANDS}"
        return {mark for mark in ",." if certain.str.contains(either.format(mark=mark)).any()}
