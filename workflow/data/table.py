"""The one form that every source of data is brought to."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class Table:
    """Named columns, or with `has_rows` false, the named values of a dict.

    A column is read only when a variable needs it, so that what is in the others does no harm.
    """

    name: str
    headers: list[str]
    column: Callable[[int], Any]
    has_rows: bool = True
    lines: Sequence[int] = ()  # of each row in its file

    def alike(self, name: str) -> list[int]:
        """The positions of the headers that are `name`, but for case and spacing."""
        return self._positions.get(loosely(name), [])

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, header in enumerate(self.headers):
            positions[loosely(header)].append(position)
        return positions


def loosely(header: str) -> str:
    """A header without regard to case or to how its words are separated."""
    return re.sub(r"[\s_]+|(?<=\w)[.-](?=\w)", "_", unicodedata.normalize("NFKC", header).strip().casefold())
