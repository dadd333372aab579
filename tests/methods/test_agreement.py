"""Draws from known distributions agree with those, and with nothing else."""

import numpy as np
import pytest
from scipy import signal, stats

import workflow as wf
from tests.stats.trees import tree


def drawn(seed, **distributions):
    random = np.random.default_rng(seed)
    return tree(
        posterior={name: each.rvs((4, 1000), random_state=random) for name, each in distributions.items()}
    )


def autocorrelated(seed, rho, cells=1):
    noise = np.random.default_rng(seed).normal(size=(4, 1200, cells))
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise, axis=1)[:, 200:]


@pytest.mark.parametrize(
    "exact", [stats.norm(3, 2), stats.halfcauchy(), stats.poisson(2), stats.bernoulli(0.01)]
)
def test_draws_agree_with_their_distribution(exact):
    assert wf.agreement({"a": drawn(1, x=exact), "b": drawn(2, x=exact), "exact": {"x": exact}}).ok


@pytest.mark.parametrize(
    ("other", "feature"), [(stats.norm(0.15), "location"), (stats.norm(0, 1.15), "spread")]
)
def test_the_parameter_that_differs_is_named(other, feature):
    first = drawn(1, same=stats.norm(), off=stats.norm())
    for second in (drawn(2, same=stats.norm(), off=other), {"same": stats.norm(), "off": other}):
        found = wf.agreement(first, second)
        assert not found.ok
        assert found.disagreeing == ["off"]
        assert found.table["feature"][0] == feature
        assert "Disagreement on off" in str(found)


def test_errors_allow_for_autocorrelation():
    found = wf.agreement(tree(posterior={"x": autocorrelated(1, 0.8, 60)}), {"x": stats.norm()})
    assert found.ok
    # The largest of four correlated |z| has a median a little above 1.
    assert 0.9 < found.table["z"].abs().median() < 1.6


def test_chains_that_have_not_mixed_do_not_agree_by_default():
    stuck = autocorrelated(1, 0)[..., 0] * 0.1 + stats.norm.ppf([[0.125], [0.375], [0.625], [0.875]])
    found = wf.agreement(tree(posterior={"x": stuck}), tree(posterior={"x": stuck[::-1]}))
    assert found.undecided == ["x"]
    assert not found.ok


def test_arrays_cells_and_multivariate_distributions():
    shares = np.random.default_rng(1).dirichlet([2, 3, 5], (4, 1000))
    fit = tree(posterior={"w": shares, "one": np.ones((4, 1000))})
    assert wf.agreement(fit, {"w": stats.dirichlet([2, 3, 5])}).left_out == ["one"]
    assert wf.agreement(
        fit, {"w": stats.dirichlet([2, 3, 5])}, {"w": stats.beta([2, 3, 5], [8, 7, 5])}, fit
    ).ok
    assert wf.agreement(fit, {"w[1]": stats.beta(2, 8), "w[2]": stats.beta(2, 8)}).disagreeing == ["w[2]"]


@pytest.mark.parametrize(
    ("others", "message"),
    [
        ([], "two or more"),
        ([{"y": stats.norm()}], "named y"),
        ([{"x": 0.5}], "frozen SciPy"),
        ([{"x": stats.norm([0, 1])}], "of shape"),
        ([drawn(2, y=stats.norm())], "no scalar in common"),
    ],
)
def test_refusals(others, message):
    with pytest.raises(wf.WorkflowError, match=message):
        wf.agreement(drawn(1, x=stats.norm()), *others)
