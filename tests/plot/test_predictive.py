"""The numbers in the regression, statistic, rootogram and calibration plots."""

import json

import numpy as np
import pytest
from bokeh.embed import json_item
from bokeh.plotting import figure
from scipy import stats

import workflow as wf
from tests.plot.reading import caption, drawn, panels
from tests.stats.trees import tree, variable

# Of these 199, the median is 0 and the middle 50% runs from -50 to 50.
NOISE = np.arange(-99.0, 100).reshape(1, -1, 1)
X = np.array([3.0, 1, 4, 2])
LINE = {
    "posterior_predictive": {"y": 10 * X + NOISE},
    "observed_data": {"y": [33.0, 11, 44, 22]},
    "constant_data": {"N": 4, "x": X},
}


def checked(replicates, observed):
    return tree(posterior_predictive={"y": replicates}, observed_data={"y": observed})


def listed(p, name, *fields):
    return [each.tolist() for each in drawn(p, name, *fields)]


def test_regression_bands_are_percentiles_at_each_x():
    replicates = np.random.default_rng(0).normal(X, X, size=(3, 333, 4))
    p = wf.plot.predictive_regression(checked(replicates, X), X)
    expected = np.percentile(replicates, [10, 90], axis=(0, 1), method="inverted_cdf")[:, np.argsort(X)]
    np.testing.assert_array_equal(drawn(p, "80%", "x", "y1", "y2"), [[1, 2, 3, 4], *expected])


def test_each_residual_belongs_to_its_own_x_when_x_is_unsorted():
    p = wf.plot.predictive_regression(tree(**LINE), residuals=True)
    assert listed(p, "data", "x", "y") == [[3, 1, 4, 2], [3, 1, 4, 2]]
    assert listed(p, "50%", "y1", "y2") == [[-50] * 4, [50] * 4]
    assert p.xaxis.axis_label == "x"


def test_observations_that_share_an_x_are_pooled_but_keep_their_own_residuals():
    fit, x = tree(**LINE), [0, 0, 1, 1]
    assert listed(wf.plot.predictive_regression(fit, x), "50%", "y0", "y1") == [[-30, -20], [70, 80]]
    assert listed(wf.plot.predictive_regression(fit, x, residuals=True), "data", "y") == [[3, 1, 4, 2]]


def test_bands_on_new_x_lie_under_the_fitted_data():
    grid = np.arange(5.0, 10)
    fit = tree(**LINE, predictions={"y": 10 * grid + NOISE}, predictions_constant_data={"x": grid})
    p = wf.plot.predictive_regression(fit, "x")
    assert listed(p, "median", "x", "y") == [[5, 6, 7, 8, 9], [50, 60, 70, 80, 90]]
    assert listed(p, "data", "x", "y") == [[3, 1, 4, 2], [33, 11, 44, 22]]
    held_out = wf.plot.predictive_regression(fit, "x", residuals=True, data=11 * grid)
    assert listed(held_out, "data", "x", "y") == [[5, 6, 7, 8, 9]] * 2


def test_unscored_and_missing_cells_take_their_x_with_them():
    scored = variable("y", 10 * X + NOISE).assign_coords(y_scored=("y_dim_0", [False, True, True, True]))
    p = wf.plot.predictive_regression(checked(scored, [33, 11, np.nan, 22]), X)
    assert listed(p, "data", "x", "y") == [[1, 2], [11, 22]]


def test_a_covariate_by_row_serves_each_cell_of_a_matrix():
    means = np.array([[10.0, 11], [20, 21]])
    p = wf.plot.predictive_regression(checked(np.tile(means, (1, 9, 1, 1)), means), [1, 2])
    assert listed(p, "data", "x", "y") == [[1, 1, 2, 2], [10, 11, 20, 21]]


def test_regression_by_group():
    found = panels(wf.plot.predictive_regression(tree(**LINE), by=["b", "a", "a", "b"]))
    assert {p.title.text: listed(p, "data", "x", "y") for p in found} == {
        "a": [[1, 4], [11, 44]],
        "b": [[3, 2], [33, 22]],
    }


def test_panels_are_named_by_the_labels_in_the_data():
    code = """
        data { int N; int J; array[N] int<lower=1, upper=J> g; vector[N] x; vector[N] y; }
        parameters { vector[J] a; }
        model { a ~ std_normal(); y ~ normal(a[g] + x, 1); }
    """
    data = {"g": ["oak", "ash", "ash", "oak"], "x": X, "y": 2 * X}
    prior = wf.prior_predictive(
        wf.compile_model(code=code, engine="embedded"), data, draws=20, progress=False
    )
    found = panels(wf.plot.predictive_regression(prior, "x", by="g"))
    assert {p.title.text: listed(p, "data", "x") for p in found} == {"g = ash": [[1, 4]], "g = oak": [[3, 2]]}


def test_bands_stay_on_a_log_axis():
    p = wf.plot.predictive_regression(tree(**LINE), y_axis_type="log")
    assert drawn(p, "95%", "y1")[0].min() > 0
    assert listed(p, "median", "y") == [[10, 20, 30, 40]]
    assert "off the log axis" in caption(p)


def test_a_large_regression_is_small_and_keeps_its_outlier():
    x, y = np.random.default_rng(0).normal(size=(2, 100_000))
    y[12_345] = 9
    p = wf.plot.predictive_regression(checked(np.zeros((1, 3, len(x))), y), x)
    assert (x[12_345], 9) in zip(*drawn(p, "data", "x", "y"), strict=True)
    assert len(json.dumps(json_item(p))) < 2e6


