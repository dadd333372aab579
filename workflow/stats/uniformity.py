"""Ranks, and whether they are uniform. Talts et al. (2018); Säilynoja, Bürkner and Vehtari (2022)."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from workflow.stats.arrays import Floats

# A correlation matrix's diagonal is 1 only up to rounding, which must not decide its rank.
TIE = 1e-12
BISECTIONS = 30

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class UniformEcdf:
    """An ECDF at the points `at`, and a band that a uniform sample leaves, anywhere, with chance `level`."""

    at: Floats
    ecdf: Floats
    lower: Floats
    upper: Floats
    level: float

    @property
    def inside(self) -> bool:
        return bool(np.all((self.lower <= self.ecdf) & (self.ecdf <= self.upper)))


def tied(one: Floats, other: Floats) -> NDArray[np.bool_]:
    return np.isclose(one, other, rtol=TIE, atol=0)


def random_rank(truth: Floats, draws: Floats, random: np.random.Generator) -> Floats:
    """How many of each row's draws lie below its truth, with ties broken at random; NaN if any is NaN."""
    ties = tied(draws, truth[:, None])
    below = ((draws < truth[:, None]) & ~ties).sum(axis=1)
    ranks = below + random.integers(0, ties.sum(axis=1), endpoint=True)
    return np.where(np.isnan(truth) | np.isnan(draws).any(axis=1), np.nan, ranks)


def histogram(shares: Floats, bins: int) -> Counts:
    """The counts of values from 0 to 1, in bins of equal width."""
    return np.bincount(np.minimum(shares * bins, bins - 1).astype(int), minlength=bins)


def chi_square(counts: Counts) -> tuple[float, float]:
    """Pearson's statistic against equal counts, and its p-value."""
    from scipy.special import chdtrc

    statistic = len(counts) * counts.var() / counts.mean()
    return float(statistic), float(chdtrc(len(counts) - 1, statistic))


def departure(counts: Counts) -> str | None:
    """Whether values are too "low", "high", "extreme" or "central", if that explains most of the misfit."""
    centres = np.linspace(-1, 1, len(counts))
    excess = counts - counts.mean()
    slope, curve = (
        excess @ shape / np.linalg.norm(shape) for shape in (centres, centres**2 - np.mean(centres**2))
    )
    if slope**2 + curve**2 <= excess @ excess / 2:
        return None
    # A shift crowds one end only, though it bends the histogram too.
    if abs(slope) > abs(curve) / 2 and min(excess[0], excess[-1]) <= 0:
        return "high" if slope > 0 else "low"
    return "extreme" if curve > 0 else "central"


def uniform_ecdf(shares: Floats, points: int, level: float) -> UniformEcdf:
    """The ECDF of values from 0 to 1 at the edges of `points` equal bins, with its simultaneous band."""
    size = len(shares)
    lower, upper = simultaneous_band(size, points, level)
    below = np.concatenate([[0], np.cumsum(histogram(shares, points))])
    return UniformEcdf(np.linspace(0, 1, points + 1), below / size, lower / size, upper / size, level)


@lru_cache(16)
def simultaneous_band(size: int, points: int, level: float) -> tuple[Counts, Counts]:
    """The narrowest pointwise intervals for the counts below each edge that all hold with 1 - `level`."""
    from scipy import stats

    edges = np.linspace(0, 1, points + 1)

    def band(log_tail: float) -> tuple[Counts, Counts]:
        lower = stats.binom.ppf(math.exp(log_tail), size, edges).astype(np.int64)
        return lower, size - lower[::-1]

    # Bonferroni's band is surely wide enough, and the pointwise one is the narrowest that could be.
    wide, narrow = math.log(level / 2 / points), math.log(level / 2)
    for _ in range(BISECTIONS):
        middle = (wide + narrow) / 2
        wide, narrow = (middle, narrow) if _coverage(*band(middle)) >= 1 - level else (wide, middle)
    return band(wide)


def _coverage(lower: Counts, upper: Counts) -> float:
    """Exact: the bins' counts are independent Poisson counts, given their total."""
    from scipy import stats

    size = int(upper[-1])
    step = stats.poisson.pmf(np.arange((upper[1:] - lower[:-1]).max() + 1), size / (len(lower) - 1))
    chances, start = np.ones(1), 0
    for low, high in zip(lower[1:], upper[1:], strict=True):
        chances, start = np.convolve(chances, step)[low - start : high - start + 1], low
    return float(chances.sum() / stats.poisson.pmf(size, size))
