"""Summaries of replicates, by (draw, observation), that the predictive plots draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workflow.stats.arrays import Floats, row_blocks
from workflow.stats.ecdf import Curves, OrderStatistics, evenly_spaced, order_statistics

MAX_BAND_POINTS = 300
MAX_DOTS = 2000
# Coarse, or the strays that are added would make the data look more spread out than they are.
GRID_SIDE = 20
MAX_COUNT_BINS = 60
MAX_HISTOGRAM_BINS = 40
# A histogram's axis leaves out tails that reach this many times the width of its middle 90% beyond it.
FAR_TAIL = 3


@dataclass(frozen=True)
class Bands:
    """Central intervals at the points `at`. `lower` and `upper` have one row for each band."""

    at: Floats
    lower: Floats
    upper: Floats
    median: Floats

    def positive(self) -> Bands:
        """For a log axis: values of 0 or less are raised to half of the smallest other one."""
        values = np.vstack([self.lower, self.upper, self.median])
        floor = values[values > 0].min() / 2 if (values > 0).any() else np.nan
        return Bands(self.at, *(np.maximum(each, floor) for each in (self.lower, self.upper, self.median)))


def central_bands(at: Floats, samples: Sequence[Floats], masses: Sequence[float]) -> Bands:
    """From a sample, of any shape, for each point."""
    found = [order_statistics(sample.reshape(-1, 1), None, masses) for sample in samples]
    return Bands(
        at,
        lower=np.hstack([each.smaller for each in found]),
        upper=np.hstack([each.larger for each in found]),
        median=np.hstack([each.median for each in found]),
    )


def medians(replicates: Floats) -> Floats:
    """Each observation's median, which like those of the bands is the value of some replicate."""
    draws, count = replicates.shape
    blocks = (np.sort(replicates[:, cells].T.copy(), axis=1) for cells in row_blocks(count, draws))
    return np.concatenate([block[:, draws // 2].copy() for block in blocks])


def regression_bands(x: Floats, replicates: Floats, centres: Floats, masses: Sequence[float]) -> Bands:
    """The bands of replicates minus `centres`, along x. Observations that share an x are pooled."""
    at = np.unique(x)
    if len(at) > MAX_BAND_POINTS:
        # Half follow the data, and half follow the axis, so that sparse stretches keep their shape.
        along_axis = np.searchsorted(at, np.linspace(at[0], at[-1], MAX_BAND_POINTS // 2))
        at = at[np.union1d(evenly_spaced(len(at), MAX_BAND_POINTS // 2), along_axis)]
    cells = (np.flatnonzero(x == value) for value in at)
    return central_bands(at, [replicates.take(own, axis=1) - centres[own] for own in cells], masses)


def dots_to_draw(x: Floats, y: Floats) -> NDArray[np.intp]:
    """All the points or, of very many, an even choice and every stray that it would miss."""
    kept = evenly_spaced(len(x), MAX_DOTS)
    if len(kept) == len(x):
        return kept
    column, row = (np.digitize(each, np.linspace(each.min(), each.max(), GRID_SIDE)) for each in (x, y))
    square = column * (GRID_SIDE + 1) + row
    occupied, first = np.unique(square, return_index=True)
    return np.union1d(kept, first[~np.isin(occupied, square[kept])])


def thinned(curves: Curves, points: int) -> Curves:
    kept = evenly_spaced(len(curves.at), points)
    data = None if curves.data is None else curves.data[kept]
    return Curves(curves.at[kept], curves.lower[:, kept], curves.upper[:, kept], curves.median[kept], data)


def shared_bulk(panels: Sequence[OrderStatistics]) -> tuple[float, float] | None:
    """A range for ECDFs on one axis, if some have heavy tails: their bulks, and all of the others."""
    bulks = [each.bulk_if_heavy_tailed() for each in panels]
    if not any(bulks):
        return None
    ends: list[float] = []
    for each, bulk in zip(panels, bulks, strict=True):
        ends += bulk or [
            each.smaller.min(),
            each.larger.max(),
            *([] if each.data is None else each.data[[0, -1]]),
        ]
    finite = [end for end in ends if math.isfinite(end)]
    return min(finite), max(finite)


def histogram_edges(values: Floats) -> Floats:
    """Equal bins over finite values, without far tails. Each holds equally many whole numbers, if all are."""
    low, high = np.percentile(values, [5, 95])
    if high > low:
        values = values[np.abs(values - (low + high) / 2) <= (FAR_TAIL + 0.5) * (high - low)]
    low, high = values.min(), values.max()
    if np.array_equal(values, np.round(values)):
        return whole_number_edges(low, high, MAX_HISTOGRAM_BINS)
    if math.isclose(low, high):
        return np.array([low - abs(low) / 100, high + abs(high) / 100])
    return np.linspace(low, high, min(MAX_HISTOGRAM_BINS, math.ceil(math.sqrt(len(values)))) + 1)


def whole_number_edges(low: float, high: float, at_most: int) -> Floats:
    width = float(math.ceil((high - low + 1) / at_most))
    return np.asarray(low - 0.5 + width * np.arange(math.ceil((high - low + 1) / width) + 1))


@dataclass(frozen=True)
class Frequencies:
    """How many counts fall in each bin. `beyond` is the share of the replicated counts that fall in none."""

    width: float
    observed: Floats
    expected: Floats
    bands: Bands
    beyond: float


def count_frequencies(replicates: Floats, observed: Floats, mass: float, largest: int | None) -> Frequencies:
    """Up to `largest`, or over the data and a typical replicate. Kleiber and Zeileis (2016)."""
    typical = np.percentile(replicates.max(axis=1), 50, method="lower")
    low = min(0, observed.min())
    edges = whole_number_edges(
        low, max(observed.max(), typical) if largest is None else largest, MAX_COUNT_BINS
    )
    bins, width = len(edges) - 1, edges[1] - edges[0]

    def tally(values: Floats) -> Floats:
        places = np.clip((values - edges[0]) / width + 1, 0, bins + 1).astype(np.intp)
        return np.bincount(places, minlength=bins + 2)[1:-1].astype(float)

    tallies = np.array([tally(row) for row in replicates])
    bands = central_bands(edges[:-1] + width / 2, list(tallies.T), [mass])
    beyond = 1 - tallies.sum() / replicates.size
    return Frequencies(float(width), tally(observed), tallies.mean(axis=0), bands, float(beyond))


@dataclass(frozen=True)
class Reliability:
    """By bin: the share of ones in the data and in the replicates, at the mean predicted probability."""

    observed: Floats
    sizes: NDArray[np.intp]
    bands: Bands


def reliability(replicates: Floats, observed: Floats, bins: int, mass: float) -> Reliability:
    """Bins of about equal size, by predicted probability.

    Half of the draws sort the observations and the other half predict them. If the same draws did both, their
    Monte Carlo error would spread the predictions, and a right model would look overconfident.
    """
    sorting, predicting = np.array_split(replicates, 2)
    chance = sorting.mean(axis=0)
    cuts = np.quantile(chance, np.arange(1, bins) / bins, method="lower")
    _, codes, sizes = np.unique(np.searchsorted(cuts, chance), return_inverse=True, return_counts=True)
    shares = np.array([np.bincount(codes, row) for row in predicting]) / sizes
    bands = central_bands(shares.mean(axis=0), list(shares.T), [mass])
    return Reliability(np.bincount(codes, observed) / sizes, sizes, bands)
