"""The benchmarks' posteriors are usable, and their judgement of draws can fail."""

import numpy as np
import pytest
from scipy.signal import lfilter

import workflow as wf
from benchmarks import quality
from benchmarks.posteriors import POSTERIORS
from benchmarks.quality import Draws


@pytest.mark.parametrize("name", POSTERIORS)
def test_a_posterior_takes_its_data(name):
    posterior = POSTERIORS[name]
    data = wf.load_data(wf.compile_model(posterior.path, engine="embedded"), posterior.data())
    np.testing.assert_equal(dict(data), {key: np.asarray(value) for key, value in posterior.data().items()})


def judged(seed, mean=0.0, sd=1.0):
    rng = np.random.default_rng(seed)
    values = {"x": rng.normal(mean, sd, (4, 1000, 2)), "constant": np.ones((4, 1000))}
    return quality.judge(Draws(values, np.zeros((4, 1000)), rng.normal(size=(4, 1000))))


def test_independent_draws_pass_and_count_in_full():
    result = judged(1)
    assert result["passed"]
    assert result["ess"] == pytest.approx(4000, rel=0.15)
    assert list(result["moments"]) == ["x[1]", "x[2]"]


def test_draws_that_alternate_know_their_sd_no_better_for_it():
    rng = np.random.default_rng(1)
    draws = lfilter([1], [1, 0.8], rng.normal(size=(4, 20_000)))
    # The squares of an autoregression have the squares of its correlations.
    expected = draws.std() * np.sqrt((1 + 0.8**2) / (1 - 0.8**2) / (2 * draws.size))
    assert quality.moments({"x": draws})["x"]["sd_error"] == pytest.approx(expected, rel=0.1)


def test_another_posterior_is_told_from_monte_carlo_error():
    ours = [judged(1)["moments"]]
    assert quality.disagreement(ours, [judged(2)["moments"]]) == ""
    assert "the mean of x" in quality.disagreement(ours, [judged(2, mean=0.2)["moments"]])
    assert "the sd of x" in quality.disagreement(ours, [judged(2, sd=1.2)["moments"]])
