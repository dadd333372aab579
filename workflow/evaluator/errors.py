"""The ways in which an evaluation stops."""

import numpy as np
from numpy.typing import NDArray

from workflow.language import Span


class EvaluationError(Exception):
    """`span` is the innermost statement that was running."""

    span: Span | None = None


class RejectionError(EvaluationError):
    """Stan would throw. `lanes` marks the lanes that fail; one element stands for all."""

    def __init__(self, message: str, lanes: NDArray[np.bool_] | None = None) -> None:
        super().__init__(message)
        self.lanes = np.ones(1, dtype=bool) if lanes is None else lanes


class DivergenceError(EvaluationError):
    """A size differs between lanes. They must be evaluated in groups that have equal `keys`."""

    def __init__(self, keys: NDArray[np.int64]) -> None:
        super().__init__("a size differs between lanes")
        self.keys = keys


class NotImplementedFeatureError(EvaluationError):
    """The program uses a function or type that the evaluator lacks. The message names it."""


class ResourceLimitError(EvaluationError):
    """A loop, recursion or container exceeds the evaluator's limits. The message names the limit."""


class SolverError(RejectionError):
    """A numerical solver did not converge. Stan's own solver, which differs, may well succeed."""
