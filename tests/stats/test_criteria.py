"""LOO and WAIC on trees whose answers can be worked out by hand."""

import json
import warnings

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import workflow as wf
from tests.stats.trees import fit_with_elpd, tree, variable

CRITERIA = pytest.mark.parametrize("criterion", [wf.loo, wf.waic])


def noise(*shape, sd=0.1):
    return np.random.default_rng(0).normal(-1, sd, (2, 200, *shape))


def test_loo_agrees_with_exact_cross_validation_of_a_normal_mean():
    rng = np.random.default_rng(0)
    y = rng.normal(size=30)
    mu = rng.normal(y.mean(), 30**-0.5, (4, 5000, 1))
    exact = stats.norm.logpdf(y, (y.sum() - y) / 29, np.sqrt(1 + 1 / 29))
    result = wf.loo(tree(log_likelihood={"y": stats.norm.logpdf(y, mu)}))
    # Four standard errors for an observation three sd out: 3 / sqrt(30 * 20,000) each.
    np.testing.assert_allclose(result.pointwise, exact, atol=0.016)


@CRITERIA
@pytest.mark.parametrize("value", [np.inf, -np.inf, np.nan])
def test_a_value_that_is_not_finite_is_located(criterion, value):
    log_lik = noise(2, 3)
    log_lik[1, 6, 1, 0] = value
    with pytest.raises(wf.DataError, match=rf"y\[2,1\] is {value} at chain 2, draw 7"):
        criterion(tree(log_likelihood={"y": log_lik}))


@CRITERIA
def test_a_constant_column_raises_no_alarm(criterion):
    log_lik = noise(3)
    log_lik[..., 1] = -1.5
    with warnings.catch_warnings(action="error"):
        result = criterion(tree(log_likelihood={"y": log_lik}))
    assert (result.pointwise[1], result.pointwise_p[1]) == pytest.approx((-1.5, 0), abs=1e-12)


@CRITERIA
def test_two_outcomes_are_labelled_and_one_can_be_chosen(criterion):
    fit = tree(log_likelihood={"a": np.full((2, 20, 3), -1.0), "b": np.full((2, 20, 4), -2.0)})
    assert criterion(fit).labels == ["a[1]", "a[2]", "a[3]", "b[1]", "b[2]", "b[3]", "b[4]"]
    assert criterion(fit).elpd == pytest.approx(-11)
    assert criterion(fit, outcome="b").elpd == pytest.approx(-8)
    with pytest.raises(wf.WorkflowError, match="no outcome named c; choose from a, b"):
        criterion(fit, outcome="c")


def test_pointwise_values_keep_their_place_across_blocks():
    elpd = -np.arange(10_000).reshape(100, 100) / 100
    table = wf.waic(fit_with_elpd(elpd)).table
    np.testing.assert_allclose(table["elpd"], elpd.ravel(), atol=1e-12)
    assert table["observation"][9_901] == "y[100,2]"


def test_waic_warns_only_of_variances_above_the_limit():
    signs = np.tile([-1.0, 1.0], 500).reshape(2, 500, 1)
    with pytest.warns(wf.WorkflowWarning, match=r"1 of 2 observations: y\[2\] \(0.41\)"):
        wf.waic(tree(log_likelihood={"y": signs * np.sqrt([0.39, 0.41])}))


def test_loo_counts_and_names_high_k():
    # These ratios are the quantiles of Pareto distributions with known k.
    levels = (np.arange(4000) + 0.5).reshape(1, -1, 1) / 4000
    with pytest.warns(wf.WorkflowWarning, match=r"2 of 3 observations: y\[3\] .*, y\[2\]"):
        result = wf.loo(tree(log_likelihood={"y": np.log(levels) * [0.2, 0.85, 1.5]}))
    rows = [line for line in str(result).splitlines() if line.startswith(("good", "bad", "very bad"))]
    assert [row.split()[-2:] for row in rows] == [["1", "33.3%"]] * 3


@pytest.mark.parametrize(("draws", "limit"), [(100, 0.5), (1000, 2 / 3), (4000, 0.7)])
def test_the_limit_on_k_is_the_papers(draws, limit):
    assert wf.loo(tree(log_likelihood={"y": np.zeros((1, draws, 2))})).good_k == pytest.approx(limit)


@CRITERIA
def test_a_joint_term_is_never_scored(criterion):
    with pytest.raises(wf.DerivationError, match="single joint term"):
        criterion(tree(log_likelihood={"y": variable("y", noise(), joint=1)}))


def test_only_loo_uses_leave_one_out_conditionals():
    fit = tree(
        log_likelihood={"y": variable("y", noise(), joint=1)},
        loo_log_likelihood={"y": np.full((2, 200, 3), -2.0)},
    )
    assert wf.loo(fit).elpd == pytest.approx(-6)
    with pytest.raises(wf.DerivationError, match="use LOO"):
        wf.waic(fit)


@CRITERIA
def test_labels_and_note_of_a_partly_scored_outcome(criterion):
    log_lik = xr.DataArray(
        noise(2),
        dims=["chain", "draw", "y_observation"],
        coords={"y_observation": ["1,2", "2,5"]},
        attrs={"note": "Conditional on the past."},
    )
    result = criterion(tree(log_likelihood={"y": log_lik}))
    assert result.labels == ["y[1,2]", "y[2,5]"]
    assert "Note: Conditional on the past." in str(result)


@CRITERIA
def test_a_refusal_is_passed_on(criterion):
    attrs = {"refusals": json.dumps({"log_lik": "m.stan, line 7: z is not understood"})}
    with pytest.raises(wf.DerivationError, match="line 7"):
        criterion(tree(attrs, posterior={"mu": noise()}))
    partly = tree(attrs, log_likelihood={"y": noise(3)})
    with pytest.raises(wf.DerivationError, match="choose the outcome: y"):
        criterion(partly)
    assert len(criterion(partly, outcome="y").pointwise) == 3


@pytest.mark.parametrize(
    ("fit", "options", "message"),
    [
        ("fit.nc", {}, "but got a str"),
        (tree(posterior={"mu": noise()}), {}, "no log_likelihood group"),
        (tree(log_likelihood={"y": noise(0)}), {}, "no observations"),
        (tree(log_likelihood={"y": np.zeros((1, 1, 3))}), {}, "only one draw"),
        (fit_with_elpd([0, 0]), {"scale": "bits"}, "'bits'"),
        (fit_with_elpd([0, 0]), {"reff": -1}, "reff must be"),
        (fit_with_elpd([0, 0]), {"reff": [1, 1, 1]}, "each of 2 observations"),
    ],
)
def test_mistakes(fit, options, message):
    with pytest.raises(wf.WorkflowError, match=message):
        wf.loo(fit, **options)


def test_very_few_draws_are_not_blamed_on_the_model():
    with pytest.warns(wf.WorkflowWarning, match="More draws"):
        wf.loo(tree(log_likelihood={"y": noise(3)[:, :8]}))
