"""Climbing to a mode, and checking that it is one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workflow.stats.arrays import Floats

# Rows of points in; their log densities, which may be -inf, and their gradients out.
WithGradient = Callable[[Floats], tuple[Floats, Floats]]

# How far each run of L-BFGS may move a coordinate. Long first steps can end on a plateau, such as where a
# mixture's component has no weight.
REACHES = (0.5,) * 6 + (1, 2, 4) + (np.inf,) * 4
CAUTIOUS_ITERATIONS, ITERATIONS, NEWTON_STEPS = 5, 2000, 20
# The Hessian takes two gradients for each coordinate.
LARGEST_HESSIAN = 300
DIFFERENCE = 1e-5
LEAST_CURVATURE = 1e-9
# In log density: what a Newton step may still promise at a mode, and where stepping stops.
CONVERGED, POLISHED = 1e-3, 1e-12


@dataclass(frozen=True)
class Peak:
    """`step` is the Newton step that remains, and `gain` the rise in log density that it promises."""

    point: Floats
    log_density: float
    step: Floats
    gain: float

    @property
    def converged(self) -> bool:
        return self.gain < CONVERGED


def climb(density: WithGradient, start: Floats) -> Peak:
    """L-BFGS, and then Newton's method, since L-BFGS may stop early where the scales differ."""
    from scipy.optimize import Bounds, minimize

    point, value = start, float(density(start[np.newaxis])[0][0])
    if not np.isfinite(value):
        return Peak(start, value, np.zeros_like(start), np.inf)

    for reach in REACHES:
        found = minimize(
            _loss,
            point,
            args=(density, value),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(point - reach, point + reach),
            options={
                "maxiter": ITERATIONS if reach == np.inf else CAUTIOUS_ITERATIONS,
                "ftol": 1e-13,
                "gtol": 1e-8,
                "maxcor": 20,
            },
        )
        risen = -found.fun - value
        if risen > 0:
            point, value = found.x, -float(found.fun)
        if risen < CONVERGED and reach == np.inf:
            break
    if len(start) > LARGEST_HESSIAN:
        step = -found.hess_inv.matvec(found.jac)
        return Peak(point, value, step, float(-found.jac @ step / 2))

    for _ in range(NEWTON_STEPS):
        peak = _newton(density, point, value)
        tried = point + 0.5 ** np.arange(12)[:, np.newaxis] * peak.step
        if not POLISHED < peak.gain < np.inf or (values := density(tried)[0]).max() <= value:
            break
        point, value = tried[values.argmax()], float(values.max())
    return peak


def _loss(point: Floats, density: WithGradient, at_start: float) -> tuple[float, Floats]:
    (value,), (gradient,) = density(point[np.newaxis])
    # The line search backs off from a high value, but gives up at an infinite one.
    if not np.isfinite(value):
        return 1 + abs(at_start) - at_start, np.zeros_like(point)
    return -float(value), -gradient


def _newton(density: WithGradient, point: Floats, value: float) -> Peak:
    """Curvatures count by their size, so the step goes uphill even where the density is not concave."""
    widths = DIFFERENCE * np.maximum(1, DIFFERENCE * np.abs(point))
    values, gradients = density(np.vstack([point, point + np.diag(widths), point - np.diag(widths)]))
    if not np.isfinite(values).all():
        return Peak(point, value, np.zeros_like(point), np.inf)
    ahead, behind = np.split(gradients[1:], 2)
    hessian = (behind - ahead) / (2 * widths[:, np.newaxis])
    units = np.sqrt(np.abs(np.diag(hessian)))
    units[units == 0] = 1
    curvatures, axes = np.linalg.eigh((hessian + hessian.T) / 2 / np.outer(units, units))
    step = axes @ (axes.T @ (gradients[0] / units) / np.maximum(np.abs(curvatures), LEAST_CURVATURE)) / units
    gain = float(gradients[0] @ step / 2)
    if gain < CONVERGED and curvatures[0] < -CONVERGED:
        # Rounding bends a flat direction too, so the density itself must show the saddle.
        aside = np.array([[1], [-1], [0.1], [-0.1]]) * axes[:, 0] / units
        beside = density(point + aside)[0]
        if beside.max() > value + CONVERGED:
            return Peak(point, value, aside[beside.argmax()], float(beside.max() - value))
    return Peak(point, value, step, gain)
