"""Rounding and solver error raise no false alarm, and hide no real error."""

from dataclasses import replace

import numpy as np
import pytest

import workflow as wf
from workflow.engines.embedded import parts
from workflow.language import Number, rewrite

PROGRAMS = {
    "ill-conditioned covariance": """
        transformed data { array[40] real x = linspaced_array(40, 0, 5); }
        parameters { real<lower=1, upper=3> rho; vector[40] z; }
        transformed parameters {
          vector[40] f = cholesky_decompose(add_diag(gp_exp_quad_cov(x, 1.0, rho), 1e-10)) * z;
        }
        model { z ~ std_normal(); sin(x) ~ normal(f, 0.25); }""",
    "nearly singular covariance": """
        transformed data { array[40] real x = linspaced_array(40, 0, 1); }
        parameters { real<lower=0.5, upper=3> rho; real<lower=2, upper=4> alpha; vector[40] z; }
        model {
          z ~ std_normal();
          sin(x) ~ normal(cholesky_decompose(add_diag(gp_exp_quad_cov(x, alpha, rho), 1e-12)) * z, 0.25);
        }""",
    "cancellation": """
        parameters { real x; }
        transformed parameters { real small = exp(1e-11 * x) - 1; }
        model { x ~ normal(0, 0.25); target += normal_lccdf(6.5 | x, 1); }""",
    "counts from an ODE": """
        functions { vector grow(real t, vector y, real r) { return r * y .* (1 - y / 5000); } }
        transformed data { array[50] real times = linspaced_array(50, 1, 12); }
        parameters { real<lower=0.5, upper=1.5> r; }
        model { 2500 ~ normal(ode_rk45(grow, [5]', 0, {7.0}, r)[1, 1], 100); r ~ normal(1, 0.25); }
        generated quantities { array[50] int y = poisson_rng(ode_rk45(grow, [5]', 0, times, r)[:, 1]); }""",
    "wiener": """
        parameters { real<lower=0.5, upper=3> a; real v; }
        model { {0.4, 0.7, 1.9} ~ wiener(a, 0.2, 0.4, v); v ~ normal(0, 0.25); }""",
}


def sample_program(name):
    model = wf.compile_model(code=PROGRAMS[name], engine="embedded", observed=[])
    return wf.sample(model, seed=1, chains=2, warmup=150, draws=100, progress=False)


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.filterwarnings("error:.*verif")
def test_sensitive_program_is_verified(name):
    fit = sample_program(name)
    assert fit.attrs["verification"] == "passed"
    assert all(np.isfinite(variable).all() for variable in fit["posterior"].values())


@pytest.mark.parametrize("name", PROGRAMS)
def test_small_error_in_a_sensitive_program_is_refused(name, monkeypatch):
    def corrupt_scale(program):
        return rewrite(program, lambda node: replace(node, text="0.26") if node == Number("0.25") else node)

    monkeypatch.setattr(parts, "PASSES", (corrupt_scale, *parts.PASSES))
    with pytest.raises(wf.VerificationError):
        sample_program(name)
