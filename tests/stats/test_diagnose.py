"""Each check fails on draws that are built to fail it, and no other does."""

import numpy as np
import pytest

import workflow as wf
from tests.stats.trees import tree, variable


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=(4, 1000, *shape))


def fit(stats=None, **posterior):
    healthy = {"diverging": np.zeros((4, 1000), bool), "energy": normal(seed=1)}
    return tree(posterior=posterior or {"mu": normal()}, sample_stats=healthy | (stats or {}))


def test_independent_draws_pass():
    diagnosis = wf.diagnose(fit())
    assert diagnosis.ok
    assert diagnosis.problems == []
    assert str(diagnosis).startswith("All checks passed in 4 chains of 1,000 draws.")


def test_constants_are_listed_and_do_not_fail():
    correlation = 0.1 * normal(2, 2)
    # A diagonal is 1 only up to rounding.
    correlation[..., [0, 1], [0, 1]] = 1 + np.finfo(float).eps * (normal(2) > 0)
    diagnosis = wf.diagnose(fit(w=np.ones((4, 1000, 1)), R=correlation))
    assert diagnosis.ok
    assert diagnosis.constants == ["w[1]", "R[1,1]", "R[2,2]"]


@pytest.mark.parametrize(("chains", "named"), [([2], ["3"]), ([0, 1, 2, 3], ["1", "2", "3", "4"])])
def test_a_stuck_chain_fails(chains, named):
    mu = normal()
    mu[chains] = 0.1
    diagnosis = wf.diagnose(fit(mu=mu))
    assert not diagnosis.ok
    assert diagnosis.stuck_chains == named


def test_a_lone_one_part_simplex_is_not_stuck():
    assert wf.diagnose(tree(posterior={"w": np.ones((4, 100, 1))})).ok


def test_chains_that_disagree_are_named():
    theta = normal(3)
    theta[0, :, 1] += 1
    draws = fit(theta=theta, mu=normal())
    assert "R-hat is above 1.01 for theta[2] (" in wf.diagnose(draws).problems[0]
    assert wf.diagnose(draws, names="mu").ok


def test_low_ess_fails_alone():
    # Every half chain holds the same values, so R-hat is below 1; each value lasts 50 draws.
    values = np.random.default_rng(0).permuted(np.tile(np.arange(10.0), (8, 1)), axis=1)
    (problem,) = wf.diagnose(fit(mu=values.repeat(50, axis=1).reshape(4, 1000))).problems
    assert problem.startswith("Bulk ESS is below 400 for mu")


def test_one_divergence_fails():
    diverging = np.zeros((4, 1000), bool)
    diverging[2, 5] = True
    (problem,) = wf.diagnose(fit({"diverging": diverging})).problems
    assert problem.startswith("1 of 4,000 draws (0.025%) ended in a divergence")


def test_e_bfmi_follows_betancourts_formula():
    energy = normal(seed=1)
    energy[1] = energy[1].cumsum()
    diagnosis = wf.diagnose(fit({"energy": energy}))
    deviations = energy - energy.mean(axis=1, keepdims=True)
    assert diagnosis.e_bfmi == pytest.approx((np.diff(energy) ** 2).sum(1) / (deviations**2).sum(1))
    (problem,) = diagnosis.problems
    assert problem.startswith("E-BFMI is below 0.3 in 1 chain")


@pytest.mark.parametrize(("limit", "hits"), [(15, 4), (12, 4000)])
def test_the_samplers_own_depth_limit_is_used(limit, hits):
    depth = np.full((4, 1000), 12)
    depth[:, 0] = limit
    draws = fit({"tree_depth": depth})
    draws["sample_stats"].attrs["max_treedepth"] = limit
    diagnosis = wf.diagnose(draws)
    assert diagnosis.treedepth_hits == hits
    assert f"maximum tree depth of {limit}" in str(diagnosis)
    assert diagnosis.ok


@pytest.mark.parametrize(("block", "ok"), [("parameters", False), ("generated quantities", True)])
def test_nan_fails_only_a_parameter(block, ok):
    values = normal()
    values[0, 0] = np.nan
    diagnosis = wf.diagnose(fit(mu=normal(), x=variable("x", values, block=block)))
    assert diagnosis.ok is ok
    assert diagnosis.not_finite + diagnosis.skipped == ["x"]


@pytest.mark.parametrize("draws", [1, 5])
def test_too_few_draws_fail(draws):
    assert "need at least 8 draws" in str(wf.diagnose(fit().isel(draw=slice(draws))))


def test_a_prior_tree_is_refused():
    with pytest.raises(wf.WorkflowError, match="no posterior draws"):
        wf.diagnose(tree(prior={"mu": normal()}))
