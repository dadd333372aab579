"""One result for every row, from methods that stop at the first row that they cannot do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from workflow.engines.backend import Rows


@dataclass(frozen=True)
class Attempt:
    """The rows that one run finished, and why it stopped, if it did.

    It stopped at the very next row if `is_located`, and otherwise at any of those that it did not finish.
    """

    rows: Rows
    stop: str | None = None
    is_located: bool = True


def resume(count: int, attempt: Callable[[range], Attempt], *, most: int | None = None) -> Rows:
    """Attempt stretches of at most `most` rows, until each row is done or known to fail."""
    parts: list[tuple[int, Rows]] = []
    errors: dict[int, str] = {}
    start, size = 0, count
    while start < count:
        stretch = range(start, min(count, start + min(size, most or count)))
        result = attempt(stretch)
        parts.append((start, result.rows))
        start += len(result.rows.table)
        if result.stop is None:
            size = 2 * len(stretch)
        elif result.is_located or start == stretch[-1]:
            errors[start] = result.stop
            start += 1
            # Where rows often fail, handing over all the rest each time would take quadratic time.
            size = 4 * (start - stretch.start)
        else:
            size = (stretch.stop - start) // 2
    return _joined(count, parts, errors)


def _joined(count: int, parts: list[tuple[int, Rows]], errors: dict[int, str]) -> Rows:
    if len(parts) == 1 and not errors:
        return parts[0][1]
    names: Sequence[str] = max((rows.names for _, rows in parts), key=len, default=())
    table = np.full((count, len(names)), np.nan)
    for start, rows in parts:
        if len(rows.table):
            table[start : start + len(rows.table)] = rows.table
        errors |= {start + row: reason for row, reason in rows.errors.items()}
    return Rows(table, errors, names)
