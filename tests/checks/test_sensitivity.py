"""Power scaling, against the conjugate normal, whose scaled posteriors are known."""

from functools import cache

import arviz_base
import numpy as np
import pytest
from scipy import stats

from workflow import DerivationError, WorkflowError, compile_model, sample
from workflow.steps.prior_statements import prior_statements
from workflow.steps.sensitivity import prior_sensitivity

CONJUGATE = """
data { real y; real noise; real prior_sd; } parameters { real mu; }
model { mu ~ normal(0, prior_sd); y ~ normal(mu, noise); }
"""
SCHOOLS = """data { int J; vector[J] y; } parameters { real mu; real<lower=0> tau; vector[J] z; } model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 5);
  z ~ std_normal();
  y ~ normal(mu + tau * z, 10);
}"""


@cache
def embedded(code):
    return compile_model(code=code, engine="embedded")


def posterior(y, noise, prior_sd, prior_power=1.0, likelihood_power=1.0):
    precision = prior_power / prior_sd**2 + likelihood_power / noise**2
    return stats.norm(likelihood_power * y / noise**2 / precision, precision**-0.5)


def distance(one, other, grid):
    """The cumulative Jensen-Shannon distance: the larger of those of the cdfs and the survival functions."""
    found = []
    for p, q in [(one.cdf(grid), other.cdf(grid)), (one.sf(grid), other.sf(grid))]:
        divergence = p * np.log2(2 * p / (p + q)) + q * np.log2(2 * q / (p + q))
        found.append(np.sqrt(divergence.sum() / (p + q).sum()))
    return max(found)


@pytest.mark.parametrize("factor", ["prior", "likelihood"])
def test_distances_and_shifts_are_the_conjugate_ones(factor):
    setting = {"y": 4.0, "noise": 1.0, "prior_sd": 2.0}
    exact = posterior(**setting)
    mu = exact.ppf((np.arange(20_000) + 0.5) / 20_000)[None]
    tree = arviz_base.from_dict(
        {
            "posterior": {"mu": mu, "fixed": np.ones_like(mu)},
            "log_prior": {"mu": stats.norm.logpdf(mu, 0, 2)},
            "log_likelihood": {"y": stats.norm.logpdf(4, mu, 1)},
        }
    )
    row, fixed = prior_sensitivity(tree).table.iter_rows(named=True)
    scaled = posterior(**setting, **{f"{factor}_power": 1.0001})
    doublings = np.log2(1.0001)
    grid = np.linspace(mu.min(), mu.max(), 2000)
    assert row[factor] == pytest.approx(distance(exact, scaled, grid) / doublings, rel=0.01)
    assert row[f"{factor}_shift"] == pytest.approx(
        (scaled.mean() - exact.mean()) / exact.std() / doublings, rel=0.01
    )
    assert np.isnan(fixed[factor])
    assert fixed["diagnosis"] == ""


@pytest.mark.parametrize(
    ("setting", "diagnosis"),
    [
        ({"y": 1, "noise": 1, "prior_sd": 10}, ""),
        ({"y": 6, "noise": 1, "prior_sd": 1}, "prior-data conflict"),
        ({"y": 1, "noise": 20, "prior_sd": 1}, "weak likelihood"),
    ],
)
def test_the_diagnosis_of_a_fit(setting, diagnosis):
    found = prior_sensitivity(sample(embedded(CONJUGATE), setting, seed=1))
    assert found.table["diagnosis"].to_list() == [diagnosis]
    assert found.ok == (not diagnosis)
    assert diagnosis in repr(found)
    exact, scaled = posterior(**setting), posterior(**setting, prior_power=1.0001)
    shift = (scaled.mean() - exact.mean()) / exact.std() / np.log2(1.0001)
    # Four standard errors of a covariance from 1,000 effective draws.
    assert found.table["prior_shift"].item() == pytest.approx(shift, rel=0.18, abs=0.14)


@pytest.fixture(scope="module")
def schools():
    return sample(embedded(SCHOOLS), {"y": [28, 8, -3, 7, -1, 1, 18, 12]}, seed=1)


def test_the_default_scales_the_top_level_priors(schools):
    found = prior_sensitivity(schools)
    assert found.scaled == ["line 2 (mu)", "line 3 (tau)"]
    assert "non-centred" in found.left_out[0]
    mu, tau = (schools.posterior[name].values.ravel() for name in ("mu", "tau"))
    slope = np.cov(tau, stats.norm.logpdf([mu, tau], 0, 5).sum(axis=0))[0, 1]
    assert found.table.filter(name="tau")["prior_shift"].item() == pytest.approx(
        np.log(2) * slope / tau.std(), rel=1e-3
    )


def test_statements_are_chosen_by_line_or_by_parameter(schools):
    assert prior_sensitivity(schools, statements=3, names="tau").scaled == ["line 3 (tau)"]
    assert prior_sensitivity(schools, statements=["z", 2], names="tau").scaled == [
        "line 2 (mu)",
        "line 4 (z)",
    ]
    assert not prior_sensitivity(schools, statements="all", names="tau").left_out
    with pytest.raises(WorkflowError, match=r"no prior statement for 5.*line 2 \(mu\)"):
        prior_sensitivity(schools, statements=5)


@pytest.mark.parametrize(
    ("statement", "mean", "is_top_level"),
    [
        ("b ~ std_normal();", "a + x .* b", True),
        ("b ~ normal(0, 1);", "a + s * b[g]", False),
        ("b ~ std_normal();", "exp(a) * (x .* b)", False),
        ("b ~ normal(0, 3);", "s * b", True),
        ("b ~ normal(a, s);", "b", False),
        ("for (n in 1:N) b[n] ~ student_t(3, x[n], 1);", "b", True),
        ("target += log_mix(0.5, normal_lpdf(a | -1, 1), normal_lpdf(a | 1, 1));", "a + b", True),
        ("target += normal_lpdf(s | 0, 1) - normal_lccdf(0 | 0, 1);", "b", True),
        ("target += -log(s);", "b", False),
        ("to_vector(Z) ~ std_normal();", "(diag_pre_multiply(b, L) * Z)[1]'", False),
        ("L ~ lkj_corr_cholesky(2);", "(L * Z)[1]'", True),
    ],
)
def test_which_statements_are_top_level(statement, mean, is_top_level):
    model = embedded(f"""
        data {{ int N; vector[N] x; vector[N] y; array[N] int g; }}
        parameters {{ real a; real<lower=0> s; vector[N] b; matrix[N, N] Z; cholesky_factor_corr[N] L; }}
        model {{ {statement} y ~ normal({mean}, s); }}
    """)
    (found,) = prior_statements(model.derivation)
    assert (found.structural is None) == is_top_level


def test_a_flat_prior_has_nothing_to_scale():
    model = embedded("data { real y; } parameters { real mu; } model { y ~ normal(mu, 1); }")
    with pytest.raises(DerivationError, match="flat prior"):
        prior_sensitivity(sample(model, {"y": 1}, draws=20, seed=1))
