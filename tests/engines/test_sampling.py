"""NUTS behaves the same on both engines."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from arviz_stats.base import array_stats

from tests.engines.programs import DATA, SHORT, cases, inputs, place
from workflow.engines import Nuts
from workflow.errors import EngineError, WorkflowError, WorkflowWarning


def sample(engine, settings=SHORT, **changes):
    return cases(engine).sample(inputs(**changes), settings, progress=False)


def test_the_posterior_is_the_conjugate_one_and_nothing_is_written(engine, capfd, caplog):
    mu = cases(engine).sample(inputs(), Nuts(warmup=300), progress=True).values["mu"][..., 0]
    # A standard normal prior and three observations of variance 1 that sum to 4.
    assert abs(mu.mean() - 1) < 4 * array_stats.mcse(mu, chain_axis=0, draw_axis=1, method="mean")
    assert abs(mu.std() - 0.5) < 4 * array_stats.mcse(mu, chain_axis=0, draw_axis=1, method="sd")
    assert capfd.readouterr() == ("", "")
    assert not [record for record in caplog.records if record.levelname != "DEBUG"]


def test_shapes_and_positions_are_the_declared_ones(engine):
    samples = sample(engine)
    assert {name: value.shape[2:] for name, value in samples.values.items()} == {
        "mu": (1,),
        "sigma": (1,),
        "single": (1, 1),
        "grid": (1, 2, 3),
        "shares": (1, 5),
        "doubled": (1,),
        "shifted": (2, 3),
    }
    assert samples.values["grid"].mean(axis=(0, 1, 2)) == pytest.approx(DATA["centre"], abs=0.05)
    assert np.array_equal(samples.values["doubled"], 2 * samples.values["mu"])
    assert {value.shape for value in samples.stats.values()} == {(2, 50)}
    assert samples.stats["diverging"].dtype == bool


def test_a_seed_reproduces_whatever_runs_in_parallel(engine):
    mu = sample(engine).values["mu"]
    assert np.array_equal(mu, sample(engine, replace(SHORT, parallel_chains=1)).values["mu"])
    assert not np.isin(mu[0], mu[1]).any()
    assert not np.isin(mu, sample(engine, seed=2**32 - 1).values["mu"]).any()


def test_thinning_keeps_every_third_draw(engine):
    every = sample(engine, replace(SHORT, draws=30)).values["mu"]
    assert np.array_equal(sample(engine, replace(SHORT, draws=10, thin=3)).values["mu"], every[:, ::3])


def test_step_size_and_depth_reach_the_sampler(engine):
    stats = sample(engine, Nuts(chains=1, warmup=0, draws=5, step_size=1e-5, max_treedepth=3)).stats
    assert (stats["step_size"] == 1e-5).all()
    assert stats["tree_depth"].max() == 3


def test_adapt_delta_and_metric_reach_the_sampler(engine):
    def step(**options):
        return sample(engine, replace(SHORT, warmup=300, **options)).stats["step_size"].mean()

    assert step(adapt_delta=0.99) < step(adapt_delta=0.6) / 1.5
    # Without a metric, the step must suit the grid's scale of 0.01.
    assert step(metric="unit_e") < 0.03 < step(metric="dense_e")


def test_each_chain_starts_at_its_inits(engine):
    still = Nuts(chains=2, warmup=0, draws=1, step_size=1e-12, max_treedepth=1)
    given = [{"mu": [3.0], "grid": [DATA["centre"]]}, {"mu": [-4.0]}]
    values = sample(engine, replace(still, inits=given)).values
    assert values["mu"].ravel() == pytest.approx([3, -4])
    assert values["grid"][0, 0, 0] == pytest.approx(DATA["centre"])
    assert sample(engine, replace(still, inits=0)).values["sigma"].ravel() == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("init", "message"),
    [
        ({"nu": 1}, "nu, which is not a parameter"),
        ({"grid": [DATA["centre"].T]}, r"grid has shape \(1, 3, 2\)"),
        ({"sigma": [-1]}, "-1"),
    ],
)
def test_bad_inits_are_named(engine, init, message):
    with pytest.raises(WorkflowError, match=message):
        sample(engine, replace(SHORT, inits=[init, init]))


def test_a_chain_that_cannot_start_gives_the_reason_and_line(engine):
    with pytest.raises(EngineError, match=f"no point to start from.*mu is too large.*{place('density')}"):
        sample(engine, replace(SHORT, inits=[{"mu": [6]}] * 2), kind=1)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_an_outcome_that_is_not_finite_stops_sampling(engine, value):
    with pytest.raises(EngineError, match="no point to start from"):
        sample(engine, y=np.array([0, 1, value]))


@pytest.mark.parametrize(
    "data",
    [
        {"N": 0, "y": np.empty(0), "counts": np.empty(0, dtype=int)},
        {"N": 1, "y": [0.5], "counts": [True]},
        {"y": pl.Series([0.5, 1.5, 2.0]), "note": "a string under a name that is not declared"},
    ],
    ids=["empty", "one", "column"],
)
def test_small_and_foreign_data_is_accepted(engine, data):
    assert np.isfinite(sample(engine, **data).stats["lp"]).all()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("centre", DATA["centre"].T),
        ("centre", DATA["centre"].ravel()),
        ("y", DATA["y"][:, np.newaxis]),
        ("y", DATA["y"][:2]),
        ("y", [0.5, None, 1]),
        ("counts", [1, 2.5, 0]),
        ("counts", [1, -2, 0]),
    ],
)
def test_bad_data_is_named(engine, name, value):
    with pytest.raises(WorkflowError, match=rf"\b{name}\b"):
        sample(engine, **{name: value})


def test_with_no_parameters_every_draw_is_the_same(engine):
    samples = sample(engine, free=0)
    assert np.array_equal(samples.values["shifted"], np.tile(DATA["centre"] + 1, (2, 50, 1, 1)))
    assert samples.stats == {}


def test_prints_come_as_one_short_warning(engine, capfd):
    with pytest.warns(WorkflowWarning, match=r"(?s)printed:\n  mu is .* more lines") as caught:
        sample(engine, kind=3)
    assert len(caught) == 1
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "options",
    [
        {"chains": 0},
        {"draws": 1.5},
        {"adapt_delta": 1},
        {"metric": "full"},
        {"step_size": 0},
        {"inits": [{}]},
    ],
)
def test_bad_settings_are_named(options):
    with pytest.raises(WorkflowError, match=next(iter(options))):
        Nuts(**options)


@pytest.mark.parametrize("seed", [None, -1, 2**32])
def test_a_seed_that_would_wrap_is_refused(seed):
    with pytest.raises(WorkflowError, match="seed"):
        inputs(seed=seed)


def test_a_point_that_throws_costs_no_other_its_density_or_gradient(engine):
    density = cases(engine).density(inputs(kind=1))
    points = np.tile(density.starts(0, 1), (4, 1))
    points[:, 0] = [6, 2, np.nan, 3]
    values, gradients = density.with_gradient(points, jacobian=False)
    assert np.isneginf(values).tolist() == np.isneginf(density(points)).tolist() == [True, False, True, False]
    # The prior gives -mu, the three observations 4 - 3 mu, and first_multiple 4.
    assert gradients[[1, 3], 0] == pytest.approx([0, -4])
    assert np.isneginf(density(points[2:3])).all()
