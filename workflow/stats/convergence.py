"""R-hat, effective sample sizes and Monte Carlo error, as in Vehtari et al. (2021).

Every function takes draws by (quantity, chain, draw) and gives one number for each quantity. It is NaN
for a quantity that is constant or not finite, and for chains too short to judge.

ArviZ computes the basic R-hat and ESS. Splitting and ranking are done here, because ArviZ gives no R-hat
for one chain, folds an odd number of draws about another median than R's posterior does, and gives a
constant the full ESS.
"""

from collections.abc import Callable

import numpy as np

from workflow.stats.arrays import Floats, is_constant

# Each half of a chain needs four draws.
MIN_DRAWS = 8


def r_hat(draws: Floats) -> Floats:
    """The larger of the rank-normalised split R-hats of the draws and of their distances from the median."""

    def compute(draws: Floats) -> Floats:
        folded = np.abs(draws - np.median(draws, axis=(1, 2), keepdims=True))
        # Two values that are equally common fold to a constant, which must not hide the first R-hat.
        return np.fmax(
            _basic_r_hat(_normal_scores(_split(draws))), _basic_r_hat(_normal_scores(_split(folded)))
        )

    return _where_defined(compute, draws)


def bulk_ess(draws: Floats) -> Floats:
    return _where_defined(lambda draws: _basic_ess(_normal_scores(_split(draws))), draws)


def tail_ess(draws: Floats) -> Floats:
    """The smaller ESS of the 5% and 95% quantiles; NaN if the latter is the maximum, as for 0/1 draws."""

    def compute(draws: Floats) -> Floats:
        low, high = np.quantile(draws, [0.05, 0.95], axis=(1, 2), keepdims=True)
        return np.minimum(mean_ess((draws <= low).astype(float)), mean_ess((draws <= high).astype(float)))

    return _where_defined(compute, draws)


def mean_ess(draws: Floats) -> Floats:
    def compute(draws: Floats) -> Floats:
        # ArviZ takes a spread below 1e-15 for a constant, whatever the unit.
        return _basic_ess(_split(draws / np.ptp(draws, axis=(1, 2), keepdims=True)))

    return _where_defined(compute, draws)


def mean_mcse(draws: Floats) -> Floats:
    """The Monte Carlo standard error of the mean."""
    return _where_defined(lambda draws: draws.std(axis=(1, 2), ddof=1) / np.sqrt(mean_ess(draws)), draws)


def e_bfmi(energy: Floats) -> Floats:
    """The energy Bayesian fraction of missing information of each row of (chain, draw). Betancourt (2016)."""
    from arviz_stats.base import array_stats

    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(array_stats.bfmi(energy, chain_axis=0, draw_axis=1), dtype=float)


def _where_defined(statistic: Callable[[Floats], Floats], draws: Floats) -> Floats:
    result = np.full(len(draws), np.nan)
    defined = np.isfinite(draws).all(axis=(1, 2)) & ~is_constant(draws, axis=(1, 2))
    if defined.any() and draws.shape[2] >= MIN_DRAWS:
        # Chains that never move have no variance to divide by: their R-hat is rightly infinite.
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            result[defined] = statistic(draws[defined])
    return result


def _split(draws: Floats) -> Floats:
    """Each chain as two; the middle one of an odd number of draws is dropped."""
    half = draws.shape[2] // 2
    return np.concatenate([draws[:, :, :half], draws[:, :, -half:]], axis=1)


def _normal_scores(draws: Floats) -> Floats:
    from scipy.special import ndtri
    from scipy.stats import rankdata

    pooled = draws.reshape(len(draws), -1)
    ranks = rankdata(pooled, axis=1)
    return np.asarray(ndtri((ranks - 3 / 8) / (pooled.shape[1] + 1 / 4))).reshape(draws.shape)


def _basic_r_hat(draws: Floats) -> Floats:
    from arviz_stats.base import array_stats

    values = array_stats.rhat(draws, chain_axis=1, draw_axis=2, method="identity")
    return np.asarray(np.where(is_constant(draws, axis=(1, 2)), np.nan, values))


def _basic_ess(draws: Floats) -> Floats:
    from arviz_stats.base import array_stats

    return np.asarray(array_stats.ess(draws, chain_axis=1, draw_axis=2, method="identity", relative=False))
