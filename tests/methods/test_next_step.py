"""What `diagnose` says to try, on draws that are built to show one cause."""

import json

import numpy as np
import pytest
from scipy import stats

import workflow as wf
from tests.methods.cases import embedded
from tests.stats.trees import tree

DIVERGED = {"diverging": np.arange(4000).reshape(4, 1000) == 7}


def normal(*shape):
    return np.random.default_rng(0).normal(size=(4, 1000, *shape))


def test_a_good_fit_has_no_next_step():
    assert wf.diagnose(tree(posterior={"mu": normal()})).next_step is None


@pytest.mark.parametrize(("used", "advice"), [(0.8, "=0.95"), (0.95, "=0.99"), (0.99, "Reparameterise")])
def test_adapt_delta_is_raised_while_it_can_be(used, advice):
    draws = normal(9)
    posterior = {"z": draws[..., 1:], "tau": np.exp(draws[..., 0])}
    fit = tree({"settings": json.dumps({"adapt_delta": used})}, posterior=posterior, sample_stats=DIVERGED)
    assert advice in wf.diagnose(fit).next_step


def test_the_centred_eight_schools_are_to_be_non_centred():
    model = embedded("""
        data { vector[8] y; vector[8] s; }
        parameters { real mu; real<lower=0> tau; vector[8] theta; }
        model { mu ~ normal(0, 5); tau ~ cauchy(0, 5); theta ~ normal(mu, tau); y ~ normal(theta, s); }
    """)
    data = {"y": [28, 8, -3, 7, -1, 1, 18, 12], "s": [15, 10, 16, 11, 9, 11, 10, 18]}
    diagnosis = wf.diagnose(wf.sample(model, data, seed=1, generate=False))
    assert "Next: Non-centre theta, whose spread follows tau" in str(diagnosis)


@pytest.mark.parametrize("as_scalars", [False, True])
def test_label_switching_names_the_chains(as_scalars):
    mu = normal(2) + np.array([-5, 5])
    mu[2] = mu[2, :, ::-1]
    step = wf.diagnose(
        tree(posterior={"a": mu[..., 0], "b": mu[..., 1]} if as_scalars else {"mu": mu})
    ).next_step
    assert step.startswith("Label switching")
    assert "chains 1, 2, 4 against 3" in step


def test_other_modes_are_not_called_label_switching():
    mu, lp = normal(2), normal()
    mu[1] += [8, 3]
    lp[1] += 20
    step = wf.diagnose(tree(posterior={"mu": mu}, sample_stats={"lp": lp})).next_step
    assert "separate modes of mu" in step
    assert "fit.sel(chain=2)" in step


@pytest.mark.parametrize(
    ("k", "sd", "advice"), [(0.2, 1, None), (0.9, 1, "nuts"), (-1, 0.6, "resample=True")]
)
def test_an_approximation_is_judged_by_its_weights(k, sd, advice):
    attrs = {"settings": json.dumps({"method": "advi"}), "pareto_k": k, "importance_ess": 3000}
    ratios = stats.norm.logpdf(normal(), 0, sd) - stats.norm.logpdf(normal())
    diagnosis = wf.diagnose(tree(attrs, posterior={"mu": normal()}, sample_stats={"log_ratio": ratios}))
    assert advice in diagnosis.next_step if advice else diagnosis.ok
