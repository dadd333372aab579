"""What one evaluation accumulates, and the sources of randomness that it is given."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from workflow.evaluator.errors import ResourceLimitError
from workflow.evaluator.noise import Noise
from workflow.evaluator.values import Array
from workflow.language import Node, Span, Type


class RandomStream(Protocol):
    """The evaluator has no generator of its own: it replays the stream of the engine that it checks."""

    def __call__(self, name: str, argument_types: Sequence[Type], arguments: Sequence[Array]) -> Array:
        """Call the built-in `_rng` function `name` once for each lane of `arguments`, in lane order.

        All arguments have the same number of lanes. A function without arguments gets one, as a lane count.

        Raises:
            RejectionError: if an argument is invalid in any lane.
        """


@dataclass
class Profile:
    """How an evaluation went, over all of its rows.

    Attributes:
        element_count: Loop iterations and declared elements, a measure of the vectorized work.
        step_count: Iterations that ran one after another, each of which costs Python's overhead.
        random_call_count: Calls of a `RandomStream`.
        branch_outcomes: For each branch that may depend on a parameter, the outcomes that occurred.
        uses_solver: Whether a result depends on a solver's tolerance.
        drops_constants: Whether an unnormalized density was evaluated.
    """

    element_count: int = 0
    step_count: int = 0
    random_call_count: int = 0
    branch_outcomes: dict[int, set[bool]] = field(default_factory=lambda: defaultdict(set))
    uses_solver: bool = False
    drops_constants: bool = False

    def record_branch(self, node: Node, outcome: bool | Array) -> None:
        self.branch_outcomes[id(node)].update((outcome,) if isinstance(outcome, bool) else (False, True))

    @property
    def has_untaken_branch(self) -> bool:
        return any(len(outcomes) == 1 for outcomes in self.branch_outcomes.values())


class State:
    """The mutable state of one attempt at evaluating a group of rows.

    Attributes:
        target: The log density of each row.
        increments: The part of `target` that each statement added.
        iteration_limit: The most loop iterations for each row.
    """

    def __init__(
        self,
        rows: Array,
        profile: Profile,
        create_stream: Callable[[int], RandomStream] | None,
        noise: Noise | None,
        iteration_limit: int,
    ) -> None:
        self.rows, self.profile, self.noise, self.iteration_limit = rows, profile, noise, iteration_limit
        self.increments: dict[Span | None, Array] = {}
        self._create_stream = create_stream
        self._streams: dict[int, RandomStream] = {}
        self._iteration_count = 0

    @property
    def target(self) -> Array:
        return sum(self.increments.values(), np.zeros(len(self.rows)))

    def increment_target(self, span: Span | None, value: Array) -> None:
        self.increments[span] = self.increments[span] + value if span in self.increments else value.copy()

    def count_iterations(self, count: int) -> None:
        self._iteration_count += count
        self.profile.element_count += count
        if self._iteration_count > self.iteration_limit * len(self.rows):
            raise ResourceLimitError(f"more than {self.iteration_limit:,} loop iterations")

    def get_stream(self, root_lane: int) -> RandomStream | None:
        if root_lane not in self._streams and self._create_stream:
            self._streams[root_lane] = self._create_stream(int(self.rows[root_lane]))
        self.profile.random_call_count += 1
        return self._streams.get(root_lane)
