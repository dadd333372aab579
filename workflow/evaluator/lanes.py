"""Sets of lanes, and the variables that belong to them.

One pass over the program evaluates many rows, each in a lane. A branch on which the lanes disagree runs in a
subset of them, and a loop with independent iterations runs in one lane for each iteration. So lane sets form
a tree, and a variable belongs to the set in which it was declared.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import TracebackType

import numpy as np

from workflow.evaluator.errors import DivergenceError, RejectionError
from workflow.evaluator.state import State
from workflow.evaluator.values import Array, flatten_elements
from workflow.language import Span

UNASSIGNED_INT = -(2**31)
# A vectorized loop whose values would have more elements than this gains nothing over a sequential one.
MAX_VECTORIZED_ELEMENTS = 2**22


@dataclass
class LoopMode:
    """Whether a loop may be vectorized. Once that has failed, it stays sequential."""

    is_sequential: bool = False


class RestartError(Exception):
    """A vectorized loop was made sequential, so the evaluation must start again."""


class Lanes:
    """As a context manager, a child translates the lanes of an error into its parent's.

    Attributes:
        source: For each lane, the parent's lane that it continues. It never decreases.
        loop: The vectorized loop that made these lanes, if one did.
        loop_depth: The number of vectorized loops from the root to here.
    """

    __slots__ = ("_maps", "has_drawn", "loop", "loop_depth", "parent", "root", "size", "source", "state")

    def __init__(
        self, state: State, source: Array, parent: Lanes | None = None, loop: LoopMode | None = None
    ) -> None:
        self.state, self.source, self.parent, self.loop, self.size = state, source, parent, loop, len(source)
        self.root: Lanes = parent.root if parent else self
        self.loop_depth: int = parent.loop_depth + (loop is not None) if parent else 0
        self.has_drawn = False
        self._maps: dict[Lanes, Array] = {}

    def create_child(self, source: Array, loop: LoopMode | None = None) -> Lanes:
        return Lanes(self.state, source, self, loop)

    def map_to(self, ancestor: Lanes) -> Array:
        """Return, for each lane, the lane of `ancestor` that it continues."""
        if ancestor is self.parent:
            return self.source
        if ancestor is self:
            return np.arange(self.size)
        if ancestor not in self._maps:
            assert self.parent is not None
            self._maps[ancestor] = self.parent.map_to(ancestor)[self.source]
        return self._maps[ancestor]

    def increment_target(self, span: Span | None, value: Array) -> None:
        """Add the sum of each lane's elements to the log density of the row that the lane continues."""
        total = value if value.ndim == 1 else flatten_elements(value).sum(axis=1)
        if self is not self.root:
            weights = total if len(total) == self.size else total.repeat(self.size)
            total = np.bincount(self.map_to(self.root), weights, self.root.size)
        self.state.increment_target(span, total)

    def get_loop_lanes(self) -> list[Lanes]:
        """Return the lanes of the enclosing vectorized loops, innermost first."""
        outer = self.parent.get_loop_lanes() if self.parent and self.loop_depth else []
        return [self, *outer] if self.loop else outer

    def make_sequential(self) -> RestartError:
        """Give up vectorizing the innermost enclosing loop."""
        loop = self.get_loop_lanes()[0].loop
        assert loop is not None
        loop.is_sequential = True
        return RestartError()

    def check_element_count(self, count_per_lane: int) -> None:
        if self.loop_depth and count_per_lane * self.size > MAX_VECTORIZED_ELEMENTS:
            raise self.make_sequential()

    def __enter__(self) -> Lanes:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is None or self.parent is None:
            return
        if isinstance(error, RejectionError):
            failed = np.zeros(self.parent.size, dtype=bool)
            failed[self.source[np.broadcast_to(error.lanes, self.size)]] = True
            error.lanes = failed
        elif isinstance(error, DivergenceError):
            keys = np.full(self.parent.size, -1)
            keys[self.source] = error.keys
            if (keys[self.source] != error.keys).any():
                raise self.make_sequential() if self.loop else RejectionError(str(error))
            error.keys = keys


class Variable:
    """`array` has one lane, or one for each of `lanes`.

    A private variable is a vectorized loop's copy of one that is declared outside it. It starts unassigned,
    so reading an unassigned element shows that an iteration depends on an earlier one.
    """

    __slots__ = ("array", "is_private", "lanes")

    def __init__(self, array: Array, lanes: Lanes, is_private: bool = False) -> None:
        self.array, self.lanes, self.is_private = array, lanes, is_private

    def check_assigned(self, value: Array) -> None:
        if (value == UNASSIGNED_INT if value.dtype.kind == "i" else np.isnan(value)).any():
            raise self.lanes.make_sequential()


# Stan forbids shadowing, so one flat mapping serves each function call.
type Variables = dict[str, Variable]
type Expression = Callable[[Lanes, Variables], Array]


def create_unassigned(shape: tuple[int, ...], is_int: bool) -> Array:
    return np.full(shape, UNASSIGNED_INT if is_int else np.nan)


def select_lanes(value: Array, indices: Array) -> Array:
    return value if len(value) == 1 else value[indices]
