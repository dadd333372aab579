"""The evidence and Bayes factors, against closed forms and quadrature."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

import workflow as wf
from tests.evidence import cases
from tests.evidence.cases import CASES, Case, Y, real_data

SHORT = {"chains": 1, "warmup": 100, "draws": 50}


@cache
def evidence_of(name):
    return wf.evidence(CASES[name].fit(generate=False))


@pytest.mark.parametrize("name", CASES)
def test_known_evidence(name):
    found = evidence_of(name)
    assert found.log_evidence == pytest.approx(CASES[name].log_evidence, abs=0.02)
    assert found.error < 0.01


def test_a_saved_fit_gives_the_same_evidence(tmp_path):
    fit = CASES["3 in 7"].fit()
    wf.save(fit, tmp_path / "fit.nc")
    found = wf.evidence(wf.load(tmp_path / "fit.nc"))
    assert found.log_evidence == wf.evidence(fit).log_evidence
    assert found.reliable
    assert "Reliable" in str(found)


def test_smc_gives_its_own_evidence():
    fit = CASES["one observation"].fit(method="smc", warmup=None, adapt_delta=None)
    found = wf.evidence(fit)
    assert (found.log_evidence, found.error) == (fit.attrs["log_evidence"], fit.attrs["log_evidence_error"])
    assert found.log_evidence == pytest.approx(-1.5155, abs=0.1)


@pytest.mark.parametrize(
    ("parameters", "model", "message"),
    [
        ("real slope;", "y ~ normal(slope, 1);", "slope has no prior"),
        ("real mu;", "mu ~ normal(mean(y), 1); y ~ normal(mu, 1);", r"\by\b"),
        ("real mu;", "target += -square(mu); y ~ normal(mu, 1);", "constant"),
        ("real mu;", "mu ~ normal(0, 9); y ~ normal(mu, 1); y ~ normal(mu, 2);", "scored more than once"),
    ],
)
def test_what_cannot_be_normalised_is_refused(parameters, model, message):
    fit = real_data(parameters, model, Y, None).fit(**SHORT, generate=False)
    with pytest.raises(wf.DerivationError, match=f"Cannot compute the evidence.*{message}"):
        wf.evidence(fit)


def test_an_approximate_fit_is_refused():
    fit = CASES["one observation"].fit(**SHORT)
    fit.attrs["settings"] = '{"method": "advi"}'
    with pytest.raises(wf.WorkflowError, match="advi only approximates"):
        wf.evidence(fit)


def test_chains_in_different_modes_are_unreliable():
    case = real_data("real mu;", "mu ~ normal(0, 5); y ~ normal(square(mu), 1);", [25.0], None)
    fit = case.fit(draws=200, inits=[{"mu": mu} for mu in (-5, 5, 5, 5)])
    with pytest.warns(wf.WorkflowWarning, match="R-hat"):
        found = wf.evidence(fit)
    assert not found.reliable
    assert "Unreliable" in str(found)


def test_the_bayes_factor_against_a_point_null():
    found = wf.bayes_factor(evidence_of("joint normal"), CASES["no parameters"].fit(), names=("free", "null"))
    exact = cases.normal_mean(Y) - stats.norm.logpdf(Y, 0, 2).sum()
    assert found.log_bayes_factor == pytest.approx(exact, abs=0.02)
    assert found.bayes_factor == pytest.approx(np.exp(exact), rel=0.02)
    assert "moderately favour free" in str(found)


def test_a_lognormal_and_a_normal_of_logs_are_one_model():
    lognormal = real_data("real mu;", "mu ~ std_normal(); y ~ lognormal(mu, 1);", cases.POSITIVE, None)
    found = wf.bayes_factor(lognormal.fit(), evidence_of("log in transformed data"))
    assert found.log_bayes_factor == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize(
    ("other", "message"),
    [("one observation", "a has 4 observations, but b has 1"), ("3 in 7", "a has 4 observations")],
)
def test_different_amounts_of_data_are_refused(other, message):
    with pytest.raises(wf.DataError, match=message):
        wf.bayes_factor(evidence_of("log of the outcome"), evidence_of(other))


def test_different_values_are_refused():
    other = real_data("", "y ~ normal(0, 2);", Y + np.eye(5)[2], None).fit(**SHORT)
    with pytest.raises(wf.DataError, match=r"y\[3\] is 1.9 in a, but 2.9 in b"):
        wf.bayes_factor(evidence_of("no parameters"), other)


def test_a_series_that_scores_fewer_values_is_refused():
    lagged = real_data("real r;", "r ~ std_normal(); y[2:N] ~ normal(r * y[1:(N - 1)], 1);", Y, None)
    with pytest.raises(wf.DataError, match="a has 5 observations, but b has 4"):
        wf.bayes_factor(evidence_of("no parameters"), lagged.fit(generate=False))


@pytest.mark.parametrize("compare", [wf.bayes_factor, lambda a, b: wf.compare({"a": a, "b": b})])
@pytest.mark.parametrize(
    ("change", "message"), [({"lost": 3}, "7 observations, but b has 8"), ({"y": Y - 1}, "the data differ")]
)
def test_censored_data_that_differ_are_refused(compare, change, message):
    code = """
        data { int N; vector[N] y; int lost; }
        parameters { real mu; }
        model { mu ~ std_normal(); y ~ normal(mu, 1); target += lost * normal_lccdf(2 | mu, 1); }"""
    fits = (Case(code, {"y": Y, "lost": 2, **each}, None).fit(**SHORT) for each in ({}, change))
    with pytest.raises(wf.DataError, match=message):
        compare(*fits)
