"""Checking a gradient against finite differences of the reference evaluator.

NUTS has the right stationary distribution whatever its gradient, but an optimizer stops where that is zero.
"""

import numpy as np

from workflow.engines.backend import Table
from workflow.engines.embedded.verification.comparison import Mismatch
from workflow.engines.embedded.verification.reference import DENSITY_BLOCKS, TARGET, Reference

_STEP = 1e-4
_DIRECTION_COUNT = 3
# The error in a slope that moves a mode by this many posterior standard deviations.
_TOLERANCE, _SOLVER_TOLERANCE = 1e-3, 0.05
_ROUNDING_ERROR = 1e-12


def compare_gradient(reference: Reference, points: Table, gradients: Table) -> Mismatch | None:
    """Along random directions, each slope must lie between the two one-sided differences, even at a kink."""
    directions = np.random.default_rng(0).normal(size=(_DIRECTION_COUNT, points.shape[1]))
    steps = _STEP * np.vstack([np.zeros(points.shape[1]), directions, -directions])
    for point, gradient in zip(points, gradients, strict=True):
        evaluation = reference.evaluate(point + steps, DENSITY_BLOCKS)
        densities = evaluation.values.get(TARGET, np.full(len(steps), np.nan))
        with np.errstate(invalid="ignore"):
            forward, backward = (densities[1:] - densities[0]).reshape(2, -1) / np.array([[_STEP], [-_STEP]])
            width = np.abs(forward - backward)
            tolerance = _SOLVER_TOLERANCE if evaluation.profile.uses_solver else _TOLERANCE
            rounding = _ROUNDING_ERROR * (1 + abs(densities[0])) / _STEP
            allowed = width / 2 + tolerance * np.sqrt(width / _STEP) + rounding
            errors = np.abs(directions @ gradient - (forward + backward) / 2)
        if (is_wrong := errors > allowed).any():
            span = reference.program.program.block_spans.get("model")
            return Mismatch(
                f"its gradient differs from the reference evaluator's by {errors[is_wrong][0]:.3g}", span
            )
    return None
