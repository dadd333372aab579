"""How large a program may be. Beyond these limits it is refused at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Characters, with includes resolved.
MAX_LENGTH = 1_000_000
# Levels of the syntax tree. Each operator of `a + b + c` and each `else if` adds one. Passes over the
# tree recurse a few frames a level, which this keeps well inside Python's stack.
MAX_NESTING = 150
# In a row, without a bracket or a comma. A sum of products has more of them than it has levels.
MAX_OPERATORS = 3000
# Calls of the user's functions that one call leads to, were they all written out.
MAX_CALLS = 10_000
MAX_CALL_DEPTH = 50
MAX_INCLUDE_DEPTH = 32
# Files that each include the next one twice would otherwise be read an exponential number of times.
MAX_INCLUDES = 1000
# Visits to nodes while deriving. Inlining and substitution can double a program at every line, in more
# ways than can be foreseen. A count bounds them all and, unlike a clock, decides alike on every machine.
# Real programs take up to 100,000 visits, and up to 450 for each of their nodes.
FREE_VISITS, VISITS_PER_NODE = 500_000, 500

_visits_left: ContextVar[Iterator[int] | None] = ContextVar("visits_left", default=None)


class TooMuchWork(Exception):
    """Deriving from a program would go beyond these limits. It can still be sampled."""


@contextmanager
def limited_work(nodes: int) -> Iterator[None]:
    """Inside, passes over trees may do the work that a program of so many nodes is allowed."""
    token = _visits_left.set(iter(range(FREE_VISITS + VISITS_PER_NODE * nodes, 0, -1)))
    try:
        yield
    finally:
        _visits_left.reset(token)


def count_visit() -> None:
    if (left := _visits_left.get()) is not None and not next(left, 0):
        raise TooMuchWork
