import itertools

import numpy as np
import pytest
from scipy import stats

from workflow.stats.uniformity import departure, random_rank, simultaneous_band, uniform_ecdf


def test_a_rank_counts_the_smaller_draws_and_shares_out_ties():
    random = np.random.default_rng(0)
    draws = np.tile([0, 1, 1 - 2e-16, 1, 2], (4000, 1))
    counts = np.bincount(random_rank(np.ones(4000), draws, random).astype(int), minlength=6)
    assert counts[[0, 5]].tolist() == [0, 0]
    assert stats.chisquare(counts[1:5]).pvalue > 1e-4
    assert np.isnan(random_rank(np.array([np.nan, 1]), np.array([[1.0], [np.nan]]), random)).all()


def test_a_small_band_holds_by_enumeration():
    lower, upper = simultaneous_band(8, 3, 0.1)
    below = np.array(
        [np.bincount(each, minlength=3) for each in itertools.product(range(3), repeat=8)]
    ).cumsum(1)
    assert 0.9 <= ((lower[1:] <= below) & (below <= upper[1:])).all(axis=1).mean() < 0.98


@pytest.mark.parametrize("size", [200, 5000])
def test_a_band_is_left_as_often_as_it_says(size):
    lower, upper = simultaneous_band(size, 100, 0.05)
    below = np.random.default_rng(0).multinomial(size, [0.01] * 100, 20_000).cumsum(axis=1)
    outside = ((below < lower[1:]) | (below > upper[1:])).any(axis=1).mean()
    assert outside == pytest.approx(0.05, abs=0.007)


def test_the_ecdf_holds_both_ends():
    found = uniform_ecdf(np.array([0, 0.3, 0.6, 1]), 4, 0.01)
    assert found.ecdf.tolist() == found.at.tolist() == [0, 0.25, 0.5, 0.75, 1]


@pytest.mark.parametrize(
    ("counts", "shape"),
    [
        ([50, 30, 10, 5, 0], "low"),
        ([0, 0, 0, 5, 90], "high"),
        ([40, 10, 5, 10, 35], "extreme"),
        ([2, 20, 50, 20, 3], "central"),
        ([25, 8, 8, 14, 45], "extreme"),
        ([30, 0, 40, 0, 30], None),
    ],
)
def test_a_departure_is_named_by_its_shape(counts, shape):
    assert departure(np.array(counts)) == shape
