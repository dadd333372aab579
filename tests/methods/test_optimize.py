"""Modes against closed forms, and starting values from earlier results."""

import numpy as np
import pytest

import workflow as wf
from tests.engines.programs import ROOT
from tests.methods.cases import BOTH, POSTERIOR, RATE, SHAPE, cases, embedded

TWO_MODES = "parameters { real x; } model { x ~ normal(1, 3); target += -50 * (x^2 - 1)^2; }"


@pytest.mark.parametrize(("jacobian", "rate"), [(False, (SHAPE - 1) / RATE), (True, SHAPE / RATE)])
def test_the_mode_with_and_without_the_jacobian(engine, jacobian, rate):
    mode = wf.optimize(cases(engine), BOTH, jacobian=jacobian, seed=1)
    mu = POSTERIOR["mu"].mean()
    assert dict(mode.table.iter_rows()) == pytest.approx({"mu": mu, "rate[1]": rate, "doubled": 2 * mu})
    assert ("with the Jacobian" in str(mode)) == jacobian
    assert mode.other_modes == []


def test_least_squares_with_an_uncentred_predictor():
    model = embedded(
        "data { int N; vector[N] x; vector[N] y; } parameters { real a; real b; real<lower=0> s; } "
        "model { y ~ normal(a + b * x, s); }"
    )
    x = np.arange(1990.0, 2020)
    y = 3 * x + np.random.default_rng(0).normal(size=30)
    b, a = np.polyfit(x, y, 1)
    found = dict(wf.optimize(model, {"x": x, "y": y}, seed=1).table.iter_rows())
    assert found == pytest.approx({"a": a, "b": b, "s": np.std(y - a - b * x)}, rel=1e-4)


def test_a_mode_on_a_bound():
    model = embedded("parameters { real<lower=0, upper=1> p; } model { 0 ~ binomial(5, p); }")
    assert wf.optimize(model, seed=1).values["p"] == pytest.approx(0, abs=1e-6)


def test_the_higher_of_two_modes_is_taken():
    mode = wf.optimize(embedded(TWO_MODES), inits=[{"x": -1.2}, {"x": 1.2}], starts=2)
    assert mode.values["x"] == pytest.approx(1)
    assert len(mode.other_modes) == 1


def test_a_saddle_is_left():
    model = embedded("parameters { real x; } model { target += -(x^2 - 1)^2; }")
    assert abs(wf.optimize(model, inits=0).values["x"]) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    "code",
    [
        "parameters { real b; } model { 1 ~ bernoulli_logit(b); 0 ~ bernoulli_logit(-b); }",
        "parameters { real<lower=0> t; vector[5] z; } model { t ~ std_normal(); z ~ normal(0, t); }",
    ],
)
def test_a_density_with_no_mode_is_refused(code):
    with pytest.raises(wf.EngineError, match="no mode"):
        wf.optimize(embedded(code), seed=1)


@pytest.mark.parametrize("method", ["nuts", "metropolis"])
def test_inits_from_a_fit_a_chain_or_a_mode(method):
    # The modes are too far apart for one step to cross.
    model = embedded("parameters { real x; } model { target += -(abs(x) - 50)^2; }")

    def signs(inits):
        small_steps = {"step_size": 0.01} if method == "nuts" else {}
        fit = wf.sample(model, method=method, inits=inits, warmup=0, draws=1, thin=1, seed=1, **small_steps)
        return np.sign(fit.posterior["x"].values[:, 0]).tolist()

    inits = [{"x": -50.0}, {"x": 50.0}]
    earlier = wf.sample(model, chains=2, inits=inits, warmup=0, step_size=0.01, draws=9, seed=1)
    assert signs(earlier) == [-1, 1, -1, 1]
    assert signs(earlier.sel(chain=0)) == [-1] * 4
    assert signs(earlier.sel(chain=[1])) == [1] * 4
    assert signs(wf.optimize(model, inits={"x": -1.1})) == [-1] * 4
    with pytest.raises(wf.WorkflowError, match="none of this model's parameters"):
        wf.sample(cases("embedded"), BOTH, inits=earlier)


def test_few_starts_lose_a_component_of_a_mixture():
    model = wf.compile_model(ROOT / "stan_models/mixture.stan", engine="embedded")
    y = np.random.default_rng(0).normal([-7, 7], 3, (100, 2)).ravel()
    found = [wf.optimize(model, {"y": y, "K": 2}, jacobian=True, starts=1, seed=seed) for seed in range(20)]
    assert sum(np.allclose(mode.values["mu"], [-7, 7], atol=1) for mode in found) >= 18
