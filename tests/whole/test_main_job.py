"""The main job, as the README gives it, and on the data of a published comparison."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import workflow as wf

ROOT = Path(__file__).parents[2]
MIXTURE = ROOT / "stan_models" / "mixture.stan"
# Justin Bois, "Model comparison in practice", CC BY-NC-SA 4.0. The data may not be kept here.
PUBLISHED_DATA = os.environ.get("POSSIBLY_BIMODAL_CSV")
BY_HAND = """
generated quantities {
  vector[N] log_lik;
  vector[N] y_ppc;
  for (n in 1:N) {
    vector[K] terms = log(w);
    for (k in 1:K) terms[k] += normal_lpdf(y[n] | mu[k], sigma[k]);
    log_lik[n] = log_sum_exp(terms);
    int z = categorical_rng(w);
    y_ppc[n] = normal_rng(mu[z], sigma[z]);
  }
}"""


def test_the_readme_example_runs_and_prefers_the_mixture(tmp_path):
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    for folder in ("stan_models", "data"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    # With an empty cache and home there is no CmdStan, as on a new user's machine.
    fresh = {"STAN_WORKFLOW_CACHE": str(tmp_path / "cache"), "HOME": str(tmp_path), "CMDSTAN": ""}
    finished = subprocess.run(
        [sys.executable, "-c", example], cwd=tmp_path, env=os.environ | fresh, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.index("K = 2") < finished.stdout.index("K = 1")
    assert "y_ppc[n] = normal_rng(mu[component], sigma[component]);" in finished.stdout
    assert len(list(tmp_path.glob("*.html"))) == 4


def test_the_manual_links_only_to_pages_that_exist_and_the_readme_lists_them_all():
    pages = set((ROOT / "docs").glob("*.md"))
    linked = {
        page: {
            (page.parent / target).resolve() for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text())
        }
        for page in [ROOT / "README.md", *pages]
    }
    assert [target for targets in linked.values() for target in targets if not target.exists()] == []
    assert pages <= linked[ROOT / "README.md"]


@pytest.mark.skipif(not PUBLISHED_DATA, reason="POSSIBLY_BIMODAL_CSV does not name the published data")
@pytest.mark.parametrize("added", ["", BY_HAND], ids=["derived", "by hand"])
def test_the_published_table(engine, added):
    model = wf.compile_model(code=MIXTURE.read_text() + added, engine=engine)
    fits = {f"K = {K}": wf.sample(model, wf.load_data(model, PUBLISHED_DATA, K=K), seed=K) for K in (1, 2)}
    published = {
        "waic": {"estimate": [2795.92, 2908.20], "se": [32.32, 30.09], "p": [5.12, 2.18]},
        "loo": {"estimate": [2795.95, 2908.21], "se": [32.33, 30.10], "p": [5.14, 2.19]},
    }
    for ic, columns in published.items():
        table = wf.compare(fits, ic=ic, scale="deviance")
        assert table["model"].to_list() == ["K = 2", "K = 1"]
        # Each estimate has a Monte Carlo error of about 0.15, and so has the published one.
        for column, tolerance in {"estimate": 0.8, "se": 0.4, "p": 0.4}.items():
            assert table[column].to_list() == pytest.approx(columns[column], abs=tolerance)
        assert table["stacking"].to_list() == pytest.approx([1, 0], abs=0.05)
        assert 1e-25 < table["akaike"][1] < 1e-24
    assert abs(table["diff"][1]) == pytest.approx(112.26, abs=1)
    assert table["dse"][1] == pytest.approx(19.92, abs=0.3)
    assert float(fits["K = 2"].posterior["w"].sel(w_dim_0=1).mean()) == pytest.approx(0.45, abs=0.03)
