"""Predictive p-values and LOO-PIT, against closed forms."""

import arviz_base
import numpy as np
import pytest
from scipy import stats

from workflow import (
    DataError,
    DerivationError,
    WorkflowError,
    WorkflowWarning,
    compile_model,
    prior_predictive,
    sample,
)
from workflow.steps.pvalue import loo_pit, predictive_pvalue

Y = np.array([0.3, -0.9, 1.4, 2.1, 0.2, -0.1, 0.8, 1.1])
DRAWS = 4000
# Four standard errors of a share of the draws, at its worst.
ERROR = 4 * 0.5 / DRAWS**0.5


def model_of(likelihood, data="vector[N] y;"):
    code = f"data {{ int N; {data} }} parameters {{ real mu; }} model {{ mu ~ std_normal(); {likelihood} }}"
    return compile_model(code=code, engine="embedded")


def fit_of(likelihood, data="vector[N] y;", draws=DRAWS // 4, **values):
    return sample(model_of(likelihood, data), values or {"y": Y}, draws=draws, seed=1)


def left_out_pit(y):
    """Each value, given the others, under a standard normal prior on the mean and unit noise."""
    return stats.norm.cdf(y, (y.sum() - y) / len(y), np.sqrt(1 + 1 / len(y)))


def foreign(observed, replicates, log_lik=None):
    groups = {"posterior_predictive": {"y": replicates[None]}, "observed_data": {"y": observed}}
    return arviz_base.from_dict(
        groups | ({} if log_lik is None else {"log_likelihood": {"y": log_lik[None]}})
    )


@pytest.fixture(scope="module")
def fit():
    return fit_of("y ~ normal(mu, 1);")


def test_the_p_value_of_a_mean_and_of_a_variance(fit):
    n = len(Y)
    mean = stats.norm(Y.sum() / (n + 1), np.sqrt(1 / (n + 1) + 1 / n))
    assert predictive_pvalue(fit, np.mean) == pytest.approx(mean.sf(Y.mean()), abs=ERROR)
    assert predictive_pvalue(fit, np.var) == pytest.approx(stats.chi2.sf(n * Y.var(), n - 1), abs=ERROR)
    assert predictive_pvalue(fit, np.mean, data=Y + 0.5) == pytest.approx(mean.sf(Y.mean() + 0.5), abs=ERROR)


def test_a_statistic_may_use_the_draw(fit):
    squares = ((Y - fit.posterior["mu"].values.reshape(-1, 1)) ** 2).sum(axis=1)
    found = predictive_pvalue(fit, lambda y, draw: ((y - draw["mu"]) ** 2).sum(), parameters=True)
    assert found == pytest.approx(stats.chi2.sf(squares, len(Y)).mean(), abs=ERROR)


def test_a_prior_p_value_needs_data():
    model = model_of("y ~ normal(mu, 1);")
    prior = prior_predictive(model, {"N": len(Y)}, draws=DRAWS, seed=1)
    expected = stats.norm.sf(Y.mean(), 0, np.sqrt(1 + 1 / len(Y)))
    assert predictive_pvalue(prior, np.mean, data=Y) == pytest.approx(expected, abs=ERROR)
    with pytest.raises(DataError, match="data="):
        predictive_pvalue(prior, np.mean)


def test_ties_count_wholly_or_by_half_whatever_the_rounding():
    observed = np.array([0.1, 0.2, 0.3])
    tree = foreign(observed, np.array([observed[::-1], observed + 1, observed - 1, observed - 1]))
    assert sum(observed[::-1]) < sum(observed)
    assert predictive_pvalue(tree, sum) == 2 / 4
    assert predictive_pvalue(tree, sum, mid=True) == 1.5 / 4


def test_a_statistic_gets_whole_counts_in_their_shape_and_cannot_spoil_them():
    tree = foreign(
        np.array([[2, 0, 1], [0, 0, 0]]), np.array([[[3, 0, 1], [0, 0, 0]], [[0, 0, 0], [9, 0, 0]]])
    )

    def statistic(y):
        y.sort()
        return len(np.bincount(y[0]))

    assert predictive_pvalue(tree, statistic) == 0.5
    assert tree.posterior_predictive["y"].values[0, 0, 0, 0] == 3


def test_failed_replicates_are_reported():
    with pytest.warns(WorkflowWarning, match="1 of 3 replicates failed"):
        assert predictive_pvalue(foreign(np.ones(1), np.array([[np.nan], [0], [2]])), np.max) == 0.5


@pytest.mark.parametrize(
    ("statistic", "message"),
    [(np.sort, "gives 8 values"), (lambda y: np.nan, "gives nan"), ("max", "function")],
)
def test_a_statistic_must_give_one_number(fit, statistic, message):
    with pytest.raises(WorkflowError, match=message):
        predictive_pvalue(fit, statistic)


def test_loo_pit_is_the_conjugate_one(fit):
    found = loo_pit(fit)
    assert found.values == pytest.approx(left_out_pit(Y), abs=ERROR)
    assert found.labels[0] == "y[1]"
    assert "stays inside" in repr(found)


def test_loo_pit_weights_the_draws():
    """With two observations, leaving one out matters far more than the Monte Carlo error."""
    y = np.array([1.2, 0.0])
    within_sample = stats.norm.cdf(y[0], y.sum() / 3, np.sqrt(4 / 3))
    assert left_out_pit(y)[0] - within_sample > 2 * ERROR
    assert loo_pit(fit_of("y ~ normal(mu, 1);", y=y)).values == pytest.approx(left_out_pit(y), abs=ERROR)


def test_only_scored_cells_are_checked():
    fit = fit_of("y[3:N] ~ normal(mu, 1);")
    found = loo_pit(fit)
    assert found.labels[0] == "y[3]"
    assert found.values == pytest.approx(left_out_pit(Y[2:]), abs=ERROR)
    assert predictive_pvalue(fit, lambda y: len(y) == 6 and y[0] == Y[2]) == 0


def test_a_multivariate_observation_is_left_out_whole():
    y = Y.reshape(4, 2)
    fit = fit_of("y ~ multi_normal([mu, mu]', identity_matrix(2));", "array[N] vector[2] y;", y=y)
    others = (y.sum() - y.sum(axis=1, keepdims=True)) / 7
    assert loo_pit(fit).values == pytest.approx(stats.norm.cdf(y, others, np.sqrt(8 / 7)).ravel(), abs=ERROR)


def test_counts_are_spread_over_their_steps():
    random = np.random.default_rng(0)
    observed = random.poisson(0.5, 300)
    tree = foreign(observed, random.poisson(0.5, (DRAWS, 300)), np.zeros((DRAWS, 300)))
    found = loo_pit(tree)
    lower, upper = stats.poisson.cdf([observed - 1, observed], 0.5)
    assert ((lower - ERROR <= found.values) & (found.values <= upper + ERROR)).all()
    assert stats.kstest(found.values, "uniform").pvalue > 0.001
    assert (loo_pit(tree).values == found.values).all()
    assert (loo_pit(tree, seed=1).values != found.values).any()


def test_narrow_predictions_are_called_so():
    found = loo_pit(
        fit_of("y ~ normal(mu, 1);", draws=250, y=stats.norm.ppf(np.linspace(0.01, 0.99, 100), 0, 2))
    )
    assert not found.ecdf().inside
    assert "too narrow" in repr(found)


def test_an_unreliable_weight_is_named():
    random = np.random.default_rng(0)
    log_lik = np.column_stack([np.zeros(1000), -1.5 * random.exponential(size=1000)])
    with pytest.warns(WorkflowWarning, match=r"Pareto k .* for y\[1\]\."):
        loo_pit(foreign(np.zeros(2), random.normal(size=(1000, 2)), log_lik))


@pytest.mark.parametrize(
    ("likelihood", "reason"),
    [
        ("for (n in 2:N) y[n] ~ normal(mu * y[n - 1], 1);", "conditional on observed values of y"),
        ("y ~ multi_normal(rep_vector(mu, N), identity_matrix(N));", "one joint term"),
    ],
)
def test_loo_pit_refuses_replicates_of_another_law(likelihood, reason):
    with pytest.raises(DerivationError, match=reason):
        loo_pit(fit_of(likelihood, draws=20))


def test_censored_data_are_not_compared_with_uncensored_replicates():
    likelihood = "for (n in 1:N) if (c[n]) target += normal_lccdf(y[n] | mu, 1); else y[n] ~ normal(mu, 1);"
    y = np.minimum(Y, 1)
    fit = fit_of(likelihood, "vector[N] y; array[N] int c;", draws=20, y=y, c=(Y > 1).astype(int))
    for check in (loo_pit, lambda fit: predictive_pvalue(fit, np.max)):
        with pytest.raises(DerivationError, match="censored"):
            check(fit)
    assert 0 < predictive_pvalue(fit, lambda y: np.minimum(y, 1).mean(), data=y) < 1


def test_loo_pit_refuses_an_approximate_fit(fit):
    approximate = fit.copy()
    approximate.attrs["settings"] = '{"method": "laplace"}'
    with pytest.raises(WorkflowError, match="laplace only approximates"):
        loo_pit(approximate)
