"""How results are put into words and columns."""

import html
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

LINE_WIDTH = 100
MAX_PRINTED_ROWS = 60
MAX_LISTED_NAMES = 5

_FORMATS = {
    **dict.fromkeys(["estimate", "se", "p", "diff", "dse"], ".2f"),
    **dict.fromkeys(["r_hat", "stacking", "akaike", "pseudo_bma_plus"], ".3f"),
    **dict.fromkeys(["ess_bulk", "ess_tail"], ".0f"),
    "mcse": ".2g",
}


class Table(pl.DataFrame):
    """A polars DataFrame that prints every column, rounded for reading, with its notes beneath."""

    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        shown = self.head(MAX_PRINTED_ROWS)
        rows = [
            [cell_text(column, value) for column, value in row.items()] for row in shown.iter_rows(named=True)
        ]
        text = aligned([self.columns, *rows])
        if self.height > shown.height:
            text += f"\n... and {self.height - shown.height:,} more rows"
        return "\n\n".join([text, *map(paragraph, self.notes)])

    __repr__ = __str__

    def _repr_html_(self, **options: Any) -> str:
        return super()._repr_html_(**options) + "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Rows of text in columns: the first to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(width) if index else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def paragraph(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        text, LINE_WIDTH, initial_indent=bullet, subsequent_indent=" " * len(bullet), break_on_hyphens=False
    )


def listed(names: Iterable[str]) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    more = len(names) - MAX_LISTED_NAMES
    return ", ".join(names[:MAX_LISTED_NAMES]) + (f" and {more:,} more" if more > 0 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def cell_text(column: str, value: object) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if column in _FORMATS:
        text = format(value, _FORMATS[column])
        return text if text.strip("-0.") else text.lstrip("-")
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:#.4g}"
