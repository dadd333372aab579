"""Fits too large to hold their log likelihood and replicates, made small by lowering the limits."""

import tempfile
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
import xarray as xr
from scipy import stats
from typer.testing import CliRunner

import workflow as wf
from workflow.cli import app
from workflow.engines.embedded import library
from workflow.steps import blocks
from workflow.steps.quantities import batches, recipes, stand_in
from workflow.steps.replicates import read_replicates

pytestmark = pytest.mark.filterwarnings("ignore::workflow.WorkflowWarning")

LINE = """
data { int N; vector[N] x; vector[N] y; }
parameters { real a; real b; real<lower=0> s; }
transformed parameters { real rise = 2 * b; }
model { a ~ normal(0, 1); b ~ normal(0, 1); s ~ lognormal(0, 1); y ~ normal(a + b * x, s); }
generated quantities { real twice = 2 * a; }
"""
RANDOM = np.random.default_rng(1)
X = RANDOM.normal(size=300)
DATA = {"x": X, "y": RANDOM.normal(1 + X, 2)}
SHORT = {"chains": 3, "warmup": 100, "draws": 70, "seed": 1, "progress": False}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(batches, "BLOCK_VALUES", 10_000)
    monkeypatch.setattr(blocks, "SLAB_VALUES", 15_000)
    monkeypatch.setattr(stand_in, "LEAST_VALUES", 10_000)


@cache
def line(engine):
    return wf.compile_model(code=LINE, engine=engine)


def both(make):
    """What `make` gives when all is held, and when nothing is."""
    held = make()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recipes, "MOST_HELD", 0)
        return held, make()


@cache
def fits(engine="embedded"):
    return both(lambda: wf.sample(line(engine), DATA, **SHORT))


def expected_log_lik(fit):
    a, b, s = (fit.posterior[name].values[..., None] for name in "abs")
    return stats.norm.logpdf(DATA["y"], a + b * X, s)


def assert_same_groups(held, large):
    assert any(name.endswith("_recipe") for name in large.children)
    again = wf.hold(large)
    assert set(again.children) == set(held.children)
    for name in held.children:
        xr.testing.assert_identical(again[name].to_dataset(), held[name].to_dataset())
        assert dict(again[name].to_dataset().dtypes) == dict(held[name].to_dataset().dtypes)


def test_holding_gives_what_a_small_fit_has(engine):
    held, large = fits(engine)
    assert not {"log_likelihood", "posterior_predictive"} & set(large.children)
    assert_same_groups(held, large)
    np.testing.assert_allclose(held.log_likelihood["y"], expected_log_lik(held), rtol=1e-12)


def test_replicates_follow_their_own_draws_and_share_no_random_numbers(engine):
    fit = fits(engine)[0]
    a, b, s = (fit.posterior[name].values[..., None] for name in "abs")
    noise = ((fit.posterior_predictive["y"].values - a - b * X) / s).reshape(-1, len(X))
    assert stats.kstest(noise.ravel(), "norm").pvalue > 0.001
    # Independent rows of 300 have correlations with a standard deviation of 0.058.
    assert np.abs(np.corrcoef(noise) - np.eye(len(noise))).max() < 0.35


STEPS = {
    "loo": lambda fit: wf.loo(fit, reff="chains").table.drop("observation").to_numpy(),
    "waic": lambda fit: wf.waic(fit).pointwise,
    "loo_pit": lambda fit: wf.loo_pit(fit).values,
    "pvalue": lambda fit: wf.predictive_pvalue(fit, lambda y, at: np.abs(y - at["a"]).max(), parameters=True),
    "sensitivity": lambda fit: wf.prior_sensitivity(fit).table["likelihood"].to_numpy(),
    "bands": lambda fit: read_replicates(fit, None, None, None).values,
    "stacked": lambda fit: wf.stacked_predictions({"a": fit, "b": fit}, seed=1).posterior_predictive["y"],
    "kfold": lambda fit: wf.kfold(fit, 2, executor=ThreadPoolExecutor(1), progress=False).pointwise_p,
}


@pytest.mark.parametrize("step", STEPS)
def test_each_step_gives_the_same_after_saving(step, tmp_path):
    held, large = fits()
    loaded = wf.load(wf.save(large, tmp_path / "fit.nc"))
    np.testing.assert_allclose(STEPS[step](loaded), STEPS[step](held), rtol=1e-12)


def test_the_command_line_and_the_report(tmp_path):
    said = []
    for fit in fits():
        path = str(wf.save(fit, tmp_path / "fit.nc"))
        said.append(CliRunner().invoke(app, ["loo", path], catch_exceptions=False).stdout)
    assert "elpd_loo" in said[0] and said[0] == said[1]
    held, large = (str(wf.report({"line": fit}, tmp_path / "report.html", prior=False)) for fit in fits())
    assert "LOO-PIT" in held and large == held


