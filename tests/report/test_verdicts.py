"""What a verdict may claim, on trees whose scores are known."""

import os

import numpy as np
import pytest

import workflow as wf
from tests.report.pages import verdict
from tests.stats.trees import tree

ALTERNATING = np.resize([1.0, -1.0], 100)


def scored(elpd, apart=0, observed=0.0):
    """Independent draws, whose pointwise elpd is exactly `elpd`. `apart` separates the chains."""
    mu = np.random.default_rng(0).normal(size=(2, 500)) + apart * np.arange(2)[:, None]
    groups = {"posterior": {"mu": mu}, "observed_data": {"y": np.full(100, observed)}}
    if elpd is not None:
        groups["log_likelihood"] = {"y": np.broadcast_to(elpd, (2, 500, 100))}
    return tree(**groups)


@pytest.fixture
def report(tmp_path, monkeypatch):
    """The page is tested elsewhere, and takes most of the time."""
    monkeypatch.setattr("workflow.plot.report.render", lambda *_: "new")
    return lambda fits: wf.report(fits, tmp_path / "report.html")


@pytest.mark.parametrize(
    ("gap", "status", "words"),
    [
        (0.1 + 0.1 * ALTERNATING, "result", "a predicts better than b (by 10.0 ± 1.0"),
        (0.1 + ALTERNATING, "uncertain", "not clearly ahead of b (by 10.0 ± 10."),
        (0.02, "uncertain", "not clearly ahead of b (by 2.0 ± 0.0"),
    ],
)
def test_a_lead_must_be_large_and_beyond_its_error(report, gap, status, words):
    found = verdict(report({"b": scored(-2 - gap), "a": scored(-2.0)}), None, "Comparison")
    assert found.status == status
    assert words in found.text


def test_nothing_passes_on_bad_draws(report):
    result = report({"a": scored(-2.0, apart=5), "b": scored(-3.0)})
    assert verdict(result, "a", "Sampling").status == "failed"
    assert verdict(result, "a", "Reliability of LOO").status == "uncertain"
    assert verdict(result, "b", "Reliability of LOO").status == "passed"
    assert "Do not rely on the ranking: the draws of a" in verdict(result, None, "Comparison").text


def test_models_without_a_score_are_left_out_by_name(report):
    result = report(
        {"a": scored(-2.0), "b": scored(-3.0), "c": scored(None), "d": wf.EngineError("no start")}
    )
    found = verdict(result, None, "Comparison")
    assert found.status == "result"
    assert found.text.endswith("Left out, having no LOO: c, d.")
    assert "no start" in verdict(result, "d", "Sampling").text


def test_coin_flips_do_not_pass_a_check_that_hardly_tests_them(report):
    fit, random = scored(np.log(0.5)), np.random.default_rng(1)
    fit["observed_data"] = tree(observed_data={"y": np.resize([0, 1], 100)})["observed_data"]
    flips = tree(posterior_predictive={"y": random.integers(0, 2, (2, 500, 100))})
    fit["posterior_predictive"] = flips["posterior_predictive"]
    found = verdict(report(fit), "model", "Predictions")
    assert found.status == "uncertain"
    assert "0/1 data" in found.text


def test_fits_to_different_data_are_not_ranked(report):
    result = report({"a": scored(-2.0), "b": scored(-3.0, observed=1.0)})
    assert verdict(result, None, "Comparison").status == "not checked"
    assert result.ok


def test_a_failed_write_leaves_the_old_file(report, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "full")

    (tmp_path / "report.html").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(wf.WorkflowError, match="cannot write"):
        report(scored(None))
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("fits", [{}, [], "fit.nc", {"a": 1}, tree(prior={"mu": np.zeros((1, 5))})])
def test_what_is_no_fit_is_refused(report, fits):
    with pytest.raises(wf.WorkflowError, match=r"dict of fits|sample\(\)"):
        report(fits)
