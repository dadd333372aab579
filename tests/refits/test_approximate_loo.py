"""LOO from draws of a normal that is not the posterior of a normal mean."""

import json

import numpy as np
import pytest
from scipy import stats

import workflow as wf
from tests.refits import exact
from tests.stats.trees import tree

Y = np.array([0.8, -0.3, 1.9, 0.4, 1.1, -0.6])
POSTERIOR = stats.norm(Y.sum() / 7, 7**-0.5)
EXACT = exact.held_out(Y, 1 + np.eye(6))


def groups(approximation):
    mu = approximation.rvs((4, 5000), random_state=np.random.default_rng(0))
    return {
        "log_likelihood": {"y": stats.norm.logpdf(Y, mu[..., None])},
        "sample_stats": {"log_ratio": POSTERIOR.logpdf(mu) - approximation.logpdf(mu) + 123},
    }


def made_by(method, **groups):
    return tree({"settings": json.dumps({"method": method})}, **groups)


@pytest.mark.parametrize("method", ["pathfinder", "laplace", "advi"])
def test_the_correction_recovers_exact_loo(method):
    found = wf.loo(made_by(method, **groups(stats.norm(0.8, 0.7))))
    np.testing.assert_allclose(found.pointwise, EXACT, atol=0.03)
    within_sample = stats.norm.logpdf(Y, POSTERIOR.mean(), np.sqrt(1 + 1 / 7))
    np.testing.assert_allclose(found.pointwise_p, within_sample - EXACT, atol=0.03)
    assert f"draws of {method} are weighted" in str(found)


def test_draws_where_the_posterior_is_zero_have_no_weight():
    parts = groups(stats.norm(0.8, 0.7))
    parts["sample_stats"]["log_ratio"][:, ::3] = -np.inf
    parts["log_likelihood"]["y"][:, ::3] = np.nan
    np.testing.assert_allclose(wf.loo(made_by("laplace", **parts)).pointwise, EXACT, atol=0.03)


def test_a_poor_approximation_is_blamed():
    with pytest.warns(wf.WorkflowWarning, match="6 of 6 observations.*advi may be too far"):
        wf.loo(made_by("advi", **groups(stats.norm(-1.5, 0.1))))


def test_what_cannot_be_corrected_is_refused():
    parts = groups(POSTERIOR)
    with pytest.raises(wf.WorkflowError, match="use LOO"):
        wf.waic(made_by("advi", **parts))
    with pytest.raises(wf.WorkflowError, match="resample=False"):
        wf.loo(made_by("pathfinder", log_likelihood=parts["log_likelihood"]))


@pytest.mark.parametrize("method", ["smc", "metropolis"])
def test_exact_methods_need_no_correction(method):
    found = wf.loo(made_by(method, log_likelihood=groups(POSTERIOR)["log_likelihood"]))
    np.testing.assert_allclose(found.pointwise, EXACT, atol=0.03)
