"""The numbers in the plots of comparisons, Pareto k, SBC, LOO-PIT and SMC."""

import json

import numpy as np
import pytest
import xarray as xr
from bokeh.embed import json_item
from bokeh.plotting import figure
from scipy import stats

import workflow as wf
from tests.plot.reading import caption, drawn, panels
from tests.stats.trees import fit_with_elpd, tree
from workflow.steps.observations import Outcome
from workflow.steps.sbc.trial import Trial

FITS = {"worse": fit_with_elpd([-2.0, -5]), "better": fit_with_elpd([-1.0, -3])}
K = np.array([0.1, 0.9, np.inf, 0.3])


def loo_with(k, y):
    outcome = Outcome("y", tuple(str(row + 1) for row in range(len(k))), False, np.ravel(y), "")
    zeros = np.zeros(len(k))
    return wf.Loo(zeros, zeros, "log", 4000, (outcome,), zeros, (), k, np.full(len(k), "psis"), None)


def sbc_with(**ranks):
    """100 trials with truths of -1 and 1 in turn, and posteriors of sd 0.5 that are 0.25 too high."""
    trials = []
    for index in range(100):
        truth, count = (-1.0) ** index, len(ranks)
        same = {"truth": truth, "mean": truth + 0.25, "sd": 0.5, "constant": 0.0}
        own = {"name": list(ranks), "rank": [float(each[index]) for each in ranks.values()]}
        trials.append(
            Trial(index + 1, "", None, {}, own | {key: [value] * count for key, value in same.items()})
        )
    return wf.Sbc.of("model", 1, trials, [])


def hovered(p, name, column):
    return list(p.select_one({"name": name}).data_source.data[column])


@pytest.mark.parametrize(("scale", "factor"), [("log", 1), ("deviance", -2)])
def test_a_comparison_has_estimates_differences_and_weights(scale, factor):
    p = wf.plot.compare(wf.compare(FITS, scale=scale), weights="akaike")
    x, y = drawn(p, "estimate", "x", "y")
    np.testing.assert_allclose(x, factor * np.array([-4, -7]))
    assert [p.left[0].major_label_overrides[row] for row in y] == ["better", "worse"]
    # The standard error of a sum of two values is the distance between them.
    np.testing.assert_allclose(drawn(p, "estimate error", "x1")[0] - x, abs(factor) * np.array([2, 3]))
    np.testing.assert_allclose(drawn(p, "difference error", "x0")[0], -7 * factor - abs(factor))
    # 1 / (1 + exp(-3))
    assert [p.select_one({"name": "weights"}).major_label_overrides[row] for row in y] == ["0.95", "0.05"]
    assert f"{scale} scale" in p.xaxis.axis_label


def test_pareto_k_shows_the_row_of_each_observation():
    y, design = np.array([5.0, 6, 7, 8]), np.arange(8).reshape(4, 2)
    fit = tree(observed_data={"y": y}, constant_data={"N": 4, "X": design, "other": [1, 2]})
    p = wf.plot.pareto_k(loo_with(K, y), fit=fit)
    assert [each.tolist() for each in drawn(p, "good", "x", "y")] == [[1, 4], [0.1, 0.3]]
    assert [each.tolist() for each in drawn(p, "unreliable", "x", "y")] == [[2, 3], [0.9, 1.2]]
    assert hovered(p, "unreliable", "row") == ["y = 6, X = [2, 3]", "y = 7, X = [4, 5]"]
    assert drawn(p, "limit, 0.70", "y")[0] == [0.7]
    assert "worst first: y[3], y[2]" in caption(p)
    with pytest.raises(wf.DataError, match="other values of y"):
        wf.plot.pareto_k(loo_with(K, y + 1), fit=fit)


def test_the_row_of_a_multivariate_observation():
    y = np.arange(8.0).reshape(4, 2)
    p = wf.plot.pareto_k(loo_with(K, y), fit=tree(observed_data={"y": y}))
    assert hovered(p, "good", "row") == ["y = [0, 1]", "y = [6, 7]"]


def test_a_large_pareto_plot_is_small_and_keeps_every_unreliable_point():
    k = np.random.default_rng(0).uniform(0, 0.701, 100_000)
    p = wf.plot.pareto_k(loo_with(k, k))
    assert drawn(p, "unreliable", "x")[0].tolist() == (np.flatnonzero(k > 0.7) + 1).tolist()
    assert len(json.dumps(json_item(p))) < 2e6


