"""Every Python example in the manual runs, on a small model that has the names which the pages use."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import arviz
import numpy as np
import pytest
import scipy.stats
import xarray

import workflow as wf

EXAMPLES = {
    page.name: blocks
    for page in sorted((Path(__file__).parents[2] / "docs").glob("*.md"))
    if (blocks := re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
}
# One page names the prior on line 12.
REGRESSION = """data { int N; vector[N] x; vector[N] y; }
parameters {
  real mu;
  real beta;
  real<lower=0> sigma;
  real<lower=0> tau;
  vector[2] theta;
  simplex[2] w;
}
model {
  mu ~ normal(0, 1);
  beta ~ normal(0, 1);
  sigma ~ lognormal(0, 0.3);
  tau ~ lognormal(0, 0.2);
  theta ~ normal(mu, tau);
  y ~ normal(mu + beta * x, sigma);
}"""
OTHER_MODELS = {
    "calibration.md": """data { int N; vector[N] y; } parameters { real mu; }
        model { mu ~ normal(0, 1); y ~ normal(mu, 1); }""",
    "data.md": "data { int N; int K; matrix[N, K] X; vector[N] y; real prior_scale; }",
}


@pytest.fixture(scope="module")
def names():
    random = np.random.default_rng(0)
    x = random.normal(size=20)
    data = {"x": x, "y": random.normal(0.5 * x, 1)}
    model = wf.compile_model(code=REGRESSION, engine="embedded")
    a, b, c = (wf.sample(model, data, seed=seed) for seed in range(3))
    fits = {"one": a, "two": b}
    return {
        **{"wf": wf, "np": np, "scipy": scipy, "xarray": xarray, "arviz": arviz},
        **{"model": model, "data": data, "fit": a, "other": b, "a": a, "b": b, "c": c, "fits": fits},
        "scores": {name: wf.loo(fit) for name, fit in fits.items()},
        "x": random.normal(size=100),
        "grid": np.linspace(-2, 2, 7),
        "school": np.repeat(["north", "south", "east", "west"], 5),
        "array": random.normal(size=(4, 100, 2)),
    }


@pytest.mark.filterwarnings("ignore::workflow.WorkflowWarning")
@pytest.mark.parametrize("page", EXAMPLES)
def test_the_examples_run(page, names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # With an empty cache and home there is no CmdStan, so nothing is compiled.
    for name, value in {"STAN_WORKFLOW_CACHE": tmp_path, "HOME": tmp_path, "CMDSTAN": ""}.items():
        monkeypatch.setenv(name, str(value))
    Path("model.stan").write_text(REGRESSION)
    Path("cells.csv").write_text("Length (um),dose,age\n1.5,0,3\n2.5,1,4\n")
    with ThreadPoolExecutor(1) as executor:
        scope = names | {"client": SimpleNamespace(get_executor=lambda: executor)}
        if page in OTHER_MODELS:
            scope |= {"model": wf.compile_model(code=OTHER_MODELS[page]), "data": {"N": 5}}
        for example in EXAMPLES[page]:
            exec(compile(example, page, "exec"), scope)
