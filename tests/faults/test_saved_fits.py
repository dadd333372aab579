"""format-1.nc was saved by the first release, and every later one must open it. Never write it again.

Its program is y ~ normal(mu[group], 1) with mu ~ normal(0, 2), so all its results have closed forms.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import workflow as wf

FILE = Path(__file__).with_name("format-1.nc")
Y = np.array([1.0, 2.0, 1.5, -1.0, -0.5, -1.5])
GROUP = np.array([1, 1, 1, 0, 0, 0])
MEANS = np.array([-3, 4.5]) / 3.25
GROUPS = {"posterior", "sample_stats", "posterior_predictive", "log_likelihood", "log_prior"}

pytestmark = pytest.mark.filterwarnings("ignore::workflow.WorkflowWarning", "ignore::FutureWarning")


def test_it_opens_whole_and_with_no_pickle(monkeypatch):
    for name in ("load", "loads"):
        monkeypatch.delattr(pickle, name)
    fit = wf.load(FILE)
    assert set(fit.children) == GROUPS | {"observed_data", "constant_data"}
    mu = fit["posterior"]["mu"]
    assert (mu.shape, mu["mu_dim_0"].values.tolist()) == ((2, 80, 2), ["Bern", "Zürich"])
    assert fit["observed_data"]["y"].values.tolist() == Y.tolist()
    assert fit["sample_stats"]["diverging"].dtype == bool
    assert fit["log_likelihood"]["y"].values == pytest.approx(stats.norm.logpdf(Y, mu.values[..., GROUP]))
    assert (fit.attrs["seed"], fit.attrs["engine"]) == (1, "embedded")
    assert "y ~ normal(mu[group], 1);" in fit.attrs["program"]


def test_plain_xarray_and_arviz_open_it():
    import arviz

    mu = wf.load(FILE)["posterior"]["mu"]
    with xr.open_datatree(FILE) as plain:
        assert plain["posterior"]["mu"].identical(mu)
    assert arviz.from_netcdf(FILE).posterior["mu"].equals(mu)


def test_later_steps_run_on_it():
    fit = wf.load(FILE)
    summary = wf.summary(fit)
    assert summary["name"].to_list() == ["mu[Bern]", "mu[Zürich]"]
    assert (abs(summary["mean"].to_numpy() - MEANS) < 4 * summary["mcse"].to_numpy()).all()

    others = (3.25 * MEANS[GROUP] - Y) / 2.25
    assert wf.loo(fit).elpd == pytest.approx(
        stats.norm.logpdf(Y, others, np.sqrt(1 + 1 / 2.25)).sum(), abs=0.5
    )

    # This needs the program, the data and the labels that the file holds.
    new = wf.posterior_predictive(fit, data={"group": ["Zürich", "Bern"]}, seed=1)["predictions"]["y"]
    noise = new.values - fit["posterior"]["mu"].values[..., ::-1]
    assert stats.kstest(noise.ravel(), "norm").pvalue > 0.001
