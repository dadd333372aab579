"""Our numbers against R's loo and posterior packages; r_reference.R made the stored values."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import workflow as wf
from tests.stats.trees import tree

R = json.loads((Path(__file__).parent / "r_reference.json").read_text())

pytestmark = pytest.mark.filterwarnings("ignore::workflow.WorkflowWarning")


def fit(name):
    model = R["models"][name]
    mu, sigma = (np.array(model[parameter])[..., None] for parameter in ("mu", "sigma"))
    return tree(
        log_likelihood={"y": stats.t.logpdf(R["y"], model["df"], mu, sigma)}, observed_data={"y": R["y"]}
    )


def assert_same_estimates(on_log_scale, on_deviance_scale, expected):
    np.testing.assert_allclose(on_log_scale.pointwise, expected["pointwise"], rtol=1e-9)
    np.testing.assert_allclose(on_deviance_scale.pointwise, expected["pointwise"], rtol=1e-9)
    found = [on_log_scale.estimate, on_log_scale.se, on_log_scale.p]
    found += [on_deviance_scale.estimate, on_deviance_scale.se, on_deviance_scale.elpd]
    keys = ["elpd", "se", "p", "deviance", "deviance_se", "elpd"]
    assert found == pytest.approx([expected[key] for key in keys], rel=1e-9)


def test_the_reference_covers_good_bad_and_very_bad_k():
    k = np.concatenate([R["models"][name]["loo"]["one"]["pareto_k"] for name in ("light", "narrow")])
    assert np.histogram(k, [-np.inf, 0.5, 0.7, 1, np.inf])[0].all()


@pytest.mark.parametrize("name", R["models"])
@pytest.mark.parametrize(("case", "reff"), [("one", 1.0), ("low", 0.3), ("chains", "chains")])
def test_loo(name, case, reff):
    expected = R["models"][name]["loo"][case]
    result = wf.loo(fit(name), reff=reff)
    assert_same_estimates(result, wf.loo(fit(name), reff=reff, scale="deviance"), expected)
    np.testing.assert_allclose(result.pareto_k, np.array(expected["pareto_k"], dtype=float), atol=1e-9)


@pytest.mark.parametrize("name", R["models"])
def test_waic(name):
    assert_same_estimates(wf.waic(fit(name)), wf.waic(fit(name), scale="deviance"), R["models"][name]["waic"])


@pytest.mark.parametrize("ic", ["loo", "waic"])
@pytest.mark.parametrize(("scale", "factor"), [("log", 1), ("deviance", -2)])
def test_comparison(ic, scale, factor):
    expected = R["comparison"][ic]
    table = wf.compare({name: fit(name) for name in ["narrow", "light", "heavy"]}, ic=ic, scale=scale)
    assert table["model"].to_list() == list(expected["diff"])
    for row in table.iter_rows(named=True):
        name = row["model"]
        assert row["diff"] == pytest.approx(factor * expected["diff"][name], rel=1e-9)
        assert row["dse"] == pytest.approx(abs(factor) * expected["dse"][name], rel=1e-9)
        assert row["akaike"] == pytest.approx(expected["akaike"][name], rel=1e-8)
        # R's optimiser stops a little inside the simplex.
        assert row["stacking"] == pytest.approx(expected["stacking"][name], abs=1e-4)
        # Four standard errors of a mean of 4,000 bootstrap weights, whose sd is at most 0.5.
        assert row["pseudo_bma_plus"] == pytest.approx(expected["pseudo_bma_plus"][name], abs=0.032)


@pytest.mark.parametrize("name", R["convergence"])
def test_summary(name):
    expected = dict(R["convergence"][name])
    row = wf.summary(np.array(expected.pop("draws"))).row(0, named=True)
    expected = {column: np.nan if value == "NA" else value for column, value in expected.items()}
    assert {column: row[column] for column in expected} == pytest.approx(expected, rel=1e-9, nan_ok=True)
