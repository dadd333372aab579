"""What `summary` takes, and how it names rows. Its numbers are held to R's in test_against_r.py."""

import numpy as np
import pytest

import workflow as wf
from tests.stats.trees import tree

# The integers 0 to 39, by (chain, draw).
DRAWS = np.arange(40).reshape(2, 20)


def means(table):
    return dict(table.select("name", "mean").rows())


def test_each_cell_has_its_own_row():
    matrix = DRAWS[..., None, None] + np.array([[0, 100], [200, 300]])
    table = wf.summary(tree(posterior={"a": DRAWS, "v": DRAWS[..., None], "m": matrix}))
    assert table.columns == [
        "name",
        "mean",
        "sd",
        "q5",
        "q50",
        "q95",
        "mcse",
        "ess_bulk",
        "ess_tail",
        "r_hat",
    ]
    cells = {"m[1,1]": 19.5, "m[1,2]": 119.5, "m[2,1]": 219.5, "m[2,2]": 319.5}
    assert means(table) == {"a": 19.5, "v[1]": 19.5, **cells}


def test_a_function_of_the_draws():
    fit = tree(posterior={"mu": np.stack([DRAWS, 3 * DRAWS], axis=-1)})
    gap = wf.summary(fit, lambda draws: {"gap": draws.mu.sel(mu_dim_0=2) - draws.mu.sel(mu_dim_0=1)})
    assert means(gap) == {"gap": 39}
    assert means(wf.summary(fit, lambda draws: draws.mu[..., 0] < 10)) == {"value": 0.25}


def test_plain_arrays_names_and_quantiles():
    table = wf.summary({"a": DRAWS.tolist(), "b": -DRAWS}, names="a", quantiles=[0.025, 1])
    assert table.select("name", "q2.5", "q100").rows() == [("a", pytest.approx(0.975), 39)]


def test_complex_values_have_two_rows():
    assert means(wf.summary({"z": DRAWS + 2j})) == {"z.real": 19.5, "z.imag": 2}


def test_a_prior_tree():
    assert means(wf.summary(tree(prior={"a": DRAWS}))) == {"a": 19.5}


def test_undefined_statistics_are_nan():
    table = wf.summary({"constant": np.ones((2, 20)), "failed": np.where(DRAWS == 3, np.nan, DRAWS)})
    np.testing.assert_array_equal(table.select("mean", "sd"), [[1, 0], [np.nan, np.nan]])
    assert np.isnan(table.select("mcse", "ess_bulk", "ess_tail", "r_hat").to_numpy()).all()


def test_convergence_does_not_depend_on_the_unit():
    draws = np.random.default_rng(0).normal(size=(4, 100))
    plain, tiny = wf.summary({"plain": draws, "tiny": 1e-20 * draws}).iter_rows(named=True)
    assert 1e20 * tiny["mcse"] == pytest.approx(plain["mcse"])


@pytest.mark.parametrize(
    ("draws", "options", "message"),
    [
        ([1.0, 2.0], {}, r"for one chain, pass \[draws\]"),
        ([[1, 2], [3]], {}, "differ in length"),
        ({"a": DRAWS}, {"names": ["b"]}, "no variable named b; choose from a"),
        ({"a": DRAWS}, {"quantiles": [5, 95]}, "between 0 and 1"),
        (tree(posterior={"a": DRAWS}), {"group": "prior"}, "no prior group"),
    ],
)
def test_mistakes(draws, options, message):
    with pytest.raises(wf.WorkflowError, match=message):
        wf.summary(draws, **options)
