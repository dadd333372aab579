"""Small inputs that other tools have got wrong, each with its known result."""

import warnings

import numpy as np
import pytest
from scipy import stats

import workflow as wf
from tests.derive.oracle import checks
from tests.derive.running import AtPoint, compiled, group, run_text, scattered, short_fit

pytestmark = pytest.mark.filterwarnings("error::workflow.WorkflowWarning")

Y = np.array([0.3, -0.8, 1.9, 0.1])
NORMAL = """data { int N; vector[N] y; }
parameters { real mu; }
model { mu ~ normal(0, 2); y ~ normal(mu, 1); }
"""


def normal_log_lik(fit):
    return stats.norm.logpdf(Y, group(fit, "posterior")["mu"][:, None])


def prior_of(code, data=None, draws=4000):
    return wf.prior_predictive(compiled(code), data, draws=draws, seed=1, progress=False)


def test_a_loop_over_a_matrix_runs_by_row():
    """As in CmdStan 2.39. The mean depends on the position of the element in the traversal."""
    code = """data { matrix[2, 3] y; } parameters { real mu; }
    model { real mean = 0; for (value in y) { mean += mu; value ~ normal(mean, 1); } }"""
    y = np.array([[0.3, -0.8, 1.9], [0.1, 2.5, -1.2]])
    log_lik = AtPoint(compiled(code), {"y": y}, {"mu": 0.5}).log_densities()[0]["y"]
    checks.assert_close(log_lik, stats.norm.logpdf(y, 0.5 * np.arange(1, 7).reshape(2, 3)), "log_lik")


def test_a_truncated_poisson_keeps_both_its_ends():
    code = "data { array[3] int y; } parameters { real<lower=0> rate; } model { y ~ poisson(rate) T[1, 3]; }"
    derived = AtPoint(compiled(code), {"y": [1, 2, 3]}, {"rate": 2})
    checks.assert_close(np.exp(derived.log_densities()[0]["y"]), [3 / 8, 3 / 8, 1 / 4], "probabilities")
    checks.assert_follows(
        derived.replicates()["y"], stats.rv_discrete(values=([1, 2, 3], [3 / 8, 3 / 8, 1 / 4]))()
    )


@pytest.mark.parametrize("mean", [-50, -20, 20, 51])
def test_a_truncation_far_out_is_right_or_absent_but_never_infinite(mean):
    warnings.simplefilter("ignore", wf.WorkflowWarning)
    code = "data { vector[2] y; } parameters { real mu; } model { y ~ normal(mu, 1) T[0, 1]; }"
    derived = AtPoint(compiled(code), {"y": [0.02, 0.5]}, {"mu": mean})
    law = stats.truncnorm(-mean, 1 - mean, mean)
    log_lik, replicates = (
        derived.log_densities()[0].get("y", np.nan),
        derived.replicates(500).get("y", np.nan),
    )
    if not np.isnan(log_lik).all():
        checks.assert_close(log_lik, law.logpdf([0.02, 0.5]), "log_lik", 1e-6)
    if not np.isnan(replicates).all():
        checks.assert_follows(replicates, law)


def test_zero_inflated_replicates_do_not_copy_the_zeros():
    code = """
        data { array[4] int y; }
        parameters { real<lower=0, upper=1> z; real<lower=0> rate; }
        model {
          for (i in 1:4) {
            if (y[i] == 0) target += log_mix(z, 0, poisson_lpmf(0 | rate));
            else target += log1m(z) + poisson_lpmf(y[i] | rate);
          }
        }"""
    derived = AtPoint(compiled(code), {"y": [0, 2, 0, 5]}, {"z": 0.3, "rate": 3})
    counts = np.arange(40)
    masses = 0.3 * (counts == 0) + 0.7 * stats.poisson.pmf(counts, 3)
    checks.assert_close(derived.log_densities()[0]["y"], np.log(masses[[0, 2, 0, 5]]), "log_lik")
    checks.assert_follows(derived.replicates()["y"], stats.rv_discrete(values=(counts, masses))())


