"""Every step refuses a wrong result of the embedded engine.

The bug is injected: stanli is given 1.75 wherever the program has 1.25.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import workflow as wf
from workflow.engines.embedded import parts
from workflow.evaluator import calls
from workflow.language import Number, rewrite

DATA = {"N": 6, "y": np.array([0.3, -0.4, 1.1, 0.6, 0.2, -0.1])}
TEMPLATE = """data {{ int N; vector[N] y; }}
transformed data {{ real scale = {data}; }}
parameters {{ real mu; }}
transformed parameters {{ real shifted = mu + {transformed}; }}
model {{
  mu ~ normal(0, {prior});
  y ~ normal(mu, scale * {likelihood});
  {model}
}}
generated quantities {{ {generated} }}
"""
DEFAULTS = {"data": 1, "transformed": 1, "prior": 1, "likelihood": 1, "model": "", "generated": ""}
SHORT = {"seed": 1, "chains": 2, "draws": 200, "progress": False}


def compile_variant(**changes):
    return wf.compile_model(code=TEMPLATE.format(**DEFAULTS | changes), engine="embedded")


def corrupt_constant(program):
    return rewrite(program, lambda node: replace(node, text="1.75") if node == Number("1.25") else node)


@pytest.fixture
def inject_bug(monkeypatch):
    return lambda: monkeypatch.setattr(parts, "PASSES", (corrupt_constant, *parts.PASSES))


@pytest.mark.parametrize("method", ["nuts", "metropolis"])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"prior": 1.25}, "line 6: .*log density"),
        ({"likelihood": 1.25}, "line 7: .*log density"),
        ({"data": 1.25}, "line 7: .*log density"),
        ({"transformed": 1.25}, "line 4: .*shifted"),
        ({"model": 'if (mu > 1.25) reject("too large");'}, "line 8: .*Stan rejects"),
    ],
)
def test_wrong_posterior_is_refused_with_its_line(inject_bug, method, changes, message):
    inject_bug()
    with pytest.raises(wf.VerificationError, match=f'{message}.*engine "cmdstan"'):
        wf.sample(compile_variant(**changes), DATA | {"y": DATA["y"] + 1}, method=method, **SHORT)


def test_wrong_density_is_refused_before_sampling(inject_bug, monkeypatch):
    inject_bug()
    monkeypatch.delattr("workflow.engines.embedded.sampler.Sampler.run")
    with pytest.raises(wf.VerificationError):
        wf.sample(compile_variant(prior=1.25), DATA, **SHORT)


@pytest.mark.parametrize("method", ["nuts", "metropolis"])
@pytest.mark.parametrize("condition", ["mu > 41.1 && mu < 41.5", "mu > 20"], ids=["few draws", "all draws"])
def test_bug_in_a_branch_that_the_first_check_misses_is_refused(inject_bug, method, condition):
    inject_bug()
    # The posterior lies around 40, far from the random points of the first check.
    model = compile_variant(prior=100, model=f"if ({condition}) target += 1.25;")
    with pytest.raises(wf.VerificationError, match="line 8"):
        wf.sample(model, DATA | {"y": DATA["y"] + 40}, method=method, **SHORT)


@pytest.mark.parametrize(
    "run_step",
    [
        lambda model: wf.sample(model, DATA, method="smc", **SHORT),
        lambda model: wf.optimize(model, DATA, seed=1),
        lambda model: wf.prior_predictive(model, DATA, seed=1),
        lambda model: wf.sbc(model, DATA, trials=3, seed=1, executor=ThreadPoolExecutor(1)),
    ],
    ids=["smc", "optimize", "prior_predictive", "sbc"],
)
@pytest.mark.parametrize("statement", ["prior", "likelihood"])
def test_step_on_a_model_is_refused(inject_bug, run_step, statement):
    inject_bug()
    with pytest.raises(wf.WorkflowError, match="failed verification"):
        run_step(compile_variant(**{statement: 1.25}))


@pytest.mark.parametrize(
    "run_step",
    [
        lambda fit: wf.posterior_predictive(fit, seed=1),
        lambda fit: wf.posterior_predictive(fit, {"N": 2}, seed=1),
        wf.evidence,
        lambda fit: wf.kfold(fit, k=2, executor=ThreadPoolExecutor(1)),
    ],
    ids=["replicates", "predictions", "evidence", "kfold"],
)
@pytest.mark.filterwarnings("ignore::workflow.WorkflowWarning")
def test_step_on_a_fit_is_refused(inject_bug, run_step):
    fit = wf.sample(compile_variant(likelihood=1.25), DATA, **SHORT)
    inject_bug()
    with pytest.raises(wf.WorkflowError, match="failed verification"):
        run_step(fit)


def test_wrong_gradient_is_refused_by_optimize(monkeypatch):
    from workflow.engines.embedded.library import Model

    compute_gradient = Model.gradient

    def add_error(self, points):
        rows = compute_gradient(self, points)
        return replace(rows, table=rows.table + np.array([0, 0.05]))

    monkeypatch.setattr(Model, "gradient", add_error)
    with pytest.raises(wf.VerificationError, match="gradient"):
        wf.optimize(compile_variant(), DATA, jacobian=True, seed=1)


@pytest.mark.parametrize(
    "generated",
    [
        "real z = 1.25 * mu;",
        "real z = mu > 0.9 ? 1.25 : 0;",
        "real z = normal_rng(mu, 1.25);",
        "array[N] int z; for (n in 1:N) z[n] = bernoulli_rng(0.5) ? 0 : poisson_rng(100 * 1.25);",
    ],
)
def test_wrong_generated_quantity_costs_only_that_block(inject_bug, generated):
    inject_bug()
    with pytest.warns(wf.WorkflowWarning, match=r"generated quantities are left out: .*line 10: .* z,"):
        fit = wf.sample(compile_variant(generated=generated), DATA, **SHORT)
    assert set(fit["posterior"]) == {"mu", "shifted"}
    assert {"log_likelihood", "posterior_predictive"} <= set(fit.children)


def test_missing_function_needs_verify_false_which_is_recorded(monkeypatch, tmp_path):
    resolve = calls.resolve_function
    monkeypatch.setattr(
        calls, "resolve_function", lambda name, types: None if name == "cosh" else resolve(name, types)
    )
    model = compile_variant(likelihood="cosh(0.5)")
    with pytest.raises(wf.VerificationError, match=r"line 7: .*lacks the function cosh.*verify=False"):
        wf.sample(model, DATA, **SHORT)
    fit = wf.load(wf.save(wf.sample(model, DATA, verify=False, **SHORT), tmp_path / "fit.nc"))
    assert fit.attrs["verification"] == "off"
    assert wf.posterior_predictive(fit, {"N": 2})["predictions"]["y"].shape == (2, 200, 2)
    verdicts = wf.report(fit, tmp_path / "report.html").verdicts
    assert any("not verified" in verdict.text and "verify=False" in verdict.text for verdict in verdicts)


def test_command_line_records_verification(tmp_path):
    (tmp_path / "model.stan").write_text("parameters { real mu; } model { mu ~ std_normal(); }")
    for options, expected in (([], "passed"), (["--no-verify"], "off")):
        command = ["sample", "model.stan", "--engine=embedded", "--draws=20", *options]
        script = "from workflow.cli import main; main()"
        subprocess.run(
            [sys.executable, "-c", script, *command], cwd=tmp_path, check=True, capture_output=True
        )
        assert wf.load(tmp_path / "model.nc").attrs["verification"] == expected


def test_posterior_next_to_a_rejected_region_is_verified():
    fit = wf.sample(compile_variant(model='if (mu > 0.3) reject("too large");'), DATA, **SHORT)
    assert 0.29 < fit["posterior"]["mu"].max() <= 0.3


def test_unsupported_generated_quantity_costs_no_derived_one():
    with pytest.warns(wf.WorkflowWarning, match="generated quantities are left out: .*tuples"):
        fit = wf.sample(compile_variant(generated="tuple(real, real) pair = (mu, 1);"), DATA, **SHORT)
    assert {"log_likelihood", "posterior_predictive"} <= set(fit.children)


def test_verification_changes_no_value():
    model = compile_variant(generated="real z = normal_rng(mu, 1);")
    verified, unverified = (wf.sample(model, DATA, verify=verify, **SHORT) for verify in (True, False))
    for group in verified.children:
        assert verified[group].equals(unverified[group])
