"""Curves that enclose a stated share of the draws of two scalars.

A kernel density estimate gives the curves their shape. Their level is a quantile of that density at the draws
(Hyndman 1996), so the smoothing does not change the share that they enclose.
"""

from collections.abc import Sequence

import numpy as np

from workflow.stats.arrays import Floats

GRID = 96
MIN_DRAWS = 100
# A scalar with fewer values is a count or a constant, and has no density.
MIN_DISTINCT = 20
# The kernel is as wide as this many of Scott's rule, which leaves outer contours ragged.
SMOOTHING = 1.3
# The grid's cells widen beyond this many standard deviations, so that it spans heavy tails.
LINEAR_CORE = 2.0


def mass_contours(x: Floats, y: Floats, masses: Sequence[float]) -> list[list[Floats]]:
    """For each mass, closed curves by (vertex, 2). No curves where the finite draws have no density."""
    import contourpy

    points = np.column_stack([x, y])[np.isfinite(x) & np.isfinite(y)]
    axes = _principal_axes(points)
    if axes is None:
        return [[] for _ in masses]
    centre = np.median(points, axis=0)
    squeezed = np.arcsinh((points - centre) @ np.linalg.inv(axes) / LINEAR_CORE)
    grid, density, at_draws = _density(squeezed)
    tracer = contourpy.contour_generator(grid[:, 0], grid[:, 1], density.T, line_type="Separate")

    def restore(curve: Floats) -> Floats:
        # The kernel spills over a bound, such as a scale's zero, where no draw lies.
        spilled = centre + LINEAR_CORE * np.sinh(curve) @ axes
        return np.asarray(np.clip(spilled, points.min(axis=0), points.max(axis=0)))

    levels = np.quantile(at_draws, 1 - np.asarray(masses))
    return [[restore(np.asarray(curve)) for curve in tracer.lines(level)] for level in levels]


def _principal_axes(points: Floats) -> Floats | None:
    """Rows along which the bulk is uncorrelated, each a standard deviation long; None for a line or dots."""
    if len(points) < MIN_DRAWS or min(len(np.unique(column)) for column in points.T) < MIN_DISTINCT:
        return None
    low, high = np.quantile(points, [0.025, 0.975], axis=0)
    if np.any(low == high):
        return None
    bulk = (points[((low <= points) & (points <= high)).all(axis=1)] - low) / (high - low)
    variances, directions = np.linalg.eigh(np.cov(bulk.T))
    if variances[0] <= 1e-12 * variances[1]:
        return None
    return np.asarray((directions * np.sqrt(variances)).T * (high - low))


def _density(squeezed: Floats) -> tuple[Floats, Floats, Floats]:
    """The grid by (node, axis), and the density before squeezing at its nodes and at the draws."""
    from scipy import ndimage

    bandwidth = SMOOTHING * len(squeezed) ** (-1 / 6) / LINEAR_CORE
    low, high = squeezed.min(axis=0) - 4 * bandwidth, squeezed.max(axis=0) + 4 * bandwidth
    grid, step = np.linspace(low, high, GRID), (high - low) / (GRID - 1)
    positions = (squeezed - low) / step
    counts = np.zeros((GRID, GRID))
    np.add.at(counts, tuple(positions.round().astype(int).T), 1)
    density = ndimage.gaussian_filter(counts, bandwidth / step, mode="constant") / np.outer(*np.cosh(grid).T)
    # An empty rim closes every curve.
    density[[0, -1], :] = density[:, [0, -1]] = 0
    return grid, density, ndimage.map_coordinates(density, positions.T, order=1)