def test_five_vectors_are_five_entries():
    code = """data { array[5] vector[2] y; } parameters { vector[2] mu; }
        model { y ~ multi_normal(mu, [[2, 1], [1, 3]]); }"""
    y = np.arange(10).reshape(5, 2) / 3
    log_lik = AtPoint(compiled(code), {"y": y}, {"mu": [1, 2]}).log_densities()[0]["y"]
    checks.assert_close(log_lik, stats.multivariate_normal.logpdf(y, [1, 2], [[2, 1], [1, 3]]), "log_lik")


def test_a_vector_of_three_terms_is_three_entries():
    code = "data { vector[3] y; } parameters { real mu; } model { target += -square(y - mu); }"
    log_lik = AtPoint(compiled(code, observed="y"), {"y": [1, 2, 4]}, {"mu": 1}).log_densities()[0]["y"]
    checks.assert_close(log_lik, [0, -1, -9], "log_lik")


def test_the_programs_own_names_are_left_alone():
    code = """
        data { int n; vector[n] y; real i; real entry; }
        parameters { real mu; real y_ppc; }
        transformed parameters { real lprior = 7; real log_lik = 2 * mu; }
        model { mu ~ normal(i, entry); y_ppc ~ normal(0, 1); y ~ normal(mu, 1); }"""
    model, data = compiled(code), {"n": 4, "y": Y, "i": 1, "entry": 2}
    with pytest.warns(wf.WorkflowWarning, match="log_lik does not match"):
        fit = scattered(model, data)
    posterior = group(fit, "posterior")
    checks.assert_close(group(fit, "log_likelihood")["y"], normal_log_lik(fit), "log_lik")
    assert group(fit, "posterior_predictive")["y"].shape == (3, 4)
    for values in posterior, run_text(wf.stan_code(model, lprior=True), data, {"mu": 3, "y_ppc": 0.5}, 1):
        assert (values["lprior"] == 7).all()
        checks.assert_close(values["log_lik"], 2 * values.get("mu", 3), "the program's log_lik")


def wiener_density(time, alpha, tau, beta, delta):
    """At the upper boundary, by the series in Navarro and Fuss (2009)."""
    k, time, start, drift = np.arange(1, 200)[:, None], time - tau, 1 - beta, -delta
    series = (k * np.exp(-(k**2) * np.pi**2 * time / (2 * alpha**2)) * np.sin(k * np.pi * start)).sum(axis=0)
    return np.pi / alpha**2 * np.exp(-drift * alpha * start - drift**2 * time / 2) * series


def test_wiener_has_a_log_lik_and_no_replicates():
    model = compiled("data { vector[3] y; } parameters { real d; } model { y ~ wiener(1.5, 0.2, 0.4, d); }")
    times = np.array([0.5, 0.9, 1.4])
    log_lik = AtPoint(model, {"y": times}, {"d": 0.7}).log_densities()[0]["y"]
    checks.assert_close(log_lik, np.log(wiener_density(times, 1.5, 0.2, 0.4, 0.7)), "log_lik", 1e-5)
    with pytest.raises(wf.DerivationError, match="wiener"):
        wf.posterior_predictive(scattered(model, {"y": times}))


@pytest.mark.parametrize("bound", [0, 10])
def test_a_bound_cuts_a_standard_normal_prior(bound):
    prior = prior_of(f"parameters {{ real<lower={bound}> s; }} model {{ s ~ normal(0, 1); }}", draws=1000)
    checks.assert_follows(group(prior, "prior")["s"], stats.truncnorm(bound, np.inf))


def test_a_slope_with_no_prior_is_named_unless_it_has_two_bounds():
    code = "data {{ vector[4] y; }} parameters {{ real{} slope; }} model {{ y ~ normal(slope, 1); }}"
    with pytest.raises(wf.DerivationError, match="line 1: slope has no prior"):
        prior_of(code.format(""))
    with pytest.raises(wf.DerivationError, match="slope has no prior"):
        wf.stan_code(compiled(code.format("")), "prior")
    checks.assert_follows(
        group(prior_of(code.format("<lower=-1, upper=3>")), "prior")["slope"], stats.uniform(-1, 4)
    )


