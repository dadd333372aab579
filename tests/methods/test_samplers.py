"""Metropolis and SMC against closed forms and quadrature, and what all methods share."""

import json

import numpy as np
import pytest
from scipy import integrate, stats

import workflow as wf
from tests.methods.cases import (
    BOTH,
    LOG_EVIDENCE,
    ONE_POINT,
    ONE_POINT_POSTERIOR,
    POSTERIOR,
    Y,
    assert_moments,
    cases,
    embedded,
)
from workflow.stats import metropolis


def test_smc_on_one_point(engine):
    fit = wf.sample(cases(engine), ONE_POINT, method="smc", seed=1)
    assert_moments(fit, ONE_POINT_POSTERIOR, 0.07)
    assert fit.attrs["log_evidence"] == pytest.approx(-1.5155, abs=0.03)


def test_smc_under_a_wide_prior(engine, tmp_path):
    fit = wf.load(wf.save(wf.sample(cases(engine), BOTH, method="smc", seed=1), tmp_path / "fit.nc"))
    assert_moments(fit, POSTERIOR, 0.07)
    assert fit.attrs["log_evidence"] == pytest.approx(LOG_EVIDENCE, abs=0.1)
    assert wf.diagnose(fit).ok

    stages = fit["smc_stages"]
    by_run = stages["log_mean_weight"].sum("stage").values
    assert by_run == pytest.approx([LOG_EVIDENCE] * 4, abs=0.3)
    assert fit.attrs["log_evidence_error"] == pytest.approx(stats.sem(by_run))
    assert (stages["temperature"].max("stage") == 1).all()
    assert stages["resampled"].sel(stage=1).all()
    pairs = np.stack([fit.posterior["mu"], fit.posterior["rate"][..., 0]], axis=-1)
    assert stages["surviving"].values.tolist() == [len(np.unique(run, axis=0)) for run in pairs]


def test_metropolis(engine):
    fit = wf.sample(cases(engine), BOTH, method="metropolis", warmup=600, draws=600, seed=1)
    assert_moments(fit, POSTERIOR, 0.15)
    mu = fit.posterior["mu"].values
    assert np.array_equal(fit.posterior["doubled"], 2 * mu)
    assert fit.log_likelihood["y"].values == pytest.approx(stats.norm.logpdf(Y, mu[..., None]))
    assert fit.posterior_predictive["counts"].shape == (4, 600, 4)


def test_metropolis_learns_scales_and_correlation():
    model = embedded(
        "parameters { real a; real b; } model { a ~ normal(500, 100); b ~ normal(a / 100, 0.01); }"
    )
    fit = wf.sample(model, method="metropolis", seed=1)
    assert_moments(fit, {"a": stats.norm(500, 100), "b": stats.norm(5, 1)}, 0.15)
    assert wf.diagnose(fit).ok


def test_looking_ahead_leaves_the_chain_as_it_is(monkeypatch):
    def walk(depth):
        monkeypatch.setattr(metropolis, "_quickest_depth", lambda *_: depth)
        fit = wf.sample(cases("embedded"), BOTH, method="metropolis", warmup=50, draws=20, thin=5, seed=1)
        return fit.posterior["mu"].values

    assert np.array_equal(walk(1), walk(6))


def test_smc_weighs_two_modes():
    model = embedded(
        "data { real y; } parameters { real x; } model { x ~ normal(1, 2); y ~ normal(x^2, 0.3); }"
    )
    fit = wf.sample(model, {"y": 4.0}, method="smc", seed=1)
    low, high = (
        integrate.quad(lambda x: stats.norm.pdf(x, 1, 2) * stats.norm.pdf(4, x**2, 0.3), *ends)[0]
        for ends in [(-3, -1), (1, 3)]
    )
    assert float((fit.posterior["x"] > 0).mean()) == pytest.approx(high / (low + high), abs=0.04)
    assert fit.attrs["log_evidence"] == pytest.approx(np.log(low + high), abs=0.1)