FORMS = {
    "counts, some not scored, and a matrix": (
        """data { int N; array[N] int k; array[N] int seen; matrix[3, 2] z; } parameters { real m; }
        model { m ~ normal(0, 1); for (n in 1:N) if (seen[n]) k[n] ~ poisson_log(m);
          to_vector(z) ~ normal(m, 1); }""",
        {"k": RANDOM.poisson(2, 90), "seen": RANDOM.integers(0, 2, 90), "z": RANDOM.normal(size=(3, 2))},
    ),
    "a joint normal": (
        """data { vector[4] y; } parameters { real m; }
        model { m ~ normal(0, 1); y ~ multi_normal(rep_vector(m, 4), add_diag(rep_matrix(1, 4, 4), 1)); }""",
        {"y": [0.1, 0.5, -1, 2]},
    ),
    "the program's own, one right and one wrong": (
        """data { vector[50] y; } parameters { real m; } model { m ~ normal(0, 1); y ~ normal(m, 1); }
        generated quantities { array[50] real y_ppc = normal_rng(rep_vector(m, 50), 1);
          vector[50] log_lik = y; }""",
        {"y": X[:50]},
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_other_forms(form):
    code, data = FORMS[form]
    model = wf.compile_model(code=code, engine="embedded")
    held, large = both(lambda: wf.sample(model, data, **SHORT))
    assert_same_groups(held, large)
    np.testing.assert_array_equal(wf.loo(large).pointwise, wf.loo(held).pointwise)


def test_prior_and_posterior_predictive(tmp_path):
    held, large = both(lambda: wf.prior_predictive(line("embedded"), {"x": X}, draws=100, seed=1))
    assert_same_groups(held, wf.load(wf.save(large, tmp_path / "prior.nc")))
    held, large = both(lambda: wf.posterior_predictive(fits()[0], seed=2))
    assert_same_groups(held, large)
    assert "posterior_predictive_recipe" not in wf.posterior_predictive(large).children
    assert not held.posterior_predictive["y"].equals(fits()[0].posterior_predictive["y"])


def test_an_approximation_drops_the_same_draws():
    held, large = (fit.copy(deep=True) for fit in fits())
    log_ratio = np.where(np.arange(210) % 7, np.linspace(0, 1, 210), -np.inf).reshape(3, 70)
    for fit in (held, large):
        fit.attrs["settings"] = '{"method": "laplace"}'
        fit["sample_stats/log_ratio"] = xr.DataArray(log_ratio, dims=("chain", "draw"))
    assert wf.loo(large).draws == 180
    np.testing.assert_array_equal(wf.loo(large).pointwise, wf.loo(held).pointwise)


def test_draws_can_be_selected_but_an_edited_fit_is_refused():
    held, large = fits()
    some = {"chain": [2, 0], "draw": slice(5, None, 2)}
    np.testing.assert_array_equal(wf.loo(large.isel(some)).pointwise, wf.loo(held.isel(some)).pointwise)
    moved = large.copy(deep=True)
    moved.posterior["a"].values[1, 3] += 1
    for edited in (moved, large.isel(y_dim_0=slice(None, None, -1)), large.isel(y_dim_0=slice(10))):
        with pytest.raises(wf.WorkflowError, match=r"have been changed\. Call hold"):
            wf.loo(edited)


def test_memory_stays_far_below_that_of_the_values(monkeypatch):
    monkeypatch.setattr(recipes, "MOST_HELD", 0)
    monkeypatch.setattr(batches, "BLOCK_VALUES", 2**17)
    monkeypatch.setattr(blocks, "SLAB_VALUES", 2**17)
    monkeypatch.setattr("workflow.stats.arrays.BLOCK_VALUES", 2**16)
    data = {name: np.tile(each, 10) for name, each in DATA.items()}
    fit = wf.sample(line("embedded"), data, **SHORT | {"chains": 1, "draws": 2000})
    wf.waic(fits()[1])  # Imports are not to be counted.
    monkeypatch.setattr("workflow.steps.threads.MOST_THREADS", 2)
    tracemalloc.start()
    try:
        wf.waic(fit), wf.predictive_pvalue(fit, np.max)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * 2000 * 3000 / 2


def test_a_full_temporary_folder(monkeypatch):
    large = fits()[1]
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: open("/dev/full", "r+b"))  # noqa: SIM115
    with pytest.raises(wf.WorkflowError, match=r"No space left.*TMPDIR"):
        wf.loo(large)


@pytest.mark.cmdstan
def test_a_cmdstan_fit_that_passed_its_checks_needs_no_cmdstan(tmp_path, monkeypatch):
    held, large = fits("cmdstan")
    for name, value in {"STAN_WORKFLOW_CACHE": tmp_path, "HOME": tmp_path, "CMDSTAN": ""}.items():
        monkeypatch.setenv(name, str(value))
    with pytest.raises(wf.EngineError):
        wf.compile_model(code=LINE, engine="cmdstan")
    assert_same_groups(held, large)


@pytest.mark.cmdstan
@pytest.mark.parametrize("fault", ["one draw", "two terms swapped"])
def test_cmdstan_makes_up_for_a_fault_of_the_embedded_engine(fault, monkeypatch):
    clean = fits("cmdstan")[0]
    lowest = clean.posterior["a"].values.ravel()[clean.sample_stats["lp"].values.argmin()]
    constrain, spoilt = library.Model.constrain, []

    def faulty(self, *arguments, **options):
        rows = constrain(self, *arguments, **options)
        if rows.table.shape[1] > len(X):
            hit = rows.table[:, 0] == lowest if fault == "one draw" else slice(None)
            rows.table[hit, 100:102] = rows.table[hit, 101:99:-1] + (fault == "one draw")
            spoilt.append(len(rows.table[hit]))
        return rows

    monkeypatch.setattr(library.Model, "constrain", faulty)
    fit = wf.sample(line("cmdstan"), DATA, **SHORT)
    assert any(spoilt)
    np.testing.assert_allclose(fit.log_likelihood["y"], expected_log_lik(fit), rtol=1e-12)
    assert np.isfinite(fit.posterior_predictive["y"]).all()