def test_the_rank_ecdf_difference():
    even, low = panels(wf.plot.sbc_ecdf(sbc_with(a=range(100), b=np.arange(100) // 2)))
    np.testing.assert_allclose(drawn(even, "ranks", "y")[0], 0, atol=1e-12)
    x, y = drawn(low, "ranks", "x", "y")
    np.testing.assert_allclose(y, np.minimum(x, 1 - x), atol=1e-12)
    assert (even.title.text, low.title.text) == ("a", "b: too high")


def test_the_loo_pit_band_is_simultaneous():
    random = np.random.default_rng(0)
    values = random.random(200)
    p = wf.plot.loo_pit(wf.LooPit("y", ["y"] * 200, values, np.zeros(200), 0.7), level=0.1)
    at, lower, upper = drawn(p, "band", "x", "y1", "y2")
    np.testing.assert_allclose(drawn(p, "data", "y")[0], stats.ecdf(values).cdf.evaluate(at) - at, atol=1e-12)
    differences = random.multinomial(200, np.diff(at), 10_000).cumsum(axis=1) / 200 - at[1:]
    inside = (lower[1:] - 1e-9 <= differences) & (differences <= upper[1:] + 1e-9)
    assert inside.all(axis=1).mean() == pytest.approx(0.9, abs=0.015)


def test_the_rank_histogram():
    p = wf.plot.sbc_histogram(sbc_with(a=range(100), b=np.arange(100) // 2), "b")
    assert drawn(p, "ranks", "top")[0].tolist() == [20] * 5 + [0] * 5
    # The 0.5% and 99.5% points of a binomial(100, 0.1).
    assert [each[0] for each in drawn(p, "band", "y1", "y2")] == [3, 18]


def test_z_scores_against_shrinkage():
    x, y = drawn(wf.plot.sbc_shrinkage(sbc_with(a=range(100))), "a", "x", "y")
    np.testing.assert_allclose(x, [1 - 0.25 / (100 / 99)] * 100)
    np.testing.assert_allclose(y, 0.5)


def test_of_many_quantities_the_failing_ones_are_drawn_first():
    result = sbc_with(**{f"b[{index}]": range(100) for index in range(1, 14)}, last=[0] * 100)
    grid = wf.plot.sbc_histogram(result)
    assert panels(grid)[0].title.text.startswith("last")
    assert "12 of 14 quantities" in caption(grid)


def test_smc_runs_end_at_their_own_last_stage():
    temperature = xr.DataArray([[0.1, 1, np.nan], [0.1, 0.5, 1]], {"chain": [0, 1], "stage": [1, 2, 3]})
    p = wf.plot.smc_history(tree(smc_stages={"temperature": temperature}), "temperature")
    assert [each.tolist() for each in drawn(p, "chain 0", "x", "y")] == [[1, 2], [0.1, 1]]
    assert drawn(p, "chain 1", "y")[0].tolist() == [0.1, 0.5, 1]


@pytest.mark.parametrize(
    ("plot", "given"),
    [
        ("compare", FITS),
        ("pareto_k", FITS["worse"]),
        *((f"sbc_{kind}", sbc_with(a=range(100))) for kind in ["ecdf", "histogram", "shrinkage"]),
    ],
)
def test_figures_and_options_are_accepted(plot, given):
    p = figure()
    assert getattr(wf.plot, plot)(given, p=p) is p
    assert p.renderers
    assert getattr(wf.plot, plot)(given, title="Mine").title.text == "Mine"


@pytest.mark.parametrize(
    ("plot", "arguments", "message"),
    [
        ("compare", [FITS["worse"]], "dict of fits"),
        ("pareto_k", [wf.waic(FITS["worse"])], "WAIC has no Pareto k"),
        ("sbc_ecdf", [FITS["worse"]], "the result of sbc"),
        ("sbc_ecdf", [sbc_with(a=range(100)), "c"], "choose from a"),
        ("smc_history", [FITS["worse"]], "no SMC history"),
    ],
)
def test_mistakes(plot, arguments, message):
    with pytest.raises(wf.WorkflowError, match=message):
        getattr(wf.plot, plot)(*arguments)
