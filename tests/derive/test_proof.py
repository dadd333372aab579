"""What only the data can refute is refused at run time, and the user's own quantities are checked."""

import warnings

import numpy as np
import pytest
from scipy import stats

import workflow as wf
from tests.derive.oracle import checks
from tests.derive.running import compiled, group, scattered, short_fit

pytestmark = pytest.mark.filterwarnings("error::workflow.WorkflowWarning")

Y = np.array([0.3, -0.8, 1.9, 0.1])
HEAD = """data { int N; vector[N] y; }
parameters { real mu; real<lower=0, upper=1> p; }
"""
NORMAL = HEAD + "model { mu ~ normal(0, 2); y ~ normal(mu, 1); }\n"
EACH = "for (i in 1:N) target +="
FIRST, SECOND = "normal_lpdf(y[i] | mu, 1)", "normal_lpdf(y[i] | -mu, 3)"

NO_DENSITIES = {
    "lupdf_mixture": f"{EACH} log_mix(p, normal_lupdf(y[i] | mu, 1), cauchy_lupdf(y[i] | -mu, 3));",
    "weights_sum_to_more": f"{EACH} log_sum_exp(log(p) + {FIRST}, log(p + 0.5) + {SECOND});",
    "no_weights": f"{EACH} log_sum_exp({FIRST}, {SECOND});",
    "weights_read_the_outcome": f"{EACH} log_mix(inv_logit(p * y[i]), {FIRST}, {SECOND});",
    "cyclic_lags": "y ~ normal(mu + p * y[{2, 3, 4, 1}], 1);",
    "lag_wraps_round": "for (i in 1:N) y[i] ~ normal(mu + p * y[i == 1 ? N : i - 1], 1);",
    "both_neighbours": "for (i in 2:(N - 1)) y[i] ~ normal(mu + p * (y[i - 1] + y[i + 1]), 1);",
    "first_pair_is_cyclic": "y ~ normal(mu + p * y[{2, 1, 2, 3}], 1);",
    "spatial_lag": "y ~ normal(mu + p * rep_matrix(0.25, N, N) * y, 1);",
    "own_value_in_the_scale": "y ~ normal(mu, p + abs(y));",
    "own_mean": "y ~ normal(mu + p * mean(y), 1);",
    "own_value_in_a_loop": "for (i in 1:N) y[i] ~ normal(mu + p * y[i], 1);",
    "branches_on_itself": "for (i in 1:N) if (y[i] > 0) y[i] ~ normal(mu, 1); else y[i] ~ normal(mu, p);",
    "inflation_without_its_complement": f"{EACH} log_sum_exp(log(p) + {FIRST}, {SECOND});",
    "truncated_with_other_arguments": f"{EACH} {FIRST} - normal_lccdf(-1 | 2 * mu, 1);",
}


@pytest.mark.parametrize("name", NO_DENSITIES)
def test_terms_that_are_no_density_give_no_replicates_and_still_sample(name):
    warnings.simplefilter("ignore", wf.WorkflowWarning)
    fit = scattered(compiled(f"{HEAD}model {{ mu ~ normal(0, 2); {NO_DENSITIES[name]} }}"), {"y": Y})
    assert group(fit, "posterior")["mu"].shape == (3,)
    assert "posterior_predictive" not in fit.children
    with pytest.raises(wf.DerivationError, match="line 3"):
        wf.posterior_predictive(fit)


@pytest.mark.parametrize(
    ("name", "words"),
    [("lupdf_mixture", "do not add up"), ("weights_sum_to_more", "weights"), ("cyclic_lags", "not earlier")],
)
def test_a_failed_proof_is_announced_and_stops_loo(name, words):
    with pytest.warns(wf.WorkflowWarning, match=f"line 3.*{words}|{words}.*line 3"):
        fit = scattered(compiled(f"{HEAD}model {{ {NO_DENSITIES[name]} }}"), {"y": Y})
    with pytest.raises(wf.WorkflowError, match=words):
        wf.loo(fit)


