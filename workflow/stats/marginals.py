"""What the posterior plots show of one scalar's draws. NaN marks a draw that is left out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from workflow.stats.arrays import Flags, Floats, is_constant
from workflow.stats.ecdf import HEAVY_TAIL_RATIO

# The bulk leaves out this share of the draws at each end.
TAIL_SHARE = 0.025
HISTOGRAM_BINS = 30
MAX_WHOLE_BINS = 60


def finite(draws: Floats) -> Floats:
    return draws[np.isfinite(draws)]


def central_intervals(draws: Floats, masses: Sequence[float]) -> tuple[float, Floats, Floats]:
    """The median, and the lower and upper ends of an equal-tailed interval for each mass."""
    half = np.asarray(masses) / 2
    lower, upper = np.quantile(finite(draws), [0.5 - half, 0.5 + half])
    return float(np.median(finite(draws))), lower, upper


def extent(samples: Sequence[Floats]) -> tuple[float, float, bool]:
    """Limits for an axis that shows all the samples, and whether they cut off a very heavy tail."""
    low, high, cut = np.inf, -np.inf, False
    for draws in map(finite, samples):
        start, end = np.quantile(draws, [TAIL_SHARE, 1 - TAIL_SHARE]).tolist()
        margin = (end - start) / 2
        if np.ptp(draws) > HEAVY_TAIL_RATIO * (end - start) > 0:
            draws, cut = np.clip(draws, start - margin, end + margin), True
        low, high = min(low, draws.min()), max(high, draws.max())
    if is_constant(np.array([low, high])):
        margin = max(0.5, abs(low) / 100)
        return low - margin, high + margin, cut
    return low, high, cut


def bin_edges(draws: Floats) -> Floats:
    """Equal bins over the extent; whole numbers lie at the centres, and as many of them in each bin."""
    low, high, _ = extent([draws])
    draws = finite(draws)
    if np.all(draws == draws.round()) and max(abs(low), abs(high)) < 2**50:
        low, high = max(np.floor(low), draws.min()), min(np.ceil(high), draws.max())
        width = np.ceil((high - low + 1) / MAX_WHOLE_BINS)
        return np.arange(low - 0.5, high + 0.5 + width, width)
    return np.linspace(low, high, HISTOGRAM_BINS + 1)


def rank_shares(draws: Floats) -> Floats:
    """Each draw's rank among all, from 0 to 1. Ties are broken at random, so that they favour no chain."""
    flat = draws.ravel()
    order = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(flat)))
    shares = np.full(flat.shape, np.nan)
    shares[order[np.argsort(flat[order], kind="stable")]] = (np.arange(len(order)) + 0.5) / len(order)
    return shares.reshape(draws.shape)


def z_scores(draws: Floats) -> Floats:
    """Standard deviations from the mean; zeros for a constant."""
    kept = finite(draws)
    return draws * 0 if not kept.size or is_constant(kept) else (draws - kept.mean()) / kept.std()


def half_chain_spread(draws: Floats) -> float:
    """The share of the variance of (chain, draw) values that lies between half chains; a quick R-hat."""
    half = max(1, draws.shape[1] // 2)
    scores = np.nan_to_num(z_scores(draws))
    return float(np.var([scores[:, :half].mean(axis=1), scores[:, -half:].mean(axis=1)]))


def displacement(draws: Floats, marked: Flags) -> float:
    """How many standard deviations the mean of the marked draws lies from the mean of all."""
    return float(abs(np.nan_to_num(z_scores(draws))[marked].mean()))


def envelope(chain: Floats, at_most: int) -> NDArray[np.intp]:
    """The positions of the lowest and highest draw of each stretch: unlike thinning, it loses no spike."""
    if len(chain) <= at_most:
        return np.arange(len(chain))
    length = -(-len(chain) // max(1, at_most // 2))
    stretches = np.pad(chain, (0, -len(chain) % length), constant_values=np.nan).reshape(-1, length)
    lowest = np.nan_to_num(stretches, nan=np.inf).argmin(axis=1)
    highest = np.nan_to_num(stretches, nan=-np.inf).argmax(axis=1)
    return np.unique(np.array([lowest, highest]) + length * np.arange(len(stretches)))
