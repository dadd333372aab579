"""Deciding whether the embedded engine's numbers differ from the reference evaluator's.

A difference within rounding passes at once. A larger one is measured against the evaluator's own
sensitivity: it runs twice more with its intermediate results perturbed by their numerical errors. So an
ill-conditioned factorization, a solver's tolerance or a cancellation raises no false alarm.
"""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workflow.engines.backend import Rows, Table
from workflow.engines.columns import Layout
from workflow.engines.embedded.verification.reference import TARGET
from workflow.evaluator import UNASSIGNED_INT, Evaluation, RejectionError, SolverError
from workflow.language import Span

VALUE_RELATIVE_TOLERANCE, VALUE_ABSOLUTE_TOLERANCE = 1e-7, 1e-12
DENSITY_RELATIVE_TOLERANCE, DENSITY_ABSOLUTE_TOLERANCE = 1e-9, 1e-6
# With a solver, differences up to these pass without the perturbed runs.
SOLVER_VALUE_TOLERANCE, SOLVER_DENSITY_TOLERANCE = 1e-4, 1e-3
# How many times the change under perturbation a difference may be.
SENSITIVITY_FACTOR = 10
# At a returned draw, no sensitivity excuses a larger error in the log density.
MAX_DENSITY_ERROR = 0.1
# A smaller perturbation is tried if a larger one makes a row fail, as a nearly singular matrix does.
_NOISE_SCALES = (1, 0.05)
# Further below the best point, a formula may underflow without affecting the posterior.
_RELEVANT_DENSITY_RANGE = 50


@dataclass(frozen=True)
class Mismatch:
    """`span` is None if the reference evaluator cannot tell the line."""

    description: str
    span: Span | None = None