def test_segments_that_overlap_in_the_data_have_no_replicates():
    code = """data { vector[4] y; int cut; } parameters { real mu; }
        model { y[1:2] ~ normal(mu, 1); y[cut:4] ~ normal(-mu, 1); }"""
    model = compiled(code)
    assert "posterior_predictive" in scattered(model, {"y": Y, "cut": 3}).children
    with pytest.warns(wf.WorkflowWarning, match="more than once"):
        assert "posterior_predictive" not in scattered(model, {"y": Y, "cut": 2}).children


def test_a_likelihood_that_the_data_switch_off_has_no_entries():
    code = """data { vector[4] y; int prior_only; } parameters { real mu; }
        model { mu ~ normal(0, 1); if (!prior_only) y ~ normal(mu, 1); }"""
    with pytest.warns(wf.WorkflowWarning, match="nothing scores y"):
        fit = scattered(compiled(code), {"y": Y, "prior_only": 1})
    assert not np.size(group(fit, "log_likelihood").get("y", []))
    assert "posterior_predictive" not in fit.children


def with_own(code):
    return short_fit(f"{NORMAL}generated quantities {{\n{code}\n}}", {"y": Y})


def assert_log_lik_is_right(fit):
    expected = stats.norm.logpdf(Y, group(fit, "posterior")["mu"][:, None])
    checks.assert_close(group(fit, "log_likelihood")["y"], expected, "log_lik")


def test_the_users_right_quantities_are_used_without_a_word():
    fit = with_own(
        "vector[N] log_lik; vector[N] y_ppc; "
        f"for (i in 1:N) {{ log_lik[i] = {FIRST}; y_ppc[i] = normal_rng(mu, 1); }}"
    )
    assert_log_lik_is_right(fit)
    np.testing.assert_array_equal(group(fit, "posterior_predictive")["y"], group(fit, "posterior")["y_ppc"])


@pytest.mark.parametrize(
    ("filling", "words"),
    [
        ("for (i in 1:N) log_lik[N] = normal_lpdf(y[i] | mu, 1);", "3 of its 4 entries are never given"),
        ("for (i in 1:N) log_lik[i] = normal_lpdf(normal_rng(mu, 1) | mu, 1);", "entries differ"),
        ("for (i in 1:N) log_lik[i] = normal_lpdf(y | mu, 1);", "entries differ"),
        ("for (i in 1:N) log_lik[i] = normal_lpdf(y | mu, 1) / N;", "entries differ"),
        ("log_lik = -0.5 * square(y - mu);", "off by constants"),
    ],
)
def test_a_wrong_log_lik_is_pointed_out_and_replaced(filling, words):
    with pytest.warns(wf.WorkflowWarning, match=f"line 5: log_lik does not match.*{words}"):
        fit = with_own(f"vector[N] log_lik; {filling}")
    assert_log_lik_is_right(fit)


def test_the_users_coarser_unit_of_observation_is_kept():
    fit = with_own("vector[2] log_lik = [normal_lpdf(y[1:3] | mu, 1), normal_lpdf(y[4] | mu, 1)]';")
    np.testing.assert_array_equal(group(fit, "log_likelihood")["y"], group(fit, "posterior")["log_lik"])


@pytest.mark.parametrize("draw", ["normal_rng(mu + 1, 1)", "normal_rng(mu, 3)", "mu", "y[i]"])
def test_wrong_replicates_are_pointed_out_and_replaced(draw):
    with pytest.warns(wf.WorkflowWarning, match="line 5: y_ppc does not match"):
        fit = with_own(f"vector[N] y_ppc; for (i in 1:N) y_ppc[i] = {draw};")
    checks.assert_follows(
        group(fit, "posterior_predictive")["y"], stats.norm(group(fit, "posterior")["mu"][:, None])
    )
