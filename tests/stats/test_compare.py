"""Comparisons and weights with answers in closed form."""

import numpy as np
import pytest
import xarray as xr
from scipy import integrate, special

import workflow as wf
from tests.stats.trees import fit_with_elpd, tree


def fits(**elpd):
    return {name: fit_with_elpd(values) for name, values in elpd.items()}


@pytest.mark.parametrize("shift", [0, 2000])
def test_stacking_of_two_points(shift):
    models = fits(a=np.log([0.6, 0.2]) - [shift, 0], b=np.log([0.2, 0.4]) - [shift, 0])
    assert wf.stacking_weights(models) == pytest.approx({"a": 0.75, "b": 0.25}, abs=1e-8)
    assert wf.akaike_weights(models) == pytest.approx({"a": 0.6, "b": 0.4})


@pytest.mark.parametrize(("points", "spread"), [(200, 1), (10, 1), (200, 0.001), (200, 500)])
def test_fifty_models_get_the_best_weights_in_any_order(points, spread):
    elpd = np.random.default_rng(0).normal(0, spread, (50, points))
    results = {str(index): wf.waic(fit_with_elpd(row)) for index, row in enumerate(elpd)}
    found = wf.stacking_weights(results)
    assert wf.stacking_weights(dict(reversed(results.items()))) == pytest.approx(found, abs=1e-6)
    weights = np.array(list(found.values()))
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    # The Karush-Kuhn-Tucker condition: moving weight to no model raises the mean log density.
    density = special.softmax(elpd, axis=0)
    assert (density / (weights @ density)).mean(axis=1).max() == pytest.approx(1, abs=1e-7)


def test_identical_models_share_their_weight():
    a, b = np.log([0.6, 0.2]), np.log([0.2, 0.4])
    expected = {"a": 0.375, "copy": 0.375, "b": 0.25}
    assert wf.stacking_weights(fits(a=a, copy=a, b=b)) == pytest.approx(expected, abs=1e-5)


def test_a_steady_small_lead_splits_stacking_from_akaike():
    table = wf.compare(fits(b=np.full(10, -1.01), a=np.full(10, -1.0)))
    assert table["model"].to_list() == ["a", "b"]
    assert table["stacking"].to_list() == [1, 0]
    assert table["akaike"].to_list() == pytest.approx([0.525, 0.475], abs=1e-4)
    assert "Stacking and Akaike weights differ because" in str(table)
    assert "differ because" not in str(wf.compare(fits(b=np.full(10, -9.0), a=np.full(10, -1.0))))


def test_pseudo_bma_plus_is_the_mean_over_a_flat_dirichlet():
    exact, _ = integrate.quad(lambda share: special.expit(2 * (3 * share - (1 - share))), 0, 1)
    weights = wf.pseudo_bma_plus_weights(fits(a=[0.0, -1.0], b=[-3.0, 0.0]))
    # Four standard errors of a mean of 4,000 weights, whose sd is at most 0.5.
    assert weights["a"] == pytest.approx(exact, abs=0.032)


def test_the_table_on_the_deviance_scale():
    table = wf.compare(fits(worse=[-2.0, -5.0], better=[-1.0, -2.0]), scale="deviance")
    assert table.columns == [
        *("model", "rank", "estimate", "se", "p", "diff", "dse"),
        *("stacking", "akaike", "pseudo_bma_plus", "warning"),
    ]
    assert table.select("model", "rank", "warning").rows() == [("better", 1, False), ("worse", 2, False)]
    found = table.select("estimate", "se", "diff", "dse").to_numpy()
    np.testing.assert_allclose(found, [[6, 2, 0, 0], [14, 6, 8, 4]])


def test_an_unreliable_model_is_marked():
    wild = tree(log_likelihood={"y": np.random.default_rng(0).normal(-9, 2, (2, 100, 2))})
    with pytest.warns(wf.WorkflowWarning, match="model wild: WAIC is unreliable"):
        table = wf.compare({"wild": wild, **fits(calm=[-1, -1])}, ic="waic")
    assert table.select("model", "warning").rows() == [("calm", False), ("wild", True)]
    assert "no observed_data to check for wild" in str(table)


@pytest.mark.parametrize("weigh", [wf.compare, wf.stacking_weights, wf.akaike_weights])
@pytest.mark.parametrize(
    ("other", "message"),
    [([1, 2, 4], r"y\[3\] is 3 in a, but 4 in b"), ([1, 2], "a has 3 observations, but b has 2")],
)
def test_different_data_are_refused(weigh, other, message):
    with pytest.raises(wf.DataError, match=message):
        weigh({"a": fit_with_elpd([0] * 3, [1, 2, 3]), "b": fit_with_elpd([0] * len(other), other)})


def test_outcomes_are_paired_by_name():
    log_lik = {"u": np.full((2, 20, 2), -1.0), "v": np.full((2, 20, 2), -3.0)}
    observed = {"u": [1, 2], "v": [3, 4]}
    a = tree(log_likelihood=log_lik, observed_data=observed)
    b = tree(log_likelihood=dict(reversed(log_lik.items())), observed_data=observed)
    assert wf.compare({"a": a, "b": b})["dse"].to_list() == [0, 0]


def test_different_cells_of_the_same_data_are_refused():
    def scoring(*cells):
        dims = ["chain", "draw", "y_observation"]
        log_lik = xr.DataArray(np.zeros((2, 20, 2)), dims=dims, coords={"y_observation": list(cells)})
        return tree(log_likelihood={"y": log_lik}, observed_data={"y": [0, 0, 0]})

    with pytest.raises(wf.DataError, match=r"a scores y\[1\] where b scores y\[2\]"):
        wf.compare({"a": scoring("1", "2"), "b": scoring("2", "3")})


def test_mistakes():
    fit = fit_with_elpd([0, 0])
    for not_named in ([fit, fit], fit, {}):
        with pytest.raises(wf.WorkflowError, match="dict of fits by name"):
            wf.compare(not_named)
    with pytest.raises(wf.WorkflowError, match="model b: this is a result of waic, in a comparison by loo"):
        wf.compare({"a": wf.loo(fit), "b": wf.waic(fit)})
    with pytest.raises(wf.WorkflowError, match="'aic'"):
        wf.compare({"a": fit}, ic="aic")
