"""Pathfinder, Laplace and ADVI, which run on CmdStan."""

import numpy as np
import pytest
from scipy import stats

import workflow as wf
from tests.methods.cases import (
    BOTH,
    ONE_POINT,
    ONE_POINT_POSTERIOR,
    POSTERIOR,
    RATE,
    SHAPE,
    assert_moments,
    cases,
)

pytestmark = pytest.mark.cmdstan
METHODS = [
    {"method": "pathfinder"},
    {"method": "laplace"},
    {"method": "advi"},
    {"method": "advi", "algorithm": "fullrank"},
]


@pytest.mark.parametrize("options", METHODS, ids=str)
def test_a_normal_posterior_is_met(options):
    fit = wf.sample(cases("cmdstan"), ONE_POINT, seed=1, **options)
    assert_moments(fit, ONE_POINT_POSTERIOR, 0.15)
    assert fit.log_likelihood["y"].shape == (4, 1000, 1)
    assert ("log_ratio" in fit.sample_stats) == (options["method"] != "pathfinder")
    diagnosis = wf.diagnose(fit)
    assert diagnosis.ok
    assert diagnosis.pareto_k < 0.7


@pytest.mark.parametrize("options", METHODS, ids=str)
def test_resampling_mends_a_skewed_posterior(options):
    fit = wf.sample(cases("cmdstan"), BOTH, seed=1, resample=True, generate=False, **options)
    assert_moments(fit, POSTERIOR, 0.07)
    assert "log_ratio" not in fit.sample_stats


def test_laplaces_ratios_are_those_of_its_closed_form():
    fit = wf.sample(cases("cmdstan"), BOTH, method="laplace", draws=50, seed=1, generate=False)
    rate = fit.posterior["rate"].values[..., 0]
    log_p = POSTERIOR["rate"].logpdf(rate) + np.log(rate)
    log_q = stats.norm.logpdf(np.log(rate), np.log(SHAPE / RATE), SHAPE**-0.5)
    assert np.ptp(fit.sample_stats["log_ratio"].values - (log_p - log_q)) < 1e-4
