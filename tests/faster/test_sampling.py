"""Sampling on the faster block, and falling back to the program's own."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import workflow as wf
from tests.faster.programs import PROGRAMS, program, values
from workflow.derive import Kind, faster_model
from workflow.language import parse_statements
from workflow.steps import model as models
from workflow.steps.methods import rewritten

SHORT = {"chains": 2, "draws": 300, "seed": 1, "generate": False}
DATA = values(200) | {"y": np.random.default_rng(3).normal(5, 2, 200)}
LINE = program("target += normal_lpdf(y | m, 2);", transformed="vector[N] m = a + b * x;")


@pytest.fixture(autouse=True)
def every_rewrite_at_any_size(monkeypatch):
    monkeypatch.setitem(models.REWRITES, "embedded", tuple(Kind))
    monkeypatch.setattr(rewritten, "LEAST_WORK", 0)


def embedded(code):
    return wf.compile_model(code=code, engine="embedded")


def with_fault(monkeypatch, fault):
    """LINE, with these statements added to its faster block."""

    def spoiled(*given):
        found = faster_model(*given)
        return replace(found, model=found.model + parse_statements(fault))

    monkeypatch.setattr(models, "faster_model", spoiled)
    return embedded(LINE)


def assert_is_the_posterior_of_the_line(fit):
    a, b, m = (fit.posterior[name].values for name in "abm")
    np.testing.assert_allclose(m, a[..., None] + b[..., None] * DATA["x"], atol=1e-12)
    lp = stats.norm.logpdf(DATA["y"], m, 2).sum(axis=-1)
    np.testing.assert_allclose(fit.sample_stats["lp"], lp, atol=1e-8)
    assert (fit.sample_stats["energy"] >= -lp).all() and (fit.sample_stats["energy"] < 30 - lp).all()
    design = np.column_stack([np.ones(200), DATA["x"]])
    exact = np.linalg.lstsq(design, DATA["y"], rcond=None)[0]
    summary = wf.summary(fit).head(2)
    assert (np.abs(summary["mean"].to_numpy() - exact) < 4 * summary["mcse"].to_numpy()).all()


def test_the_fit_holds_the_programs_own_lp_and_transformed_parameters(engine):
    model = wf.compile_model(code=LINE, engine=engine)
    assert model.private.faster.skipped == {"m"}
    fit = wf.sample(model, DATA, **SHORT)
    assert fit.attrs["rewrites"] == "used" and json.loads(fit.attrs["settings"])["rewrite"]
    assert_is_the_posterior_of_the_line(fit)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("target += 0.01 * a;", "density differs"),
        ("target += 1e-7 * sin(1e6 * a);", "gradient differs"),
        ('if (a > 0.2 || a < -0.2 || b > 0.2 || b < -0.2) reject("no");', "reject other points"),
        # The random points do not reach that far, but the draws do.
        (
            "target += b * (a > 3);",
            "draws",
        ),
        ("target += y[N + 1] * a;", "could not run"),
    ],
)
def test_a_wrong_rewrite_is_caught(monkeypatch, fault, reason):
    fit = wf.sample(with_fault(monkeypatch, fault), DATA, **SHORT)
    assert reason in fit.attrs["rewrites"] and not json.loads(fit.attrs["settings"])["rewrite"]
    assert_is_the_posterior_of_the_line(fit)


def test_an_invalid_rewrite_is_left_out(monkeypatch):
    model = with_fault(monkeypatch, "target += undeclared;")
    fit = wf.sample(model, DATA, **SHORT | {"generate": True})
    assert fit.attrs["rewrites"] == "not used: none apply" and "log_likelihood" in fit.children


@pytest.mark.parametrize("change", [{"hit": np.full(200, 2)}, {"g": np.full(200, 9)}])
def test_errors_are_those_of_the_users_program(change):
    model, messages = embedded(PROGRAMS["bernoulli by group"].code), []
    for rewrite in (True, False):
        with pytest.raises(wf.WorkflowError) as caught:
            wf.sample(model, DATA | change, rewrite=rewrite, **SHORT)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]


def test_they_are_not_used_when_turned_off_or_on_small_fits(monkeypatch):
    model = embedded(LINE)
    off = wf.sample(model, DATA, rewrite=False, **SHORT)
    monkeypatch.setattr(rewritten, "LEAST_WORK", 10**9)
    small = wf.sample(model, DATA, **SHORT)
    assert "turned off" in off.attrs["rewrites"] and "too small" in small.attrs["rewrites"]
    assert off.posterior.equals(small.posterior)
    with pytest.raises(wf.WorkflowError, match="rewrite is 'no'"):
        wf.sample(model, DATA, rewrite="no")


def test_explain_gives_the_line_of_each():
    explanation = wf.explain(embedded(LINE))
    assert [(each.line, each.role) for each in explanation.rewrites] == [(5, Kind.SUFFICIENT.value)]
    assert "line 5       reduced to sufficient statistics." in str(explanation)
