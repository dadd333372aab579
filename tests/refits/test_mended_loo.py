"""LOO with moment matching and refits, against exact leave-one-out densities."""

import numpy as np
import pytest
from scipy import integrate, stats

import workflow as wf
from tests.refits import exact
from workflow.stats.moment_matching import matched_ratio

# Four times the Monte Carlo error at which an estimate is taken as precise.
TOLERANCE = 0.2
pytestmark = pytest.mark.filterwarnings("error::workflow.WorkflowWarning")


def plain_loo(fit):
    with pytest.warns(wf.WorkflowWarning, match="refit=True"):
        return wf.loo(fit)


@pytest.mark.parametrize(("moment_match", "method"), [(True, "moment matching"), (False, "refit")])
def test_an_influential_point_is_mended(regression, executor, moment_match, method):
    expected, plain = exact.held_out(exact.Y, exact.REGRESSION_COVARIANCE), plain_loo(regression)
    assert abs(plain.pointwise[-1] - expected[-1]) > 2
    found = wf.loo(regression, refit=True, moment_match=moment_match, executor=executor)
    np.testing.assert_allclose(found.pointwise, expected, atol=TOLERANCE)
    assert found.table["method"].to_list() == ["psis"] * 7 + [method]
    np.testing.assert_array_equal(found.pointwise[:-1], plain.pointwise[:-1])
    assert found.elpd + found.p == pytest.approx(plain.elpd + plain.p)
    assert method in str(found)


def test_an_outlier_far_beyond_the_refits_draws_among_many_parameters(executor):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 30))
    y = x @ rng.normal(size=30) + rng.normal(size=200)
    x[0], y[0] = 4 * x[0], 4 * y[0] + 25
    code = """
        data { int N; int K; matrix[N, K] x; vector[N] y; }
        parameters { vector[K] b; }
        model { b ~ std_normal(); y ~ normal(x * b, 1); }"""
    expected = exact.held_out(y, x @ x.T + np.eye(200))
    found = wf.loo(exact.fit(code, {"x": x, "y": y}), refit=True, moment_match=False, executor=executor)
    assert found.pointwise[0] == pytest.approx(expected[0], abs=TOLERANCE)


def test_an_unknown_scale(executor):
    y = np.array([0.3, -0.5, 0.1, 0.8, -0.9, 0.4, 9.0])
    code = """
        data { int N; vector[N] y; }
        parameters { real<lower=0> variance; }
        model { variance ~ inv_gamma(3, 2); y ~ normal(0, sqrt(variance)); }"""
    shape, rates = 3 + 6 / 2, 2 + ((y**2).sum() - y**2) / 2
    found = wf.loo(exact.fit(code, {"y": y}), refit=True, executor=executor)
    assert found.methods[-1] != "psis"
    expected = stats.t.logpdf(y, 2 * shape, 0, np.sqrt(rates / shape))
    np.testing.assert_allclose(found.pointwise, expected, atol=TOLERANCE)


def test_draws_are_not_moved_across_the_edge_of_the_support(executor):
    y = np.array([-0.2, 6.0])
    code = """
        data { int N; vector[N] y; }
        parameters { real mu; }
        model { if (mu > 2.5) reject("too large"); mu ~ normal(0, 3); y ~ normal(mu, 1); }"""

    def mass(values):
        return integrate.quad(
            lambda mu: stats.norm.pdf(mu, 0, 3) * stats.norm.pdf(values, mu).prod(), -9, 2.5
        )[0]

    with pytest.warns(wf.WorkflowWarning, match=r"without y\[2\] \(\d+ divergences"):
        found = wf.loo(exact.fit(code, {"y": y}), refit=True, executor=executor)
    assert found.methods[1] == "refit"
    assert found.pointwise[1] == pytest.approx(np.log(mass(y) / mass(y[:1])), abs=4 * found.mcse[1])


def test_a_lagged_value_cannot_be_left_out():
    code = """
        data { int N; vector[N] y; }
        parameters { real r; }
        model { r ~ std_normal(); y[2:N] ~ normal(r * y[1:(N - 1)], 1); }"""
    fit = exact.fit(code, {"y": [0.1, 0.5, -0.2, 12, 11]}, chains=2, draws=300)
    with pytest.raises(wf.DerivationError, match="also enters the terms of others"):
        wf.loo(fit, refit=True)


def test_compare_takes_the_mended_result(regression):
    mended = wf.loo(regression, refit=True)
    table = wf.compare({"a": mended, "b": mended})
    assert table.select("estimate", "warning").row(0) == (mended.elpd, False)


@pytest.mark.parametrize("seed", range(10))
def test_moment_matching_reaches_a_target_that_is_far_off_and_much_wider(seed):
    points = np.random.default_rng(seed).normal(size=(4, 1000, 2))
    target = stats.multivariate_normal([9, 9], [[8, 7], [7, 8]])
    found = matched_ratio(
        points, target.logpdf(points) - stats.norm.logpdf(points).sum(axis=2), target.logpdf
    )
    assert found.error < 0.05
    assert found.log_value == pytest.approx(0, abs=TOLERANCE)