def test_counts_that_overflow_are_reported_and_stay_in_place():
    code = "data { array[2] int y; } parameters { real a; } model { a ~ normal(0, 15); y ~ poisson_log(a); }"
    with pytest.warns(wf.WorkflowWarning, match="replicates of y failed") as caught:
        prior = prior_of(code)
    a, y = group(prior, "prior")["a"], group(prior, "prior_predictive")["y"]
    overflows = a > 30 * np.log(2)
    checks.assert_follows(a, stats.norm(0, 15))
    np.testing.assert_array_equal(np.isnan(y).any(axis=1), overflows)
    assert f"{overflows.sum()} of 4,000" in str(caught[0].message)
    checks.assert_follows(y[~overflows], stats.poisson(np.exp(a[~overflows, None])))


def test_draws_that_underflow_are_not_redrawn():
    prior = prior_of("parameters { real<lower=0> tau; } model { tau ~ gamma(0.001, 0.001); }")
    tiny = int((group(prior, "prior")["tau"] < 1e-100).sum())
    assert stats.binomtest(tiny, 4000, stats.gamma.cdf(1e-100, 0.001, scale=1000)).pvalue > checks.ALARM_P


def test_chains_generate_different_numbers_and_a_seed_repeats_them():
    code = NORMAL + "generated quantities { real noise = normal_rng(0, 1); }"
    first, again = (short_fit(code, {"y": Y}) for _ in range(2))
    assert not np.isin(*first["posterior"]["noise"].values).any()
    for name in "posterior", "posterior_predictive":
        assert first[name].equals(again[name])


def test_generated_quantities_belong_to_their_own_draw():
    fit = short_fit(NORMAL + "generated quantities { real twice = 2 * mu; }", {"y": Y}, chains=3, thin=3)
    assert fit["posterior"]["twice"].shape == (3, 100)
    np.testing.assert_array_equal(fit["posterior"]["twice"], 2 * fit["posterior"]["mu"])
    checks.assert_close(group(fit, "log_likelihood")["y"], normal_log_lik(fit), "log_lik")


def test_a_quantity_that_throws_takes_nothing_with_it():
    code = NORMAL + "generated quantities { real drawn = normal_rng(100 * mu, mu - 0.35); }"
    with pytest.warns(wf.WorkflowWarning, match="generated quantities failed"):
        fit = short_fit(code, {"y": Y})
    mu, drawn = (group(fit, "posterior")[name] for name in ("mu", "drawn"))
    np.testing.assert_array_equal(np.isnan(drawn), mu <= 0.35)
    checks.assert_follows(((drawn - 100 * mu) / (mu - 0.35))[mu > 0.35], stats.norm())
    checks.assert_close(group(fit, "log_likelihood")["y"], normal_log_lik(fit), "log_lik")
    checks.assert_follows(group(fit, "posterior_predictive")["y"], stats.norm(mu[:, None]))


def test_a_simplex_survives_a_second_pass():
    code = "data { array[4] int y; } parameters { simplex[5] p; } model { y ~ categorical(p); }"
    fit = short_fit(code, {"y": [1, 5, 5, 2]})
    expected = np.log(group(fit, "posterior")["p"][:, [0, 4, 4, 1]])
    checks.assert_close(group(fit, "log_likelihood")["y"], expected, "log_lik", 1e-12)


@pytest.mark.parametrize("size", [0, 1])
def test_no_rows_or_one(size):
    fit = short_fit(NORMAL, {"y": Y[:size]})
    log_lik = group(fit, "log_likelihood").get("y", np.empty((200, 0)))
    checks.assert_close(log_lik, normal_log_lik(fit)[:, :size], "log_lik")


