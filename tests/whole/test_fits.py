"""What a fit carries is enough for the later steps, and a fault in deriving never costs the draws."""

from dataclasses import replace

import numpy as np
import pytest

import workflow as wf
from workflow.language import parse_statements
from workflow.steps import model as model_step

SHORT = {"chains": 1, "warmup": 100, "draws": 50, "seed": 1}
NORMAL = (
    "data { int N; vector[N] y; } parameters { real mu; } model { mu ~ normal(0, 1); y ~ normal(mu, 1); }"
)


def compiled(code):
    return wf.compile_model(code=code, engine="embedded")


def saved_and_loaded(fit, folder):
    return wf.load(wf.save(fit, folder / "fit.nc"))


def test_labels_reach_the_fit_and_number_new_rows(tmp_path):
    model = compiled("""
        data { int N; int J; array[N] int<lower=1, upper=J> site; vector[N] y; }
        parameters { vector[J] a; }
        model { a ~ normal(0, 100); y ~ normal(a[site], 0.1); }""")
    fit = wf.sample(model, {"site": ["west", "east", "west"], "y": [9, -9, 9]}, **SHORT)
    assert float(fit.posterior["a"].sel(a_dim_0="west").mean()) == pytest.approx(9, abs=0.5)
    predicted = wf.posterior_predictive(saved_and_loaded(fit, tmp_path), {"site": ["west"]})
    assert float(predicted.predictions["y"].mean()) == pytest.approx(9, abs=0.5)


def test_ordinal_labels_are_never_put_in_alphabetical_order_unasked():
    model = compiled("""
        data { int N; int K; array[N] int<lower=1, upper=K> y; }
        parameters { ordered[K - 1] c; }
        model { c ~ normal(0, 2); for (n in 1:N) y[n] ~ ordered_logistic(0, c); }""")
    table = {"y": ["low", "high", "mid"]}
    with pytest.raises(wf.DataError, match="lowest to highest"):
        wf.load_data(model, table)
    assert wf.load_data(model, table, K=["low", "mid", "high"])["y"].tolist() == [1, 3, 2]


def test_a_variable_may_be_named_like_a_dimension(tmp_path):
    fit = wf.sample(compiled(NORMAL.replace("mu", "draw")), {"y": [1, 2]}, **SHORT)
    again = wf.posterior_predictive(saved_and_loaded(fit, tmp_path), seed=1)
    np.testing.assert_array_equal(again.posterior_predictive["y"], fit.posterior_predictive["y"])


def test_a_crash_in_deriving_leaves_sampling(monkeypatch):
    monkeypatch.setattr(model_step, "derive", lambda *_: 1 / 0)
    fit = wf.sample(compiled(NORMAL), {"y": [1, 2]}, **SHORT)
    assert fit.posterior["mu"].shape == (1, 50)
    with pytest.raises(wf.DerivationError, match="a bug in stan-workflow"):
        wf.loo(fit)


def test_invalid_code_in_one_product_leaves_the_others(monkeypatch):
    def spoiled(*arguments, derive=model_step.derive):
        derivation = derive(*arguments)
        y = derivation.outcomes["y"]
        section = replace(y.replicate.section, body=parse_statements("nowhere = 1;"))
        return replace(
            derivation, outcomes={"y": replace(y, replicate=replace(y.replicate, section=section))}
        )

    monkeypatch.setattr(model_step, "derive", spoiled)
    explanation = wf.explain(compiled(NORMAL))
    (y,) = explanation.outcomes
    assert (y.log_lik.derived, y.replicates.derived, explanation.prior_draws.derived) == (True, False, True)


def test_a_series_that_would_take_hours_is_refused_and_keeps_its_log_lik():
    model = compiled("""
        data { int N; vector[N] y; }
        transformed data { vector[N] lag = append_row(0, y[1:(N - 1)]); }
        parameters { real r; }
        model { r ~ normal(0, 1); y ~ normal(r * lag, 1); }""")
    with pytest.warns(wf.WorkflowWarning, match="too slow for over 15 draws"):
        fit = wf.sample(model, {"y": np.sin(np.arange(2000))}, **SHORT)
    assert "log_likelihood" in fit.children and "posterior_predictive" not in fit.children
