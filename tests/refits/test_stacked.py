"""Predictions from a mixture of models."""

import numpy as np
import pytest
from scipy import stats

import workflow as wf
from tests.refits import exact
from tests.stats.trees import tree, variable


def numbered(start, densities, name="y", observed=(1, 2)):
    """A fit of 400 draws, whose replicates count from `start`: up in one cell, and down in the other."""
    numbers = start + np.arange(400).reshape(2, 200, 1)
    return tree(
        log_likelihood={name: np.broadcast_to(np.log(densities), (2, 200, 2))},
        posterior_predictive={name: variable(name, numbers * [1, -1], discrete=1)},
        observed_data={name: observed},
    )


FITS = {"a": numbered(0, [0.6, 0.2]), "b": numbered(1000, [0.2, 0.4], name="count")}


@pytest.mark.parametrize("weights", [None, {"b": 0.25, "a": 0.75}, wf.compare(FITS)])
def test_whole_draws_are_taken_in_proportion(weights):
    found = wf.stacked_predictions(FITS, weights, seed=1)
    first, second = found["posterior_predictive"]["y"].values[0].T
    assert ((first < 1000).sum(), len(set(first))) == (300, 400)
    np.testing.assert_array_equal(first, -second)
    np.testing.assert_array_equal(found["sample_stats"]["model"][0], np.where(first < 1000, "a", "b"))
    # Shuffled, so that the first few draws are a sample of the mixture too.
    assert (first[:100] >= 1000).any()


def test_the_result_can_be_saved_and_plotted(tmp_path):
    wf.save(wf.stacked_predictions(FITS, seed=1), tmp_path / "stacked.nc")
    found = wf.load(tmp_path / "stacked.nc")
    assert found["posterior_predictive"].identical(
        wf.stacked_predictions(FITS, seed=1)["posterior_predictive"]
    )
    wf.plot.predictive_ecdf(found)


def test_new_data(regression):
    constant = exact.fit("data { int N; vector[N] y; } model { y ~ normal(50, 1); }", {"y": exact.Y})
    fits = {"line": regression, "constant": constant}
    found = wf.stacked_predictions(fits, {"line": 0.6, "constant": 0.4}, data={"x": [2.0], "N": 1}, seed=1)
    with_x = 9 + 9 * 2 * exact.X
    slopes = np.linalg.solve(exact.REGRESSION_COVARIANCE, with_x)
    line = stats.norm(slopes @ exact.Y, np.sqrt(9 + 9 * 4 + 1 - slopes @ with_x))
    values = found["predictions"]["y"].values.ravel()
    assert stats.kstest(values, lambda y: 0.6 * line.cdf(y) + 0.4 * stats.norm.cdf(y, 50)).pvalue > 0.001


@pytest.mark.parametrize(
    ("fits", "options", "message"),
    [
        (FITS, {"weights": {"a": 1}}, "each of a, b"),
        (FITS, {"weights": {"a": 1, "b": 1}}, "add up to 2"),
        (FITS, {"weights": {"a": 1.5, "b": -0.5}}, "weight of b is -0.5"),
        (FITS, {"weights": {"a": 0.5, "b": 0.5}, "draws": 801}, "from 1 to 800"),
        (
            {**FITS, "b": numbered(0, [1, 1], observed=(1, 3))},
            {"weights": {"a": 1, "b": 0}},
            "the data differ",
        ),
        ({"a": tree(observed_data={"y": [1]})}, {"weights": {"a": 1}}, "model a: .* no posterior_predictive"),
    ],
)
def test_mistakes(fits, options, message):
    with pytest.raises(wf.WorkflowError, match=message):
        wf.stacked_predictions(fits, **options)