def test_shapes_and_positions_are_exact():
    code = """
        data { real one; vector[1] short; matrix[2, 3] grid; }
        parameters { real<lower=0.001, upper=0.002> s; }
        model {
          one ~ normal(7, s);
          short ~ normal(8, s);
          to_vector(grid) ~ normal(to_vector([[1, 2, 3], [4, 5, 6]]), s);
        }"""
    centres = {"one": 7, "short": [8], "grid": [[1, 2, 3], [4, 5, 6]]}
    offsets = {name: np.array(each) / 1000 for name, each in centres.items()}
    fit = scattered(compiled(code), {name: centres[name] + offsets[name] for name in centres})
    for name, centre in centres.items():
        expected = [stats.norm.logpdf(offsets[name], 0, s) for s in group(fit, "posterior")["s"]]
        for found in group(fit, "log_likelihood")[name], group(fit, "posterior_predictive")[name]:
            assert found.shape == (3, *np.shape(centre))
        checks.assert_close(group(fit, "log_likelihood")[name], expected, name)
        checks.assert_close(group(fit, "posterior_predictive")[name], [centre] * 3, name, 0.01)


def test_a_program_with_no_likelihood_samples():
    fit = short_fit("parameters { real mu; } model { mu ~ normal(0, 2); }", None)
    assert not {"log_likelihood", "posterior_predictive"} & set(fit.children)
    with pytest.raises(wf.DerivationError, match="no likelihood"):
        wf.posterior_predictive(fit)


def test_a_program_with_no_parameters_generates():
    code = "generated quantities { real z = normal_rng(3, 2); }"
    checks.assert_follows(group(short_fit(code, None), "posterior")["z"], stats.norm(3, 2))
    checks.assert_follows(group(prior_of(code), "prior")["z"], stats.norm(3, 2))


def test_the_log_prior_has_one_entry_for_each_statement():
    code = """data { vector[4] y; }
        parameters { vector[2] mu; real<lower=0> s; }
        model {
          s ~ exponential(2);
          y ~ normal(mu[1], s);
          for (k in 1:2) target += cauchy_lupdf(mu[k] | k, s);
        }"""
    fit = scattered(compiled(code), {"y": Y})
    mu, s = (group(fit, "posterior")[name] for name in ("mu", "s"))
    expected = [stats.expon.logpdf(s, scale=0.5), stats.cauchy.logpdf(mu, [1, 2], s[:, None]).sum(axis=1)]
    assert list(fit["log_prior"]["statement"].values) == ["line 4", "line 6"]
    checks.assert_close(group(fit, "log_prior")["lprior"].T, expected, "lprior")


def test_prior_replicates_of_a_series_need_no_data_and_feed_on_themselves():
    code = """
        data { int N; vector[N] y; }
        parameters { real<lower=-1, upper=1> r; }
        model { y[1] ~ normal(0, 3); y[2:N] ~ normal(r * y[1:(N - 1)], 1); }"""
    model = compiled(code)
    prior = wf.prior_predictive(model, {"N": 4}, seed=1)
    printed = run_text(wf.stan_code(model, "prior"), {"N": 4, "y": Y}, {})
    for r, y in (
        (group(prior, "prior")["r"], group(prior, "prior_predictive")["y"]),
        (printed["r"], printed["y_ppc"]),
    ):
        shocks = np.column_stack([y[:, 0] / 3, y[:, 1:] - r[:, None] * y[:, :-1]])
        checks.assert_follows(shocks, stats.norm())


def test_a_joint_normal_gives_loo_its_conditionals():
    code = """data { vector[4] y; matrix[4, 4] S; } parameters { real mu; }
        model { y ~ multi_normal(rep_vector(mu, 4), S); }"""
    cov = 0.6 ** np.abs(np.subtract.outer(range(4), range(4))) + np.diag([0.1, 0.5, 0.2, 1])
    fit = scattered(compiled(code), {"y": Y, "S": cov})
    for mu, found in zip(group(fit, "posterior")["mu"], group(fit, "loo_log_likelihood")["y"], strict=True):
        others = [np.delete(np.arange(4), n) for n in range(4)]
        margins = [
            stats.multivariate_normal.logpdf(Y[rest] - mu, cov=cov[np.ix_(rest, rest)]) for rest in others
        ]
        checks.assert_close(
            found, stats.multivariate_normal.logpdf(Y - mu, cov=cov) - np.array(margins), "LOO"
        )
