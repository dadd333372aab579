"""Right models pass, and wrong ones fail."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from tests.calibration.programs import DATA, NORMAL_MEAN, embedded, normal_mean, same, serially
from workflow import WorkflowError, compile_model

LOGISTIC = """
data { int N; vector[N] x; array[N] int<lower=0, upper=1> y; }
parameters { real a; real b; }
model { a ~ normal(0, 1.5); b ~ std_normal(); y ~ bernoulli_logit(a + b * x); }
"""
SCALAR = """
data {{ int N; vector[N] y; }} parameters {{ real mu; }} model {{ mu ~ {prior}; y ~ normal(mu, {sd}); }}
"""


@pytest.fixture(scope="module")
def result():
    return serially(NORMAL_MEAN, names=["mu", "usual"])


def test_a_normal_mean_passes(result):
    assert result.passed
    assert result.names == ["mu[1]", "mu[2]", "usual", "log likelihood"]
    assert result.table["trials"].to_list() == [200] * 4
    assert result.threshold == 0.01 / 4
    assert all(result.ecdf(name).inside for name in result.names)
    assert (result.ranks["rank"].min(), result.ranks["rank"].max()) == (0, 99)
    assert result.trials["ess"].min() >= 198
    assert "passed" in repr(result)


def test_the_test_is_chi_square_on_ten_bins(result):
    ranks = result.ranks.filter(name="mu[2]")["rank"].to_numpy()
    counts = np.bincount(ranks // 10, minlength=10)
    assert result.histogram("mu[2]") == counts.tolist()
    statistic = ((counts - 20) ** 2 / 20).sum()
    assert result.table.filter(name="mu[2]")["p_value"].item() == pytest.approx(stats.chi2.sf(statistic, 9))


def test_z_scores_and_shrinkage_are_the_conjugate_ones(result):
    for row in result.table.head(2).iter_rows(named=True):
        # Four standard errors each: of a mean, an sd, and a variance, of 200 normal values.
        assert row["z_mean"] == pytest.approx(0, abs=0.28)
        assert row["z_sd"] == pytest.approx(1, abs=0.2)
        assert 1 - row["shrinkage"] == pytest.approx(1 / 6, rel=0.4)
    assert result.ranks.filter(name="mu[1]")["sd"].mean() == pytest.approx(6**-0.5, rel=0.01)


def test_an_indicator_that_is_nearly_always_one_raises_no_alarm(result):
    usual = result.ranks.filter(name="usual")
    assert usual["truth"].mean() > 0.96
    assert usual["rank"].n_unique() > 70
    assert result.table.filter(name="usual")["passed"].item()


def test_a_logistic_regression_passes():
    assert serially(LOGISTIC, {"x": np.linspace(-2, 2, 20)}).passed


def test_a_model_that_assumes_too_little_noise_fails():
    result = serially(NORMAL_MEAN, simulator=embedded(NORMAL_MEAN.replace("mu, noise", "mu, 2 * noise")))
    assert not result.passed
    assert result.table["posterior"].to_list() == ["too narrow", "too narrow", "too high"]
    assert not result.ecdf("mu[1]").inside
    assert "FAILED for mu[1], mu[2], log likelihood" in repr(result)


def test_only_the_log_likelihood_shows_a_fit_that_all_but_ignores_its_data():
    deaf, sharp = (SCALAR.format(prior="std_normal()", sd=sd) for sd in (30, 0.01))
    result = serially(deaf, {"N": 1}, trials=50, simulator=embedded(sharp))
    assert result.table["passed"].to_list() == [True, False]


def test_a_seed_decides_the_result_on_each_engine(engine):
    model = compile_model(code=NORMAL_MEAN, engine=engine)
    first, again, other = (serially(model, trials=3, seed=seed) for seed in (4, 4, 5))
    assert same(first, again)
    assert not same(first, other)
    assert first.trials["error"].null_count() == 3
    assert first.ranks["z_score"].abs().max() < 6


def test_the_true_log_likelihood_is_of_the_simulated_data():
    made = []

    def recording(random, data):
        made.append(normal_mean(random, data))
        return made[-1]

    result = serially(NORMAL_MEAN, trials=3, simulator=recording)
    expected = [stats.norm.logpdf(each["y"], each["mu"]).sum() for each in made]
    assert result.ranks.filter(name="log likelihood")["truth"].to_list() == pytest.approx(expected)
    means = [each["y"][:, 0].sum() / 6 for each in made]
    assert result.ranks.filter(name="mu[1]")["mean"].to_list() == pytest.approx(means, abs=0.08)


def test_a_fit_that_mixes_slowly_is_thinned_further():
    result = serially(NORMAL_MEAN, trials=2, max_treedepth=1, adapt_delta=0.95)
    assert result.trials["thin"].min() > 1
    capped = serially(NORMAL_MEAN, trials=2, max_treedepth=1, adapt_delta=0.95, max_thin=1)
    assert capped.trials["ess"].max() < result.trials["ess"].min()
    assert "Raise max_thin" in " ".join(capped.notes)


def test_constants_are_not_tested():
    code = """
    data { int N; array[N] vector[2] y; } parameters { cholesky_factor_corr[2] L; vector[0] none; }
    transformed parameters { matrix[2, 2] R = L * L'; }
    model { L ~ lkj_corr_cholesky(2); none ~ std_normal(); y ~ multi_normal_cholesky([0, 0]', L); }
    """
    result = serially(code, {"N": 3}, trials=3, names="R")
    assert result.constants == ["R[1,1]", "R[2,2]"]
    assert result.names == ["R[1,2]", "R[2,1]", "log likelihood"]


def test_a_simulator_may_have_other_parameters():
    scaled = """
    data { int N; vector[N] y; } parameters { real z; } transformed parameters { real mu = 2 * z; }
    model { z ~ std_normal(); y ~ normal(mu, 1); }
    """
    plain = SCALAR.format(prior="normal(0, 2)", sd=1)
    assert serially(plain, {"N": 2}, trials=2, simulator=embedded(scaled)).names == ["mu", "log likelihood"]
    result = serially(scaled, {"N": 2}, trials=2, simulator=embedded(plain), names="mu")
    assert result.names == ["mu"]
    assert "does not give z" in result.notes[-1]
    with pytest.raises(WorkflowError, match="no true value of z"):
        serially(scaled, {"N": 2}, trials=2, simulator=embedded(plain))


def test_a_run_in_which_most_trials_fail_does_not_pass():
    code = """
    data { vector<lower=1>[1] y; } parameters { real mu; } model { mu ~ std_normal(); y ~ normal(mu, 1); }
    """
    result = serially(code, None, trials=20)
    failed = result.trials.filter(pl.col("error").is_not_null())
    assert 10 < len(failed) < 20
    assert "do not fit the data block" in failed["error"][0]
    assert result.table["passed"].all()
    assert not result.passed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": 0}, "trials is 0"),
        ({"draws": 40}, "at least 198"),
        ({"names": "nu"}, "no variable named nu"),
        ({"simulator": "other.stan"}, "simulator is a str"),
        ({"simulator": lambda random, data: (1, 2)}, "returned a tuple"),
        ({"simulator": lambda random, data: {"mu": [0, 0]}}, "gives no y"),
        ({"simulator": lambda *given: {**normal_mean(*given), "muu": 0}}, "gives muu"),
        ({"simulator": lambda *given: {**normal_mean(*given), "mu": 0}}, r"mu the shape \(\)"),
        ({"simulator": lambda *given: {**normal_mean(*given), "mu": [0] * 3}}, r"mu the shape \(3,\)"),
        ({"simulator": lambda *given: {**normal_mean(*given), "y": [0]}}, "No simulated data set"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(WorkflowError, match=message):
        serially(NORMAL_MEAN, DATA, **{"trials": 2, **options})