@pytest.mark.parametrize(
    ("parameter", "statements", "evidence"),
    [
        ("real<lower=0, upper=1> p;", "k ~ binomial(7, p);", 1 / 8),
        ("simplex[3] w;", "k ~ binomial(7, w[1]);", stats.betabinom.pmf(3, 7, 1, 2)),
        # On a sphere, each coordinate is uniform.
        ("unit_vector[3] u;", "k ~ binomial(7, (1 + u[2]) / 2);", 1 / 8),
        # The likelihood is 0 where t < 3.
        ("real<lower=0, upper=6> t;", "k ~ uniform(0, t);", np.log(2) / 6),
    ],
)
def test_evidence_under_constraints(parameter, statements, evidence):
    model = embedded(f"data {{ int k; }} parameters {{ {parameter} }} model {{ {statements} }}")
    fit = wf.sample(model, {"k": 3}, method="smc", seed=1, generate=False)
    assert fit.attrs["log_evidence"] == pytest.approx(np.log(evidence), abs=0.1)


def test_smc_gives_no_evidence_where_constants_are_unknown():
    model = embedded(
        "data { real y; } parameters { real mu; } "
        "model { mu ~ std_normal(); target += 0.5 * normal_lpdf(y | mu, 1); }"
    )
    fit = wf.sample(model, {"y": 1.0}, method="smc", draws=200, seed=1, generate=False)
    assert "log_evidence" not in fit.attrs
    assert "Cannot compute the evidence" in fit.attrs["no_evidence"]


@pytest.mark.parametrize(
    ("parameter", "statements", "message"),
    [
        ("real slope;", "k ~ normal(slope, 1);", "slope"),
        ("real<lower=0, upper=2> t;", "k ~ uniform(0, t);", "likelihood is 0"),
        ("real<lower=0, upper=1> p;", "p ~ beta(0.01, 0.01); k ~ binomial(3, p);", "round to a bound"),
    ],
)
def test_what_smc_refuses(parameter, statements, message):
    model = embedded(f"data {{ int k; }} parameters {{ {parameter} }} model {{ {statements} }}")
    with pytest.raises(wf.WorkflowError, match=message):
        wf.sample(model, {"k": 3}, method="smc", draws=200, seed=1)


def test_diagnose_fails_smc_that_few_particles_survive():
    model = embedded("data { real y; } parameters { real<lower=0, upper=1> t; } model { y ~ uniform(0, t); }")
    diagnosis = wf.diagnose(wf.sample(model, {"y": 0.98}, method="smc", seed=1, generate=False))
    assert "weights were worth only" in diagnosis.problems[0]
    assert "more draws" in diagnosis.next_step


@pytest.mark.parametrize("method", ["nuts", "metropolis", "smc"])
def test_the_recorded_settings_repeat_a_fit(method):
    fit = wf.sample(cases("embedded"), ONE_POINT, method=method, draws=30, chains=2)
    settings = json.loads(fit.attrs["settings"])
    assert settings["method"] == method
    assert wf.sample(cases("embedded"), ONE_POINT, seed=fit.attrs["seed"], **settings).equals(fit)
    assert not np.array_equal(*fit.posterior["mu"].values)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gibbs"}, "choose one of nuts"),
        ({"method": "smc", "warmup": 10}, "smc takes no option warmup, which is for nuts, metropolis"),
        ({"adapt_detla": None}, "no option adapt_detla"),
        ({"method": "metropolis", "thin": 0}, "thin is 0"),
        ({"method": "smc", "draws": 5}, "at least 20"),
        ({"method": "advi", "algorithm": "full"}, "meanfield or fullrank"),
        *[({"method": each}, "stan-workflow install") for each in ("pathfinder", "laplace", "advi")],
    ],
)
def test_refused_options(options, message):
    with pytest.raises(wf.WorkflowError, match=message):
        wf.sample(cases("embedded"), ONE_POINT, **options)