class Expectation:
    """The reference evaluator's results at some rows. `evaluate` takes the scale of the `Noise`, or 0."""

    def __init__(self, evaluate: Callable[[float], Evaluation]) -> None:
        self._evaluate = evaluate
        self.exact = evaluate(0)

    @cached_property
    def _perturbed(self) -> list[Evaluation]:
        evaluations: list[Evaluation] = []
        for scale in _NOISE_SCALES:
            with suppress(RejectionError):  # Raised by perturbed transformed data.
                evaluations += [self._evaluate(scale), self._evaluate(-scale)]
                if all(
                    evaluation.errors.keys() <= self.exact.errors.keys() for evaluation in evaluations[-2:]
                ):
                    break
        return evaluations

    def compare_values(
        self, observed: Rows, spans: Mapping[str, Span | None], optional_names: Collection[str] = ()
    ) -> Mismatch | None:
        """Compare the variables in `spans` at the leading rows. The engine may omit `optional_names`."""
        rejected_rows = {row for row in self.exact.errors if row < len(observed.table)}
        for row in sorted(observed.errors.keys() ^ rejected_rows):
            has_failed = row in observed.errors
            if not self._is_inconclusive(row, has_failed) and not any(
                (row in evaluation.errors) == has_failed for evaluation in self._perturbed
            ):
                return self._describe_status(row, observed)
        rows = np.delete(np.arange(len(observed.table)), list(observed.errors.keys() | rejected_rows))
        if not rows.size:
            return None
        values = Layout(observed.names).unpack(observed.table[rows])
        tolerance = SOLVER_VALUE_TOLERANCE if self.exact.profile.uses_solver else VALUE_RELATIVE_TOLERANCE
        for name, span in spans.items():
            expected = _mark_unassigned(self.exact.values[name][rows])
            if name not in values and (name in optional_names or not expected.size):
                continue
            if name not in values or values[name].shape != expected.shape:
                return Mismatch(f"it does not give {name} the shape {expected.shape[1:]}", span)
            actual = _mark_unassigned(values[name])
            error = _compute_distance(actual, expected)
            allowed = VALUE_ABSOLUTE_TOLERANCE + tolerance * np.where(np.isfinite(expected), abs(expected), 0)
            if (error > allowed).any():
                allowed = allowed + SENSITIVITY_FACTOR * self._compute_sensitivity(name)[rows]
            if (is_wrong := error > allowed).any():
                subject = name if expected[0].size == 1 else f"an element of {name}"
                return Mismatch(
                    f"it computes {actual[is_wrong][0]:.9g} for {subject}, where the reference evaluator "
                    f"computes {expected[is_wrong][0]:.9g}",
                    span,
                )
        return None

    def compare_densities(self, observed: Rows, *, draw_count: int, is_offset: bool) -> Mismatch | None:
        """Compare log densities, up to a constant if the program drops one or `is_offset`.

        The first `draw_count` rows are returned draws.
        """
        actual = observed.table[:, 0]
        expected = self.exact.values.get(TARGET, np.full(len(actual), np.nan))
        is_valid = np.isfinite(expected)
        for row in np.flatnonzero(np.isfinite(actual) != is_valid).tolist():
            is_rejected = row in observed.errors or row in self.exact.errors
            finite_side = expected if is_valid[row] else actual
            best = finite_side[np.isfinite(finite_side)].max()
            is_underflow = not is_rejected and finite_side[row] < best - _RELEVANT_DENSITY_RANGE
            if is_underflow or self._is_inconclusive(row, is_valid[row]):
                continue
            if all(_has_finite_density(evaluation, row) == is_valid[row] for evaluation in self._perturbed):
                return self._describe_status(row, observed)
        rows = np.flatnonzero(is_valid & np.isfinite(actual))
        if not rows.size:
            return None
        offsets = actual[rows] - expected[rows]
        floor = SOLVER_DENSITY_TOLERANCE if self.exact.profile.uses_solver else DENSITY_ABSOLUTE_TOLERANCE
        allowed = floor + DENSITY_RELATIVE_TOLERANCE * (np.abs(actual[rows]) + np.abs(expected[rows]))

        def compute_excess(allowed: Table) -> Table:
            if not (is_offset or self.exact.profile.drops_constants):
                return np.asarray(np.where(np.abs(offsets) > allowed, np.abs(offsets), 0))
            anchor = np.argmin(allowed)
            errors = np.abs(offsets - offsets[anchor])
            return np.asarray(np.where(errors > allowed + allowed[anchor], errors, 0))

        if not compute_excess(allowed).any():
            return None
        sensitivity = SENSITIVITY_FACTOR * self._compute_sensitivity(TARGET)[rows]
        limits = np.where(rows < draw_count, MAX_DENSITY_ERROR, np.inf)
        if not (excess := compute_excess(allowed + np.minimum(sensitivity, limits))).any():
            return None
        return Mismatch(f"its log density differs from the reference evaluator's by {excess.max():.3g}")

    def _is_inconclusive(self, row: int, has_engine_failed: bool) -> bool:
        """Two solvers need not give up at the same points."""
        if has_engine_failed:
            return self.exact.profile.uses_solver
        return isinstance(self.exact.errors.get(row), SolverError)

    def _describe_status(self, row: int, observed: Rows) -> Mismatch:
        if error := self.exact.errors.get(row):
            return Mismatch(f"it accepts a point that Stan rejects ({error})", error.span)
        if reason := observed.errors.get(row):
            return Mismatch(f"it rejects a point that the reference evaluator accepts ({reason})")
        return Mismatch(
            f"its log density is {observed.table[row, 0]:.9g} where the reference evaluator's is "
            f"{self.exact.values[TARGET][row]:.9g}"
        )

    def _compute_sensitivity(self, name: str) -> Table:
        expected = self.exact.values[name]
        sensitivity = np.zeros(expected.shape)
        for evaluation in self._perturbed:
            if name in evaluation.values and evaluation.values[name].shape == expected.shape:
                distance = _compute_distance(evaluation.values[name], expected)
                distance[list(evaluation.errors)] = 0
                sensitivity = np.maximum(sensitivity, distance)
        # Two runs can by chance leave one sensitive element unchanged, so a row's elements share the maximum.
        finite = np.where(np.isfinite(sensitivity), sensitivity, 0)
        return np.maximum(
            sensitivity, finite.max(axis=tuple(range(1, finite.ndim)), keepdims=True, initial=0)
        )


def _has_finite_density(evaluation: Evaluation, row: int) -> bool:
    return row not in evaluation.errors and bool(np.isfinite(evaluation.values[TARGET][row]))


def _mark_unassigned(values: Table) -> Table:
    return np.where(values == UNASSIGNED_INT, np.nan, values)


def _compute_distance(first: Table, second: Table) -> Table:
    """Return 0 for equal infinities and for two NaNs, and inf where only one value is NaN."""
    with np.errstate(invalid="ignore", over="ignore"):
        distance = np.abs(first - second)
    is_equal = (first == second) | (np.isnan(first) & np.isnan(second))
    return np.where(is_equal, 0, np.where(np.isnan(distance), np.inf, distance))
