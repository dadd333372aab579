"""The oracle agrees with what is known, and catches each kind of wrong derivation."""

import numpy as np
import pytest
from scipy import stats

from tests.derive.cases import load
from tests.derive.oracle import checks
from tests.derive.running import REPLICATES, AtPoint, compiled
from tests.derive.verdict import Judge, assert_from_the_prior, check_sum

POINT = {"a": 0.4, "b": 0.7, "s": 0.9}


def judged(name, first_scored=0):
    case = load(name)
    return case.data, Judge(case, POINT, {"y": np.arange(5) >= first_scored})


def draws_from(law):
    return law.rvs((REPLICATES, 5), random_state=0)


def test_a_dropped_truncation_is_caught():
    data, judge = judged("05_truncation/both_ends")
    mean, sd = 0.7 * data["x"], 1.8
    right, whole = (
        stats.truncnorm((data["L"] - mean) / sd, (data["U"] - mean) / sd, mean, sd),
        stats.norm(mean, sd),
    )
    judge.check_log_lik({"y": right.logpdf(data["y"])})
    judge.check_replicates({"y": draws_from(right)})
    with pytest.raises(AssertionError, match="log_lik of y"):
        judge.check_log_lik({"y": whole.logpdf(data["y"])})
    for wrong in draws_from(whole), draws_from(whole).clip(data["L"], data["U"]):
        with pytest.raises(AssertionError, match="cdfs differ"):
            judge.check_replicates({"y": wrong})


def test_a_shifted_index_is_caught():
    data, judge = judged("03_target/lupdf")
    law = stats.norm(0.7 * data["x"], 0.9)
    with pytest.raises(AssertionError, match="log_lik of y"):
        judge.check_log_lik({"y": np.roll(law.logpdf(data["y"]), 1)})
    with pytest.raises(AssertionError, match="cdfs differ"):
        judge.check_replicates({"y": np.roll(draws_from(law), 1, axis=1)})


def test_one_draw_shared_by_all_cells_is_caught():
    data, judge = judged("03_target/lupdf")
    # Evenly spaced, so that the margins are beyond doubt.
    shared = stats.norm.ppf((np.arange(REPLICATES) + 0.5) / REPLICATES)[:, None]
    with pytest.raises(AssertionError, match="correlated"):
        judge.check_replicates({"y": 0.7 * data["x"] + 0.9 * shared})


def test_observed_lags_are_caught():
    data, judge = judged("11_series/ar1_sliced", first_scored=1)
    shocks = draws_from(stats.norm(0.4, 0.9))
    series = np.tile(data["y"], (REPLICATES, 1))
    for n in range(1, 5):
        series[:, n] = 0.8 * series[:, n - 1] + shocks[:, n]
    judge.check_replicates({"y": series})
    with pytest.raises(AssertionError, match="standard errors off"):
        judge.check_replicates({"y": 0.8 * np.roll(data["y"], 1) + shocks})


def test_a_term_in_the_wrong_entry_of_a_series_is_caught():
    data, judge = judged("11_series/ar1_sliced", first_scored=1)

    class Shifted(AtPoint):
        def log_densities(self, **changed):
            log_lik, lprior = super().log_densities(**changed)
            return {"y": np.roll(log_lik["y"], -1)}, lprior

    with pytest.raises(AssertionError, match="moves entries"):
        judge.check_perturbed(Shifted(compiled(judge.case.code), data, {"a": 0.4, "s": 0.9}))


def test_a_prior_counted_as_likelihood_is_caught():
    case = load("11_series/ar1_sliced")
    log_lik = stats.norm.logpdf(case.data["y"][1:], 0.4 + 0.8 * case.data["y"][:-1], 0.9)
    priors = np.array([stats.norm.logpdf(0.4), stats.expon.logpdf(0.9)])
    check_sum(case, POINT, {"y": log_lik}, priors)
    with pytest.raises(AssertionError, match="the log prior"):
        check_sum(case, POINT, {"y": log_lik + priors[0] / 4}, priors[1])
    with pytest.raises(AssertionError, match="the sum"):
        check_sum(case, POINT, {"y": log_lik[1:]}, priors)


def test_truncating_given_a_hyperparameter_is_told_from_restricting_both():
    a = stats.norm.rvs(size=1000, random_state=0)
    draws = {"a": a, "m": stats.truncnorm.rvs(-a, np.inf, a, size=(2, 1000), random_state=1).T}
    assert_from_the_prior(load("priors/truncated_by_hand_under_a_hyperprior"), draws, "right")
    with pytest.raises(AssertionError, match="standard errors off"):
        assert_from_the_prior(load("priors/bound_under_a_location_hyperprior"), draws, "wrong")


def test_counts_are_normalised_exactly():
    case = load("05_truncation/counts_from_one")
    law = stats.poisson(np.exp(0.4 + case.data["x"][1]))
    found = checks.conditional_law(case.density, POINT, "n", (1,))
    checks.assert_close(found.log_density, law.logpmf(3) - law.logsf(0), "log density", 1e-12)
