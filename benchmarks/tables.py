"""Markdown for the results."""

from collections.abc import Iterable, Sequence
from statistics import geometric_mean

from benchmarks.options import Record


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(cell, line)) + " |" for line in lines)


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2f}"
    return "-" if value is None else str(value)


def where(records: Iterable[Record], **fields: object) -> list[Record]:
    """The runs that match and that finished."""
    return [record for record in records if fields.items() <= record.items() and "error" not in record]


def average(records: Sequence[Record], field: str) -> float | None:
    return geometric_mean(record[field] for record in records) if records else None


def ratio(top: float | None, bottom: float | None) -> float | None:
    return top / bottom if top is not None and bottom else None


def verdict(value: float | None, target: float) -> str:
    return "not measured" if value is None else "met" if value >= target else "**short**"


def distinct(records: Iterable[Record], field: str) -> list[str]:
    return list(dict.fromkeys(record[field] for record in records))
