"""Percentile bands of the ECDFs of replicated data sets.

An ECDF is at least i/n at x exactly when its i-th smallest value is at most x. So the percentiles of each
order statistic, taken across replicates, are also the pointwise percentiles of the ECDF: exact at every
x, with no grid to choose and no special case for counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workflow.stats.arrays import Floats, row_blocks

# More points than a figure has pixels only make its file large.
MAX_POINTS = 1500
# The bulk leaves out this share of the order statistics at each end.
TAIL_SHARE = 0.05
# Tails this many times as wide as the bulk would squeeze it into a line.
HEAVY_TAIL_RATIO = 10


@dataclass(frozen=True)
class Curves:
    """Step functions that share the points `at`: each value holds from its point up to the next.

    `lower` and `upper` have one row for each band.
    """

    at: Floats
    lower: Floats
    upper: Floats
    median: Floats
    data: Floats | None

    def minus_median(self) -> Curves:
        with np.errstate(invalid="ignore"):
            data = None if self.data is None else self.data - self.median
            lower, upper = self.lower - self.median, self.upper - self.median
        return Curves(self.at, lower, upper, np.zeros_like(self.median), data)


@dataclass(frozen=True)
class OrderStatistics:
    """Sorted values: the data's, and percentiles across replicates. `smaller` and `larger` are by band."""

    smaller: Floats
    larger: Floats
    median: Floats
    data: Floats | None

    def ecdf(self, *, log_x: bool = False) -> Curves:
        """The ECDFs, at the values where they step (positive values only, for a log axis)."""
        rows = [*self.smaller, *self.larger, self.median, *([] if self.data is None else [self.data])]
        at = _points_to_draw(np.concatenate(rows), log_x)

        def height(values: Floats) -> Floats:
            return np.searchsorted(values, at, side="right") / len(values)

        return Curves(
            at,
            lower=np.array([height(row) for row in self.larger]),
            upper=np.array([height(row) for row in self.smaller]),
            median=height(self.median),
            data=None if self.data is None else height(self.data),
        )

    def bulk_if_heavy_tailed(self) -> tuple[float, float] | None:
        """The range of the data and of the middle of the widest band, if the tails reach far beyond it."""
        tail = int(TAIL_SHARE * len(self.median))
        data: list[float] = [] if self.data is None else [self.data[0], self.data[-1]]
        bulk = np.array([self.smaller[:, tail].min(), self.larger[:, -1 - tail].max(), *data])
        if not np.isfinite(bulk).all():
            return None
        heavy = self.larger.max() - self.smaller.min() > HEAVY_TAIL_RATIO * np.ptp(bulk) > 0
        return (float(bulk.min()), float(bulk.max())) if heavy else None

    def inverse_ecdf(self) -> Curves:
        """The inverse ECDFs, at heights from 0 to 1."""
        count = len(self.median)
        steps = evenly_spaced(count + 1, MAX_POINTS)
        ranks = np.minimum(steps, count - 1)
        data = None if self.data is None else self.data[ranks]
        return Curves(steps / count, self.smaller[:, ranks], self.larger[:, ranks], self.median[ranks], data)


def order_statistics(replicates: Floats, data: Floats | None, masses: Sequence[float]) -> OrderStatistics:
    """Summarise replicates by (draw, observation) in central bands that hold the given shares of the draws.

    Every percentile is the value of some replicate, so counts stay whole. Each replicate is sorted in place.
    """
    draws = len(replicates)
    replicates.sort(axis=1)
    # The allowance keeps 2.5% of 1,000 draws at 25, though it is a little more in floating point.
    outside = np.maximum(np.ceil(draws * (1 - np.asarray(masses)) / 2 - 1e-9).astype(int) - 1, 0)
    wanted = [*outside, *(draws - 1 - outside), draws // 2]
    blocks = (
        np.ascontiguousarray(replicates[:, ranks].T) for ranks in row_blocks(replicates.shape[1], draws)
    )
    found = np.concatenate([np.sort(by_rank, axis=1)[:, wanted] for by_rank in blocks]).T.copy()
    return OrderStatistics(
        smaller=found[: len(outside)],
        larger=found[len(outside) : -1],
        median=found[-1],
        data=None if data is None else np.sort(data),
    )


def evenly_spaced(count: int, at_most: int) -> NDArray[np.intp]:
    """Indices below `count`, the first and last among them; all of them if there are few enough."""
    return np.linspace(0, count - 1, min(count, at_most)).round().astype(np.intp)


def staircase(at: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The corners of a step function, as (at, value)."""
    return np.repeat(at, 2)[1:], np.repeat(values, 2)[:-1]


def _points_to_draw(values: Floats, log_x: bool) -> Floats:
    """Every step, or a choice of them if there are very many; and a point before, so that the first shows."""
    values = np.sort(values[np.isfinite(values) & (values > 0 if log_x else True)])
    points = np.unique(values)
    if len(points) > MAX_POINTS:
        # Half follow the mass, and half follow the axis, so that thin tails keep their shape.
        span = points[0], points[-1], MAX_POINTS // 2
        along_axis = np.geomspace(*span) if log_x else np.linspace(*span)
        next_step = np.minimum(np.searchsorted(points, along_axis), len(points) - 1)
        points = np.union1d(values[evenly_spaced(len(values), MAX_POINTS // 2)], points[next_step])
    return np.concatenate([np.nextafter(points[:1], -np.inf), points])
