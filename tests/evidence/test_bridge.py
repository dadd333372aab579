"""Bridge sampling of densities that integrate to 1, from exact and from autocorrelated draws."""

import numpy as np
import pytest
from scipy import signal, special

from workflow.stats.bridge import bridge_sample


def normal_chains(rng, dimension, correlation=0.0, draws=1000):
    noise = rng.standard_normal((4, draws + 100, dimension))
    return signal.lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise, axis=1)[:, 100:]


def log_exponential(points):
    return (points - np.exp(points)).sum(axis=1)


def standard_normal(points):
    return -0.5 * (points**2 + np.log(2 * np.pi)).sum(axis=1)


@pytest.mark.parametrize("correlation", [0, 0.9])
def test_the_error_is_the_spread_of_repeated_runs(correlation):
    scores = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        points = np.log(-special.log_ndtr(normal_chains(rng, 4, correlation, draws=300)))
        found = bridge_sample(points, log_exponential, rng)
        scores.append(found.log_value / found.error)
    # The error errs on the high side, by up to the square root of 2.
    assert 0.5 < np.sqrt(np.mean(np.square(scores))) < 1.35


def test_many_coordinates_of_very_different_scales():
    rng = np.random.default_rng(0)
    scales = np.logspace(-8, 8, 200)

    def log_density(points):
        return standard_normal(points / scales) - np.log(scales).sum() - 5000

    found = bridge_sample(normal_chains(rng, 200) * scales, log_density, rng)
    assert found.log_value == pytest.approx(-5000, abs=0.02)


def test_a_narrow_ridge_is_not_shrunk_away():
    rng = np.random.default_rng(0)
    mixing = np.eye(10)
    mixing[:2, 1] = 1, 1e-4

    def log_density(points):
        return standard_normal(points @ np.linalg.inv(mixing)) - np.log(1e-4)

    found = bridge_sample(normal_chains(rng, 10) @ mixing, log_density, rng)
    assert found.log_value == pytest.approx(0, abs=0.02)


def test_draws_and_proposals_that_round_onto_a_bound_still_count():
    rng = np.random.default_rng(0)
    points = normal_chains(rng, 1, draws=10_000)
    points[points > 1.5] = np.inf
    found = bridge_sample(points, lambda rows: np.where(rows[:, 0] > 1.5, np.nan, standard_normal(rows)), rng)
    # Leaving them out would give log(0.933) = -0.069.
    assert found.log_value == pytest.approx(0, abs=0.02)


def test_draws_that_never_move_give_no_estimate():
    found = bridge_sample(np.ones((4, 100, 2)), standard_normal, np.random.default_rng(0))
    assert np.isnan(found.log_value)
