"""Saved fits come back whole, and open without this package."""

import pickle

import numpy as np
import pytest
import xarray as xr

import workflow as wf
from tests.stats.trees import tree, variable


@pytest.fixture
def fit():
    rng = np.random.default_rng(0)
    scored = {"y_scored": ("y_dim_0", [False, True, True])}
    log_lik = xr.DataArray(
        rng.normal(-1, 0.1, (2, 300, 2)),
        dims=["chain", "draw", "y_observation"],
        coords={"y_observation": ["2", "3"]},
    )
    return tree(
        {"program": "// μ\nmodel {}", "seed": 2**32 - 1, "settings": {"thin": 1, "step_size": None}},
        posterior={"mu": variable("mu", rng.normal(size=(2, 300)), block="parameters")},
        sample_stats={"diverging": np.zeros((2, 300), bool)},
        log_likelihood={"y": log_lik},
        posterior_predictive={"y": variable("y", np.full((2, 300, 3), np.nan), discrete=1)},
        observed_data={"y": variable("y", [3, 0, 1], sampled=False).assign_coords(scored)},
        constant_data={"N": 3, "empty": np.zeros(0), "z": [1 + 2j]},
    )


def test_a_round_trip_keeps_values_types_and_attributes(fit, tmp_path):
    before = fit.copy(deep=True)
    loaded = wf.load(wf.save(fit, tmp_path / "new folder" / "fit.nc"))
    xr.testing.assert_identical(loaded, before)
    xr.testing.assert_identical(fit, before)
    assert loaded["sample_stats"]["diverging"].dtype == bool
    assert loaded["observed_data"]["y_scored"].dtype == bool
    assert loaded["observed_data"]["y"].dtype.kind == "i"


def test_a_loaded_fit_can_replace_its_own_file(fit, tmp_path):
    path = wf.save(fit, tmp_path / "fit.nc")
    wf.save(wf.load(path).isel(draw=slice(10)), path)
    assert wf.load(path)["posterior"].sizes["draw"] == 10


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_xarray_and_arviz_open_the_file_and_we_take_what_they_return(fit, tmp_path):
    import arviz

    path = wf.save(fit, tmp_path / "fit.nc")
    with xr.open_datatree(path) as plain:
        xr.testing.assert_identical(plain["posterior"]["mu"], fit["posterior"]["mu"])
        assert plain.attrs["stan_workflow_format"] == 1
    theirs = arviz.from_netcdf(path)
    bulk_ess = float(arviz.ess(theirs)["mu"])
    assert wf.summary(theirs)["ess_bulk"].item() == pytest.approx(bulk_ess)
    assert wf.loo(theirs).labels == ["y[2]", "y[3]"]


def test_objects_are_refused_rather_than_pickled(fit, tmp_path):
    fit.attrs["callback"] = print
    with pytest.raises(wf.WorkflowError, match="cannot save the attribute"):
        wf.save(fit, tmp_path / "fit.nc")
    assert not list(tmp_path.iterdir())


def test_a_later_format_is_refused(tmp_path):
    tree({"stan_workflow_format": 2}, posterior={"mu": [[0.0]]}).to_netcdf(tmp_path / "fit.nc")
    with pytest.raises(wf.WorkflowError, match=r"format 2.*upgrade"):
        wf.load(tmp_path / "fit.nc")


@pytest.mark.parametrize("damage", [lambda _: b"", lambda saved: saved[:5000], pickle.dumps])
def test_a_damaged_file_is_named(fit, tmp_path, damage):
    path = wf.save(fit, tmp_path / "fit.nc")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(wf.WorkflowError, match=r"cannot read .*fit\.nc"):
        wf.load(path)