@pytest.mark.parametrize(("mid", "verdict"), [(False, "p = 0.3"), (True, "mid p = 0.2")])
def test_a_statistics_histogram_and_p_value(mid, verdict):
    replicates = np.zeros((1, 10, 2), dtype=int)
    replicates[0, :, 1] = [1, 1, 1, 1, 2, 2, 2, 3, 3, 5]
    p = wf.plot.predictive_statistic(checked(replicates, [3, 0]), np.max, mid=mid)
    assert listed(p, "replicates", "left", "top") == [[0.5, 1.5, 2.5, 3.5, 4.5], [4, 3, 2, 0, 1]]
    assert listed(p, "data", "x") == [[3, 3]]
    assert p.title.text.endswith(f"max: {verdict}")


def test_a_far_tail_of_the_statistic_counts_but_is_not_drawn():
    replicates = np.append(np.linspace(0, 1, 99), 1e9).reshape(1, 100, 1)
    p = wf.plot.predictive_statistic(checked(replicates, [2.0]), np.mean)
    right, top = drawn(p, "replicates", "right", "top")
    assert (right.max(), top.sum()) == (1, 99)
    assert p.title.text.endswith("p = 0.01")
    assert "far beyond the frame: 1" in caption(p)


def test_a_rootogram_has_the_roots_of_binomial_frequencies():
    replicates = np.random.default_rng(0).poisson(2, (1, 4000, 100))
    fit = checked(replicates, np.repeat([0, 1, 3], [64, 27, 9]))
    p = wf.plot.rootogram(fit, max_count=3)
    frequency = stats.binom(100, stats.poisson.pmf(np.arange(4), 2))
    np.testing.assert_allclose(drawn(p, "data", "top")[0] ** 2, [64, 27, 0, 9])
    # Five standard errors of a mean of 4,000 frequencies.
    np.testing.assert_allclose(drawn(p, "expected", "y")[0] ** 2, frequency.mean(), atol=0.35)
    np.testing.assert_allclose(np.square(drawn(p, "90%", "y0", "y1")), frequency.interval(0.9), atol=1.001)
    assert "0 of the data, and 14." in caption(p)


def test_hanging_bars_end_at_the_misfit():
    p = wf.plot.rootogram(checked(np.tile(np.repeat([0, 1], [9, 16]), (1, 5, 1)), np.zeros(25)), hanging=True)
    assert listed(p, "data", "top", "bottom") == [[3, 4], [-2, 4]]


def test_large_counts_are_pooled_and_none_is_lost():
    counts = np.arange(6000)
    p = wf.plot.rootogram(checked(np.tile(counts, (1, 3, 1)), counts))
    assert listed(p, "data", "top") == [[10] * 60]
    assert "pools 100 counts" in caption(p)


def test_binary_calibration_has_the_shares_of_ones():
    replicates = np.random.default_rng(0).binomial(1, np.tile([0.8, 0.2], 50), (1, 4000, 100))
    observed = np.column_stack([np.arange(50) < 30, np.arange(50) < 5]).ravel()
    p = wf.plot.binary_calibration(checked(replicates, observed), bins=2)
    x, y = drawn(p, "data", "x", "y")
    np.testing.assert_allclose(x, [0.2, 0.8], atol=0.006)
    assert y.tolist() == [0.1, 0.6]
    band = 50 * np.array(drawn(p, "90%", "y0", "y1"))
    np.testing.assert_allclose(band, stats.binom.interval(0.9, 50, [0.2, 0.8]), atol=1.001)


def test_monte_carlo_error_does_not_spread_a_constant_probability():
    values = np.random.default_rng(0).binomial(1, 0.5, (1, 101, 20_000))
    (x,) = drawn(wf.plot.binary_calibration(checked(values[:, 1:], values[0, 0])), "data", "x")
    # Each observation's own mean has a standard deviation of 0.05.
    np.testing.assert_allclose(x, 0.5, atol=0.01)


@pytest.mark.parametrize(
    ("plot", "arguments"),
    [
        ("predictive_regression", [X]),
        ("predictive_statistic", [np.sum]),
        ("rootogram", []),
        ("binary_calibration", []),
    ],
)
def test_figures_and_options_are_accepted(plot, arguments):
    fit, p = checked(np.tile([0, 1, 1, 0], (1, 9, 1)), [0, 1, 0, 0]), figure()
    assert getattr(wf.plot, plot)(fit, *arguments, p=p) is p
    assert p.select(name="data")
    assert getattr(wf.plot, plot)(fit, *arguments, title="Mine").title.text == "Mine"


@pytest.mark.parametrize(
    ("plot", "options", "message"),
    [
        ("predictive_regression", {"x": "z"}, "choose from x"),
        ("predictive_regression", {"x": [1, 2]}, r"x has shape \(2,\), but y has shape \(4,\)"),
        ("predictive_regression", {"x": list("abcd")}, "use by="),
        ("predictive_statistic", {"statistic": "max"}, "give a function"),
        ("predictive_statistic", {"statistic": np.sort}, "gives 4 values"),
        ("rootogram", {"data": X / 2}, "is for counts"),
        ("binary_calibration", {}, "other than 0 and 1"),
    ],
)
def test_mistakes(plot, options, message):
    with pytest.raises(wf.WorkflowError, match=message):
        getattr(wf.plot, plot)(tree(**LINE), **options)
