import numpy as np
import pytest

import workflow as wf
from tests.report.pages import MARKUP

PROGRAM = f"""// {MARKUP}
data {{ int N; vector[N] y; }}
parameters {{ real mu; real<lower=0> sigma; }}
model {{ mu ~ normal(0, 20); sigma ~ normal(0, 20); y ~ normal(mu, sigma); }}
"""
FLAT_PRIOR = """data { int N; vector[N] y; }
parameters { real mu; }
model { y ~ normal(mu, 0.4); }
"""


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """A report on the model that made the data, and on one that is too narrow and has a flat prior."""
    data = {"y": np.random.default_rng(0).normal(3, 1, 120)}
    fits = {
        name: wf.sample(wf.compile_model(code=code, engine="embedded"), data, seed=20_240_607, chains=2)
        for name, code in [("narrow", FLAT_PRIOR), (MARKUP, PROGRAM)]
    }
    return wf.report(fits, tmp_path_factory.mktemp("report") / "report.html", title=MARKUP)
